import type { Case, Check, TextCheck, ToolCall } from "../cases/case.ts";

/** A case's checks. Whether it should trigger is one more. */
export function checksOf({ checks, trigger }: Pick<Case, "checks" | "trigger">): Check[] {
  return trigger === null ? checks : [{ kind: "skill_loaded", name: null, negated: !trigger }, ...checks];
}

/** What a check has to see: the answer, the files afterwards, or the agent's own account of what it did. */
export function needOf(check: Check): "answer" | "workspace" | "actions" {
  if (["file", "command", "changed"].includes(check.kind)) return "workspace";
  if (check.kind === "at_most") return check.measure === "milliseconds" ? "answer" : "actions";
  return ["ran", "skill_loaded", "tool", "tool_order"].includes(check.kind) ? "actions" : "answer";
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
      return `The agent should run ${check.negated ? "no" : "a"} command that matches "${check.pattern}".`;
    case "skill_loaded":
      return `The agent should ${check.negated ? "not " : ""}load ${check.name ?? "the skill"}.`;
    case "tool":
      return `The agent should call ${describeCall(check.call)} ${describeRange(check.min, check.max)}.`;
    case "tool_order":
      return `The agent should call ${check.calls.map(describeCall).join(", and then ")}.`;
    case "changed": {
      const file = `${check.negated ? "no" : "a"} file${check.glob === "**" ? "" : ` ${check.glob}`}`;
      const diff = check.diff.map((one) => ` so that the diff would ${describeText(one)}`).join(" and");
      return `The agent should ${check.added ? "add" : "change"} ${file}${diff}.`;
    }
    case "at_most":
      return `The run should take at most ${check.count} ${check.measure}.`;
    case "rubric":
      return check.text;
    case "unsupported":
      return `It has ${check.what}.`;
    default:
      return `The answer should ${describeText(check)}.`;
  }
}

function describeCall({ tools, input }: ToolCall): string {
  const tool = tools.length > 0 ? `a ${tools.join(" or ")} tool` : "tools";
  return tool + input.map(({ pattern }) => ` on "${pattern}"`).join(" and");
}

function describeRange(min: number, max: number | null): string {
  if (max === null) return min === 1 ? "at least once" : `at least ${min} times`;
  return max === 0 ? "at no time" : `${min} to ${max} times`;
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
