import { billedTokens, type Spend } from "../../base/spend.ts";
import { code, counted, grouped, paragraphs, plain } from "../../base/text/markdown.ts";
import { marker } from "../../forge/markers.ts";
import type { CandidateView } from "../../ledger/candidates.ts";
import type { LiveCandidate, OpenEvidence } from "../snapshot.ts";
import { describeStatus } from "./verdict.ts";

interface Dashboard {
  waiting: OpenEvidence[];
  /** By the evidence's id. */
  belowThreshold: ReadonlyMap<string, string>;
  open: LiveCandidate[];
  vetoes: { count: number; latest: CandidateView[] };
  adopted: number;
  reverted: number;
  spend: (Spend & { day: string }) | null;
  cap: Spend;
}

const ROWS = 50;
const TICK = /^- \[[xX]\] .*<!-- skillmend:tick (?:propose (\d+)|(promote) (\w+) (\w+)) -->\r?$/gm;

export function renderDashboard({ waiting, belowThreshold, open, vetoes, adopted, reverted, spend, cap }: Dashboard) {
  const hasPull = open.filter(({ pull }) => pull !== null);
  const ready = hasPull.filter(({ receipt }) => receipt?.decision === "keep");
  const pending = hasPull.filter(
    ({ receipt }) =>
      receipt?.decision === "pending_promote" && !receipt.evaluating && !receipt.conflicts && !receipt.promoted,
  );
  const evidence = waiting.map((one) => renderWaiting(one, belowThreshold.has(one.evidence.id)));
  const others = open.filter((one) => !ready.includes(one) && !pending.includes(one));
  const spent = spend
    ? `On ${spend.day}: ${grouped(spend.calls)} of the day's ${counted(cap.calls, "model call")}, and ${grouped(billedTokens(spend))} of its ${counted(cap.tokens, "token")}.`
    : "No model has been called.";
  const body = paragraphs(
    `${marker("dashboard")}\n**${ready.length} ready to merge, ${pending.length} waiting for a maintainer.** So far ${adopted + reverted} adopted${reverted > 0 ? `, of which ${reverted} reverted` : ""}.`,
    section("Ready to merge", "", ready.map(renderReady)),
    section(
      "Waiting for you",
      "Read the diff, then tick its box to pass its check. That does not merge it.",
      pending.map(renderPending),
    ),
    section("Under way", "", others.map(renderOther)),
    section(
      "Reports with no edit yet",
      belowThreshold.size > 0 ? "Tick a box to have an edit proposed now." : "",
      evidence,
    ),
    section(`Turned down for good (${vetoes.count})`, "", vetoes.latest.map(renderVeto)),
    `### Spend\n\n${spent}`,
  );
  return { title: "Skill dashboard", body };
}

/** The boxes that someone has ticked. Each names the commit that it was drawn for. */
export function parseTicks(body: string): { verb: string; candidate?: string; head?: string; thread?: number }[] {
  return [...body.matchAll(TICK)].map(([, issue, verb, candidate, head]) =>
    verb ? { verb, candidate, head } : { verb: "propose", thread: Number(issue) },
  );
}

function section(title: string, hint: string, rows: string[]): string {
  const more = rows.length > ROWS ? [`- and ${rows.length - ROWS} more`] : [];
  return rows.length === 0 ? "" : paragraphs(`### ${title}`, hint, [...rows.slice(0, ROWS), ...more].join("\n"));
}

function nameOf({ candidate, pull }: LiveCandidate): string {
  return `${pull ? `#${pull.number} ` : ""}${plain(candidate.title)}`;
}

function renderReady(view: LiveCandidate): string {
  return `- ${nameOf(view)}`;
}

function renderPending(view: LiveCandidate): string {
  // No promotion passes an incomplete commit.
  if (view.execution.after_edit?.failure) return `- ${nameOf(view)}. ${plain(describeStatus(view).why)}`;
  const tick = marker("tick promote", view.id, view.execution.head?.slice(0, 12) ?? "");
  return `- [ ] ${nameOf(view)}. ${plain(describeStatus(view).why)} ${tick}`;
}

function renderOther(view: LiveCandidate): string {
  const isQueued = view.pull === null && !view.receipt?.evaluating;
  return `- ${nameOf(view)}: ${isQueued ? "queued" : describeStatus(view).headline.toLowerCase()}`;
}

function renderWaiting(
  { report: { issue, shownTitle }, evidence: { skill }, outcome }: OpenEvidence,
  canRequest: boolean,
): string {
  const name = `#${issue.number} ${plain(shownTitle)}${skill ? ` (${code(skill)})` : ""}`;
  if (canRequest) return `- [ ] ${name}: needs more reporters ${marker("tick propose", issue.number)}`;
  return `- ${name}: ${outcome === "needs_detail" ? "needs detail from its reporter" : "an edit is being drafted"}`;
}

function renderVeto(view: CandidateView): string {
  const { headline, why } = describeStatus(view);
  return `- ${plain(view.candidate.title)}: ${headline.toLowerCase()}. ${plain(why)}`.trim();
}
