import { looksBroken, sortByHistory, startGuard, updateGuard, CLEARED, type Depth, type Guard } from "./guard.ts";
import { showsFault } from "./pairs.ts";
import { countPasses, indicesOf, isLive, pairOfRuns, sum, type Indexed } from "./runs.ts";
import { signTest } from "./sign-test.ts";
import type { Objection, Run, SequentialTest } from "./types.ts";

/** The likelihood ratios that hold an edit, and that confirm harm. One case's is first divided by the number of cases. */
const LIKELY = { oneCase: 18, sag: 150 };
const CONFIRMED = 100;
/** Runs made at different times may differ by drift, so a sign test on side-by-side pairs must show the harm too. */
const PAIRED_LUCK = { oneCase: 0.07, sag: 0.03 };
/** Above this likelihood ratio a case runs in pairs, which a veto will need. */
const WORTH_PAIRS = 8;
/** Below this likely pass rate, a run of the old text says more than one of the new. */
const NEEDS_BASELINE = 0.72;
const MAX_RUNS = { perCase: 60, meanPerCase: 12, spare: 100 };
/** Runs are made four at a time. A large suite takes wider batches, so that their number does not grow with it. */
const BATCH = { cases: 4, shareOfSuite: 1 / 8 };
/** Cases wait while another is this many times as suspect, for each place in the batch: it may end the test. */
const PRIORITY = 2.5;

/** A few noisy cases cannot rule out a sag at any fair cost. After these runs, they need only lean against one. */
const FEW_CASES = { afterRuns: 60, barPerCase: 0.6 };

/** Did one case get much worse, or all of them a little? `among` is how many cases these were picked from. */
export function* findHarm(cases: Indexed[], depth: Depth, among = 0): SequentialTest<Objection | undefined> {
  let guards = sortByHistory(cases).map((each) => startGuard(each, depth));
  for (let spent = 0; ; guards = guards.filter(isLive)) {
    const ranked = guards.toSorted((a, b) => b.suspicion - a.suspicion);
    const [worst] = ranked;
    if (!worst) return undefined;
    // Cases that were picked for their losses would look like a sag.
    const sag = among > cases.length ? 0 : weighSag(ranked, "fresh");
    const sagLeads = sag >= CONFIRMED && !looksBroken(worst);
    const confirmed =
      confirmOneCase(worst, Math.max(among, guards.length)) ??
      (sagLeads ? confirmSag(ranked.filter(isUnaimed)) : undefined);
    if (confirmed) return confirmed;
    if (depth === "gate" && isHarmLikely(ranked)) return { cause: "unclear", blamed: indicesOf(selectFailed(ranked)) };

    if (worst.suspicion <= 1 && sag <= barForSag(guards, depth, spent)) return undefined;
    const width = Math.max(BATCH.cases, BATCH.shareOfSuite * guards.length);
    const followSuspects = worst.suspicion > 1 && (depth === "gate" || !sagLeads);
    const batch = followSuspects ? selectSuspects(ranked, width) : selectLeastRun(ranked.filter(isUnaimed), width);
    if (batch.length === 0 || spent >= MAX_RUNS.meanPerCase * guards.length + MAX_RUNS.spare) {
      return { cause: "unclear", blamed: indicesOf(selectFailed(ranked)) };
    }

    // A pass speaks against a sag by itself. Once a sag seems likelier than not, the old text must run beside it.
    const paired = new Set(batch.filter((each) => (followSuspects ? mayVeto(each, depth) : sag > 1)));
    const run = batch.flatMap((each): Run[] => {
      if (paired.has(each)) return pairOfRuns(each);
      return [{ index: each.index, arm: followSuspects && needsBaseline(each) ? "before" : "after" }];
    });
    yield { run };
    spent += run.length;
    for (const each of batch.filter(isLive)) updateGuard(each, depth, paired.has(each));
  }
}

