import { likelihood } from "./likelihood.ts";
import type { Run, SeenCase, SequentialTest } from "./replay.ts";

const BROKEN = { before: 0.95, after: 0.05 };
const UNCHANGED = [
  { passRate: 0.95, share: 0.7 },
  { passRate: 0.5, share: 0.15 },
  { passRate: 0.05, share: 0.15 },
];
const CLEARED = 1 / 20;
const CONFIRMED_PER_CASE = 30;
const MAX_RUNS = 30;

export function* testRegression(cases: SeenCase[]): SequentialTest {
  let open = cases;
  for (;;) {
    open = open.filter((each) => harmRatio(each) > CLEARED);
    const broken = open.find((each) => harmRatio(each) >= CONFIRMED_PER_CASE * cases.length);
    if (broken) return { verdict: "failed", cause: "regression", index: broken.index };
    if (!open[0]) return { verdict: "passed", cause: "no_regression" };
    const runnable = open.filter((each) => each.before.length + each.after.length < MAX_RUNS);
    if (runnable.length === 0) return { verdict: "inconclusive", cause: "unclear", index: open[0].index };
    const suspects = runnable.filter((each) => harmRatio(each) > 1.001);
    yield (suspects.length > 0 ? suspects : runnable).flatMap(nextRuns);
  }
}

function harmRatio({ before, after }: SeenCase): number {
  let unchanged = 0;
  for (const { passRate, share } of UNCHANGED) {
    unchanged += share * likelihood(before, passRate) * likelihood(after, passRate);
  }
  return (likelihood(before, BROKEN.before) * likelihood(after, BROKEN.after)) / unchanged;
}

function nextRuns({ index, before, after }: SeenCase): Run[] {
  const passes = after.filter(Boolean).length;
  if (2 * passes >= after.length) return [{ index, arm: "after" }];
  return [{ index, arm: before.length < after.length - 1 || before.length < 0 ? "before" : "after" }];
}
