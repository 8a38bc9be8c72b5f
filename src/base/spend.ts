import * as z from "zod";
import { counted, grouped } from "./text/markdown.ts";

export const spendSchema = z.object({
  calls: z.int(),
  /** In and out. */
  tokens: z.int(),
  /** Those of the tokens that the provider read from its cache. */
  cached: z.int().optional(),
});
export type Spend = z.infer<typeof spendSchema>;

/** What providers charge for a cached token, as a share of a fresh one. */
const CACHED_PRICE = 0.1;

export function sumSpend(parts: readonly Spend[]): Spend {
  const total = (unit: keyof Spend) => parts.reduce((sum, part) => sum + (part[unit] ?? 0), 0);
  const cached = total("cached");
  return { calls: total("calls"), tokens: total("tokens"), ...(cached > 0 && { cached }) };
}

export function spentSince(spent: Spend, earlier: Partial<Spend>): Spend {
  const more = { ...spent };
  for (const unit of Object.keys(spent) as (keyof Spend)[]) more[unit] = (spent[unit] ?? 0) - (earlier[unit] ?? 0);
  return more;
}

/** What counts against a cap. */
export function billedTokens({ tokens, cached = 0 }: Spend): number {
  return tokens - Math.floor((1 - CACHED_PRICE) * cached);
}

/** A shell command's tokens are not known. */
export function describeSpend({ calls, tokens, cached }: Spend): string {
  const share = cached ? ` (${grouped(cached)} cached, ${grouped(tokens - cached)} not)` : "";
  return `${counted(calls, "model call")}${tokens > 0 ? ` and ${counted(tokens, "token")}${share}` : ""}`;
}
