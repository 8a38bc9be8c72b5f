import { weighHarm, type HarmRatios } from "./likelihood.ts";
import { countPasses, sum, type Indexed } from "./runs.ts";

/** Each kind of harm is ruled out below this likelihood ratio, which is roughly its chance of being missed. */
export const CLEARED = {
  full: { flaky: 0.16, broken: 0.03, sagged: 0.07 },
  // A screen looks only for a case that broke outright, and one pass clears it.
  screen: { flaky: Infinity, broken: 0.15, sagged: Infinity },
};
/** Few cases ever fail, so holding those to a stricter bar catches a flaky one for fewer runs than testing all harder. */
const STRICTER_ONCE_FAILED = 3;

export type Depth = keyof typeof CLEARED;

/** A case that is watched for harm. */
export interface Guard extends Indexed {
  ratios: HarmRatios;
  /** How far the case alone is from being cleared: below 1, it is. */
  suspicion: number;
  /** Side-by-side pairs that only the old text passed, and that only the new one did. */
  worse: number;
  better: number;
}

/** Any runs that the case already has must be pairs. */
export function startGuard(each: Indexed, depth: Depth): Guard {
  const { before, after } = each.runs;
  const worse = sum([...before.keys()], (pair) => Number(before[pair] && !after[pair]));
  const better = worse + countPasses(after) - countPasses(before);
  return { index: each.index, runs: each.runs, worse, better, ...assess(each, depth) };
}

/** Takes in the case's latest run, or pair of runs. */
export function updateGuard(guard: Guard, depth: Depth, paired: boolean): void {
  Object.assign(guard, assess(guard, depth));
  const [was, is] = [guard.runs.before.at(-1), guard.runs.after.at(-1)];
  if (paired && was !== is) guard[is ? "better" : "worse"]++;
}

export function looksBroken({ ratios }: Guard): boolean {
  return ratios.broken > Math.max(1, ratios.flaky);
}

/** The cases that used to pass most surely come first, as they have the most to lose. No history counts as 4 in 5. */
export function sortByHistory(cases: Indexed[]): Indexed[] {
  const rateOf = ({ runs: { history } }: Indexed) => (history.passes + 4) / (history.runs + 5);
  return cases.toSorted((a, b) => rateOf(b) - rateOf(a));
}

function assess({ runs }: Indexed, depth: Depth): Pick<Guard, "ratios" | "suspicion"> {
  const ratios = weighHarm(runs);
  const flaky = ratios.flaky * (runs.after.includes(false) ? STRICTER_ONCE_FAILED : 1);
  return { ratios, suspicion: Math.max(flaky / CLEARED[depth].flaky, ratios.broken / CLEARED[depth].broken) };
}
