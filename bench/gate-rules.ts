import { decideNextStep, type Arm, type CaseRuns, type Step } from "../src/evaluation/verdict/decide.ts";
import type { SimulatedCase } from "./gate-worlds.ts";

type RunCase = (simulated: SimulatedCase, arm: Arm) => boolean;
/** Whether the edit passes the gate. */
export type Rule = (suite: SimulatedCase[], run: RunCase) => boolean;

/** The product's rule, with every case held out. */
export const skillmend: Rule = (suite, run) => {
  const cases = suite.map(({ aimed, critical }): CaseRuns => {
    return { aimed, critical, heldOut: true, before: [], after: [] };
  });
  let step: Step;
  while ("run" in (step = decideNextStep(cases))) {
    for (const { index, arm } of step.run) cases[index]![arm].push(run(suite[index]!, arm));
  }
  return step.verdict === "passed";
};

/** A rule that runs every case a fixed number of times on each arm, then judges the counts of passes. */
function fixedRuns(runs: number, judge: (passes: Record<Arm, number>[]) => boolean): Rule {
  return (suite, run) => {
    const count = (each: SimulatedCase, arm: Arm) => {
      let passes = 0;
      for (let turn = 0; turn < runs; turn++) if (run(each, arm)) passes++;
      return passes;
    };
    return judge(suite.map((each) => ({ before: count(each, "before"), after: count(each, "after") })));
  };
}

function compare(scores: Record<Arm, number>[]): { rose: number; fell: number } {
  return {
    rose: scores.filter(({ before, after }) => after > before).length,
    fell: scores.filter(({ before, after }) => after < before).length,
  };
}

/** The chance of at most this many heads from a fair coin. */
function chanceOfAtMost(heads: number, tosses: number): number {
  let [term, chance] = [0.5 ** tosses, 0];
  for (let count = 0; count <= heads; count++) {
    chance += term;
    term *= (tosses - count) / (count + 1);
  }
  return chance;
}

export const BASELINE_RULES: Record<string, Rule> = {
  "higher total, 1 run": fixedRuns(1, (passes) => {
    const { rose, fell } = compare(passes);
    return rose > fell;
  }),
  "higher, no flip, 1 run": fixedRuns(1, (passes) => {
    const { rose, fell } = compare(passes);
    return rose > 0 && fell === 0;
  }),
  "median of 3, +0.05": fixedRuns(3, (passes) => {
    const medians = passes.map(({ before, after }) => ({ before: Number(before >= 2), after: Number(after >= 2) }));
    const { rose, fell } = compare(medians);
    return (rose - fell) / passes.length > 0.05;
  }),
  "sign test, 3 runs": fixedRuns(3, (passes) => {
    const { rose, fell } = compare(passes);
    return chanceOfAtMost(fell, rose + fell) <= 0.05;
  }),
};
