import { testCritical } from "./critical.ts";
import { testGain } from "./gain.ts";
import { testRegression } from "./regression.ts";
import { replay, type CaseRuns, type SeenCase, type SequentialTest, type Step } from "./replay.ts";

export type { Arm, CaseRuns, Step } from "./replay.ts";

/** Is "after" better, with no regression and every critical case passing? Gives the verdict, or the runs it needs. */
export function decideNextStep(cases: readonly CaseRuns[]): Step {
  return replay(cases, testEdit);
}

/** The regression test alone, for a watch after a merge. Only a confirmed regression fails. */
export function decideNextRegressionStep(cases: readonly CaseRuns[]): Step {
  const step = replay(cases, testRegression);
  return "verdict" in step && step.verdict === "inconclusive" ? { verdict: "passed", cause: "unclear" } : step;
}

/** A change that aims at nothing need only do no harm. */
export function decideNextChangeStep(cases: readonly CaseRuns[]): Step {
  return replay(cases, function* (seen) {
    const gain = yield* testGain(seen);
    const regression = yield* testRegression(seen);
    return regression.verdict === "passed" && gain.verdict === "passed" ? gain : regression;
  });
}

/** Gain comes first: it needs few cases, and an edit without it is not worth a run of the whole suite. */
function* testEdit(cases: SeenCase[]): SequentialTest {
  const gain = yield* testGain(cases);
  if (gain.cause === "no_gain" || gain.cause === "unclear") return gain;
  // Where the fault does not show, the edit cannot pass but can still do harm.
  const regression = yield* testRegression(cases);
  if (regression.verdict === "failed") return regression;
  if (gain.verdict !== "passed") return gain;
  const objection = yield* testCritical(cases);
  return objection ?? (regression.verdict === "passed" ? gain : regression);
}
