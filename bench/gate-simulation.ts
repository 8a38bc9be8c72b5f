import type { Arm, CaseRuns, SequentialTest, Verdict } from "../src/evaluation/verdict/decide.ts";
import { SUITES, unchanged, type Random, type Rates, type World } from "./gate-worlds.ts";

export const CONDITIONS = ["no history", "history", "spoilt history", "drift"] as const;
/** Where aimed cases come from: a drafter, or a fixed suite that holds this many. */
export const SUPPLIES = { drafted: 0, "fixed, 12 aimed": 12, "fixed, 3 aimed": 3 };

export interface Setting {
  size: number;
  supply: keyof typeof SUPPLIES;
  suite: keyof typeof SUITES;
  condition: (typeof CONDITIONS)[number];
}

/** One evaluation: its cases, and the agent and the drafter that answer its requests. */
export interface Simulation {
  cases: CaseRuns[];
  run(index: number, arm: Arm): boolean;
  draft(most: number): void;
  spent: { runs: number; drafts: number; batches: number };
}

const FIRST_BATCH = { aimed: 8, neighbours: 2 };
const LATER_BATCH = 6;
const HISTORY_RUNS = 8;
/** In drift, some cases had other rates in the past, and for a stretch of runs both versions lose some passes. */
export const DRIFT = { changedShare: 0.3, startsWithin: 60, lasts: 30, kept: 0.85 };

export function simulate(world: World, { size, supply, suite, condition }: Setting, random: Random): Simulation {
  const cases: CaseRuns[] = [];
  const rates: Rates[] = [];
  const spent = { runs: 0, drafts: 0, batches: 0 };
  const drafting = supply === "drafted" && !world.broad;

  function drawHistory(rate: number): CaseRuns["history"] {
    if (condition === "no history") return { passes: 0, runs: 0 };
    // An outage that was recorded as failures.
    if (condition === "spoilt history") return { passes: 0, runs: HISTORY_RUNS };
    const then = condition === "drift" && random() < DRIFT.changedShare ? SUITES[suite](random) : rate;
    let passes = 0;
    for (let run = 0; run < HISTORY_RUNS; run++) passes += Number(random() < then);
    return { passes, runs: HISTORY_RUNS };
  }
  function add(truth: Rates, aimed: boolean, modelWritten: boolean, critical = false): void {
    const history = modelWritten ? { passes: 0, runs: 0 } : drawHistory(truth[0]);
    const origin = { heldOut: true, modelWritten, drafted: modelWritten, selected: false };
    cases.push({ aimed, critical, ...origin, history, before: [], after: [] });
    rates.push(truth);
  }
  function addDrafts(count: number): void {
    for (let place = 0; place < count; place++) {
      add(place > 0 && random() < (world.copies ?? 0) ? rates.at(-1)! : world.aimed(random), true, true);
    }
  }

  if (world.broad) for (let place = 0; place < size; place++) add(world.aimed(random), false, false);
  else {
    // A drafter's cases take the place of three aimed ones, so that there are as many others as in that fixed suite.
    const others = Array.from({ length: size - (SUPPLIES[supply] || 3) }, () => SUITES[suite](random));
    for (const [place, truth] of (world.others ?? unchanged)(others, random).entries()) {
      add(truth, false, drafting && place >= others.length - FIRST_BATCH.neighbours);
    }
    for (let place = 0; place < SUPPLIES[supply]; place++) add(world.aimed(random), true, false);
    if (world.critical === "person") add(world.aimed(random), true, false, true);
    if (world.critical === "unpassable") add([0, 0], true, true, true);
    if (drafting) addDrafts(FIRST_BATCH.aimed);
  }

  const badFrom = condition === "drift" ? random() * DRIFT.startsWithin : Infinity;
  return {
    cases,
    spent,
    run(index, arm) {
      const sinceBad = spent.runs++ - badFrom;
      const kept = sinceBad >= 0 && sinceBad < DRIFT.lasts ? DRIFT.kept : 1;
      return random() < kept * rates[index]![arm === "before" ? 0 : 1];
    },
    draft(most) {
      if (!drafting) return;
      spent.drafts++;
      addDrafts(Math.min(most, LATER_BATCH));
    },
  };
}

/** Answers a test's requests until it ends. */
export function drive<Outcome extends Verdict>(test: SequentialTest<Outcome>, simulation: Simulation): Outcome {
  for (let step = test.next(); ; step = test.next()) {
    if (step.done) return step.value;
    if ("draft" in step.value) simulation.draft(step.value.draft);
    else {
      simulation.spent.batches++;
      for (const { index, arm } of step.value.run) simulation.cases[index]![arm].push(simulation.run(index, arm));
    }
  }
}
