import { countPasses, sum } from "./runs.ts";
import type { CaseRuns } from "./types.ts";

/** What a case that the edit left alone may be. It is about as noisy as a young suite, to be slow to blame. */
const UNCHANGED = [
  { rate: 0.02, share: 0.04 },
  { rate: 0.25, share: 0.04 },
  { rate: 0.5, share: 0.06 },
  { rate: 0.7, share: 0.12 },
  { rate: 0.87, share: 0.17 },
  { rate: 0.99, share: 0.57 },
];
const RATE = { steady: 0.95, flaky: 0.4, broken: 0.05 };
/** The share of its passes that every case keeps in a sag. */
const SAG = 0.8;
/** The chance that a history says nothing of today. So it can never make harm look less than this share as likely. */
const STALE = 0.35;
/** A longer history counts as this many runs, since rates drift. */
const HISTORY_RUNS = 8;

/** How much likelier a case's results are under each kind of harm than if nothing changed. */
export interface HarmRatios {
  flaky: number;
  broken: number;
  sagged: number;
  /** The case's likely pass rate, if nothing changed. */
  rate: number;
}

export function weighHarm({ before, after }: CaseRuns, history?: CaseRuns["history"]): HarmRatios {
  const [fresh, is, earlier] = [likelihoodOf(before), likelihoodOf(after), weighHistory(history)];
  const was = (rate: number) => fresh(rate) * earlier(rate);
  let [unchanged, sagged, passing] = [0, 0, 0];
  for (const { rate, share } of UNCHANGED) {
    const weight = share * was(rate);
    const same = weight * is(rate);
    unchanged += same;
    passing += same * rate;
    sagged += weight * is(rate * SAG);
  }
  return {
    flaky: (was(RATE.steady) * is(RATE.flaky)) / unchanged,
    broken: (was(RATE.steady) * is(RATE.broken)) / unchanged,
    sagged: sagged / unchanged,
    rate: passing / unchanged,
  };
}

/** The probability of these results, in this order, for each pass rate. */
export function likelihoodOf(results: boolean[]): (rate: number) => number {
  const passes = countPasses(results);
  return (rate) => rate ** passes * (1 - rate) ** (results.length - passes);
}

function weighHistory(history?: CaseRuns["history"]): (rate: number) => number {
  if (!history) return () => 1;
  const runs = Math.min(history.runs, HISTORY_RUNS);
  const passes = (runs * history.passes) / history.runs;
  const fit = (rate: number) => rate ** passes * (1 - rate) ** (runs - passes);
  const typical = sum(UNCHANGED, ({ rate, share }) => share * fit(rate));
  return (rate) => STALE + ((1 - STALE) * fit(rate)) / typical;
}
