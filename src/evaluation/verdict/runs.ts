import type { CaseRuns, Run } from "./types.ts";

/** A case with its place in the caller's list. */
export interface Indexed {
  index: number;
  runs: CaseRuns;
}

export function indexCases(cases: readonly CaseRuns[]): Indexed[] {
  return cases.map((runs, index) => ({ index, runs })).filter(isLive);
}

export function isLive({ runs }: Indexed): boolean {
  return !runs.dropped && !runs.unaffected;
}

export function indicesOf(cases: Indexed[]): number[] {
  return cases.map((each) => each.index);
}

/** One run of each version, side by side. They take turns to go first, so that drift favours neither. */
export function pairOfRuns({ index, runs }: Indexed): Run[] {
  const pair: Run[] = [
    { index, arm: "before" },
    { index, arm: "after" },
  ];
  return (index + runs.before.length) % 2 === 0 ? pair : pair.reverse();
}

export function countPasses(results: boolean[]): number {
  let passes = 0;
  for (const passed of results) if (passed) passes++;
  return passes;
}

export function sum<Item>(items: readonly Item[], term: (item: Item) => number): number {
  let total = 0;
  for (const item of items) total += term(item);
  return total;
}
