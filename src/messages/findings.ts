import type { Case, Check } from "../evaluation/cases/case.ts";
import { redact } from "../text/redact.ts";
import { defuse, fenced, paragraphs } from "./text.ts";

export interface Feedback {
  skill?: string;
  kind?: string;
  severity?: string;
  summary?: string;
  observed?: string;
  expected?: string;
}

/** Feedback as the issue form writes it. The values are Markdown. */
export function renderFeedback({ skill, kind, severity, summary, observed, expected }: Feedback): string {
  const fields = { Skill: skill, Kind: kind, Severity: severity, Summary: summary };
  const sections = Object.entries({ ...fields, "What happened": observed, "What should have happened": expected });
  return paragraphs(...sections.map(([heading, value]) => value && `### ${heading}\n\n${value}`));
}

/** A failing case as feedback. Quoting its prompt keeps it from counting for the fix. */
export async function renderFailureReport(skill: string, failure: { case: Case; answer: string }, context: string) {
  const { id, prompt, trigger, checks } = failure.case;
  const wanted =
    trigger === null
      ? checks.map(describeCheck)
      : [`The skill should ${trigger ? "" : "not "}be chosen for such a request.`];
  const observed = [
    context,
    "The request:",
    fenced(prompt.slice(0, 4000)),
    "The answer:",
    fenced(failure.answer.slice(0, 2000)),
  ];
  const title = defuse(`The case ${id} of ${skill} fails`);
  const body = renderFeedback({
    skill,
    kind: "task_failure",
    observed: paragraphs(...observed),
    expected: fenced(wanted.join("\n")),
  });
  return { title, body: await redact(body) };
}

function describeCheck(check: Check): string {
  switch (check.kind) {
    case "contains":
      return `The answer should ${check.negated ? "not " : ""}contain ${check.anyOf.map((text) => `"${text}"`).join(" or ")}.`;
    case "matches":
      return `The answer should ${check.negated ? "not " : ""}match the pattern ${check.pattern}.`;
    case "min_chars":
    case "max_chars":
      return `The answer should have at ${check.kind === "min_chars" ? "least" : "most"} ${check.count} characters.`;
    case "json":
      return "The answer should be JSON.";
    case "rubric":
      return check.text;
    default:
      return "";
  }
}
