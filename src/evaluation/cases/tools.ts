import type { Check, ToolCall } from "./case.ts";
import { matches, skillLoaded, unsupported } from "./checks.ts";

/** What agents call the tools that they all have, by the kind of event. */
const TOOL_NAMES = {
  command: ["bash", "shell", "powershell", "pwsh", "run_shell_command", "exec_command", "run_in_terminal"],
  read: ["read", "view", "read_file"],
  write: ["write", "create", "edit", "multiedit", "write_file", "create_file", "edit_file", "apply_patch"],
};

/** A call as a case file gives it. */
export interface NamedCall {
  /** A name, or a pattern that lists names, such as `^(edit|create)$`. Without it, any tool. */
  tool?: string | undefined;
  input?: (string | undefined)[];
  asJson?: boolean;
}

export function toolCalls(named: NamedCall, min = 1, max: number | null = null): Check {
  const call = callOf(named, min > 0);
  if (named.tool?.toLowerCase() === "skill" && !named.input?.some(Boolean)) return skillLoaded(null, max === 0);
  return "kind" in call ? call : { kind: "tool", call, min, max };
}

/** The tools that must be called, and those that must not. */
export function toolsUsed(required: string[] = [], forbidden: string[] = []): Check[] {
  return [...required.map((tool) => toolCalls({ tool })), ...forbidden.map((tool) => toolCalls({ tool }, 0, 0))];
}

export function toolOrder(named: NamedCall[], firstOnly = false): Check {
  const calls = named.map((each) => callOf(each, true));
  const unusable = calls.find((call) => "kind" in call);
  return unusable ?? { kind: "tool_order", calls: calls.filter((call) => "tools" in call), firstOnly };
}

/** A call of a tool that the agent may well lack cannot be required of it. It can be forbidden. */
function callOf({ tool = ".*", input = [], asJson = false }: NamedCall, required: boolean): ToolCall | Check {
  const listed = tool.toLowerCase().replace(/\(\?(?:i\)|:)|\\b|[()^$]/g, "");
  const names = /^\.[*+]?$/.test(listed) ? [] : listed.split("|");
  if (!names.every((name) => /^[\w.:-]+$/.test(name))) return unsupported("a pattern in place of a tool's name");
  const kinds = Object.entries(TOOL_NAMES).filter(([, known]) => known.some((name) => names.includes(name)));
  if (required && names.length > 0 && kinds.length === 0) {
    return unsupported(`a call of the tool ${tool.slice(0, 40)}, which not every agent has`);
  }
  const others = names.filter((name) => !kinds.some(([, known]) => known.includes(name)));
  const call: ToolCall = { tools: [...kinds.map(([kind]) => kind), ...others], input: [], asJson };
  for (const check of input.flatMap((source) => (source === undefined ? [] : matches(source)))) {
    if (check.kind !== "matches") return check;
    call.input.push({ pattern: check.pattern, flags: check.flags });
  }
  return call;
}
