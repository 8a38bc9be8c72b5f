import type { Example, Run } from "../records/run.ts";
import type { Finding, Row } from "./experiment.ts";

/**
 * The case that tells the result best: the one to blame, else the clearest fix, else one that still fails. Its runs
 * are typical of each version, so one lucky run is never shown for a case that mostly fails.
 */
export function chooseExample(rows: readonly Row[], { blamed }: Pick<Finding, "blamed">): Example | null {
  const shown = rows.flatMap((row) => {
    const [before, after] = [row.runs.before.flat(), row.runs.after.flat()];
    if (before.length === 0 || after.length === 0) return [];
    const example = {
      case: row.case.id,
      before: typical(before, row.case === blamed),
      after: typical(after, row.case !== blamed),
    };
    const rank = [row.case === blamed, row.heldOut, rateOf(after) - rateOf(before), row.aimed, !example.after.passed];
    return { example, rank: [...rank, -JSON.stringify(example).length].map(Number) };
  });
  const byRank = (a: number[], b: number[]) => b.map((value, at) => value - a[at]!).find(Boolean) ?? 0;
  return shown.sort((a, b) => byRank(a.rank, b.rank))[0]?.example ?? null;
}

function rateOf(runs: Run[]): number {
  return runs.filter(({ passed }) => passed).length / runs.length;
}

function typical(runs: Run[], onTie: boolean): Run {
  const usually = rateOf(runs) === 0.5 ? onTie : rateOf(runs) > 0.5;
  return runs.find(({ passed }) => passed === usually)!;
}
