import { isUnpromising, keepsFailing, keepsLosing } from "./no-gain.ts";
import {
  MIN_PAIRS_IN_ALL,
  isDraft,
  isLost,
  isWon,
  maySettleLate,
  scoreOf,
  selectUnsettled,
  showsFault,
  type Effort,
} from "./pairs.ts";
import { indexCases, indicesOf, pairOfRuns, type Indexed } from "./runs.ts";
import { beatsLuckAtEnd, winsMissing, type Score } from "./sign-test.ts";
import type { CaseRuns, Cause, SequentialTest } from "./types.ts";

/** One drafter's cases resemble each other, so evidence that includes any is allowed only this share of the error. */
const MODEL_WRITTEN_SHARE = 0.75;
const DRAFTS = { perRequest: 8, inAll: 60 };
/** Aimed cases that the old text must pass before the search for the fault ends. */
const FAULT_SEARCH = 12;
/** Drafting stops once the edit would have to win more than this share of the drafts that are left. */
const HOPEFUL_WIN_RATE = 0.5;
/** Once a case is lost, the test may soon end either way, so batches shrink. */
const PAIRS_AFTER_A_LOSS = 2;

interface Gain {
  cause: Extract<Cause, "better" | "no_gain" | "fault_not_shown" | "too_few" | "unclear">;
  fixed: number[];
}

/** Does the edit win more distinct cases than luck would, at this chance of error? */
export function* testGain(cases: readonly CaseRuns[], error: number): SequentialTest<Gain> {
  return conclude(cases, (yield* searchAimed(cases, error)) ?? (yield* searchRest(cases, error)));
}

/** The same on the cases at hand, with none singled out, and no runs spent on why there is no gain. */
export function* testBroadGain(cases: readonly CaseRuns[], error: number): SequentialTest<Gain> {
  const ranOut = yield* settle(cases, error, "quick", isEvidence);
  return conclude(cases, isProven(cases, error, ranOut) ? "better" : "unclear");
}

function conclude(cases: readonly CaseRuns[], cause: Gain["cause"]): Gain {
  return { cause, fixed: indicesOf(indexCases(cases).filter(isWon)) };
}

/** Runs the aimed cases, and drafts more for as long as that may help. Gives no cause if drafts cannot answer. */
function* searchAimed(cases: readonly CaseRuns[], error: number): SequentialTest<Gain["cause"] | undefined> {
  for (let drafted = 0; ;) {
    yield* settle(cases, error, "thorough", (each) => isAimedEvidence(each) && !isSpentDraft(each));
    if (isProven(cases, error, false)) return "better";
    const aimed = indexCases(cases).filter(isAimedEvidence);
    if (keepsLosing(aimed) || keepsFailing(aimed)) return "no_gain";
    if (keepsFailing(aimed.filter(isDraft))) return undefined;
    if (isUnpromising(aimed)) return "unclear";
    if (aimed.length >= FAULT_SEARCH && !aimed.some(showsFault)) return undefined;

    const left = DRAFTS.inAll - drafted;
    if (left <= 0 || winsMissing(...weigh(cases, error)) > HOPEFUL_WIN_RATE * left) return "unclear";
    const known = cases.length;
    yield { draft: Math.min(DRAFTS.perRequest, left) };
    if (cases.length === known) return undefined;
    drafted += cases.length - known;
  }
}

