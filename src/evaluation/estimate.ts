import type { Spend } from "../models/model.ts";
import type { Case } from "./cases/case.ts";
import type { Runner } from "./context.ts";
import { needsWorkspace } from "./runnable.ts";

/** Guesses, for an order of magnitude. An agent program sends its own instructions and tools with every request. */
const TOKENS = { builtIn: 500, program: 10_000, step: 400, judge: 1000 };
const STEPS_IN_A_WORKSPACE = 6;

/** What one run of each case may cost. `skillLength` is of the skill's entry file. */
export function estimateSpend({ agent }: Runner, skillLength: number, cases: readonly Case[]): Spend {
  const spend = { calls: 0, tokens: 0 };
  for (const each of cases) {
    const steps =
      (1 + each.laterTurns.length) * (needsWorkspace(each) && each.trigger === null ? STEPS_IN_A_WORKSPACE : 1);
    const prompt = (agent ? TOKENS.program : TOKENS.builtIn) + (skillLength + each.prompt.length) / 4;
    const judged = Number(each.checks.some(({ kind }) => kind === "rubric"));
    spend.calls += steps + judged;
    spend.tokens += Math.round(steps * (prompt + (TOKENS.step * (steps + 1)) / 2) + judged * TOKENS.judge);
  }
  return spend;
}
