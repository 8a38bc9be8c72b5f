import type { Problem } from "./problem.ts";

/** A harvest with no model writes the same sentences for every report of a kind, so shared words prove nothing. */
function isSignalReport({ isHarvested, expected, changes }: Problem): boolean {
  return isHarvested === true && expected === null && changes.length === 0;
}

/** Of a signal: a stop at none of the skill's commands. Two of these have a summary in common, and nothing else. */
export function isUnexplainedStop({ kind, summary }: Pick<Problem, "kind" | "summary">): boolean {
  return kind === "user_correction" && !summary.includes("`");
}

/** Whether either is a signal's report that cannot be of the other's problem, whatever words they share. */
export function areDifferentSignals(a: Problem, b: Problem): boolean {
  const signals = [a, b].filter(isSignalReport);
  return signals.some(isUnexplainedStop) || (signals.length === 2 && a.summary !== b.summary);
}
