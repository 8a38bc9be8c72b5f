import { describe, expect, it } from "vitest";
import { PROGRAM_NAMES } from "../../src/evaluation/agents/upstream.ts";
import type { Step } from "../../src/harvest/episodes.ts";
import { isFailure } from "../../src/harvest/signals.ts";
import { openConversation } from "../../src/harvest/transcripts/read.ts";
import { linesOf } from "./transcripts.ts";

function read(lines: object[]) {
  const [steps, ids]: [Step[], string[]] = [[], []];
  const listener = { identify: (id: string) => ids.push(id), take: (step: Step) => steps.push(step), end() {} };
  const conversation = openConversation({}, { conversations: 0, unreadableLines: 0, otherLines: 0 }, listener);
  lines.every(conversation.take);
  const isUnderstood = conversation.end();
  const told = steps.map((step) => {
    if (step.type === "tool") return `${step.input} = ${step.exitCode} ${step.output}`.trim();
    return "text" in step ? `${step.type}: ${step.text}` : step.type;
  });
  return { steps, told, ids, isUnderstood };
}

const claude = (type: string, content: unknown, more = {}) => ({ type, message: { content }, ...more });
const claudeFails = (content: string, more = {}) => [
  claude("assistant", [{ type: "tool_use", id: "1", name: "Bash", input: { command: "x" } }]),
  claude("user", [{ type: "tool_result", tool_use_id: "1", is_error: true, content }], more),
];
const copilotEnds = (outcome: object) => [
  { type: "tool.execution_start", data: { toolCallId: "1", toolName: "bash", arguments: { command: "x" } } },
  { type: "tool.execution_complete", data: { toolCallId: "1", success: false, ...outcome } },
];
const geminiEnds = (status: string, response: object) => {
  const call = { name: "run_shell_command", args: { command: "x" }, status };
  return [{ id: "1", type: "gemini", toolCalls: [{ ...call, result: [{ functionResponse: { response } }] }] }];
};
const codex = (type: string, fields: object) => ({ type: "event_msg", payload: { type, ...fields } });
const head = (fields: object) => ({ type: "session_meta", payload: { cwd: "/project", ...fields } });

describe("a command", () => {
  const declined = "The user doesn't want to proceed with this tool use. ";
  const feedback = "The user rejected this tool call. User feedback: Not yet.";
  it.each([
    ["Copilot", copilotEnds({ error: { code: "denied", message: feedback } })],
    ["Claude Code", claudeFails(`${declined}To tell you how to proceed, the user said:\nNot yet.`)],
    ["its editor", claudeFails(`${declined}The user provided the following reason for the rejection:  Not yet.`)],
  ])("that was refused in %s is a stop, with the user's words", (_, lines) => {
    expect(read(lines).told).toEqual(["x = null", "stopped", "user: Not yet."]);
  });

  const [input, error] = [{ command: "x" }, "A rule forbids it."];
  it.each(
    [
      copilotEnds({ error: { code: "denied", message: error } }),
      claudeFails(error, { toolDenialKind: "permission-rule" }),
      claudeFails("<tool_use_error>Sibling tool call errored</tool_use_error>"),
      geminiEnds("error", { error }),
      [
        {
          info: { role: "assistant" },
          parts: [{ type: "tool", tool: "bash", state: { status: "error", input, error } }],
        },
      ],
    ].map((lines) => [lines]),
  )("that the program did not run has not failed (%#)", (lines) => {
    expect(read(lines).steps.at(-1)).toMatchObject({ exitCode: null });
  });

  const silent = "Command: x\nDirectory: (root)\nOutput: (empty)\nError: (none)\nExit Code: 1\nSignal: (none)";
  it.each<[string, object[]]>([
    ...PROGRAM_NAMES.map((name): [string, object[]] => [name, linesOf(name, [{ run: "x", exit: 1 }])]),
    ["an older Gemini", geminiEnds("success", { output: silent })],
    ["an older Copilot", copilotEnds({ success: true, result: { content: "\n<exited with exit code 1>" } })],
  ])("that finds nothing in %s has not failed", (_, lines) => {
    const { told, steps } = read(lines);
    expect([told.at(-1), steps.some((step) => step.type === "tool" && isFailure(step))]).toEqual(["x = 1", false]);
  });
});

describe("the user's words", () => {
  it("leave out files that Gemini attached", () => {
    const content = ["See @pay.csv", "\n--- Content from referenced files ---", "Ann,91000"].map((text) => ({ text }));
    expect(read([{ id: "1", type: "user", content }]).told).toEqual(["user: See @pay.csv"]);
  });

  it("leave out what Codex's editor attached", () => {
    const message = "# Context from my IDE setup:\nAnn,91000\n## My request for Codex:\nSum it.\n";
    expect(read([codex("user_message", { message })]).told).toEqual(["user: Sum it."]);
  });

  it("leave out the commands that Claude Code answers itself", () => {
    const lines = [
      claude("user", "<command-name>/model</command-name>\n<command-args>opus</command-args>"),
      claude("user", "<local-command-stdout>Set.</local-command-stdout>"),
      claude("assistant", "No response requested."),
      claude("user", "<command-name>/exit</command-name>"),
    ];
    expect(read(lines).told).toEqual(["assistant: No response requested."]);
  });

  it.each([
    ["codex", head({ source: { subagent: "review" } })],
    ["gemini", { projectHash: "0", kind: "subagent" }],
    ["opencode", { info: { directory: "/project", parentID: "a" } }],
  ] as const)("are not those to a subagent of %s", (name, first) => {
    const lines = [first, ...linesOf(name, [{ user: "Go." }]).slice(1)];
    expect(read(lines)).toMatchObject({ told: [], isUnderstood: true });
  });
});

