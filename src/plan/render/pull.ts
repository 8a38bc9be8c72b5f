import { describeSpend } from "../../base/spend.ts";
import { renderDiff } from "../../base/text/diff.ts";
import { code, counted, fenced, folded, listed, paragraphs, plain } from "../../base/text/markdown.ts";
import { renderExample } from "../../evaluation/report/example.ts";
import type { Example } from "../../evaluation/run-record.ts";
import type { Check } from "../../forge/forge.ts";
import { marker } from "../../forge/markers.ts";
import { confirmationOf, directProofOf, touchedBy, type CandidateView } from "../../ledger/candidates.ts";
import { decideCheck } from "../approvals.ts";
import type { ShownEdit } from "../snapshot.ts";
import { subjectOf } from "./commit.ts";
import { describeEarlier, renderCases } from "./results.ts";
import { HOW_ESTIMATED, describeBaseline, describeSaving, renderPassages, renderWhatGoes } from "./slimming.ts";
import {
  WAITING_FOR_MAINTAINER,
  describeReview,
  describeScore,
  describeStatus,
  describeUnevaluated,
} from "./verdict.ts";

const DIFF_LINES_UNFOLDED = 30;
const PROPOSERS = { rules: "by fixed rules, from the report alone", model: "by a model", person: "by a person" };

export function renderPullBody(view: CandidateView, { changes, issues, example, reproduction }: ShownEdit): string {
  const { candidate, execution, ranking, id } = view;
  const pushed = execution.pushed_by_person ? ", then changed by a person's push" : "";
  const { slimming } = candidate;
  const { headline } = describeStatus(view);
  return paragraphs(
    `${marker("candidate", id)}\n## ${slimming ? describeSaving(slimming) : headline}`,
    slimming && `${HOW_ESTIMATED} ${plain(describeBaseline(slimming) ?? "")}`.trim(),
    slimming && `### ${headline}`,
    ...renderStanding(view, example),
    renderNextStep(view),
    "### Evidence",
    // "Fixes" would let GitHub close an issue that has other problems open.
    issues.map(({ number, title }) => `- #${number} ${plain(title)}`.trim()).join("\n"),
    plain(candidate.rationale),
    reproduction && plain(reproduction),
    "### Change",
    `${plain(candidate.proposed_change_summary)} ${counted(execution.changed_lines, "line")}, written ${PROPOSERS[candidate.proposer]}${pushed}.`,
    ...(slimming ? [renderPassages(slimming), ...renderWhatGoes(changes)] : [renderChanges(changes)]),
    execution.changes.length > candidate.targets.length &&
      "The commit also adds a few of the drafted cases, to guard later edits.",
    "### Results",
    ...renderResults(view),
    "### Remaining risk",
    [
      `- Risk is **${candidate.risk_level}**: this ${candidate.category} edit ${plain(listed(candidate.risk_reasons))}.`,
      ...renderReview(view),
      `- Score: ${describeScore(view)}.`,
      `- Not checked: ${plain(ranking.not_checked.join("; "))}.`,
    ].join("\n"),
    (view.state.state === "open" || view.state.state === "adopted") &&
      `### To undo\n\n${view.state.state === "open" ? "After the merge, comment" : "Comment"} \`/skillmend revert\` here, and a pull request opens that undoes it.`,
    view.state.state === "open" && renderCommands(view),
  );
}

function renderChanges(changes: ShownEdit["changes"]): string {
  const diff = renderDiff(changes);
  return diff.split("\n").length > DIFF_LINES_UNFOLDED ? folded("Diff", fenced(diff, "diff")) : fenced(diff, "diff");
}

