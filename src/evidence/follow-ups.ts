import type { Problem } from "./problem.ts";
import { wordsOf } from "../base/text/words.ts";
import { isDocument } from "../skills/markdown.ts";
import { findChanges } from "./changes.ts";
import { parseKind, parseSeverity } from "./classify.ts";
import { answerOf, hintOf, parseSections } from "./sections.ts";

const BARE_NAME =
  /^(?:(?:it'?s|it is|I meant?) |是 ?)?(?:the )?`?([\w./:-]{0,300}[a-z][\w-]{0,64}\/?)`?(?: skill| one| ?技能)?[.。]?$/i;
const SMALL_TALK =
  /^(?:thanks?|thx|ty|cheers|ok(?:ay)?|yes|yeah|yep|no|nope|sure|done|bump|ping|up|same|this|that|great|nice|cool|perfect|sorry|fixed|updated?|edited|agreed|please|hi|hello|any(?:one|thing)|lgtm)$/i;

/** A follow-up adds to every problem's text and overrides the fields it gives. It never adds or drops a problem. */
export function applyFollowUp(problems: Problem[], followUp: string): Problem[] {
  // A reply often quotes the question, and the names offered in it are not the answer.
  const text = /^`{3,}suggestion/m.test(followUp) ? followUp : followUp.replace(/^(?:>.*\n+)+(?=[^>\n])/, "");
  const sections = parseSections(text);
  const name = BARE_NAME.exec(text)?.[1];
  const skill = hintOf(sections, "skill") ?? (name && !SMALL_TALK.test(name) ? name : null);
  const file = hintOf(sections, "file") ?? (name && isDocument(name) ? name : null);
  const changes = findChanges(sections);
  const [expected, observed] = [answerOf(sections, "expected"), answerOf(sections, "observed")];
  const kind = parseKind(answerOf(sections, "kind"));
  const severity = parseSeverity(answerOf(sections, "severity"));
  const closest = closestTo(text, problems);
  const areHintsShared = problems.every(({ skillHint }) => skillHint === closest?.skillHint);

  return problems.map((problem) => {
    const takesHints = problem === closest || problem.skillHint === null || areHintsShared;
    return {
      ...problem,
      text: `${problem.text}\n\n${text}`,
      kind: kind ?? problem.kind,
      severity: severity ?? problem.severity,
      ...(takesHints && { skillHint: skill ?? problem.skillHint, fileHint: file ?? problem.fileHint }),
      ...(problem === closest && {
        summary: answerOf(sections, "summary")?.split("\n", 1)[0] ?? problem.summary,
        expected: expected ?? problem.expected,
        observed: observed ?? problem.observed,
        changes:
          changes.some(({ isImplied }) => !isImplied) || problem.changes.length === 0 ? changes : problem.changes,
      }),
    };
  });
}

/** The problem that shares most words with the follow-up; failing that, the first that lacks an expectation. */
function closestTo(text: string, problems: Problem[]): Problem | undefined {
  const words = new Set(wordsOf(text));
  const closeness = ({ summary, expected }: Problem) =>
    wordsOf(summary).filter((word) => words.has(word)).length + (expected === null ? 0.5 : 0);
  return problems.toSorted((a, b) => closeness(b) - closeness(a))[0];
}
