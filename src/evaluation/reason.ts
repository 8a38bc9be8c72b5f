import { counted } from "../base/text/markdown.ts";
import type { Experiment, Row } from "./experiment.ts";
import { countPasses } from "./verdict/runs.ts";
import type { Verdict } from "./verdict/types.ts";

const NAMED = 3;

/** A verdict in a sentence or two: ids and counts, and how far the claim reaches. */
export function renderReason(verdict: Verdict, experiment: Experiment, runner: string): string {
  const live = experiment.rows.filter((row) => !row.dropped);
  const unaffected = live.filter((row) => row.unaffected).length;
  if (unaffected > 0 && unaffected === live.length)
    return `No case opens a changed file with ${runner}, so none tests the change, and none can have got worse. Add one that needs it.`;
  const rest = unaffected > 0 ? ` Set aside, as their runs open no changed file: ${counted(unaffected, "case")}.` : "";
  return describeCause(verdict, experiment, runner) + rest;
}

function describeCause({ cause, fixed, blamed }: Verdict, { rows, notRun }: Experiment, runner: string): string {
  const ran = rows.filter((row) => !row.dropped && !row.unaffected && row.after.length > 0);
  const compared = ran.filter((row) => row.heldOut && !row.selected && row.before.length > 0);
  const aimed = compared.filter((row) => row.aimed);
  const count = (some: Row[]) => counted(some.length, "case");
  const pool = aimed.length > 0 ? `${count(aimed)} aimed at the problem` : count(compared);
  const scores = renderScores(aimed.length > 0 ? aimed : compared);
  const [worst] = blamed.map((index) => rows[index]!);
  const suspect = worst && `${worst.case.id} (${renderScores([worst])})`;
  const names = fixed.slice(0, NAMED).map((index) => rows[index]!.case.id);
  const which = `${names.join(", ")}${fixed.length > NAMED ? ` and ${fixed.length - NAMED} more` : ""}`;
  const lost = compared.filter((row) => rateOf(row.after) < rateOf(row.before)).length;
  switch (cause) {
    case "better":
      return `Better on ${fixed.length} of the ${count(compared)} run on both versions${lost > 0 ? ` and worse on ${lost}` : ""}, with ${runner}. No regression was confirmed on any of the ${ran.length} that ran.`;
    case "no_gain":
      return `No better on ${pool} (${scores}) with ${runner}.`;
    case "regression":
      return `Case ${suspect} got worse with ${runner}, and running it again confirmed that.`;
    case "sag":
      return `The suite as a whole got worse with ${runner} (${renderScores(ran)}), and running it again confirmed that.`;
    case "critical_fails":
      return `The critical case ${suspect} does not pass with ${runner}.`;
    case "no_regression":
      return `${lost > 0 ? "No regression was confirmed" : "Nothing got worse"} on ${count(ran)} with ${runner}.${fixed.length > 0 ? ` It did better on ${which}, but luck is not ruled out.` : ""}`;
    case "fault_not_shown":
      return `The fault does not show with ${runner}: the skill already passes ${pool}. Add a case that it fails.`;
    case "too_few":
      return `It fixed ${which} with ${runner}, and no regression was confirmed, but so few cases do not rule out luck. Add more that show the fault, or set a model that can draft them.`;
    case "unclear":
      if (worst?.dropped || ran.length === 0)
        return `Case ${notRun.at(-1)?.case.id} cannot be run: ${notRun.at(-1)?.why}.`;
      return suspect
        ? `Case ${suspect} may have got worse with ${runner}, though more runs did not settle it. Read its runs.`
        : `The gain on ${pool} (${scores}) cannot be told from noise with ${runner}. Add cases that show the fault.`;
  }
}

function rateOf(results: boolean[]): number {
  return countPasses(results) / results.length;
}

function renderScores(rows: Row[]): string {
  const score = (results: boolean[]) => `${countPasses(results)}/${results.length}`;
  return `${score(rows.flatMap((row) => row.before))} runs passed before, ${score(rows.flatMap((row) => row.after))} after`;
}
