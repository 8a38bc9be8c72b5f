import type { Config } from "../../base/config.ts";
import { billedTokens, type Spend } from "../../base/spend.ts";
import type { Allowance } from "../../models/budget.ts";
import { dayOf } from "../../plan/retry.ts";
import { readSpend } from "../read/details.ts";
import type { Reading } from "../read/facts.ts";

export const DAILY_CAP = "budget.perDay";

/** What is left under the payer's cap and the day's. Work with no payer has a whole cap to itself. */
export async function readAllowances(
  { ledger, now }: Pick<Reading, "ledger" | "now">,
  { budget }: Config,
  payer: string | null,
): Promise<[ofPayer: Allowance, ofDay: Allowance]> {
  const allow = async (subject: string | null, cap: Spend, setting: string) => {
    const spent = subject === null ? { calls: 0, tokens: 0 } : await readSpend(ledger, subject);
    return { ...cap, cap, setting, calls: cap.calls - spent.calls, tokens: cap.tokens - billedTokens(spent) };
  };
  const resetsOn = dayOf(new Date(+now + 86_400_000));
  return [
    await allow(payer, budget.perCandidate, "budget.perCandidate"),
    { ...(await allow(dayOf(now), budget.perDay, DAILY_CAP)), resetsOn },
  ];
}
