import { runInNewContext } from "node:vm";
import type { Model } from "../models/model.ts";
import { SkillmendError } from "../records/errors.ts";
import { LIMITS } from "../records/limits.ts";
import type { Case, Check } from "./cases/case.ts";
import { judge } from "./judge.ts";
import { withInputs } from "./runners/model.ts";

/** Whether an answer passes every check of a case. The judge is paid only once the others hold. */
export async function grade(model: Model | null, each: Case, rawAnswer: string): Promise<boolean> {
  const answer = rawAnswer.replaceAll("\r\n", "\n").trim();
  // Silence would satisfy every check on what an answer must not do.
  if (!answer) return false;
  if (!each.checks.every((check) => check.kind === "rubric" || holds(check, answer, each.id))) return false;
  const rubrics = each.checks.flatMap((check) => (check.kind === "rubric" ? check.text : []));
  if (rubrics.length === 0) return true;
  return model !== null && judge(model, withInputs(each.prompt, each.inputs), answer, rubrics);
}

function holds(check: Exclude<Check, { kind: "rubric" }>, answer: string, id: string): boolean {
  switch (check.kind) {
    case "contains": {
      const fold = (text: string) => (check.ignoreCase ? text.toLowerCase() : text).normalize();
      return check.anyOf.some((text) => fold(answer).includes(fold(text))) !== check.negated;
    }
    case "matches":
      return testPattern(new RegExp(check.pattern, check.flags), answer, id) !== check.negated;
    case "min_chars":
      return [...answer].length >= check.count;
    case "max_chars":
      return [...answer].length <= check.count;
    case "json":
      return isJson(answer);
    default:
      return false;
  }
}

/** A script's time-out is the only way to stop a regular expression. */
function testPattern(pattern: RegExp, answer: string, id: string): boolean {
  try {
    return (
      runInNewContext("pattern.test(answer)", { pattern, answer }, { timeout: LIMITS.patternMilliseconds }) === true
    );
  } catch {
    const cause = `A pattern of case ${id} took over ${LIMITS.patternMilliseconds} ms.`;
    throw new SkillmendError("slow_pattern", cause, "Simplify it: nested repetition is the usual cause.");
  }
}

function isJson(answer: string): boolean {
  try {
    JSON.parse(answer);
    return true;
  } catch {
    return false;
  }
}
