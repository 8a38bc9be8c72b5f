import { countPasses, sum } from "./runs.ts";
import type { CaseRuns } from "./types.ts";

/** What a case that the edit left alone may be. It is a little noisier than a young suite, to be slow to blame. */
const UNCHANGED = [
  { rate: 0.02, share: 0.06 },
  { rate: 0.25, share: 0.06 },
  { rate: 0.5, share: 0.08 },
  { rate: 0.7, share: 0.09 },
  { rate: 0.87, share: 0.13 },
  { rate: 0.99, share: 0.58 },
];
const RATE = { steady: 0.95, flaky: 0.4, broken: 0.05 };
/** The share of its passes that every case keeps in a sag. */
const SAG = 0.8;

/** How much likelier a case's fresh results are under each kind of harm than if nothing changed. */
export interface HarmRatios {
  flaky: number;
  broken: number;
  sagged: number;
}

export function weighHarm({ before, after }: CaseRuns): HarmRatios {
  const [was, is] = [likelihoodOf(before), likelihoodOf(after)];
  const keeping = (kept: number) => sum(UNCHANGED, ({ rate, share }) => share * was(rate) * is(rate * kept));
  const unchanged = keeping(1);
  return {
    flaky: (was(RATE.steady) * is(RATE.flaky)) / unchanged,
    broken: (was(RATE.steady) * is(RATE.broken)) / unchanged,
    sagged: keeping(SAG) / unchanged,
  };
}

/** The probability of these results, in this order, for each pass rate. */
export function likelihoodOf(results: boolean[]): (rate: number) => number {
  const passes = countPasses(results);
  return (rate) => rate ** passes * (1 - rate) ** (results.length - passes);
}
