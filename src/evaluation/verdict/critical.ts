import { likelihood, stepsToReach } from "./likelihood.ts";
import type { Run, SeenCase, SequentialTest, Verdict } from "./replay.ts";

/** No model passes every time, so "passes" means nine runs in ten, told apart from failing more often than not. */
const PASS_RATE = { passing: 0.9, failing: 0.4 };
/** A failing case is accepted at most one time in 20. It takes four clean runs. */
const PASSES = 20;
/** A passing case is blamed at most one time in 100, since that vetoes the edit. It takes three straight failures. */
const FAILS = 1 / 100;
/** A case still undecided by now passes at a rate between the two. */
const MAX_RUNS = 20;

/** Does every critical case pass after the edit? Returns the objection, if there is one. */
export function* testCritical(cases: SeenCase[]): SequentialTest<Verdict | undefined> {
  const critical = cases.filter((each) => each.critical);
  for (;;) {
    const open = critical.filter((each) => passRatio(each) < PASSES);
    if (!open[0]) return undefined;
    const failing = open.find((each) => passRatio(each) <= FAILS);
    if (failing) return { verdict: "failed", cause: "critical_fails", index: failing.index };
    const runnable = open.filter((each) => each.after.length < MAX_RUNS);
    if (runnable.length === 0) return { verdict: "inconclusive", cause: "unclear", index: open[0].index };
    yield runnable.flatMap(nextRuns);
  }
}

function passRatio({ after }: SeenCase): number {
  return likelihood(after, PASS_RATE.passing) / likelihood(after, PASS_RATE.failing);
}

/** The fewest runs that could settle the case either way. */
function nextRuns(seen: SeenCase): Run[] {
  const { passing, failing } = PASS_RATE;
  const length = Math.min(
    stepsToReach(PASSES, passRatio(seen), passing / failing),
    stepsToReach(FAILS, passRatio(seen), (1 - passing) / (1 - failing)),
  );
  return Array.from({ length }, () => ({ index: seen.index, arm: "after" }));
}
