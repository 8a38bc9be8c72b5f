import type { Arm } from "../src/evaluation/verdict/decide.ts";
import { signTest } from "../src/evaluation/verdict/sign-test.ts";
import type { Simulation } from "./gate-simulation.ts";

/** Whether the edit passes the gate. */
type Rule = (simulation: Simulation) => boolean;

/** A rule that runs every case a fixed number of times on each arm, then judges the counts of passes. */
function fixedRuns(runs: number, judge: (passes: Record<Arm, number>[]) => boolean): Rule {
  return (simulation) => {
    const count = (index: number, arm: Arm) => {
      let passes = 0;
      for (let turn = 0; turn < runs; turn++) if (simulation.run(index, arm)) passes++;
      return passes;
    };
    return judge(
      simulation.cases.map((_, index) => ({ before: count(index, "before"), after: count(index, "after") })),
    );
  };
}

function compare(scores: Record<Arm, number>[]): { rose: number; fell: number } {
  return {
    rose: scores.filter(({ before, after }) => after > before).length,
    fell: scores.filter(({ before, after }) => after < before).length,
  };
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
    return signTest({ wins: rose, losses: fell }) <= 0.05;
  }),
};
