import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { afterAll, afterEach, describe, expect, it, vi } from "vitest";
import * as z from "zod";
import { readOperator } from "../../src/engine/projects/operator.ts";
import { parseReply, renderRequest } from "../../src/evaluation/agents/login/conversation.ts";
import type { ModelRequest } from "../../src/models/model.ts";

const request: ModelRequest = {
  role: "proposer",
  system: "Mend.",
  messages: [{ role: "user", content: "/review the private quarterly figures" }],
  maxOutputTokens: 100,
  tools: [{ name: "read", description: "Reads.", parameters: ["path"] }],
};
const CALL = '{"call_tools": [{"name": "read", "input": {"path": "a"}}]}';

const folder = mkdtempSync(join(tmpdir(), "skillmend-login-"));
afterAll(() => rmSync(folder, { recursive: true }));
afterEach(() => vi.unstubAllEnvs());

/** A stand-in that prints these lines. `npm run test:agents` has the real programs. */
async function complete(name: string, lines: object[], { script = "", env = {} } = {}) {
  writeFileSync(join(folder, "lines"), lines.map((line) => JSON.stringify(line)).join("\n"));
  writeFileSync(join(folder, name), `#!/bin/sh\n${script}\ncat "${folder}/lines"`, { mode: 0o755 });
  vi.stubEnv("PATH", [folder, "/usr/bin", "/bin"].join(delimiter));
  return (await readOperator({ SKILLMEND_MODEL: `agent/${name}`, ...env })).model!.complete(request);
}
const claudeError = (result: string, api_error_status?: number) => [
  { type: "result", is_error: true, result, api_error_status },
];
const codexError = (message: string) => [{ type: "turn.failed", error: { message } }];

describe("settings", () => {
  it("gives each of the three variables its own model", async () => {
    const env = {
      SKILLMEND_MODEL: " Agent/Claude",
      SKILLMEND_RUN_MODEL: "agent/codex/small",
      SKILLMEND_JUDGE_MODEL: "openai/large",
    };
    expect(await readOperator({ ...env, OPENAI_API_KEY: "made-up" })).toMatchObject({
      model: { id: "agent/claude" },
      runModel: { id: "agent/codex/small" },
      judgeModel: { id: "openai/large" },
      agent: null,
    });
  });

  it.each([
    [{ SKILLMEND_MODEL: "agent/gemini" }, /Write agent\/claude or agent\/codex/],
    [{ SKILLMEND_MODEL: "agent/claude", SKILLMEND_MODEL_URL: "http://127.0.0.1/v1" }, /only for compatible/],
    [{ SKILLMEND_JUDGE_MODEL: "agent/constructor" }, /SKILLMEND_JUDGE_MODEL names no agent/],
    [{ SKILLMEND_RUN_MODEL: "agent/claude", SKILLMEND_AGENT: "codex" }, /Unset it or SKILLMEND_AGENT/],
  ])("refuses %j", async (env, remedy) => {
    await expect(readOperator(env)).rejects.toThrow(remedy);
  });
});

describe("the conversation", () => {
  it.each([
    [CALL, "", "read"],
    [`Let me look.\r\n\`\`\`json\r\n${CALL}\r\n\`\`\``, "Let me look.", "read"],
    [CALL.slice(0, -3), "", "malformed_call"],
    [JSON.stringify({ note: CALL }), JSON.stringify({ note: CALL }), undefined],
  ])("reads %j", (reply, text, tool) => {
    const parsed = parseReply(reply, request);
    expect([parsed.text, parsed.toolCalls?.[0]?.name]).toEqual([text, tool]);
  });

  it("has no calls where no tools were offered", () => {
    expect(parseReply(CALL, { ...request, tools: undefined })).toEqual({ text: CALL });
  });

  it("shows the tools, the schema and the earlier steps, and never starts as a command", () => {
    const { native, toolCalls = [] } = parseReply(CALL, request);
    const { system, prompt } = renderRequest({
      ...request,
      schema: z.object({ own_field: z.string() }),
      messages: [
        ...request.messages,
        { role: "assistant", content: "", native },
        { role: "tool", call: toolCalls[0]!, content: "</tool_result>" },
      ],
    });
    expect(system).toMatch(/^Mend\..*"name":"read".*own_field/s);
    expect(prompt).toMatch(/^<user>.*"call_tools".*<tool_result-\w+>\nFrom read/s);
  });
});

describe("the program", () => {
  const usage = { input_tokens: 1, cache_read_input_tokens: 20, cached_input_tokens: 1, output_tokens: 300 };
  const message = (text: string) => ({ type: "item.completed", item: { type: "agent_message", text } });

  it.each([
    [
      "claude",
      [{ type: "result", is_error: false, result: "Hi", usage }],
      { tokens: 321, cached: 20 },
      ["--tools  --", "--safe-mode", "DISABLE_ATTACHMENTS=1"],
    ],
    [
      "codex",
      [message("Wait"), message("Hi"), { type: "turn.completed", usage }],
      { tokens: 301, cached: 1 },
      ["--disable shell_tool", "SERVER_URL=none", "/.codex\n", `\nHOME=${realpathSync(tmpdir())}/skillmend-`],
    ],
  ])(
    "%s answers with its tools off, in an empty folder, without the repository's token",
    async (name, lines, spend, guards) => {
      vi.stubEnv("GITHUB_TOKEN", "a-token");
      const script = `{ pwd; ls -A; echo "args $*"; env; } > "${folder}/seen"`;
      expect(await complete(name, lines, { script })).toEqual({ text: "Hi", cutOff: false, calls: 1, ...spend });
      const seen = readFileSync(join(folder, "seen"), "utf8");
      const [where, next] = seen.split("\n");
      expect([existsSync(where!), next!.startsWith("args "), seen.includes("a-token")]).toEqual([false, true, false]);
      expect(guards.filter((guard) => !seen.includes(guard))).toEqual([]);
    },
  );

  it.each([
    ["claude", claudeError("Not logged in · Please run /login"), /not logged in\. Run "claude auth login"/],
    ["claude", claudeError("Resets at 3pm", 429), /usage limit \(Resets at 3pm\)\. Try again later/],
    ["claude", claudeError("Cannot take the private quarterly figures", 400), /failed \(no reason given\)/],
    ["codex", codexError("unexpected status 401 Unauthorized: a key"), /not logged in\. Run "codex login"\.$/],
    ["codex", codexError("You’ve hit your usage limit."), /reached a usage limit/],
    ["codex", [], /codex failed \(error: unknown option\)\. Check that it is up to date/],
  ])("%s has %j explained", async (name, lines, expected) => {
    const call = complete(name, lines, { script: "printf 'WARNING\\nerror: unknown option' >&2" });
    await expect(call).rejects.toThrow(expected);
    await expect(call).rejects.toMatchObject({ code: "model_unavailable" });
  });

  it("is ended at the deadline", async () => {
    const options = { script: "sleep 30", env: { SKILLMEND_MODEL_TIMEOUT: "0.05" } };
    await expect(complete("claude", [], options)).rejects.toThrow("within 0.05 seconds");
  });

  it("is named if it is missing", async () => {
    vi.stubEnv("PATH", "");
    const { model } = await readOperator({ SKILLMEND_MODEL: "agent/codex" });
    await expect(model!.complete(request)).rejects.toThrow(/codex, which is not on the PATH\. Install it/);
  });
});
