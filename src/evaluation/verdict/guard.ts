import { weighHarm, type HarmRatios } from "./likelihood.ts";
import { showsFault } from "./pairs.ts";
import { countPasses, sum, type Indexed } from "./runs.ts";

/** Each kind of harm is ruled out below this likelihood ratio, which is roughly its chance of being missed. */
const THOROUGH = { flaky: 0.12, broken: 0.03, sagged: 0.03 };
export const CLEARED = {
  // Goes on until harm is confirmed or ruled out.
  full: THOROUGH,
  // Also stops once harm is likely, since that is enough to hold an edit.
  gate: THOROUGH,
  // Looks only for a case that broke outright, and one pass clears it.
  screen: { flaky: Infinity, broken: 0.15, sagged: Infinity },
};

export type Depth = keyof typeof CLEARED;

/** A case that is watched for harm. */
export interface Guard extends Indexed {
  /** From this evaluation's runs alone. Only these can veto. */
  fresh: HarmRatios;
  /** With the history too. These choose runs, and can hold an edit. */
  informed: HarmRatios;
  /** How far the case is from being cleared: at 1 or below, it is. */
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

export function looksBroken({ fresh }: Guard): boolean {
  return fresh.broken > Math.max(1, fresh.flaky);
}

/** The cases that used to pass most surely come first, as they have the most to lose. No history counts as 4 in 5. */
export function sortByHistory(cases: Indexed[]): Indexed[] {
  const rateOf = ({ runs: { history } }: Indexed) => (history.passes + 4) / (history.runs + 5);
  return cases.toSorted((a, b) => rateOf(b) - rateOf(a));
}

function assess(each: Indexed, depth: Depth): Pick<Guard, "fresh" | "informed" | "suspicion"> {
  const { history } = each.runs;
  const fresh = weighHarm(each.runs);
  // A history with no pass may be an outage, and is ignored.
  const informed = history.passes > 0 ? weighHarm(each.runs, history) : fresh;
  // History may say that a case was flaky anyway, but only once a fresh run of the old text agrees.
  const { flaky, broken } = showsFault(each) && informed.flaky < fresh.flaky ? informed : fresh;
  const suspicion = Math.max(flaky / CLEARED[depth].flaky, broken / CLEARED[depth].broken);
  return { fresh, informed, suspicion: isSparedThirdRun(each) ? 0 : suspicion };
}

/** Two straight passes miss 16% of the cases that turned flaky, and three miss 6%. A mix meets the target. */
function isSparedThirdRun({ index, runs: { after } }: Indexed): boolean {
  return index % 3 === 1 && after.length >= 2 && !after.includes(false);
}