/** Makes the most of the cases at hand: tied ones again, then the rest of the suite if the fault seems fixed. */
function* searchRest(cases: readonly CaseRuns[], error: number): SequentialTest<Gain["cause"]> {
  const hasAim = indexCases(cases).some(isAimed);
  const targets = () => indexCases(cases).filter(hasAim ? isAimed : isEvidence);
  let ranOut = yield* settle(cases, error, "thorough", hasAim ? isAimed : isEvidence);
  if (hasAim) {
    const { wins, losses } = scoreOf(targets());
    ranOut = wins > losses && (yield* settle(cases, error, "quick", (each) => isEvidence(each) && !isAimed(each)));
  }
  if (isProven(cases, error, ranOut)) return "better";

  if (!targets().some(showsFault)) return targets().length > 0 ? "fault_not_shown" : "unclear";
  if ((hasAim && keepsLosing(targets())) || keepsFailing(targets())) return "no_gain";
  if (ranOut && (yield* settleLastCases(cases, error, targets))) return "better";
  if (targets().some(isWon)) return targets().some(isLost) ? "unclear" : "too_few";
  // A few cases that both versions fail must do so repeatedly before that vetoes the edit.
  while (!keepsFailing(targets())) {
    const failing = targets().filter(
      ({ runs }) => runs.before.length < MIN_PAIRS_IN_ALL && ![...runs.before, ...runs.after].includes(true),
    );
    if (failing.length === 0) return "unclear";
    yield { run: failing.flatMap(pairOfRuns) };
  }
  return "no_gain";
}

/**
 * Where too few cases are settled for any result to pass, the last look has spent no error. So it can wait for the few
 * that still vary, as long as winning them would prove the gain.
 */
function* settleLastCases(
  cases: readonly CaseRuns[],
  error: number,
  targets: () => Indexed[],
): SequentialTest<boolean> {
  for (;;) {
    const [{ wins, losses }, allowed] = weigh(cases, error);
    if (losses > 0) return false;
    if (isProven(cases, error, true)) return true;
    const open = targets().filter((each) => isEvidence(each) && maySettleLate(each));
    const needed = open.findIndex((_, more) => beatsLuckAtEnd({ wins: wins + more + 1, losses }, allowed)) + 1;
    if (needed === 0 || wins === 0) return false;
    yield { run: open.slice(0, needed).flatMap(pairOfRuns) };
  }
}

/** Runs pairs on the chosen cases until the answer is clear, or none is left to settle: then it returns true. */
function* settle(
  cases: readonly CaseRuns[],
  error: number,
  effort: Effort,
  isChosen: (each: Indexed) => boolean,
): SequentialTest<boolean> {
  for (;;) {
    const live = indexCases(cases);
    const [score, allowed] = weigh(cases, error);
    const missing = winsMissing(score, allowed);
    if (missing === 0 || isUnpromising(live.filter(isEvidence))) return false;
    const open = selectUnsettled(live.filter(isChosen), effort);
    if (open.length === 0) return true;
    // No more pairs than could prove the gain, or enough to cross a large suite in a few batches.
    const width = Math.min(missing, live.some(isLost) ? PAIRS_AFTER_A_LOSS : Infinity);
    yield { run: open.slice(0, Math.max(width, live.length / 16)).flatMap(pairOfRuns) };
  }
}

function isProven(cases: readonly CaseRuns[], error: number, ranOut: boolean): boolean {
  const evidence = weigh(cases, error);
  return winsMissing(...evidence) === 0 || (ranOut && beatsLuckAtEnd(...evidence));
}

/** The score so far, and the error that it is allowed. */
function weigh(cases: readonly CaseRuns[], error: number): [Score, number] {
  const evidence = indexCases(cases).filter(isEvidence);
  const modelWritten = evidence.some((each) => each.runs.modelWritten && isWon(each));
  return [scoreOf(evidence), modelWritten ? error * MODEL_WRITTEN_SHARE : error];
}

function isEvidence({ runs }: Indexed): boolean {
  return runs.heldOut && !runs.selected;
}

function isAimed({ runs }: Indexed): boolean {
  return runs.aimed;
}

function isAimedEvidence(each: Indexed): boolean {
  return isAimed(each) && isEvidence(each);
}

/** While more can be drafted, a fresh draft says more than a second pair on a tied one. */
function isSpentDraft(each: Indexed): boolean {
  return isDraft(each) && each.runs.before.length > 0;
}
