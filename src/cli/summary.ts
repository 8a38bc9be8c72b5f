import type { Verdict } from "../evaluation/results.ts";
import { confirmationOf, directProofOf, type CandidateView } from "../ledger/candidates.ts";
import type { Outcome } from "../ledger/records/evidence.ts";
import { describeSlimming } from "../plan/render/slimming.ts";
import { WAITING_FOR_MAINTAINER, describeStatus } from "../plan/render/verdict.ts";
import type { Account, SourcedStatus } from "./document.ts";
import { isHarvested } from "./filing.ts";
import { paint, print, printable } from "./terminal.ts";

const COLOURS = { keep: "green", pending_promote: "yellow", reject: "red", revert: "red" } as const;
const VERDICTS: Record<Verdict, string> = {
  none: "not evaluated",
  passed: "evaluation passed",
  failed: "evaluation failed",
  inconclusive: "evaluation inconclusive",
  error: "evaluation stopped",
};
export const OUTCOMES: Record<Outcome, string> = {
  proposed: "Edit proposed",
  waiting: "Recorded",
  needs_detail: "More detail needed",
  already_fixed: "Already fixed",
  unsupported: "Needs a person",
  not_feedback: "No edit",
};

export interface Extras {
  /** What else to say about a piece of evidence. */
  evidence?: ReadonlyMap<string, string>;
  /** The diff of a candidate, painted. */
  diffs?: ReadonlyMap<string, string>;
  /** A dry run's tokens name commits that no branch holds. */
  isDryRun?: boolean;
}

export function printAccount(account: Account, details: Extras = {}): void {
  const unanswered = account.evidence.filter(({ outcome, note }) => outcome !== "proposed" || note);
  const evidenceOf = ({ id }: CandidateView) => account.evidence.filter((one) => one.candidates.includes(id));
  const blocks = [
    ...account.views.map((one) => renderCandidate(one, evidenceOf(one), details)),
    ...unanswered.map((one) => renderEvidence(one, details.evidence?.get(one.evidence.id))),
  ];
  print(blocks.join("\n\n") || 'No feedback and no candidates. Start with "skillmend run FILE".');
}

export function renderHeading(view: CandidateView): string {
  const colour = view.state.state === "adopted" ? "green" : COLOURS[view.receipt?.decision ?? "pending_promote"];
  const { headline } = describeStatus(view);
  // Whoever runs the command is the maintainer.
  const words = headline === WAITING_FOR_MAINTAINER ? "Waiting for you" : headline;
  return `${paint(colour, words)}  ${paint("bold", view.id)}  ${printable(view.candidate.title)}`;
}

export function adoptCommandOf(view: CandidateView): string {
  return `skillmend adopt ${view.id} --confirm ${confirmationOf(view)}`;
}

function renderCandidate(view: CandidateView, evidence: SourcedStatus[], { diffs, isDryRun }: Extras): string {
  const { id, candidate, receipt, evaluation, state } = view;
  const { why } = describeStatus(view);
  const result = state.state === "open" && (evaluation ?? directProofOf(view))?.reason;
  const sources = evidence.map(({ source }) => source);
  const facts = [`${candidate.risk_level} risk`, `${candidate.category} edit`, VERDICTS[receipt?.verdict ?? "none"]];
  const next = { open: adoptCommandOf(view), adopted: `skillmend revert ${id}` };
  const lines = [
    candidate.slimming && printable(describeSlimming(candidate.slimming).join("\n")),
    printable(why),
    result && result !== why && printable(result),
    printable(evidence[0]?.proposal?.reproduction ?? ""),
    paint("dim", [...facts, ...(sources.length > 0 ? [`from ${[...new Set(sources)].join(", ")}`] : [])].join(" · ")),
    diffs?.get(id),
    (state.cause === "evaluation" || state.veto) && `If it is right after all: skillmend reopen ${id}`,
    !isDryRun && (state.state === "open" || state.state === "adopted") && paint("cyan", next[state.state]),
  ];
  return [renderHeading(view), indent(lines)].join("\n");
}

function renderEvidence({ evidence, source, outcome, note, proposal }: SourcedStatus, detail?: string): string {
  const lines = outcome === "already_fixed" && proposal?.lines;
  const said = [
    outcome === "not_feedback" && "This does not read as a problem with a skill.",
    lines &&
      `It is already fixed, as of commit ${proposal.truth_anchor.commit.slice(0, 7)}: ${lines.file}:${lines.from}`,
    note,
    evidence.choices.length > 0 && `Likely: ${evidence.choices.join(", ")}`,
    detail,
    outcome === "needs_detail" &&
      `${isHarvested(source) ? `To add that: skillmend run ${source} --add 'YOUR ANSWER'\n` : "Add that to the report and run it again. "}To drop this one: skillmend withdraw ${evidence.id}`,
    outcome === "needs_detail" &&
      proposal?.reproduction &&
      "If you have seen the fault, run it again as it is, for an edit anyway.",
  ];
  const heading = `${paint("yellow", outcome === "proposed" ? "Partly open" : OUTCOMES[outcome])}  ${printable([source, evidence.file ?? evidence.skill].filter(Boolean).join(" → "))}`;
  return [heading, printable(indent(said))].filter(Boolean).join("\n");
}

export function indent(lines: (string | false | null | undefined)[]): string {
  const text = lines.filter(Boolean).join("\n");
  return text.replace(/^(?=.)/gm, "  ");
}
