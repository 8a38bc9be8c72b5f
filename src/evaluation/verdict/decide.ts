import { testCritical } from "./critical.ts";
import { testBroadGain, testGain } from "./gain.ts";
import { sortByHistory, type Depth } from "./guard.ts";
import { isUnpromising } from "./no-gain.ts";
import { isDraft, leadOf } from "./pairs.ts";
import { findHarm } from "./regression.ts";
import { indexCases, type Indexed } from "./runs.ts";
import { VERDICT_OF, type CaseRuns, type Cause, type Objection, type SequentialTest, type Verdict } from "./types.ts";

export type { Arm, CaseRuns, SequentialTest, Verdict } from "./types.ts";

/** The chance that any of a report's edits passes, if all are useless. */
const ERROR_PER_REPORT = 0.05;
/** An edit with no gain fails anyway. These few cases tell whether it also breaks the suite. */
const SPOT_CHECKS = 4;

interface EditOptions {
  /** Which of the report's edits this is, from 1. */
  attempt?: number;
  /** How many edits the report may get. */
  attempts?: number;
}

export interface ComparisonVerdict extends Verdict {
  result: "better" | "same" | "worse" | "unclear";
}

const RESULT_OF: Partial<Record<Cause, ComparisonVerdict["result"]>> = {
  better: "better",
  no_regression: "same",
  regression: "worse",
  sag: "worse",
};

/** Is the edit better, with no case worse and every critical case passing? Gain comes first, as it needs few cases. */
export function* testEdit(cases: readonly CaseRuns[], { attempt = 1, attempts = 2 }: EditOptions = {}): SequentialTest {
  const { cause, fixed } = yield* testGain(cases, errorOf(attempt, attempts));
  const guards = indexCases(cases).filter(isGuard);
  if (cause === "no_gain" || cause === "unclear") {
    const spotChecks = sortByHistory(guards).filter((each, place) => place < SPOT_CHECKS || leadOf(each) < 0);
    const isHopeless = cause === "no_gain" || isUnpromising(indexCases(cases));
    const harm = yield* findHarm(isHopeless ? spotChecks : guards, "screen", guards.length);
    return conclude(cases, harm && harm.cause !== "unclear" ? harm : { cause, blamed: [] }, fixed);
  }
  // A person may still merge an edit whose gain could not be shown, so it gets the whole search for harm too.
  return conclude(cases, (yield* findObjection(cases, guards, "gate")) ?? { cause, blamed: [] }, fixed);
}

/** The search for harm alone, for the watch after a merge. */
export function* testRegression(cases: readonly CaseRuns[]): SequentialTest {
  const harm = yield* findHarm(indexCases(cases), "full");
  return conclude(cases, harm ?? { cause: causeWithoutHarm(cases), blamed: [] }, []);
}

/** Two versions on the cases at hand. `same` means that nothing got worse and no gain was proven. */
export function* testComparison(cases: readonly CaseRuns[]): SequentialTest<ComparisonVerdict> {
  const gain = yield* testBroadGain(cases, ERROR_PER_REPORT);
  const objection = yield* findObjection(cases, indexCases(cases), "full");
  const cause = gain.cause === "better" ? "better" : causeWithoutHarm(cases);
  const verdict = conclude(cases, objection ?? { cause, blamed: [] }, gain.fixed);
  return { ...verdict, result: RESULT_OF[verdict.cause] ?? "unclear" };
}

/** Each attempt gets half the error of the one before, as most reports need only the first. The shares sum to one. */
function errorOf(attempt: number, attempts: number): number {
  if (!Number.isInteger(attempt) || attempt < 1 || !(attempt <= attempts)) {
    throw new RangeError(`Attempt ${attempt} is not one of the report's ${attempts}.`);
  }
  return (ERROR_PER_REPORT * 2 ** -attempt) / (1 - 2 ** -attempts);
}

/** A draft has done its work in the gain test, where a loss already counted against the edit. */
function isGuard(each: Indexed): boolean {
  return !isDraft(each) || each.runs.critical;
}

function* findObjection(
  cases: readonly CaseRuns[],
  guards: Indexed[],
  depth: Depth,
): SequentialTest<Objection | undefined> {
  const harm = yield* findHarm(guards, depth);
  return harm && harm.cause !== "unclear" ? harm : ((yield* testCritical(cases)) ?? harm);
}

function causeWithoutHarm(cases: readonly CaseRuns[]): Cause {
  return cases.some(({ dropped }) => !dropped) ? "no_regression" : "unclear";
}

/** A gain does not stand if a case that it rested on was withdrawn later. */
function conclude(cases: readonly CaseRuns[], found: Objection, won: number[]): Verdict {
  const fixed = won.filter((index) => !cases[index]!.dropped);
  const cause = found.cause === "better" && fixed.length < won.length ? "unclear" : found.cause;
  return { verdict: VERDICT_OF[cause], cause, blamed: found.blamed, fixed };
}
