import { SkillmendError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import type { Problem } from "./problem.ts";
import { redactUnknown } from "../base/text/redact.ts";
import { visibleText } from "../base/text/visible.ts";
import { withoutExcerpt } from "../forge/excerpt.ts";
import { findChanges } from "./changes.ts";
import { decideKind, decideSeverity } from "./classify.ts";
import { applyFollowUp } from "./follow-ups.ts";
import { type Section, answerOf, hintOf, parseSections, proseOf, renderSections } from "./sections.ts";
import { splitProblems } from "./split.ts";

const COMMAND = /^[ \t]*\/skillmend\b.*\n?/gim;
const TITLE_TAG = /^(?:\[[\w -]{0,10}(?:feedback|bug)\]:?|(?:(?:skill|user)[ -])?feedback:)\s*/i;
const SAYS_NOTHING = /^(?:(?:user|skill) )?(?:feedback|(?:bug )?report)$|^(?:用户|技能)?反馈$|^$/i;
/** As `git diff > file` writes it. */
const BARE_DIFF = /^(?:diff --git |--- \S.*\n\+\+\+ )/;
/** A line comment of a review comes with its path in front. */
const SUGGESTION_AFTER_PATH = /^(\S{1,500}:) (?=`{3,}suggestion)/;
const SUMMARY_CHARACTERS = 200;

/** The problems of a report, cleaned and redacted: at least one. A local file has no title. */
export async function parseReport(
  report: { title: string; body: string; followUps: string[] },
  /** The texts whose addresses and values the report may quote. */
  readKnown: () => Promise<readonly string[]> = () => Promise.resolve([]),
): Promise<Problem[]> {
  const clean = async (text: string) =>
    (await redactUnknown(withoutExcerpt(visibleText(text)).replace(COMMAND, ""), readKnown)).trim();
  const length = report.followUps.reduce((sum, text) => sum + text.length, report.body.length);
  refusePast(
    LIMITS.reportCharacters,
    Math.max(length, report.title.length),
    "characters",
    "Shorten it, starting with any logs.",
  );
  const [title = "", body = "", ...followUps] = await Promise.all(
    [report.title, report.body, ...report.followUps].map(clean),
  );
  const { shared, parts } = splitProblems(
    parseSections(BARE_DIFF.test(body) ? `~~~~diff\n${body}\n~~~~` : body.replace(SUGGESTION_AFTER_PATH, "$1\n")),
  );
  refusePast(LIMITS.problemsPerReport, parts.length, "problems", "Split it into several reports.");
  const problems =
    parts.length > 0 ? parts.map((part) => problemOf(title, part, shared)) : [problemOf(title, shared, null)];
  const whole = followUps.filter(Boolean).reduce(applyFollowUp, problems);
  const visible = visibleText(report.body);
  return withoutExcerpt(visible) === visible ? whole : whole.map((problem) => ({ ...problem, isHarvested: true }));
}

function refusePast(limit: number, count: number, things: string, remedy: string): void {
  if (count > limit)
    throw new SkillmendError("limit", `The report has ${count} ${things}; the limit is ${limit}.`, remedy);
}

/** `shared` is what a report of several problems says of them all. */
function problemOf(title: string, own: Section[], shared: Section[] | null): Problem {
  const sections = [...own, ...(shared ?? [])];
  const headline = title.replace(TITLE_TAG, "");
  const stated = answerOf(own, "summary");
  const changes = findChanges(own);
  const summaries = [
    stated?.includes("\n") || (stated?.length ?? 0) > SUMMARY_CHARACTERS ? null : stated,
    shared ? null : headline,
    own.find(({ field, label }) => field === null && label !== "" && (shared ?? label.startsWith("#")))?.label,
    proseOf(own),
    headline,
    answerOf(sections, "expected", "suggested"),
    proseOf(sections),
    changes[0]?.suggested,
    changes[0]?.current,
  ];
  const summary = summaries.map(firstLineOf).find((line) => !SAYS_NOTHING.test(line)) ?? "";
  const said = `${summary}\n${proseOf(sections)}`;

  return {
    summary,
    expected: answerOf(sections, "expected"),
    observed: answerOf(sections, "observed", "problem"),
    text: [headline, renderSections(shared ?? []), renderSections(own)].filter(Boolean).join("\n\n"),
    skillHint: hintOf(sections, "skill"),
    fileHint: hintOf(sections, "file"),
    kind: decideKind(answerOf(sections, "kind"), said),
    severity: decideSeverity(answerOf(sections, "severity"), said),
    changes: changes.length > 0 || shared ? changes : findChanges(parseSections(headline)),
  };
}

function firstLineOf(text: string | null | undefined): string {
  const [line = ""] = (text ?? "").trim().split("\n", 1);
  const plain = line.slice(0, 2 * SUMMARY_CHARACTERS).replace(/^#+ *|^\*\*(.*)\*\*$|^(["'])([^"']*)\2$/, "$1$3");
  return [...plain].slice(0, SUMMARY_CHARACTERS).join("").trim();
}
