import {
  MAX_EVALUATIONS,
  passesWithOldText,
  screenCut,
  testNonInferiority,
} from "../src/evaluation/verdict/non-inferiority.ts";
import type { CaseRuns, SequentialTest } from "../src/evaluation/verdict/types.ts";
import { randomFor } from "./gate-cells.ts";
import { DRIFT, drive } from "./gate-simulation.ts";
import { SUITES, unchanged, type Random, type Rates } from "./gate-worlds.ts";

export interface SlimmingSetting {
  cuts: number;
  /** The skill's cases that cover no cut. */
  others: number;
  suite: keyof typeof SUITES;
  drift: boolean;
}

export interface SlimmingWorld {
  name: string;
  /** What one of the first cut's cases falls to, from 0.95. */
  fallsTo?: number;
  /** All of that cut's cases fall. */
  whole?: boolean;
  /** It falls only once the cuts are made together, so that trying each alone shows nothing. */
  hidden?: boolean;
  /** The case that falls is one that covers no cut. */
  elsewhere?: boolean;
  /** Shown, but held to no target. */
  withinMargin?: boolean;
}

export const SLIMMING_WORLDS: SlimmingWorld[] = [
  { name: "harmless" },
  { name: "one case breaks, to 0.05", fallsTo: 0.05 },
  { name: "one case breaks, only with the other cuts", fallsTo: 0.05, hidden: true },
  { name: "one case falls to 0.3", fallsTo: 0.3 },
  { name: "one case falls to half, 0.475", fallsTo: 0.475 },
  { name: "one case falls to 0.6", fallsTo: 0.6, withinMargin: true },
  { name: "one case falls to 0.7", fallsTo: 0.7, withinMargin: true },
  { name: "one case falls to 0.8", fallsTo: 0.8, withinMargin: true },
  { name: "both of a cut's cases fall to 0.6", fallsTo: 0.6, whole: true, withinMargin: true },
  { name: "both of a cut's cases fall to 0.7", fallsTo: 0.7, whole: true, withinMargin: true },
  { name: "a case of no cut falls to 0.3", fallsTo: 0.3, elsewhere: true },
  { name: "a case of no cut falls to half", fallsTo: 0.475, elsewhere: true, withinMargin: true },
];

export const SLIMMING_SETTINGS = (Object.keys(SUITES) as SlimmingSetting["suite"][]).flatMap((suite) =>
  [1, 8].flatMap((cuts) =>
    [4, 17].flatMap((others) => [false, true].map((drift): SlimmingSetting => ({ cuts, others, suite, drift }))),
  ),
);

const CASES_PER_CUT = 2;

/** One slimming, from trying each cut alone to its last evaluation. `passed` has the cuts that end up proven. */
function simulateSlimming(world: SlimmingWorld, setting: SlimmingSetting, random: Random) {
  const draw = (length: number) => unchanged(Array.from({ length }, () => SUITES[setting.suite](random)));
  const truths = Array.from({ length: setting.cuts }, () => draw(CASES_PER_CUT));
  const others = draw(setting.others);
  const harmed = world.elsewhere ? others : truths[0]!;
  if (world.fallsTo) harmed.fill([0.95, world.fallsTo], 0, world.whole ? CASES_PER_CUT : 1);
  const spent = { runs: 0, drafts: 0, batches: 0 };
  // The bad stretch may fall on the choice of cuts or on their evaluation.
  const badFrom = setting.drift ? random() * (DRIFT.startsWithin + 6 * setting.cuts) : Infinity;

  function play(rates: Rates[], test: (cases: CaseRuns[]) => SequentialTest) {
    const marks = { aimed: false, critical: false, heldOut: true, modelWritten: true, drafted: false, selected: false };
    const cases = rates.map((): CaseRuns => ({ ...marks, history: { passes: 0, runs: 0 }, before: [], after: [] }));
    const run = (index: number, arm: string) => {
      const sinceBad = spent.runs++ - badFrom;
      return random() < (sinceBad >= 0 && sinceBad < DRIFT.lasts ? DRIFT.kept : 1) * rates[index]![+(arm === "after")]!;
    };
    return { cases, ...drive(test(cases), { cases, spent, run, draft() {} }) };
  }

  const screened = truths.map((rates, cut) => {
    const { cases, verdict } = play(world.hidden ? unchanged(rates.map(([was]) => was)) : rates, screenCut);
    return { cut, verdict, rates: rates.filter((_, index) => passesWithOldText(cases[index]!)) };
  });
  const covered = screened.filter(({ verdict }) => verdict !== "inconclusive").length;
  let left = screened.filter(({ verdict }) => verdict === "passed");
  for (let count = 0; count < MAX_EVALUATIONS && left.length > 0; count++) {
    let next = 0;
    const covers = left.map(({ rates }) => rates.map(() => next++));
    const all = [...left.flatMap(({ rates }) => rates), ...others];
    const { verdict, blamed } = play(all, (cases) => testNonInferiority(cases, covers));
    if (verdict === "passed") return { passed: left.map(({ cut }) => cut), covered, runs: spent.runs };
    const atFault = covers.findIndex((indices) => indices.includes(blamed[0] ?? -1));
    if (atFault < 0) break;
    // Its cases stay, to guard the rest.
    others.push(...unchanged(left[atFault]!.rates.map(([was]) => was)));
    left = left.toSpliced(atFault, 1);
  }
  return { passed: [], covered, runs: spent.runs };
}

/** The shares of slimmings that pass with the first cut, and with every covered cut; and of the other cuts that pass. */
export function measureSlimming(world: SlimmingWorld, setting: SlimmingSetting, seed: number, count: number) {
  const random = randomFor(seed, [world.name, ...Object.values(setting).map(String)].join());
  const all = Array.from({ length: count }, () => simulateSlimming(world, setting, random));
  const mean = (term: (one: (typeof all)[number]) => number | boolean) =>
    all.reduce((total, one) => total + Number(term(one)), 0) / count;
  return {
    setting,
    first: mean(({ passed }) => passed.includes(0)),
    whole: mean(({ passed, covered }) => passed.length > 0 && passed.length === covered),
    rest: mean(({ passed }) => passed.filter((cut) => cut > 0).length) / (setting.cuts - 1),
    runs: mean(({ runs }) => runs),
  };
}
