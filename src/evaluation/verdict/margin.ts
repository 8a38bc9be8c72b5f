import { likelihoodOf } from "./likelihood.ts";
import { countPasses, sum } from "./runs.ts";
import type { CaseRuns } from "./types.ts";

/** A case that covers a cut must be shown to pass more than this share of its runs without the text. */
export const MARGIN = 0.5;

/**
 * The likelihood ratios that settle a case. By Ville's inequality, one at or below the margin ever reaches the first at
 * most one time in 24, and five straight passes do. Blaming a cut wrongly costs all the other cuts' runs again, so
 * that takes much more.
 */
const SETTLED = { withinMargin: 24, harmed: 1000, flakyAnyway: 50 };

type Mixture = readonly (readonly [share: number, before: number, after: number])[];

const STEADY: Mixture = [
  [0.75, 0.99, 0.99],
  [0.25, 0.75, 0.75],
];
const FLAKY: Mixture = [
  [0.4, 0.7, 0.7],
  [0.35, 0.5, 0.5],
  [0.15, 0.25, 0.25],
  [0.1, 0.02, 0.02],
];
const FLAKY_SHARE = 0.15;
/** A case keeps half of its passes, on a good day or a bad one, or it breaks. */
const HARMED: Mixture = [
  [0.35, 0.95, 0.95 * MARGIN],
  [0.15, 0.8, 0.8 * MARGIN],
  [0.4, 0.95, 0.05],
  [0.1, 0.6, 0.05],
];

export interface Weighing {
  /** A case that is `flaky_anyway` is not passed steadily by the old text either. It vouches for no cut. */
  standing: "within_margin" | "harmed" | "flaky_anyway" | "open";
  /** How much likelier its results are if it was harmed than if nothing changed. */
  harm: number;
  /** How much likelier the new text's results are for a steady case than for one at the margin. */
  kept: number;
}

export function weighCase(runs: Pick<CaseRuns, "before" | "after">): Weighing {
  const [before, after] = [likelihoodOf(runs.before), likelihoodOf(runs.after)];
  const fit = (mixture: Mixture) => sum(mixture, ([share, was, is]) => share * before(was) * after(is));
  const [harmed, flaky] = [fit(HARMED), fit(FLAKY)];
  const harm = harmed / ((1 - FLAKY_SHARE) * fit(STEADY) + FLAKY_SHARE * flaky);
  const kept = sum(STEADY, ([share, , is]) => share * after(is)) / after(MARGIN);
  if (kept >= SETTLED.withinMargin) return { standing: "within_margin", harm, kept };
  if (harm >= SETTLED.harmed) return { standing: "harmed", harm, kept };
  return { standing: flaky >= SETTLED.flakyAnyway * harmed ? "flaky_anyway" : "open", harm, kept };
}

export function countFailures(results: boolean[]): number {
  return results.length - countPasses(results);
}
