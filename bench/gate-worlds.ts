export type Random = () => number;

/** A case, with the share of runs it truly passes on each arm. */
export interface SimulatedCase {
  aimed: boolean;
  critical: boolean;
  before: number;
  after: number;
}

export interface World {
  name: string;
  edit: "useless" | "harmful" | "good";
  draw(size: number, random: Random): SimulatedCase[];
}

const AIMED_CASES = 3;
const FLAKY_SHARE = 0.15;

function simulated(before: number, after = before): SimulatedCase {
  return { aimed: false, critical: false, before, after };
}

/** The edit moves the aimed cases and leaves the rest, which are steady or coin flips, alone. */
function drawAimed(size: number, random: Random, before: number, after: number): SimulatedCase[] {
  return Array.from({ length: size }, (_, index) =>
    index < AIMED_CASES ? { ...simulated(before, after), aimed: true } : simulated(random() < FLAKY_SHARE ? 0.5 : 0.95),
  );
}

function drawBroad(size: number, after: number): SimulatedCase[] {
  return Array.from({ length: size }, () => simulated(0.6, after));
}

/** A real fix that also drops one steady case to `after`. */
function drawHarmful(size: number, random: Random, after: number): SimulatedCase[] {
  const victim = AIMED_CASES + Math.floor(random() * (size - AIMED_CASES));
  return drawAimed(size, random, 0.1, 0.9).with(victim, simulated(0.95, after));
}

/** The worlds that the rule was tuned on, and that the targets apply to. */
export const TARGET_WORLDS: World[] = [
  { name: "useless", edit: "useless", draw: (size, random) => drawAimed(size, random, 0.1, 0.1) },
  { name: "useless, flaky", edit: "useless", draw: (size, random) => drawAimed(size, random, 0.5, 0.5) },
  { name: "useless, broad", edit: "useless", draw: (size) => drawBroad(size, 0.6) },
  { name: "harmful", edit: "harmful", draw: (size, random) => drawHarmful(size, random, 0.05) },
  { name: "good", edit: "good", draw: (size, random) => drawAimed(size, random, 0.1, 0.9) },
  { name: "good, broad", edit: "good", draw: (size) => drawBroad(size, 0.9) },
];

/** Weaker effects than the rule assumes. Added after tuning: report them, and do not tune on them. */
export const UNTUNED_WORLDS: World[] = [
  { name: "good, modest", edit: "good", draw: (size, random) => drawAimed(size, random, 0.3, 0.7) },
  { name: "harmful, partial", edit: "harmful", draw: (size, random) => drawHarmful(size, random, 0.4) },
];

/** The same world with its first case critical, as in a drafted suite. That case is aimed if any is. */
export function withCriticalCase(world: World): World {
  return {
    ...world,
    draw: (size, random) => world.draw(size, random).map((each, index) => ({ ...each, critical: index === 0 })),
  };
}

/** Mulberry32: a small generator whose stream is fixed by its seed. */
export function seededRandom(seed: number): Random {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let bits = Math.imul(state ^ (state >>> 15), state | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
  };
}
