import { describeSpend, sumSpend, type Spend } from "../base/spend.ts";
import type { Case } from "./cases/case.ts";
import type { Runner } from "./context.ts";
import { needsWorkspace } from "./runnable.ts";

/** Guesses, for an order of magnitude. An agent program sends its own instructions and tools with every request. */
const TOKENS = { builtIn: 500, program: 10_000, step: 400, judge: 1000 };
const STEPS_IN_A_WORKSPACE = 6;

/** What so many runs of each case may cost. `skillLength` is of the skill's entry file. */
export function estimateSpend({ agent }: Runner, skillLength: number, cases: readonly Case[], runs: number): Spend {
  const prefix = (agent ? TOKENS.program : TOKENS.builtIn) + skillLength / 4;
  const costs = cases.map((each) => {
    const steps =
      (1 + each.laterTurns.length) * (needsWorkspace(each) && each.trigger === null ? STEPS_IN_A_WORKSPACE : 1);
    const judged = Number(each.checks.some(({ kind }) => kind === "rubric"));
    const step = prefix + each.prompt.length / 4 + (TOKENS.step * (steps + 1)) / 2;
    return { calls: runs * (steps + judged), tokens: Math.round(runs * (steps * step + judged * TOKENS.judge)) };
  });
  return sumSpend(costs);
}

/** It leaves the cache out, since that depends on the model. */
export function describeEstimate({ calls, tokens }: Spend): string {
  return `about ${describeSpend({ calls, tokens: Number(tokens.toPrecision(2)) })}, before caching`;
}
