import type { Check } from "../forge/forge.ts";
import { confirmationOf, type Dossier } from "../ledger/dossier.ts";
import { decideCheck } from "../policy/merging.ts";
import type { TextChange } from "../records/files.ts";
import type { Example } from "../records/run.ts";
import { renderDiff } from "./diff.ts";
import { renderExample } from "./example.ts";
import { marker } from "./markers.ts";
import { describeEarlier, renderCases } from "./results.ts";
import { code, counted, fenced, folded, listed, paragraphs, plain } from "./text.ts";
import { describeReview, describeScore, describeStanding, describeUnevaluated } from "./verdict.ts";

const DIFF_LINES_UNFOLDED = 30;
const PROPOSERS = { rules: "by fixed rules, from the report alone", model: "by a model", person: "by a person" };

export function renderPullBody({
  dossier,
  changes,
  issues,
  example,
}: {
  dossier: Dossier;
  changes: TextChange[];
  issues: { number: number; title: string }[];
  example: Example | null;
}) {
  const { candidate, execution, ranking, id } = dossier;
  const diff = renderDiff(changes);
  const { headline, why } = describeStanding(dossier);
  const pushed = execution.pushed_by_person ? ", then changed by a person's push" : "";
  return paragraphs(
    `${marker("candidate", id)}\n## ${headline}`,
    ...renderProof(dossier, example),
    why !== dossier.evaluation?.reason && plain(why),
    renderNextStep(dossier),
    "### Evidence",
    // "Fixes" would let GitHub close an issue that has other problems open.
    issues.map(({ number, title }) => `- #${number} ${plain(title)}`.trim()).join("\n"),
    plain(candidate.rationale),
    "### Change",
    `${plain(candidate.proposed_change_summary)} ${counted(execution.changed_lines, "line")}, written ${PROPOSERS[candidate.proposer]}${pushed}.`,
    diff.split("\n").length > DIFF_LINES_UNFOLDED ? folded("Diff", fenced(diff, "diff")) : fenced(diff, "diff"),
    execution.changes.length > candidate.targets.length &&
      "The commit also adds a few of the drafted cases, to guard later edits.",
    "### Results",
    ...renderResults(dossier),
    "### Remaining risk",
    [
      `- Risk is **${candidate.risk_level}**, category ${candidate.category}: ${plain(listed(candidate.risk_reasons))}.`,
      ...renderReview(dossier),
      `- Critic's score: ${describeScore(dossier)}.`,
      `- Not checked: ${plain(ranking.not_checked.join("; "))}.`,
    ].join("\n"),
    "### To undo",
    "After the merge, comment `/skillmend revert` here, and a revert pull request opens.",
    dossier.state.state === "open" && renderCommands(dossier),
  );
}

function renderNextStep(dossier: Dossier): string | null {
  const { state, candidate } = dossier;
  if (state.state === "closed" && state.veto)
    return "The same edit will not be proposed again, unless this pull request is reopened.";
  if (state.state !== "open") return null;
  const effects = `**Merge** to adopt this edit to ${code(candidate.skill)}. **Close** to veto it, and it will not come back.`;
  if (decideCheck(dossier) !== "action_required") return effects;
  return `${effects} To pass the check, read the diff and comment \`/skillmend promote\`.`;
}

function renderResults(dossier: Dossier): string[] {
  const { evaluation } = dossier;
  if (!evaluation) return [describeUnevaluated(dossier)];
  const { runs, calls, tokens, supplied, transcripts } = evaluation;
  const claim = supplied
    ? "These results were supplied; skillmend did not run them."
    : `The verdict rests on ${counted(runs, "run")}; the candidate has cost ${counted(calls, "call")} and ${counted(tokens, "token")}.`;
  const where = transcripts
    ? ` To read them all: \`skillmend show ${dossier.id} --html runs.html\`, with \`--github\` for GitHub.`
    : "";
  return [renderCases(evaluation), claim + where];
}

/** The result in a sentence, then the one case that tells it. */
function renderProof(dossier: Dossier, example: Example | null): string[] {
  const { evaluation } = dossier;
  if (!evaluation) return [];
  const { verdict, reason } = evaluation;
  const result = `**Evaluation ${verdict === "error" ? "stopped" : verdict}:** ${plain(reason)}${describeEarlier(dossier)}`;
  return example ? [result, renderExample(example)] : [result];
}

function renderReview(dossier: Dossier): string[] {
  return describeReview(dossier).map((line) => `- ${plain(line)}`);
}

function renderCommands(dossier: Dossier): string {
  const commands = ["revise <wish>", "evaluate", "promote", `adopt ${confirmationOf(dossier)}`, "reject <reason>"];
  return folded("Commands for maintainers", commands.map((command) => `- \`/skillmend ${command}\``).join("\n"));
}

export function renderCheck(dossier: Dossier, example: Example | null): Check {
  const { headline, why } = describeStanding(dossier);
  const conclusion = decideCheck(dossier);
  const isProvenOnly = conclusion === "success" && headline === "Waiting for a maintainer";
  const title = isProvenOnly ? "Evaluation passed; the merge is a maintainer's call" : headline;
  return {
    conclusion,
    title,
    summary: paragraphs(
      ...renderProof(dossier, example),
      why !== dossier.evaluation?.reason && plain(why),
      ...renderResults(dossier),
      renderReview(dossier).join("\n"),
    ),
  };
}
