import { likelihoodOf } from "./likelihood.ts";
import { indicesOf, isLive, type Indexed } from "./runs.ts";
import type { CaseRuns, Objection, SequentialTest } from "./types.ts";

/** No model passes every time, so "passes" means nine runs in ten, told apart from failing more often than not. */
const PASS_RATE = { passing: 0.9, failing: 0.4 };
/** A failing case is accepted at most one time in 20. It takes four clean runs. */
const PASSES = 20;
/** A passing case is blamed at most one time in 200, since that vetoes the edit. It takes three straight failures. */
const FAILS = 1 / 200;
/** A case still undecided by now passes at a rate between the two. */
const MAX_RUNS = 20;

/** Does every case that a person marked critical pass after the edit? A model's mark makes only an ordinary guard. */
export function* testCritical(cases: readonly CaseRuns[]): SequentialTest<Objection | undefined> {
  let open = cases.map((runs, index) => ({ index, runs })).filter(({ runs }) => runs.critical && !runs.modelWritten);
  for (;;) {
    open = open.filter((each) => passRatio(each) < PASSES);
    if (open.length === 0) return undefined;
    const failing = open.filter((each) => isLive(each) && passRatio(each) <= FAILS);
    if (failing.length > 0) return { cause: "critical_fails", blamed: indicesOf(failing) };
    const runnable = open.filter((each) => isLive(each) && each.runs.after.length < MAX_RUNS);
    if (runnable.length === 0) return { cause: "unclear", blamed: indicesOf(open) };
    yield { run: runnable.map(({ index }) => ({ index, arm: "after" })) };
  }
}

function passRatio({ runs }: Indexed): number {
  const likelihood = likelihoodOf(runs.after);
  return likelihood(PASS_RATE.passing) / likelihood(PASS_RATE.failing);
}
