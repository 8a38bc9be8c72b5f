import type { TextChange } from "../../base/files.ts";
import { renderDiff } from "../../base/text/diff.ts";
import { counted, fenced, folded, grouped, plain } from "../../base/text/markdown.ts";
import type { Cut, Kept, Slimming } from "../../ledger/records/slimming.ts";

const KINDS = { repeat: "a repeat", default: "a model does it anyway", detail: "detail" };
const CAUSES: Record<Kept["cause"], string> = {
  boundary: "it holds a boundary or is listed with one, or the critic objects",
  uncovered: "no case that the skill passes exercises it",
  needed: "its cases fail without it",
  unproven: "its cases could not show that it is safe to cut",
  fault: "taking it out would bring a fault, such as a dead link in a new file",
  linked: "a link depends on it",
  pointer: "the model's pointer to the new file was not plain words",
  vetoed: "cutting it was vetoed",
  limit: "one candidate has no room for it; slim again after this one, or raise gate.maxChangedLines",
};

export const HOW_ESTIMATED = "Estimated at four ASCII characters to a token, and one token for any other character.";

const READ_WHAT_GOES = "Read every line that goes: a boundary in unusual words is kept only if the model notices it.";

export function describeSaving({ tokens: { before, after } }: Pick<Slimming, "tokens">): string {
  if (after >= before) return "Saves no tokens";
  const share = Math.round((100 * (before - after)) / before);
  return `Saves about ${counted(before - after, "token")} on each load (${grouped(before)} → ${grouped(after)}, ${share}%)`;
}

export function describeBaseline({ baseline }: Pick<Slimming, "baseline">): string | null {
  if (!baseline) return null;
  const { cases, with_skill, without } = baseline;
  const counts = `${without} of ${counted(cases, "case")}, against ${with_skill} with it, in one run of each`;
  return without >= with_skill
    ? `The agent does as well with no skill at all: it passed ${counts}. The skill may not be needed, or these cases miss what it adds.`
    : `With no skill the agent passed ${counts}.`;
}

function describeCut({ excerpt, kind, why, reference, cases }: Cut): string {
  const covered = cases.length > 0 ? ` Covered by ${cases.join(", ")}.` : "";
  return `${reference ? `Moved to ${reference.file}` : `Cut (${KINDS[kind]})`}: "${excerpt}" ${why}${covered}`;
}

function describeKept({ excerpt, cause, vetoed_as }: Kept): string {
  const remedy = vetoed_as ? `; "reopen ${vetoed_as}" lifts the veto` : "";
  return `Stays: "${excerpt}" Why: ${CAUSES[cause]}${remedy}.`;
}

/** A line for each passage that goes, and then for each that was put forward and stays. None is escaped. */
export function describePassages({ cuts, kept }: Pick<Slimming, "cuts" | "kept">): string[] {
  return [...cuts.map(describeCut), ...kept.map(describeKept)];
}

export function renderPassages(slimming: Pick<Slimming, "cuts" | "kept">): string {
  return describePassages(slimming)
    .map((line) => `- ${plain(line)}`)
    .join("\n");
}

/** What goes is never folded away, however long. The new files only repeat it. */
export function renderWhatGoes(changes: readonly TextChange[]): string[] {
  const [changed, added] = [
    changes.filter(({ before }) => before !== null),
    changes.filter(({ before }) => before === null),
  ];
  const files = added.length > 0 ? [folded("New files", fenced(renderDiff(added), "diff"))] : [];
  return [`**${READ_WHAT_GOES}**`, fenced(renderDiff(changed, 1), "diff"), ...files];
}

/** For a terminal, above the diff. */
export function describeSlimming(slimming: Slimming): string[] {
  const lines = [`${describeSaving(slimming)}. ${HOW_ESTIMATED}`, describeBaseline(slimming)];
  return [...lines.filter((line) => line !== null), ...describePassages(slimming), READ_WHAT_GOES];
}
