import { groupBy } from "../../base/collections.ts";
import { LIMITS } from "../../base/limits.ts";
import { describeSpend, sumSpend } from "../../base/spend.ts";
import { code, counted, folded, grouped, listed, paragraphs, plain } from "../../base/text/markdown.ts";
import { renderExample } from "../../evaluation/report/example.ts";
import type { CaseResult } from "../../evaluation/results.ts";
import type { Example } from "../../evaluation/run-record.ts";
import type { Check } from "../../forge/forge.ts";
import type { Review } from "../../ledger/records/work.ts";
import type { Inspection, Remark } from "../../propose/inspect.ts";
import type { Details, PersonsPull } from "../snapshot.ts";
import { renderCases } from "./results.ts";

export interface Progress {
  /** A comparison is due, or has stopped with `failure`. */
  isRunning: boolean;
  failure: string | null;
  canRun: boolean;
}

type Result = Review["skills"][number];

const REMARKS_SHOWN = 10;
const HEADINGS: Record<Remark["kind"], string> = {
  fault: "Faults that it brings",
  boundary: "Boundaries",
  script: "Scripts and other files",
  copy: "Copies left behind",
  case: "Cases that it removes or changes",
};
const RESULTS = { better: "Better", same: "Nothing got worse", worse: "Worse", unclear: "Unclear" };

export function isComparable({ change }: Inspection): boolean {
  return change !== "removed";
}

/** The comparison of this very version. An older record names only its commit. */
export function resultOf({ review, pull }: PersonsPull, { skill, version }: Inspection): Result | undefined {
  return review?.skills.find(
    (one) => one.skill === skill && (one.version ? one.version === version : review.head === pull.head),
  );
}

function outcomeOf({ verdict, better }: Result): keyof typeof RESULTS {
  return verdict === "failed" ? "worse" : verdict !== "passed" ? "unclear" : better ? "better" : "same";
}

/** Only a new comparison lifts a failure: a push alone proves nothing. Drafted cases inform, and decide nothing. */
export function renderReviewCheck(theirs: PersonsPull, progress: Progress): Check {
  const { skills, review, failure, unread } = theirs;
  const remarks = skills.flatMap((one) => one.remarks);
  const summary = failure
    ? plain(failure)
    : skills.length + unread > 0
      ? renderReview(theirs, progress, new Map())
      : "";
  const check = (conclusion: Check["conclusion"], title: string) => ({
    conclusion,
    title,
    summary,
    annotations: remarks,
  });
  const results = skills.filter(isComparable).map((one) => resultOf(theirs, one));
  const isFailure = (one?: Result) => one?.verdict === "failed" && !one.drafted;
  // A skill that was moved has no result under its new name.
  const isOpen = failure !== null || unread > 0 || results.includes(undefined);
  const stillFails = (one: Result) =>
    (isFailure(one) || one.after_failure) && (isOpen || results.some((result) => result?.skill === one.skill));
  const errors = remarks.filter(({ severity }) => severity === "error").length;
  if (errors > 0) return check("failure", `It brings ${counted(errors, "fault")}`);
  if (results.some(isFailure)) return check("failure", "A skill got worse");
  if (progress.isRunning && !progress.failure) return check("pending", "Comparing before and after");
  if (review?.skills.some(stillFails)) return check("failure", "An earlier commit made a skill worse");
  // Else an outsider could pass a required check by making a change unreadable.
  const unreadable = theirs.isTrusted ? "neutral" : "action_required";
  if (failure) return check(unreadable, "Its changes could not be read");
  if (unread > 0) return check(unreadable, "Too large to review");
  if (skills.length === 0) return check("neutral", "No skill to review");
  const warning = remarks.length > 0 ? `, and ${counted(remarks.length, "point")} to read` : "";
  if (results.length === 0 || results.includes(undefined)) return check("neutral", `Not compared${warning}`);
  if (skills.every(({ change }) => change === "cases")) return check("neutral", `Only cases change${warning}`);
  const outcomes = results.map((one) => outcomeOf(one!));
  const outcome = (["worse", "unclear", "better"] as const).find((one) => outcomes.includes(one)) ?? "same";
  const isDrafted = results.some((one) => one!.drafted);
  const isSound =
    outcome !== "unclear" &&
    !isDrafted &&
    remarks.every(({ kind }) => kind === "fault" || kind === "copy") &&
    !results.some((one) => findBlocking(one!));
  return check(isSound ? "success" : "neutral", `${RESULTS[outcome]}${isDrafted ? " on drafted cases" : ""}${warning}`);
}

