import type { ProgramName } from "../../src/evaluation/agents/upstream.ts";

/** What happens next in a conversation. A call with no outcome was refused by the user. */
export type Happening =
  | { user: string }
  | { agent: string }
  | { load: string }
  | { run: string; exit?: number; output?: string }
  | "interrupt";

type Writer = (happening: Happening, id: string, cwd: string) => object[];

const claude: Writer = (step, id, cwd) => {
  const line = (type: string, content: unknown, more = {}) => ({
    type,
    cwd,
    message: { role: type, content },
    ...more,
  });
  const call = (name: string, input: object, content: string, is_error: boolean) => [
    line("assistant", [{ type: "tool_use", id, name, input }]),
    { type: "tools-used", tools: [name] },
    line("user", [{ type: "tool_result", tool_use_id: id, content, is_error }]),
  ];
  if (step === "interrupt") return [line("user", [{ type: "text", text: "[Request interrupted by user]" }])];
  if ("user" in step) return [line("user", step.user)];
  if ("agent" in step) return [line("assistant", [{ type: "text", text: step.agent }])];
  if ("load" in step) {
    const text = `Base directory for this skill: ${cwd}/.claude/skills/${step.load}\n\nIts text.`;
    return [
      ...call("Skill", { skill: step.load }, "Launching skill", false),
      line("user", [{ type: "text", text }], { isMeta: true }),
    ];
  }
  const { run: command, exit, output = "" } = step;
  const refusal = "The user doesn't want to proceed with this tool use. The tool use was rejected.";
  return call(
    "Bash",
    { command },
    exit === undefined ? refusal : exit ? `Exit code ${exit}\n${output}` : output,
    exit !== 0,
  );
};

const codex: Writer = (step, id, cwd) => {
  const item = (type: string, fields: object) => [
    { type: "event_msg", payload: { type: "item_completed", item: { type, id, ...fields } } },
  ];
  if (step === "interrupt") return [{ type: "event_msg", payload: { type: "turn_aborted", reason: "interrupted" } }];
  if ("user" in step) return item("UserMessage", { content: [{ type: "text", text: step.user }] });
  if ("agent" in step) return item("AgentMessage", { content: [{ type: "Text", text: step.agent }] });
  if ("load" in step)
    return codex({ run: `cat .agents/skills/${step.load}/SKILL.md`, exit: 0, output: "description: x" }, id, cwd);
  const status = step.exit === undefined ? "declined" : step.exit ? "failed" : "completed";
  return item("CommandExecution", {
    command: ["/bin/bash", "-lc", step.run],
    status,
    aggregated_output: step.output,
    exit_code: step.exit,
  });
};

const gemini: Writer = (step, id) => {
  const call = (name: string, args: object, response: { output: string } | { error: string }) => {
    const message = (fields: object) => ({ id, type: "gemini", content: "", toolCalls: [{ name, args, ...fields }] });
    const result = [{ functionResponse: { name, response } }];
    const finished = "output" in response ? [message({ status: "success", result })] : [];
    return [
      message({ status: "scheduled" }),
      { $set: {} },
      ...finished,
      { id: `${id}r`, type: "user", content: result },
    ];
  };
  if (step === "interrupt")
    return [
      { id, type: "gemini", content: [{ text: "[The previous response was interrupted before it completed.]" }] },
    ];
  if ("user" in step) return [{ id, type: "user", content: [{ text: step.user }] }];
  if ("agent" in step) return [{ id, type: "gemini", content: step.agent }];
  if ("load" in step) return call("activate_skill", { name: step.load }, { output: "Its text." });
  const output = `<untrusted_context>\nOutput: ${step.output || "(empty)"}${step.exit ? `\nExit Code: ${step.exit}` : ""}\nProcess Group PGID: 7\n</untrusted_context>`;
  const error = 'Tool "run_shell_command" was canceled by the user.';
  return call("run_shell_command", { command: step.run }, step.exit === undefined ? { error } : { output });
};

const copilot: Writer = (step, toolCallId) => {
  if (step === "interrupt") return [{ type: "abort", data: { reason: "user_initiated" } }];
  if ("user" in step) return [{ type: "user.message", data: { content: step.user } }];
  if ("agent" in step) return [{ type: "assistant.message", data: { content: step.agent } }];
  if ("load" in step) return [{ type: "skill.invoked", data: { name: step.load } }];
  const content = `${step.output ?? ""}\n<shellId: 0 completed with exit code ${step.exit}>`;
  const outcome =
    step.exit === undefined
      ? { success: false, error: { message: "The user rejected this tool call.", code: "rejected" } }
      : { success: true, shellExecution: { exitCode: step.exit }, result: { content } };
  return [
    { type: "tool.execution_start", data: { toolCallId, toolName: "bash", arguments: { command: step.run } } },
    { type: "tool.execution_complete", data: { toolCallId, ...outcome } },
  ];
};

const opencode: Writer = (step) => {
  const says = (role: string, part: object) => [{ info: { role }, parts: [{ type: "step-start" }, part] }];
  const call = (tool: string, state: object) =>
    says("assistant", { type: "tool", tool, state: { status: "completed", ...state } });
  if (step === "interrupt") return [{ info: { role: "assistant", error: { name: "MessageAbortedError" } }, parts: [] }];
  if ("user" in step) return says("user", { type: "text", text: step.user });
  if ("agent" in step) return says("assistant", { type: "text", text: step.agent });
  if ("load" in step) return call("skill", { input: { name: step.load } });
  const refused = { status: "error", error: "The user rejected permission to use this specific tool call." };
  const outcome =
    step.exit === undefined ? refused : { output: step.output || "(no output)", metadata: { exit: step.exit } };
  return call("bash", { input: { command: step.run }, ...outcome });
};

const WRITERS = { claude, codex, gemini, copilot, opencode };

/** A conversation's lines, in the shapes that each program was seen to write, without the fields that nothing reads. */
export function linesOf(program: ProgramName, happenings: Happening[], cwd = "/project"): object[] {
  const heads = {
    claude: { type: "queue-operation" },
    codex: { type: "session_meta", payload: { cwd } },
    gemini: { projectHash: "0" },
    copilot: { type: "session.start", data: { context: { cwd } } },
    opencode: { info: { directory: cwd } },
  };
  return [heads[program], ...happenings.flatMap((step, at) => WRITERS[program](step, `n${at}`, cwd))];
}

/** As a file. opencode's is an export. */
export function transcriptOf(program: ProgramName, happenings: Happening[], cwd?: string): string {
  const lines = linesOf(program, happenings, cwd);
  if (program === "opencode") return JSON.stringify({ ...lines[0], messages: lines.slice(1) }, null, 2);
  return lines.map((line) => `${JSON.stringify(line)}\n`).join("");
}
