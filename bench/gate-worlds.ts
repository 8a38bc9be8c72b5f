export type Random = () => number;

/** The share of runs that a case truly passes before the edit and after it. */
export type Rates = [before: number, after: number];

export type Kind = "useless" | "broken" | "flaky" | "sag" | "good" | "modest";

export interface World {
  name: string;
  kind: Kind;
  /** Draws a case that shows the report's fault. */
  aimed: (random: Random) => Rates;
  /** What the edit does to the other cases, given their pass rates. By default, nothing. */
  others?: (rates: number[], random: Random) => Rates[];
  /** No case is aimed, and none can be drafted: all are drawn like aimed ones. */
  broad?: boolean;
  /** The chance that a draft is a near-copy of the one before it, with the same rates. */
  copies?: number;
  /** One more case: a person's critical one, aimed, or a model's critical one that nothing can pass. */
  critical?: "person" | "unpassable";
  /** Shown, but held to no target. */
  beyondClaims?: boolean;
}

const good = (): Rates => [0.1, 0.9];
const reshuffled = (random: Random): Rates => [random() < 0.3 ? 0.95 : 0.05, random() < 0.3 ? 0.95 : 0.05];
const coinForGood = (random: Random): Rates => [Number(random() < 0.5), Number(random() < 0.5)];

export function unchanged(rates: number[]): Rates[] {
  return rates.map((rate) => [rate, rate]);
}

/** One steady case, anywhere in the suite, falls to this rate. */
function oneFallsTo(after: number): World["others"] {
  return (rates, random) => unchanged(rates).with(Math.floor(random() * rates.length), [0.95, after]);
}

function allKeep(share: number): World["others"] {
  return (rates) => rates.map((rate) => [rate, rate * share]);
}

export const WORLDS: World[] = [
  { name: "useless", kind: "useless", aimed: () => [0.1, 0.1] },
  { name: "useless, flaky", kind: "useless", aimed: () => [0.5, 0.5] },
  { name: "useless, broad", kind: "useless", aimed: () => [0.6, 0.6], broad: true },
  { name: "useless, any edit reshuffles", kind: "useless", aimed: reshuffled },
  { name: "useless, temperature 0", kind: "useless", aimed: coinForGood },
  { name: "useless, 1 draft in 10 a copy", kind: "useless", aimed: coinForGood, copies: 0.1 },
  { name: "useless, 1 draft in 3 a copy", kind: "useless", aimed: coinForGood, copies: 1 / 3, beyondClaims: true },
  { name: "one case breaks", kind: "broken", aimed: good, others: oneFallsTo(0.05) },
  { name: "one case turns flaky", kind: "flaky", aimed: good, others: oneFallsTo(0.4) },
  { name: "all sag by a fifth", kind: "sag", aimed: good, others: allKeep(0.8) },
  { name: "good", kind: "good", aimed: good },
  { name: "good, broad", kind: "good", aimed: () => [0.6, 0.9], broad: true },
  { name: "good, a fifth unpassable", kind: "good", aimed: (random) => (random() < 0.2 ? [0, 0] : good()) },
  { name: "good, a person's critical case", kind: "good", aimed: good, critical: "person" },
  { name: "good, an unpassable critical draft", kind: "good", aimed: good, critical: "unpassable" },
  { name: "modest", kind: "modest", aimed: () => [0.3, 0.7] },
  { name: "modest, a rare fault", kind: "modest", aimed: () => [0.7, 0.98] },
];

/** Draws the pass rate of a case that the edit is not about. The two Beta fits are to public repeated runs. */
export const SUITES = {
  mature: (random: Random) => drawBeta(4.79, 0.072, random),
  young: (random: Random) => drawBeta(0.76, 0.16, random),
  "two-level": (random: Random): number => (random() < 0.15 ? 0.5 : 0.95),
};

/** Jöhnk's method. */
function drawBeta(alpha: number, beta: number, random: Random): number {
  for (;;) {
    const [x, y] = [random() ** (1 / alpha), random() ** (1 / beta)];
    if (x + y <= 1 && x + y > 0) return x / (x + y);
  }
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