describe("a legacy rollout of Codex", () => {
  const item = (type: string, fields: object) => ({
    type: "response_item",
    payload: { type, call_id: "1", ...fields },
  });
  const call = (name: string, given: object, output: string) => [
    item("function_call", { name, arguments: JSON.stringify(given) }),
    item("function_call_output", { output }),
  ];
  const custom = (name: string, input: string, ...texts: string[]) => [
    item("custom_tool_call", { name, input }),
    item("custom_tool_call_output", { output: texts.map((text) => ({ text })) }),
  ];
  const exec = (output: string) => call("exec_command", { cmd: "x" }, output);
  const script = (...texts: string[]) => custom("exec", 'text(await tools.exec_command({cmd: "x"}))', ...texts);
  const chunk = (state: string) => `Chunk ID: 1\nWall time: 0.1 seconds\nProcess ${state}\nOutput:\nBad`;
  const [asked, completed] = [codex("user_message", { message: "Go." }), "Script completed\nOutput:\n"];
  const refused = 'exec_command failed: CreateProcess { message: "Rejected(\\"rejected by user\\")" }';
  const patch = "*** Begin Patch\n*** Update File: a.md\n+b\n*** End Patch";

  it.each<[string, object[], string[]]>([
    ["exec_command", exec(chunk("exited with code 2")), ["x = 2 Bad"]],
    ["shell_command", call("shell_command", { command: "x" }, "Exit code: 2\nOutput:\nBad"), ["x = 2 Bad"]],
    [
      "shell",
      call("shell", { command: ["bash", "-lc", "x"] }, '{"output":"Bad","metadata":{"exit_code":2}}'),
      ["x = 2 Bad"],
    ],
    [
      "a command that ends later",
      [
        ...exec(chunk("running with session ID 7")),
        ...call("write_stdin", { session_id: 7 }, chunk("exited with code 2")),
      ],
      ["x = 2 Bad"],
    ],
    ["a script", script(completed, '{"exit_code":2,"output":"Bad"}'), ["x = 2 Bad"]],
    ["one that prints the output alone", script(completed, "Good"), ["x = 0 \nGood"]],
    ["a patch", custom("apply_patch", patch, "Exit code: 0\nOutput:\n"), ["a.md = 0"]],
    ["a refusal", exec("exec command rejected by user"), ["x = null", "stopped"]],
    ["one in a script", script("Script failed\nOutput:\n", `Script error:\n${refused}`), ["x = null", "stopped"]],
    ["a reply", [codex("agent_message", { message: "Done." })], ["assistant: Done."]],
  ])("has %s", (_, lines, told) => {
    expect(read([head({}), asked, ...lines]).told).toEqual(["user: Go.", ...told]);
  });

  it("gives each event once where items stand beside it, whichever comes first", () => {
    const items = linesOf("codex", [{ user: "Go." }, { run: "x", exit: 2, output: "Bad" }, { agent: "Done." }]);
    const rest = [
      ...exec(chunk("exited with code 2")),
      codex("agent_message", { message: "Done." }),
      ...items.slice(2),
    ];
    const turn = ["user: Go.", "x = 2 Bad", "assistant: Done."];
    for (const both of [
      [asked, items[1]!],
      [items[1]!, asked],
    ])
      expect(read([...both, ...rest, ...both, ...rest]).told).toEqual([...turn, ...turn]);
  });
});

describe("a conversation", () => {
  const asks = (name: (typeof PROGRAM_NAMES)[number]) => linesOf(name, [{ user: "Go." }])[1]!;
  it.each<[string, (origin: number, copy: string) => object[]]>([
    ["Claude Code", (origin, sessionId) => [claude("user", "Go.", { timestamp: `${origin}`, sessionId })]],
    ["Codex", (origin, copy) => [head({ id: copy }), head({ id: `${origin}` }), asks("codex")]],
    ["Gemini", (origin) => [{ projectHash: "0", sessionId: `${origin}` }, asks("gemini")]],
    [
      "Copilot",
      (origin) => [{ type: "session.start", data: { sessionId: `${origin}`, context: { cwd: "/" } } }, asks("copilot")],
    ],
    ["opencode", (created, id) => [{ ...asks("opencode"), info: { id, role: "user", time: { created } } }]],
  ])("of %s is the same in a fork or a copy, and no other is", (_, write) => {
    const [one, copy, other] = [write(1, "a"), write(1, "b"), write(2, "a")].map((lines) => read(lines).ids);
    expect([one!.length, copy]).toEqual([1, one]);
    expect(other).not.toEqual(one);
  });
});
