import type { Case } from "./cases/case.ts";
import type { CaseRuns, Step } from "./verdict/decide.ts";

type Row = CaseRuns & { case: Pick<Case, "id"> };

/** A verdict in a sentence or two: ids and counts, and how far the claim reaches. */
export function renderReason(
  { cause, verdict }: Extract<Step, { verdict: string }>,
  rows: Row[],
  blamed: Row | undefined,
  runner: string,
): string {
  const heldOut = rows.filter((row) => row.heldOut);
  const aimed = heldOut.filter((row) => row.aimed);
  const measured = aimed.length > 0 ? aimed : heldOut;
  const pool = `${count(measured)}${aimed.length > 0 ? " aimed at the problem" : ""}`;
  const suspect = blamed ? `${blamed.case.id} (${renderScores([blamed])})` : "";
  switch (cause) {
    case "better":
      return `Better on ${measured.filter(hasImproved).length} of ${pool} (${renderScores(measured)}), with no regression on ${count(rows)}, using ${runner}.`;
    case "no_gain":
      return `No better on ${pool} (${renderScores(measured)}) with ${runner}.`;
    case "regression":
      return `Case ${suspect} got worse with ${runner}, and running it again confirmed that.`;
    case "critical_fails":
      return `The critical case ${suspect} does not pass with ${runner}.`;
    case "no_regression":
      return `No regression on ${count(rows)} with ${runner}.`;
    case "fault_not_shown":
      return `The fault does not show with ${runner}: the skill already passes ${pool}. Add a case that it fails.`;
    case "unclear":
      if (verdict === "passed") return `No regression was confirmed on ${count(rows)} with ${runner}.`;
      return blamed
        ? `Case ${suspect} varies too much to call with ${runner}. Make its checks sharper.`
        : `The gain on ${pool} (${renderScores(measured)}) cannot be told from noise with ${runner}. Add cases that show the fault.`;
  }
}

function hasImproved({ before, after }: Row): boolean {
  const rate = (results: boolean[]) => results.filter(Boolean).length / results.length;
  return rate(after) > rate(before);
}

function count(rows: Row[]): string {
  return rows.length === 1 ? "1 case" : `${rows.length} cases`;
}

function renderScores(rows: Row[]): string {
  const score = (results: boolean[]) => `${results.filter(Boolean).length}/${results.length}`;
  return `${score(rows.flatMap((row) => row.before))} runs passed before, ${score(rows.flatMap((row) => row.after))} after`;
}
