import { CLEARED, type Depth, type Guard } from "./guard.ts";
import { countPasses, sum } from "./runs.ts";

/** A few noisy cases cannot rule out a sag at any fair cost. After these runs, they need only lean against one. */
const FEW_CASES = { afterRuns: 60, barPerCase: 0.6 };

/** What the edit is meant to change would hide a sag in the rest. */
export function isUnaimed({ runs }: Guard): boolean {
  return !runs.aimed;
}

/** How much likelier the results are if every case sagged than if none did. Zero where no sag could show. */
export function weighSag(guards: Guard[], source: "fresh" | "informed"): number {
  const unaimed = guards.filter(isUnaimed);
  if (unaimed.length < 2 || !unaimed.some(canSag)) return 0;
  return Math.exp(sum(unaimed, (each) => Math.log(each[source].sagged)));
}

/** The likelihood ratio below which a sag is ruled out, after so many runs. */
export function barForSag(guards: Guard[], depth: Depth, spent: number): number {
  const fewCases = spent < FEW_CASES.afterRuns ? 0 : FEW_CASES.barPerCase ** guards.filter(canSag).length;
  return Math.max(CLEARED[depth].sagged, fewCases);
}

function canSag(guard: Guard): boolean {
  return isUnaimed(guard) && countPasses(guard.runs.before) >= guard.runs.before.length / 2;
}
