import type { Case, Check, TextCheck } from "../cases/case.ts";

/** A case's checks. Whether it should trigger is one more. */
export function checksOf({ checks, trigger }: Pick<Case, "checks" | "trigger">): Check[] {
  return trigger === null ? checks : [{ kind: "skill_loaded", name: null, negated: !trigger }, ...checks];
}

/** What a check has to see: the answer, the files afterwards, or the agent's own account of what it did. */
export function needOf(check: Check): "answer" | "workspace" | "actions" {
  if (check.kind === "file" || check.kind === "command") return "workspace";
  return check.kind === "ran" || check.kind === "skill_loaded" ? "actions" : "answer";
}

/** What a check asks for, as a sentence. */
export function describeCheck(check: Check): string {
  switch (check.kind) {
    case "file":
      return `${check.negated ? "No" : "A"} file ${check.glob} should ${check.text.map(describeText).join(" and ") || "exist"}.`;
    case "command": {
      const output = check.output.map((one) => `, and its output should ${describeText(one)}`).join("");
      return `Afterwards, \`${check.command.trim()}\` should exit with ${check.exitCode}${output}.`;
    }
    case "ran":
      return `The agent should run ${check.negated ? "no" : "a"} command that matches /${check.pattern}/.`;
    case "skill_loaded":
      return `The agent should ${check.negated ? "not " : ""}load ${check.name ?? "the skill"}.`;
    case "rubric":
      return check.text;
    case "unsupported":
      return `It has ${check.what}.`;
    default:
      return `The answer should ${describeText(check)}.`;
  }
}

function describeText(check: TextCheck): string {
  switch (check.kind) {
    case "contains":
      return `${check.negated ? "not " : ""}contain ${check.anyOf.map((text) => `"${text}"`).join(" or ")}`;
    case "matches":
      return `${check.negated ? "not " : ""}match the pattern ${check.pattern}`;
    case "min_chars":
    case "max_chars":
      return `have at ${check.kind === "min_chars" ? "least" : "most"} ${check.count} characters`;
    case "json":
      return "be JSON";
  }
}
