import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { afterAll, afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { openProgram } from "../../src/evaluation/agents/program.ts";
import { decideLate } from "../../src/evaluation/agents/turn.ts";
import { chooseModel } from "../../src/evaluation/agents/upstream.ts";
import { describeSystemObstacle } from "../../src/evaluation/sandboxes/open.ts";
import { answerOf } from "../../src/evaluation/transcript.ts";
import { Budget } from "../../src/models/budget.ts";
import { LIMITS } from "../../src/base/limits.ts";
import { serveModel } from "../agents/model.ts";
import { talk, type Talk } from "../agents/talk.ts";
import { TOKENS_PER_CALL } from "../agents/wires.ts";

const obstacle = process.env.SKILLMEND_TEST_SYSTEM_SANDBOX ? null : await describeSystemObstacle();
const KEY = "the-real-key-of-the-test";

/** Speaks the protocol of the name that it has. It answers with the value of the prompt's last line, as JavaScript. */
const FAKE = `#!/usr/bin/env node
const [name, args] = [require("path").basename(process.argv[1]), process.argv.slice(2)];
if (args[0] === "--version") return console.log("1.2.3");
const print = (line) => console.log(JSON.stringify(line));
const { env } = process;
const call = (path = "/v1/messages", body = { tools: [{}] }, key = env.ANTHROPIC_API_KEY) =>
  fetch(env.ANTHROPIC_BASE_URL + path, { method: "POST", headers: { "x-api-key": key }, body: JSON.stringify(body) })
    .then(async (reply) => reply.status + " " + (await reply.text()));
const prompts = [];
let result = {}, answered;
const ask = (toolCall) => new Promise((resolve) => {
  answered = resolve;
  const options = ["allow_once", "reject_once"].map((kind) => ({ kind, optionId: kind }));
  print({ id: 1, method: "session/request_permission", params: { toolCall: { toolCallId: "a", ...toolCall }, options } });
});
const answer = async (prompt) => (prompts.push(prompt), String(await eval(prompt.split("\\n").at(-1))));
console.log("A line that is not JSON");
if (name === "codex") return answer(require("fs").readFileSync(0, "utf8")).then((text) => {
  print({ type: "thread.started", thread_id: "first" });
  print({ type: "item.completed", item: { id: "a", type: "agent_message", text } });
  print({ type: "turn.completed" });
});
require("readline").createInterface(process.stdin).on("line", async (line) => {
  const { message, id, method, params, result: reply } = JSON.parse(line);
  if (message) {
    print({ type: "assistant", message: { content: await answer(message.content) } });
    return print({ type: "result", is_error: false, ...result });
  }
  if (reply) return answered(reply.outcome.optionId);
  if (method === "session/prompt")
    print({ params: { update: { sessionUpdate: "agent_message_chunk", content: { text: await answer(params.prompt[0].text) } } } });
  print({ id, result: { sessionId: "s", stopReason: "end_turn", ...result } });
});`;

const folder = mkdtempSync(join(tmpdir(), "skillmend-test-"));
for (const name of ["claude", "codex", "gemini", "copilot"]) writeFileSync(join(folder, name), FAKE, { mode: 0o755 });
beforeEach(() => void vi.stubEnv("PATH", folder + delimiter + process.env.PATH));
afterEach(() => vi.unstubAllEnvs());
afterAll(() => rmSync(folder, { recursive: true }));

const answers = async (...args: Parameters<typeof talk>) => (await talk(...args)).map(({ events }) => answerOf(events));

describe.skipIf(process.platform === "win32")("a shell command", () => {
  it("gets the prompt as it is, then the history, in a folder that lasts", async () => {
    const budget = new Budget([]);
    const [first, second] = await answers("cat; cat kept; echo kept > kept", ["One $HOME", "Two"], {
      budget,
      loading: "told",
    });
    expect(first).toBe("One $HOME");
    expect(second).toMatch(/<user>\nOne \$HOME.*<assistant>\nOne.*<user>\nTwo.*kept$/s);
    expect(budget.spent).toEqual({ calls: 2, tokens: 0 });
  });

  it.each([
    ["true", { end: "done" }],
    ["cat >&2; exit 3", { end: "crashed", reason: "SKILLMEND_AGENT exited with 3." }],
    [`yes | head -c ${LIMITS.answerCharacters + 1}`, { end: "crashed" }],
    ["sleep 60 & wait", { end: "timeout" }],
  ])("ends well or badly: %s", async (command, turn) => {
    expect(await talk(command, ["Hello"], { seconds: turn.end === "timeout" ? 0.1 : 50 })).toMatchObject([
      { events: [], ...turn },
    ]);
  });

  it("gets the usual variables and the named ones, but never the repository's secrets", async () => {
    const names = [
      "NPM_TOKEN",
      "AWS_SECRET_ACCESS_KEY",
      "SKILLMEND_MODEL_KEY",
      "GITHUB_TOKEN",
      "PRIVATE_KEY",
      "MINE",
      "OPENAI_API_KEY",
      "https_proxy",
    ];
    for (const name of names) vi.stubEnv(name, `marker-of-${name}`);
    vi.stubEnv("COPY", "marker-of-GITHUB_TOKEN");
    const env = { SKILLMEND_AGENT_ENV: "MINE, GITHUB_TOKEN PRIVATE_KEY,COPY", GEMINI_API_KEY: "marker-of-an-input" };
    const [seen] = await answers("env | grep marker | cut -d= -f1", [""], { env });
    expect(seen!.split("\n").sort()).toEqual(["MINE", "OPENAI_API_KEY", "https_proxy"]);
  });

  it("can commit in the case's repository, and finds none above it", async () => {
    const outer = join(folder, "outer");
    mkdirSync(outer);
    execFileSync("git", ["init", "-q", outer]);
    vi.stubEnv("TMPDIR", outer);
    expect(await answers("git rev-parse --git-dir || echo none", [""])).toEqual(["none"]);
    expect(
      await answers("git commit -q --allow-empty -m one && git log --format=%s", [""], { setup: "git init" }),
    ).toEqual(["one"]);
  });

  it.each([
    "git init && mkdir -p .git/hooks && echo true > .git/hooks/pre-commit",
    "mkdir sub && cd sub && git init && git config core.fsmonitor true",
    "echo 'gitdir: ../other' > .git",
    "mkdir .claude && echo {} > .claude/settings.json",
  ])("does not start after: %s", async (setup) => {
    const [turn] = await talk(`touch ${folder}/started`, [""], { setup });
    expect(turn).toMatchObject({ end: "crashed", lacks: expect.stringMatching(/would run on the host/) as string });
    expect(existsSync(`${folder}/started`)).toBe(false);
  });

  it("is known by its text and its scripts, and not by its log", async () => {
    const [script, log] = [join(folder, "my agent"), join(folder, "log")];
    const identify = () => openProgram(`KEY=${KEY} sh -e "${script}" ${log} 2>> ${log}.sh`, {}).identify();
    writeFileSync(script, "echo one");
    const first = await identify();
    for (const file of [log, `${log}.sh`]) writeFileSync(file, "A line");
    expect(await identify()).toBe(first);
    writeFileSync(script, "echo two");
    expect(await identify()).not.toBe(first);
    expect(first).not.toContain(KEY);
  });
});

describe("the choice of a model", () => {
  it("decides where a program runs, and what it cannot run", () => {
    const keyed = openProgram(" Claude ", { ANTHROPIC_API_KEY: KEY });
    expect(keyed).toMatchObject({ name: "claude", onHost: false, showsActions: true });
    expect(keyed.describeObstacle("system", { stubs: true })).toBeNull();
    expect(keyed.describeObstacle("virtual", { stubs: false })).toMatch(/system sandbox/);
    for (const program of [
      openProgram("claude", { OPENAI_API_KEY: KEY }),
      openProgram("claude -p", { ANTHROPIC_API_KEY: KEY }),
    ]) {
      expect(program.onHost).toBe(true);
      expect(program.describeObstacle("system", { stubs: true })).toMatch(/stubs/);
    }
  });

  it("sends the Action's key only to the provider that it is for", () => {
    vi.stubEnv("OPENAI_API_KEY", "");
    vi.stubEnv("CODEX_API_KEY", "");
    const env = { INPUT_API_KEY: KEY, ANTHROPIC_API_KEY: KEY, OPENAI_API_KEY: KEY, SKILLMEND_MODEL: "anthropic/a" };
    expect(chooseModel("claude", env)).toMatchObject({ upstream: { key: KEY }, model: null });
    expect(chooseModel("codex", env).upstream).toBeNull();
  });

  it("is needed by a program that has no default", () => {
    expect(() => chooseModel("opencode", { OPENAI_API_KEY: KEY })).toThrow(/Set SKILLMEND_RUN_MODEL/);
    const env = { SKILLMEND_RUN_MODEL: "compatible/org/a", SKILLMEND_MODEL_URL: "http://127.0.0.1:1/v1/" };
    expect(chooseModel("copilot", env)).toMatchObject({ model: "org/a", upstream: { url: "http://127.0.0.1:1/v1" } });
    expect(() => chooseModel("copilot", { ...env, SKILLMEND_MODEL_URL: "" })).toThrow(
      /SKILLMEND_MODEL_URL is not an address/,
    );
  });
});

describe.skipIf(process.platform === "win32")("a named program on its own login", () => {
  it("is known by its version and its model, even if it is missing", async () => {
    expect(await openProgram("claude", { SKILLMEND_RUN_MODEL: "anthropic/a" }).identify()).toBe(
      "claude 1.2.3, a, own login",
    );
    vi.stubEnv("PATH", folder);
    expect(await openProgram("opencode", {}).identify()).toMatch(/missing/);
    await expect(talk("opencode", [""])).rejects.toThrow(/not on the PATH. Install it/);
  });

  it("keeps its conversation, and is given the skill that it is told to use", async () => {
    const [first, second] = await talk("codex", ["prompts[0]", "args.slice(-3)"], { loading: "told" });
    expect(first!.events).toMatchObject([
      { type: "skill", name: "notes" },
      { text: expect.stringContaining("The text of the skill.") as string },
    ]);
    expect(second!.events).toEqual([{ type: "assistant", text: "resume,first,-" }]);
    expect(await answers("claude", ["Hi\n1", "prompts[0]"], { loading: "told" })).toEqual(["1", "/notes Hi\n1"]);
    const skill = "---\nuser-invocable: false\n---\nHidden";
    expect(await answers("claude", ["prompts[0]"], { loading: "told", skill })).toEqual([
      expect.stringContaining(skill),
    ]);
  });

  it("is denied what lies outside the workspace, and says so", async () => {
    const turns = await talk(
      "gemini",
      ["a.md", "../a.md"].map((path) => `ask({ locations: [{ path: "${path}" }] })`),
    );
    expect(turns.map(({ events }) => answerOf(events))).toEqual(["allow_once", "reject_once"]);
    expect(turns.map(({ lacks }) => Boolean(lacks))).toEqual([false, true]);
    expect((await talk("claude", ["result = { permission_denials: [{}] }"]))[0]!.lacks).toMatch(/was denied/);
  });

  it.each([
    ["claude", "result = { is_error: true }"],
    ["codex", "process.exit(1)"],
    ["copilot", '"Error: Authentication failed"'],
  ])("%s does not take a lapsed login for a result", async (name, prompt) => {
    await expect(talk(name, [prompt])).rejects.toMatchObject({ code: "model_unavailable" });
  });

  it("crashes, or runs out of time", async () => {
    expect((await talk("gemini", ["1", "process.exit(4)"]))[1]).toMatchObject({
      end: "crashed",
      reason: "gemini exited with 4.",
    });
    expect(await talk("claude", ["new Promise(() => {})"], { seconds: 0.1 })).toMatchObject([{ end: "timeout" }]);
    expect(decideLate("claude", 300, 200)).toMatchObject({ code: "model_unavailable" });
  });
});

describe.skipIf(obstacle)("a named program with a key", () => {
  /** It would go on calling its model for ever. */
  const LOOP = "(async () => { for (;;) await call(); })()";

  async function withModel(script: Parameters<typeof serveModel>[0], options: Talk = {}) {
    const model = await serveModel(script);
    onTestFinished(model.close);
    const env = {
      ANTHROPIC_API_KEY: KEY,
      ANTHROPIC_BASE_URL: model.url,
      SKILLMEND_AGENT_ENV: "ANTHROPIC_API_KEY COPY MINE",
    };
    return { model, play: (...prompts: string[]) => talk("claude", prompts, { env, ...options }) };
  }

  it("reaches its model, and only that, through a proxy that has the key and counts", async () => {
    for (const name of ["ANTHROPIC_API_KEY", "COPY"]) vi.stubEnv(name, KEY);
    for (const name of ["MINE", "OPENAI_API_KEY"]) vi.stubEnv(name, `marker-of-${name}`);
    const budget = new Budget([]);
    const { model, play } = await withModel(({ body }) => (body === "{}" ? 400 : { text: "Hello" }), { budget });
    const turns = await play(
      "call()",
      "call(undefined, {})",
      'call("/v1/files")',
      'call(undefined, undefined, "another")',
      'call(undefined, { tools: [{ type: "web_search" }] })',
      `fetch("${model.url}").catch(() => "unreachable")`,
      "JSON.stringify([env, args])",
    );
    const seen = turns.map(({ events }) => answerOf(events));
    expect(seen.slice(0, -1).map((text) => text.split(" ")[0])).toEqual([
      "200",
      "400",
      "404",
      "401",
      "400",
      "unreachable",
    ]);
    expect(seen.join()).not.toContain(KEY);
    expect(seen.at(-1)!.match(/marker-of-\w+/g)).toEqual(["marker-of-MINE"]);
    expect(model.requests.map(({ headers }) => headers["x-api-key"])).toEqual([KEY, KEY]);
    expect(budget.spent).toEqual({ calls: 2, tokens: TOKENS_PER_CALL, cached: 40 });
  });

  it("is stopped by a cap", async () => {
    const { model, play } = await withModel(() => ({ text: "Hello" }), {
      budget: new Budget([{ calls: 2, tokens: 1e6, setting: "cap" }]),
    });
    await expect(play(LOOP)).rejects.toMatchObject({ code: "budget" });
    expect(model.requests).toHaveLength(2);
  });

  it("is stopped in a loop", async () => {
    const { model, play } = await withModel(() => ({ text: "Hello" }));
    expect(await play(LOOP)).toMatchObject([{ end: "timeout" }]);
    expect(model.requests).toHaveLength(LIMITS.programCallsPerTurn);
  });

  it.each([401, 429, 503, 'data: {"type":"error"}', "closed"])(
    "is not blamed for its provider's failure: %s",
    async (reply) => {
      const log = vi.fn();
      const { model, play } = await withModel(() => reply, { log });
      if (reply === "closed") model.close();
      await expect(play(LOOP)).rejects.toMatchObject({ code: "model_unavailable" });
      expect(model.requests).toHaveLength(Number(reply !== "closed"));
      expect(JSON.stringify(log.mock.calls)).not.toContain(KEY);
    },
  );

  it.each([{ text: "No.", refused: true }, '{"stop_reason":"max_tokens"}'])("gives no reply for %j", async (reply) => {
    const { play } = await withModel(() => reply);
    expect(await play("call()")).toMatchObject([{ end: "no_reply" }]);
  });
});
