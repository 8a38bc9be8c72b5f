import { CLEARED, looksBroken, sortByHistory, startGuard, updateGuard, type Depth, type Guard } from "./guard.ts";
import { showsFault } from "./pairs.ts";
import { countPasses, indicesOf, isLive, pairOfRuns, sum, type Indexed } from "./runs.ts";
import { signTest } from "./sign-test.ts";
import type { Objection, Run, SequentialTest } from "./types.ts";

/** The likelihood ratio that confirms harm. One case's ratio is first divided by the number of cases. */
const CONFIRMED = 100;
/** Runs made at different times may differ by drift, so a sign test on side-by-side pairs must show the harm too. */
const PAIRED_LUCK = { oneCase: 0.07, sag: 0.03 };
/** A case is run while its suspicion is above `must`, whatever the others show, and never below `may`. */
const SUSPICION = { must: 2, may: 0.7 };
/** The old text is worth a run only on a case that the new one passes less often than this. */
const NEEDS_BASELINE = 0.75;
/** A few noisy cases cannot rule out a sag at any fair cost. After these runs, they need only lean against one. */
const FEW_CASES = { afterRuns: 60, barPerCase: 0.6 };
const MAX_RUNS = { perCase: 60, meanPerCase: 12, spare: 100 };
/** Runs are made four at a time. A large suite takes wider batches, so that their number does not grow with it. */
const BATCH = { cases: 4, shareOfSuite: 1 / 8 };

/** Did one case get much worse, or all of them a little? */
export function* findHarm(cases: Indexed[], depth: Depth): SequentialTest<Objection | undefined> {
  let guards = sortByHistory(cases).map((each) => startGuard(each, depth));
  for (let spent = 0; ; guards = guards.filter(isLive)) {
    const ranked = guards.toSorted((a, b) => b.suspicion - a.suspicion);
    const [worst] = ranked;
    if (!worst) return undefined;
    // What the edit is meant to change would hide a sag in the rest.
    const unaimed = ranked.filter(({ runs }) => !runs.aimed);
    const canSag = unaimed.filter(({ runs: { before } }) => countPasses(before) >= before.length / 2).length;
    const sag = canSag > 1 ? Math.exp(sum(unaimed, ({ ratios }) => Math.log(ratios.sagged))) : 0;
    const sagLeads = sag >= CONFIRMED && !looksBroken(worst);
    const confirmed = confirmOneCase(worst, guards.length) ?? (sagLeads ? confirmSag(unaimed) : undefined);
    if (confirmed) return confirmed;

    const excess = excessSuspicion(guards);
    const sagBar = Math.max(CLEARED[depth].sagged, spent < FEW_CASES.afterRuns ? 0 : FEW_CASES.barPerCase ** canSag);
    if (excess <= 0 && sag <= sagBar) return undefined;
    const width = Math.max(BATCH.cases, BATCH.shareOfSuite * guards.length);
    const followSuspects = excess > 0 && !sagLeads;
    const batch = followSuspects ? selectSuspects(ranked, excess, width) : selectLeastRun(unaimed, width);
    if (batch.length === 0 || spent >= MAX_RUNS.meanPerCase * guards.length + MAX_RUNS.spare) {
      return { cause: "unclear", blamed: worst.suspicion > 1 && worst.worse > 0 ? [worst.index] : [] };
    }

    // A pass speaks against a sag by itself. A failure needs the old text beside it.
    const paired = new Set(batch.filter(followSuspects ? needsBaseline : (each) => sag > 1 || hasFailed(each)));
    const run = batch.flatMap((each): Run[] =>
      paired.has(each) ? pairOfRuns(each) : [{ index: each.index, arm: "after" }],
    );
    yield { run };
    spent += run.length;
    for (const each of batch.filter(isLive)) updateGuard(each, depth, paired.has(each));
  }
}

function confirmOneCase(worst: Guard, cases: number): Objection | undefined {
  const ratio = (worst.ratios.flaky + worst.ratios.broken) / 2 / cases;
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

/**
 * The bar is for the mean suspicion, so that the runs grow no faster than the suite. A case that the old text has
 * failed had little to lose, so clearing it makes up for no other.
 */
function excessSuspicion(guards: Guard[]): number {
  const overMean = sum(guards, (each) => Math.max(each.suspicion - 1, showsFault(each) ? 0 : -1));
  const mustRun = guards.filter((each) => each.suspicion > SUSPICION.must && canRun(each));
  return Math.max(overMean, sum(mustRun, reliefOf));
}

/** A pass takes away about half of a case's suspicion. */
function reliefOf({ suspicion }: Guard): number {
  return suspicion / 2;
}

/** The most suspect cases, and no more than could clear the suite. */
function selectSuspects(ranked: Guard[], excess: number, width: number): Guard[] {
  const batch: Guard[] = [];
  for (const each of ranked.filter(canRun)) {
    if (excess <= 0 || batch.length >= width || each.suspicion < SUSPICION.may) break;
    batch.push(each);
    excess -= reliefOf(each);
  }
  return batch;
}

/** A case that the old text fails has little room to sag, so each such failure counts as four runs. */
function selectLeastRun(guards: Guard[], width: number): Guard[] {
  const cost = (each: Guard) => countRuns(each) + 4 * (each.runs.before.length - countPasses(each.runs.before));
  const runnable = guards.filter(canRun);
  return runnable.sort((a, b) => cost(a) - cost(b)).slice(0, width);
}

function needsBaseline({ runs: { after } }: Guard): boolean {
  return countPasses(after) < NEEDS_BASELINE * after.length;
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
