import type { TextChange } from "../../base/files.ts";
import type { Slimming } from "../../ledger/records/slimming.ts";
import { plainOf } from "../../skills/lines.ts";

/** Each model has its own tokenizer, so this is only the usual rule of thumb. */
function estimateTokens(text: string): number {
  const characters = [...plainOf(text)];
  const ascii = characters.filter((character) => character <= "\x7f").length;
  return Math.ceil(ascii / 4) + characters.length - ascii;
}

export function measureTokens({ before, after }: TextChange): Slimming["tokens"] {
  return { before: estimateTokens(before ?? ""), after: estimateTokens(after ?? "") };
}
