import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { readAcpEvents } from "../../src/evaluation/agents/events/acp.ts";
import { readClaudeEvents } from "../../src/evaluation/agents/events/claude.ts";
import { readCodexEvents } from "../../src/evaluation/agents/events/codex.ts";
import { readReply, readRequest, route } from "../../src/evaluation/agents/proxy/wires.ts";
import { withAnswer } from "../../src/evaluation/agents/turn.ts";
import { answerOf } from "../../src/evaluation/transcript.ts";
import { TOKENS_PER_CALL, renderStream } from "../agents/wires.ts";

const said = (text: string) => ({ type: "assistant", text }) as const;
const skill = { type: "skill", name: "notes" };

describe("Claude Code's events", () => {
  const line = (type: string, block: object, more = {}) => ({ type, message: { content: [block] }, ...more });
  const use = (id: string, name: string, input: object) => line("assistant", { type: "tool_use", id, name, input });
  const result = (id: string, content: string, failed = false) =>
    line("user", { type: "tool_result", tool_use_id: id, content, is_error: failed });

  it("give each tool its result, and leave out a subagent's words", () => {
    const lines = [
      { type: "system", subtype: "init", skills: ["unused"] },
      use("a", "Skill", { skill: "notes" }),
      result("a", "Launching skill: notes"),
      line("user", { type: "text", text: "Base directory for this skill: /w/.claude/skills/notes\n\nText" }),
      use("b", "Bash", { command: "make" }),
      use("c", "Write", { file_path: "a.md", content: "A" }),
      result("c", "Written"),
      result("b", "Exit code 2\nNo rule", true),
      line("assistant", { type: "text", text: "Done." }),
      line("assistant", { type: "text", text: "Aside" }, { parent_tool_use_id: "d" }),
    ];
    expect(readClaudeEvents(lines)).toMatchObject([
      { name: "Skill", exitCode: 0 },
      skill,
      { kind: "command", input: "make", output: "No rule", exitCode: 2 },
      { kind: "write", input: "a.md", exitCode: 0 },
      said("Done."),
    ]);
  });

  it("show a skill only if it was loaded", () => {
    expect(readClaudeEvents([use("a", "Skill", { skill: "notes" }), result("a", "Denied", true)])).toMatchObject([
      { exitCode: 1 },
    ]);
    const content = "<command-message>notes</command-message>\n<command-name>/notes</command-name>";
    expect(readClaudeEvents([{ type: "user", message: { content } }])).toEqual([skill]);
  });
});

