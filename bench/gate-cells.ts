import { testEdit, type Verdict } from "../src/evaluation/verdict/decide.ts";
import { drive, simulate, type Setting, type Simulation } from "./gate-simulation.ts";
import { seededRandom, type Kind, type Random, type World } from "./gate-worlds.ts";

/** One world in one setting. All but `passed` describe a report's first attempt. */
export interface Cell extends Setting {
  world: World;
  edits: number;
  passed: number;
  vetoed: number;
  tooFew: number;
  runs: number;
  drafts: number;
  batches: number;
}

export interface Target {
  name: string;
  kinds: Kind[];
  figure: "passed" | "vetoed";
  bound: "at most" | "at least";
  limit: number;
}

export const TARGETS: Target[] = [
  { name: "Useless edits pass", kinds: ["useless"], figure: "passed", bound: "at most", limit: 0.05 },
  { name: "A broken case passes", kinds: ["broken"], figure: "passed", bound: "at most", limit: 0.03 },
  { name: "A case turned flaky passes", kinds: ["flaky"], figure: "passed", bound: "at most", limit: 0.15 },
  { name: "A general sag passes", kinds: ["sag"], figure: "passed", bound: "at most", limit: 0.05 },
  { name: "Good edits pass", kinds: ["good"], figure: "passed", bound: "at least", limit: 0.9 },
  { name: "Modest edits pass", kinds: ["modest"], figure: "passed", bound: "at least", limit: 0.8 },
  {
    name: "Good or modest edits are vetoed",
    kinds: ["good", "modest"],
    figure: "vetoed",
    bound: "at most",
    limit: 0.03,
  },
];

/** A cell whose figure is within three standard errors of a target gets more edits, up to this many times the least. */
const MOST_BLOCKS = 20;

export function applies({ kinds }: Target, { kind, beyondClaims }: World): boolean {
  return kinds.includes(kind) && !beyondClaims;
}

/** A stream for each cell, so that adding a world or a setting changes no other figure. */
export function randomFor(seed: number, name: string): Random {
  return seededRandom([...name].reduce((hash, letter) => Math.imul(hash, 31) + letter.charCodeAt(0), seed));
}

export function measureCell(world: World, setting: Setting, seed: number, block: number, refine = true): Cell {
  const random = randomFor(seed, [world.name, setting.size, setting.supply, setting.suite, setting.condition].join());
  const attempt = (number: number): Verdict & Simulation["spent"] => {
    const simulation = simulate(world, setting, random);
    return { ...drive(testEdit(simulation.cases, { attempt: number }), simulation), ...simulation.spent };
  };
  const totals = { passed: 0, vetoed: 0, tooFew: 0, runs: 0, drafts: 0, batches: 0 };
  let edits = 0;
  const isNear = (target: Target) => {
    const { figure, limit } = target;
    const error = Math.sqrt((limit * (1 - limit)) / edits);
    return applies(target, world) && Math.abs(totals[figure] / edits - limit) < 3 * error;
  };
  do {
    for (const end = edits + block; edits < end; edits++) {
      const first = attempt(1);
      // A useless edit gets its retry however the first attempt ended. No other edit is helped by one.
      const passed = first.verdict === "passed" || (world.kind === "useless" && attempt(2).verdict === "passed");
      totals.passed += Number(passed);
      totals.vetoed += Number(first.verdict === "failed");
      totals.tooFew += Number(first.cause === "too_few");
      for (const spend of ["runs", "drafts", "batches"] as const) totals[spend] += first[spend];
    }
  } while (refine && edits < MOST_BLOCKS * block && TARGETS.some(isNear));
  for (const key of Object.keys(totals) as (keyof typeof totals)[]) totals[key] /= edits;
  return { ...setting, world, edits, ...totals };
}
