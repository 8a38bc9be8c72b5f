import { likelihood } from "./likelihood.ts";
import { pairOfRuns, type Run, type SeenCase, type SequentialTest } from "./replay.ts";

/** Pass rates of a case that the edit broke. */
const BROKEN = { before: 0.95, after: 0.05 };
/** What a case that the edit left alone may be: steady, a coin flip, or failing already. */
const UNCHANGED = [
  { passRate: 0.95, share: 0.7 },
  { passRate: 0.5, share: 0.15 },
  { passRate: 0.05, share: 0.15 },
];
/** A broken case is cleared at most one time in 20, and in practice far less: it takes two clean runs. */
const CLEARED = 1 / 20;
/** Times the number of cases, so that a suite of that mix, of any size, raises a false alarm at most one time in 30. */
const CONFIRMED_PER_CASE = 30;
/** A case still undecided by now is neither broken nor plainly unchanged. */
const MAX_RUNS = 30;

/** Did the edit break any case, held out or not? */
export function* testRegression(cases: SeenCase[]): SequentialTest {
  let open = cases;
  for (;;) {
    open = open.filter((each) => harmRatio(each) > CLEARED);
    if (!open[0]) return { verdict: "passed", cause: "no_regression" };
    const broken = open.find((each) => harmRatio(each) >= CONFIRMED_PER_CASE * cases.length);
    if (broken) return { verdict: "failed", cause: "regression", index: broken.index };
    const runnable = open.filter((each) => each.before.length + each.after.length < MAX_RUNS);
    if (runnable.length === 0) return { verdict: "inconclusive", cause: "unclear", index: open[0].index };

    // Suspects go first, since one confirmed ends the test.
    const suspects = runnable.filter(mostlyFailsAfter);
    yield (suspects.length > 0 ? suspects : runnable).flatMap(nextRuns);
  }
}

/** How much likelier the results are from a broken case than from an unchanged one. */
function harmRatio({ before, after }: SeenCase): number {
  let unchanged = 0;
  for (const { passRate, share } of UNCHANGED) {
    unchanged += share * likelihood(before, passRate) * likelihood(after, passRate);
  }
  return (likelihood(before, BROKEN.before) * likelihood(after, BROKEN.after)) / unchanged;
}

function mostlyFailsAfter({ after }: SeenCase): boolean {
  return after.filter((passed) => !passed).length > after.length / 2;
}

/** The baseline is worth a run only once a failure has repeated. */
function nextRuns(seen: SeenCase): Run[] {
  return seen.after.length > 1 && mostlyFailsAfter(seen) ? pairOfRuns(seen) : [{ index: seen.index, arm: "after" }];
}