function renderNextStep(view: CandidateView): string | null {
  const { state, candidate } = view;
  if (state.state === "closed" && state.veto)
    return "The same edit will not be proposed again. To have it back, comment `/skillmend reopen`.";
  if (state.state !== "open" || view.receipt?.conflicts) return null;
  const effects = `**Merge** to adopt this edit to ${listed(touchedBy(candidate).map(code))}. **Close** to reject it, and it will not come back.`;
  if (decideCheck(view) === "failure")
    return "Its check fails. Mend it with a push or `/skillmend revise <wish>`, or **close** it, and it will not come back.";
  if (view.receipt?.verdict === "error") return `${effects} The evaluation goes on by itself.`;
  if (decideCheck(view) !== "action_required") return effects;
  return `${effects} If the check is required, read the diff and comment \`/skillmend promote\` to pass it.`;
}

function renderResults(view: CandidateView): string[] {
  const { evaluation } = view;
  if (!evaluation) return [describeUnevaluated(view)];
  const { runs, supplied, transcripts } = evaluation;
  const claim = supplied
    ? "These results were supplied; skillmend did not run them."
    : `${runs > 0 ? `The verdict rests on ${counted(runs, "run")}` : "No case was run"}; this edit has cost ${describeSpend(evaluation)}.`;
  const where = transcripts
    ? ` To read them all: \`skillmend show ${view.id} --html runs.html\`, with \`--github\` for GitHub.`
    : "";
  return [renderCases(evaluation), claim + where];
}

/** The result in a sentence, the one case that tells it, and any other reason for where the candidate stands. */
function renderStanding(view: CandidateView, example: Example | null) {
  const { why } = describeStatus(view);
  const proof = directProofOf(view);
  const { verdict, reason } = view.evaluation ?? proof ?? {};
  if (!reason) return [plain(why)];
  const result = `**${proof ? `Proof by ${proof.kind}` : "Evaluation"} ${verdict === "error" ? "stopped" : verdict}:**`;
  return [
    `${result} ${plain(reason)}${describeEarlier(view)}`,
    proof?.quote && fenced(proof.quote, "text"),
    example && renderExample(example),
    why !== reason && plain(why),
  ];
}

function renderReview(view: CandidateView): string[] {
  return describeReview(view).map((line) => `- ${plain(line)}`);
}

function renderCommands(view: CandidateView): string {
  const adopt = `adopt ${confirmationOf(view)}`;
  const approvals = decideCheck(view) === "failure" || view.receipt?.conflicts ? [] : ["promote", adopt];
  const commands = ["revise <wish>", "evaluate", ...approvals, "rebase", "reject <reason>"];
  return folded("Commands for maintainers", commands.map((command) => `- \`/skillmend ${command}\``).join("\n"));
}

export function renderCheck(view: CandidateView, example: Example | null): Check {
  const { headline } = describeStatus(view);
  const conclusion = decideCheck(view);
  const isProvenOnly = conclusion === "success" && headline === WAITING_FOR_MAINTAINER;
  const title = isProvenOnly ? "Evaluation passed; the merge is a maintainer's call" : headline;
  const summary = paragraphs(...renderStanding(view, example), ...renderResults(view), renderReview(view).join("\n"));
  return { conclusion, title, summary };
}

export function renderRevertPull({ id, candidate, state }: CandidateView, original: number | null) {
  const proof = state.revert?.proof;
  const why = proof ? "A regression was confirmed, and undoing this edit cures it." : "A maintainer asked for it.";
  const legend = '"Before" is the skill without the edit, "after" the skill as it is now.';
  const body = paragraphs(
    `${marker("revert", id)}\n## Revert ${original === null ? id : `#${original}`}`,
    `${why} ${plain(state.reason ?? "")}`.trim(),
    `**Merge** to undo the edit to ${code(candidate.skill)} for good, and reopen its report. **Close** to keep the edit.`,
    proof && paragraphs("### Proof", legend, renderCases(proof)),
  );
  const check: Check = { conclusion: "success", title: "Ready to revert", summary: why };
  return { title: `Revert "${subjectOf(candidate)}"`, body, check };
}