export function renderReview(theirs: PersonsPull, progress: Progress, examples: Details["examples"]): string {
  const { skills, pull, unread } = theirs;
  if (unread > 0)
    return `This changes ${counted(unread, "skill")}, and is past what one review reads: ${LIMITS.skillsPerPull} skills, ${LIMITS.filesPerPull} files, or ${grouped(LIMITS.linesPerPull)} lines or a megabyte of their text. Split it to have it read.`;
  if (skills.length === 0) return "This pull request no longer changes a skill on the default branch.";
  const sections = skills.map((one) => {
    const result = resultOf(theirs, one);
    const last = theirs.review?.skills.find(({ skill }) => skill === one.skill || skill === one.from);
    const stillFails = last && (last.after_failure || (!result && last.verdict === "failed" && !last.drafted));
    return paragraphs(
      `### ${code(one.skill)}${one.from ? `, renamed from ${code(one.from)}` : ""}`,
      stillFails &&
        `**An earlier commit made it worse,** so the check fails until a new comparison clears it. ${result ? "" : plain(last.reason)}`.trim(),
      ...[...groupBy(one.remarks, ({ kind }) => kind)].map(([kind, remarks]) => renderRemarks(kind, remarks)),
      describeSize(one),
      result && renderResult(one, result, examples.get(result.transcripts?.example ?? "")),
    );
  });
  const spend = sumSpend(skills.flatMap((one) => resultOf(theirs, one)?.spend ?? []));
  const isLacking = skills.some((one) => isComparable(one) && !resultOf(theirs, one));
  return paragraphs(
    ...sections,
    (isLacking || progress.isRunning) && describeWait(theirs, progress),
    `<sub>skillmend's review of ${pull.head.slice(0, 12)}. It is kept up to date.${spend.calls > 0 ? ` The comparison cost ${describeSpend(spend)}.` : ""}</sub>`,
  );
}

function renderRemarks(kind: Remark["kind"], remarks: Remark[]): string {
  const lines = remarks.slice(0, REMARKS_SHOWN).map(({ file, line, message }) => {
    return `- ${code(kind === "fault" || kind === "boundary" ? `${file}:${line}` : file)}: ${plain(message)}`;
  });
  const more = remarks.length > REMARKS_SHOWN ? [`- and ${remarks.length - REMARKS_SHOWN} more`] : [];
  return paragraphs(`**${HEADINGS[kind]}**`, [...lines, ...more].join("\n"));
}

function describeSize({ change, tokens: { entry, rest } }: Inspection): string {
  if (change === "cases") return "Only its cases change.";
  if (change === "removed") return "The skill is removed.";
  const signed = ({ before, after }: typeof entry) =>
    after === before ? "no change" : `${after > before ? "+" : "−"}${grouped(Math.abs(after - before))}`;
  const others = rest.before === rest.after ? "" : ` Its references have ${grouped(rest.after)} (${signed(rest)}).`;
  return `Each use loads about ${grouped(entry.after)} tokens (${change === "added" ? "it is new" : signed(entry)}).${others}`;
}

function renderResult({ change }: Inspection, result: Result, example: Example | null | undefined): string {
  const { drafted, own, reason } = result;
  const basis = drafted
    ? "The default branch has no cases for it, so a model drafted these from the diff. They do not decide the check."
    : result.cases.length > 0 && "These are the default branch's cases.";
  const outcome = outcomeOf(result);
  const word = RESULTS[outcome];
  const verdict = reason.startsWith(word)
    ? `**${word}**${plain(reason).slice(word.length)}`
    : `**${word}.** ${plain(reason)}`;
  const shown = example && (outcome !== "same" || example.after.passed) && renderExample(example);
  const failing = result.cases.filter(({ after }) => after.runs > 0 && after.passes === 0);
  const name = (some: CaseResult[]) =>
    listed([...some.slice(0, 5).map(({ id }) => code(id)), ...(some.length > 5 ? [`${some.length - 5} more`] : [])]);
  const [broken, unmended] = [
    failing.filter(({ before }) => before.passes > 0),
    failing.filter(({ before }) => before.runs > 0 && before.passes === 0),
  ];
  const blocking = findBlocking(result);
  return paragraphs(
    change !== "cases" && `${verdict} ${basis || ""}`.trim(),
    broken.length > 1 && `Passed before, and not now: ${name(broken)}.`,
    unmended.length > 0 && `Failing both before and after: ${name(unmended)}.`,
    shown && (outcome === "same" ? folded("One case, before and after", shown) : shown),
    change !== "cases" && result.cases.length + result.not_run.length > 0 && folded("Every case", renderCases(result)),
    own && "**Its own new cases**, which cannot show that it is better:",
    own && (renderCases(own) || plain(own.reason)),
    blocking &&
      `**The critical case ${code(blocking.id)} fails.** Once merged, it blocks every edit that does not make it pass.`,
  );
}

function findBlocking({ own }: Result): CaseResult | undefined {
  return own?.cases.find(({ critical, after }) => critical && after.passes < after.runs);
}

function describeWait({ pull, isTrusted }: PersonsPull, { isRunning, failure, canRun }: Progress): string {
  if (!canRun) return "Nothing was run, since no model or agent is set. This review only read the text.";
  if (failure) return `**The comparison stopped.** ${plain(failure)} It is tried again later.`;
  if (isRunning) return "The comparison of before and after is running.";
  const when = isTrusted && pull.draft ? "once this is ready for review, or when" : "when";
  return `Before and after are compared ${when} a maintainer comments \`/skillmend evaluate ${pull.head.slice(0, 12)}\`. An agent then follows the changed skill, which costs model calls.`;
}