/** Holding an edit is as safe as a veto, and much cheaper. A case that may be plainly broken is still followed up. */
function isHarmLikely(ranked: Guard[]): boolean {
  if (looksBroken(ranked[0]!) || !ranked.every((each) => each.runs.after.includes(true) || showsFault(each)))
    return false;
  const oneCase = sum(ranked, ({ informed }) => informed.flaky) / ranked.length;
  return oneCase >= LIKELY.oneCase || weighSag(ranked, "informed") >= LIKELY.sag;
}

function confirmOneCase(worst: Guard, cases: number): Objection | undefined {
  const ratio = (worst.fresh.flaky + worst.fresh.broken) / 2 / cases;
  if (ratio < CONFIRMED || luckOfPairs([worst]) > PAIRED_LUCK.oneCase) return undefined;
  return { cause: "regression", blamed: [worst.index] };
}

function confirmSag(ranked: Guard[]): Objection | undefined {
  if (luckOfPairs(ranked) > PAIRED_LUCK.sag) return undefined;
  const fallen = ranked.filter((each) => each.worse > each.better);
  return { cause: fallen.length > 1 ? "sag" : "regression", blamed: indicesOf(fallen) };
}

function luckOfPairs(guards: Guard[]): number {
  return signTest({ wins: sum(guards, (each) => each.worse), losses: sum(guards, (each) => each.better) });
}

/** The cases whose failures after the edit point to harm. */
function selectFailed(ranked: Guard[]): Guard[] {
  return ranked.filter((each) => hasFailed(each) && (each.suspicion > 1 || each.informed.sagged > 1));
}

function selectSuspects(ranked: Guard[], width: number): Guard[] {
  const open = ranked.filter((each) => each.suspicion > 1 && canRun(each));
  return open.filter((each) => each.suspicion * PRIORITY * width >= open[0]!.suspicion).slice(0, width);
}

/** A case that the old text fails has little room to sag, so each such failure counts as four runs. */
function selectLeastRun(guards: Guard[], width: number): Guard[] {
  const cost = (each: Guard) => countRuns(each) + 4 * (each.runs.before.length - countPasses(each.runs.before));
  const runnable = guards.filter(canRun);
  return runnable.sort((a, b) => cost(a) - cost(b)).slice(0, width);
}

function mayVeto(guard: Guard, depth: Depth): boolean {
  return (depth !== "gate" || looksBroken(guard)) && guard.fresh.flaky + guard.fresh.broken > WORTH_PAIRS;
}

function needsBaseline(guard: Guard): boolean {
  return hasFailed(guard) && guard.informed.rate < NEEDS_BASELINE;
}

function hasFailed({ runs }: Guard): boolean {
  return runs.after.includes(false);
}

function canRun(guard: Guard): boolean {
  return countRuns(guard) < MAX_RUNS.perCase;
}

function countRuns({ runs }: Guard): number {
  return runs.before.length + runs.after.length;
}

/** What the edit is meant to change would hide a sag in the rest. */
function isUnaimed({ runs }: Guard): boolean {
  return !runs.aimed;
}

/** How much likelier the results are if every case sagged than if none did. Zero where no sag could show. */
function weighSag(guards: Guard[], source: "fresh" | "informed"): number {
  const unaimed = guards.filter(isUnaimed);
  if (unaimed.length < 2 || !unaimed.some(canSag)) return 0;
  return Math.exp(sum(unaimed, (each) => Math.log(each[source].sagged)));
}

/** The likelihood ratio below which a sag is ruled out, after so many runs. */
function barForSag(guards: Guard[], depth: Depth, spent: number): number {
  const fewCases = spent < FEW_CASES.afterRuns ? 0 : FEW_CASES.barPerCase ** guards.filter(canSag).length;
  return Math.max(CLEARED[depth].sagged, fewCases);
}

function canSag(guard: Guard): boolean {
  return isUnaimed(guard) && countPasses(guard.runs.before) >= guard.runs.before.length / 2;
}