describe("Codex's events", () => {
  const command = (text: string, more = {}) => ({
    id: "a",
    type: "command_execution",
    command: text,
    status: "in_progress",
    ...more,
  });

  it("show an item once, and one that never ended too", () => {
    const items = [
      command("/bin/bash -lc ls"),
      command("/bin/bash -lc ls", { status: "failed", exit_code: 2, aggregated_output: "No" }),
      { id: "b", type: "file_change", status: "completed", changes: [{ path: "a.md" }] },
      command("bash -lc 'a' 'b'", { id: "c" }),
      { id: "d", type: "agent_message", text: "Done." },
    ];
    expect(readCodexEvents(items.map((item) => ({ type: "item.completed", item })))).toMatchObject([
      { input: "ls", output: "No", exitCode: 2 },
      { kind: "write", input: "a.md", exitCode: 0 },
      { input: "bash -lc 'a' 'b'", exitCode: null },
      said("Done."),
    ]);
  });

  it("give back any command that the shell was given, however it is quoted", () => {
    const scripts = fc.string({ unit: fc.constantFrom(..."a '\"\\$`\n中") });
    fc.assert(
      fc.property(scripts, (script) => {
        for (const word of [`'${script.replaceAll("'", `'"'"'`)}'`, `"${script.replace(/["\\$`]/g, "\\$&")}"`]) {
          const lines = [{ type: "item.started", item: command(`/bin/zsh -lc ${word}`) }];
          expect(readCodexEvents(lines)).toMatchObject([{ input: script }]);
        }
      }),
    );
  });
});

describe("events over the Agent Client Protocol", () => {
  const update = (sessionUpdate: string, more = {}) => ({ params: { update: { sessionUpdate, ...more } } });
  const chunk = (text: string) => update("agent_message_chunk", { content: { type: "text", text } });
  const call = (toolCallId: string, start: object, end: object = {}) => [
    update("tool_call", { toolCallId, status: "pending", ...start }),
    update("tool_call_update", { toolCallId, status: "completed", kind: null, ...end }),
  ];
  const make = { kind: "execute", rawInput: { command: "make" } };

  it.each([
    ["gemini", { title: '"notes": Keeps notes.' }, { kind: "execute", title: "make" }, undefined, null],
    ["opencode", { title: "skill", rawInput: { name: "notes" } }, make, { metadata: { exit: 2 } }, 2],
    ["copilot", { rawInput: { skill: "notes" } }, make, { contents: [{ exitCode: 2 }] }, 2],
  ] as const)("show %s's skills and exit codes", (program, load, run, rawOutput, exitCode) => {
    const lines = [...call("activate_skill_1", load), ...call("b", run, { rawOutput }), chunk("Do"), chunk("ne.")];
    expect(readAcpEvents(program, lines)).toMatchObject([
      {},
      skill,
      { kind: "command", input: "make", exitCode },
      said("Done."),
    ]);
    expect(readAcpEvents(program, call("activate_skill_1", load, { status: "failed" }))).toMatchObject([
      { exitCode: 1 },
    ]);
  });

  it("leave Copilot's notices out of the answer, and the model's warnings in", () => {
    const lines = [
      chunk("Warning: No multiplier"),
      update("usage_update"),
      chunk("Info: /w/a.md"),
      chunk("Warning: it is"),
      chunk(" old."),
    ];
    expect(readAcpEvents("copilot", lines)).toEqual([said("Warning: it is old.")]);
  });
});

it("skips lines of any other shape", () => {
  fc.assert(
    fc.property(fc.array(fc.jsonValue()), (lines) => {
      expect([...readClaudeEvents(lines), ...readCodexEvents(lines), ...readAcpEvents("copilot", lines)]).toEqual([]);
    }),
  );
});

it("does not take what was said on the way for the answer", () => {
  expect(answerOf(withAnswer([said("Let me look."), { type: "skill", name: "notes" }]))).toBe("");
});

describe("the wire formats", () => {
  it.each(["/messages", "/responses", "/completions", ":streamGenerateContent", ":generateContent"])(
    "%s has its tokens and its end read",
    (path) => {
      const read = (step: Parameters<typeof renderStream>[1]) => readReply(renderStream(path, step, "a"));
      expect(read({ text: 'The words "refusal" and "error".' })).toMatchObject({
        tokens: TOKENS_PER_CALL,
        end: "whole",
      });
      expect(read({ tool: "bash", input: {} }).end).toBe("whole");
      expect(read({ text: "" }).end).toBe("empty");
      expect(read({ text: "No.", refused: true }).end).toBe("refused");
    },
  );

  it.each([
    ['data: {"choices":[{"finish_reason":"length"}]}', "cut off"],
    ['{"stop_reason":"max_tokens"}', "cut off"],
    ['{"promptFeedback":{"blockReason":"OTHER"}}', "refused"],
    ['{"error":{"code":"content_filter"}}', "refused"],
    ['event: error\r\ndata: {"type":"error"}\r\n', "failed"],
    ['data: {"type":"response.failed","response":{"error":{"code":"server_error"}}}', "failed"],
    ["<html>", "failed"],
  ])("%s is %s", (body, end) => expect(readReply(body).end).toBe(end));

  it.each([
    { usage: { input_tokens: 10, cache_read_input_tokens: 90 } },
    { response: { usage: { input_tokens: 100, input_tokens_details: { cached_tokens: 90 } } } },
    { usage: { prompt_tokens: 100, prompt_tokens_details: { cached_tokens: 90 } } },
    { usageMetadata: { promptTokenCount: 100, cachedContentTokenCount: 90 } },
  ])("%j has its cached tokens counted once", (reply) => {
    expect(readReply(JSON.stringify(reply))).toMatchObject({ tokens: 100, cached: 90 });
  });

  it("lead only to the model's own paths", () => {
    const upstream = { wire: "contents", url: "http://127.0.0.1:1/v1beta", key: "", header: "" } as const;
    expect(route(upstream, "/v1beta/models/m:generateContent")).toBe(
      "http://127.0.0.1:1/v1beta/models/m:generateContent",
    );
    for (const path of ["/v1beta/files", "/v1beta/models/../files:generateContent", "/v1/messages"])
      expect(route(upstream, path)).toBeNull();
  });

  it.each([
    { tools: [{ type: "web_fetch_20250910" }] },
    { tools: [{ urlContext: {} }] },
    { mcp_servers: [] },
    { messages: [{ content: [{ type: "image_url", image_url: { url: "https://example.com/a.png" } }] }] },
    { messages: [{ content: [{ type: "document", source: { type: "url", url: "https://example.com/a.pdf" } }] }] },
    { input: [{ tools: [{ type: "mcp" }] }] },
  ])("show that %j has the provider reach the network", (request) =>
    expect(readRequest(JSON.stringify(request))?.usesHostedTool).toBe(true),
  );
});
