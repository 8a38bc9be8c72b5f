import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import nock from "nock";
import { afterAll, afterEach, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import * as z from "zod";
import { ask } from "../../src/models/ask.ts";
import { Budget } from "../../src/models/budget.ts";
import type { Message, Model, ModelRequest } from "../../src/models/model.ts";
import { createModel } from "../../src/models/provider.ts";
import { toReplySchema } from "../../src/models/schema.ts";
import { Retrier } from "../../src/models/transport.ts";
import { WarmUp } from "../../src/models/warm-up.ts";

interface Reply {
  body: object;
  status?: number;
  headers?: Record<string, string>;
  delay?: number;
}

const MODELS = {
  anthropic: "claude-opus-5-5",
  openai: "gpt-5",
  google: "gemini-3-pro",
  compatible: "small",
};
type Kind = keyof typeof MODELS;

const usage = { input_tokens: 10, output_tokens: 5 };
const anthropic = (content: object[], stop_reason = "end_turn") => ({
  body: { type: "message", content, stop_reason, usage },
});
const openai = (output: object[], more = {}) => ({ body: { created_at: 1, output, usage, ...more } });
const google = (parts: object[], finishReason = "STOP") => ({
  body: {
    candidates: [{ content: { parts }, finishReason }],
    usageMetadata: { promptTokenCount: 10, candidatesTokenCount: 2, thoughtsTokenCount: 3 },
  },
});
const compatible = (message: object, finish_reason = "stop") => ({
  body: { choices: [{ message, finish_reason }], usage: { prompt_tokens: 10, completion_tokens: 5 } },
});
const said = {
  type: "message",
  role: "assistant",
  id: "m",
  content: [{ type: "output_text", text: "{}", annotations: [] }],
};
const thinking = { type: "thinking", thinking: "", signature: "SIGNED" };
const ANSWER: Record<Kind, Reply> = {
  anthropic: anthropic([thinking, { type: "text", text: "{}" }]),
  openai: openai([said]),
  google: google([{ text: "{}" }]),
  compatible: compatible({ content: "{}" }),
};
const CUT_OFF: Record<Kind, Reply> = {
  anthropic: anthropic([thinking], "max_tokens"),
  openai: openai([], { incomplete_details: { reason: "max_output_tokens" } }),
  google: google([], "MAX_TOKENS"),
  compatible: compatible({ content: "" }, "length"),
};
const CALL: Record<Kind, Reply> = {
  anthropic: anthropic(
    [thinking, { type: "redacted_thinking", data: "HIDDEN" }, { type: "tool_use", id: "c", name: "read", input: {} }],
    "tool_use",
  ),
  openai: openai([
    { type: "reasoning", id: "rs", summary: [], encrypted_content: "SIGNED" },
    said,
    { type: "function_call", id: "fc", call_id: "c", name: "read", arguments: "{}" },
  ]),
  google: google([{ functionCall: { name: "read", args: {} }, thoughtSignature: "SIGNED" }]),
  compatible: compatible(
    { reasoning_content: "SIGNED", tool_calls: [{ id: "c", function: { name: "read", arguments: "{}" } }] },
    "tool_calls",
  ),
};
const refusal = (message: string, status = 400, headers = {}) => ({
  status,
  headers,
  body: { type: "error", error: { type: "invalid_request_error", message } },
});

const request: ModelRequest = {
  role: "proposer",
  system: "Mend.",
  messages: [{ role: "user", content: "Hi" }],
  maxOutputTokens: 8000,
};
const tools = [{ name: "read", description: "Reads.", parameters: [] }];
const capsOf = (sent: string[]) => sent.map((body) => Number(/"max_?(?:output_?)?tokens":(\d+)/i.exec(body)?.[1]));
const askFor = (model: Model, schema: z.ZodType) =>
  ask(model, { ...request, prompt: "Hi", schema, accept: (reply) => reply });

let server: Server;
// Its interceptor stands in for the part of fetch that is under test.
beforeAll(() => nock.restore());
afterAll(() => nock.activate());
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
  server?.close().closeAllConnections();
});

/** A provider's model whose requests all go to a loopback server, which gives these replies in turn. */
async function serve(kind: Kind, replies: Reply[], env = {}) {
  const sent: string[] = [];
  server = createServer((incoming, outgoing) => {
    void text(incoming).then(async (received) => {
      const reply: Reply = replies[sent.push(received) - 1] ?? refusal("No more", 404);
      const { body, status = 200, headers, delay = 0 } = reply;
      await sleep(delay);
      outgoing.writeHead(status, headers).end(JSON.stringify(body));
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const realFetch = fetch;
  vi.stubGlobal("fetch", (_: unknown, init: RequestInit) => realFetch(url, init));
  const model = createModel({
    ...{ ANTHROPIC_API_KEY: "made-up", OPENAI_API_KEY: "made-up", GEMINI_API_KEY: "made-up", ...env },
    SKILLMEND_MODEL: `${kind}/${MODELS[kind]}`,
    SKILLMEND_MODEL_URL: kind === "compatible" ? url : "",
  })!;
  const budget = new Budget([]);
  return { model: budget.meter(model), sent, spent: budget.spent };
}

async function callTool(model: Model): Promise<Message[]> {
  const { text: content, toolCalls = [], native } = await model.complete({ ...request, tools });
  const results = toolCalls.map((call) => ({ role: "tool" as const, call, content: "The file." }));
  return [...request.messages, { role: "assistant", content, native }, ...results];
}

describe.each(Object.keys(MODELS) as Kind[])("%s", (kind) => {
  it("gets more room when its thinking used up the first", async () => {
    const { model, sent } = await serve(kind, [CUT_OFF[kind], ANSWER[kind]]);
    await askFor(model, z.object({}));
    expect(capsOf(sent)).toEqual(kind === "compatible" ? [8000, 32_000] : [25_000, 64_000]);
  });

  it("gets less room if it allows no more", async () => {
    const { model, sent } = await serve(kind, [refusal("Too many"), ANSWER[kind]]);
    await model.complete({ ...request, maxOutputTokens: 30_000 });
    expect(capsOf(sent)).toEqual([30_000, 8000]);
  });

  it("is sent its reasoning back with a tool's result, and each step is counted", async () => {
    const { model, sent, spent } = await serve(kind, [CALL[kind], ANSWER[kind]]);
    await model.complete({ ...request, tools, messages: await callTool(model) });
    expect(sent[1]).toMatch(kind === "anthropic" ? /SIGNED.*HIDDEN.*tool_use.*The file/ : /SIGNED.*The file/);
    expect(sent[1]).not.toContain("item_reference");
    expect(spent).toEqual({ calls: 2, tokens: 30 });
  });

  it("is sent a schema beside tools only if it can take both", async () => {
    const { model, sent } = await serve(kind, [ANSWER[kind]]);
    await model.complete({ ...request, tools, schema: z.object({ own_field: z.string() }) });
    expect(sent[0]!.includes("own_field")).toBe(kind === "anthropic" || kind === "openai");
  });
});

describe("Anthropic's thinking", () => {
  it("goes back with a reply that must be mended", async () => {
    const { model, sent } = await serve("anthropic", [ANSWER.anthropic, ANSWER.anthropic]);
    await expect(askFor(model, z.object({ n: z.number() }))).rejects.toThrow("unusable twice");
    expect(sent[1]).toContain("SIGNED");
  });

  it("is dropped once it no longer fits the tools", async () => {
    const stale = refusal("Invalid `signature` in `thinking` block");
    const { model, sent } = await serve("anthropic", [CALL.anthropic, stale, ANSWER.anthropic]);
    await model.complete({ ...request, messages: await callTool(model) });
    expect(sent.map((body) => body.includes("drop_block"))).toEqual([false, false, true]);
  });
});

describe("OpenAI", () => {
  it("stores nothing, and gets no free text in an enum", async () => {
    const { model, sent } = await serve("openai", [ANSWER.openai]);
    await model.complete({ ...request, schema: z.object({ free: z.enum(['Says "no"', "b"]), plain: z.enum(["a"]) }) });
    const body = JSON.parse(sent[0]!) as { text: { format: { schema: { properties: object } } } };
    expect(body).toMatchObject({
      store: false,
      include: ["reasoning.encrypted_content"],
      text: { format: { strict: true } },
    });
    expect(body.text.format.schema.properties).toEqual({
      free: { type: "string", description: 'Exactly one of ["Says \\"no\\"","b"].' },
      plain: { type: "string", enum: ["a"] },
    });
  });

  it("is not asked to be strict about an optional key", async () => {
    const { model, sent } = await serve("openai", [ANSWER.openai]);
    await model.complete({ ...request, schema: z.object({ list: z.array(z.object({ a: z.string().optional() })) }) });
    expect(sent[0]).toContain('"strict":false');
  });

  it.each([
    z.enum(["two\nlines"]),
    z.literal("back\\slash"),
    z.array(z.enum(["语气 和 格式"])).nullable(),
    z.enum(Array.from({ length: 1001 }, (_, index) => `skill-${index}`)),
  ])("gets other unsafe choices as text too (%#)", (field) => {
    expect(JSON.stringify(toReplySchema(z.object({ field })).json)).not.toMatch(/"enum"|"const"/);
  });
});

describe("time", () => {
  it("is not limited by fetch's own wait for headers", async () => {
    const { model, sent } = await serve("compatible", [{ ...ANSWER.compatible, delay: 1600 }]);
    const slots = [1, 2].map((version) => Symbol.for(`undici.globalDispatcher.${version}`));
    const usual = slots.map((slot) => Reflect.get(globalThis, slot) as object | undefined);
    const impatient = Reflect.construct(usual.findLast(Boolean)!.constructor, [{ headersTimeout: 1 }]) as object;
    for (const slot of slots) Reflect.set(globalThis, slot, impatient);
    onTestFinished(() => slots.forEach((slot, index) => Reflect.set(globalThis, slot, usual[index])));
    await model.complete(request);
    expect(sent).toHaveLength(1);
  });

  it("runs out once, and the call is charged in full", async () => {
    const slow = { ...ANSWER.openai, delay: 500 };
    const { model, sent, spent } = await serve("openai", [slow], { SKILLMEND_MODEL_TIMEOUT: "0.05" });
    await expect(model.complete(request)).rejects.toThrow("within 0.05 seconds");
    expect(sent.length).toBeLessThan(2);
    expect(spent.tokens).toBeGreaterThan(25_000);
  });

  it("starts again after a wait that the provider asked for", async () => {
    const busy = refusal("Busy", 429, { "retry-after-ms": "700" });
    const { model } = await serve("openai", [busy, ANSWER.openai], { SKILLMEND_MODEL_TIMEOUT: "0.6" });
    expect((await model.complete(request)).text).toBe("{}");
  });

  it("is not spent on a long wait, during which nothing is sent", async () => {
    const { model, sent } = await serve("anthropic", [refusal("Busy", 429, { "retry-after": "1800" })]);
    await expect(model.complete(request)).rejects.toThrow(/no calls before 2\d+-/);
    await expect(model.complete(request)).rejects.toMatchObject({ code: "model_unavailable" });
    expect(sent).toHaveLength(1);
  });

  it.each([
    ["90", [0, 90, 180]],
    [new Date(120_000).toUTCString(), [0, 120, 120]],
    ["soon", [0, 2, 6]],
    [undefined, [0, 2, 6]],
  ])("follows a Retry-After of %s", async (after, expected) => {
    vi.useFakeTimers({ now: 0 });
    const times: number[] = [];
    const call = () => Promise.reject(new Error(`Busy ${times.push(Date.now() / 1000)}`));
    const ended = expect(new Retrier().run(call, () => ({ "retry-after": after }))).rejects.toThrow("Busy 3");
    await vi.runAllTimersAsync();
    await ended;
    expect(times).toEqual(expected);
  });
});

describe("caching", () => {
  const long = { ...request, role: "agent" as const, system: "Follow this. ".repeat(400) };

  it("asks Anthropic to keep the system prompt, and the conversation only where it may go on", async () => {
    const { model, sent } = await serve("anthropic", [ANSWER.anthropic, ANSWER.anthropic]);
    await model.complete(long);
    await model.complete({ ...long, tools });
    const [alone, step] = sent.map((body) => JSON.parse(body) as object);
    const mark = { cache_control: { type: "ephemeral" } };
    expect(alone).toMatchObject({ system: [mark] });
    expect(alone).not.toHaveProperty("cache_control");
    expect(step).toMatchObject({ system: [mark], ...mark });
  });

  it.each([
    ["anthropic", /"The skill.\\n\\n","cache_control".*"Hi"/],
    ["openai", /"The skill.\\n\\n","prompt_cache_breakpoint".*"Hi".*"prompt_cache_key"/],
    ["compatible", /"content":"The skill.\\n\\nHi"/],
  ] as const)("sends %s a question's opening in the form that it caches", async (kind, form) => {
    const { model, sent } = await serve(kind, [ANSWER[kind]]);
    await ask(model, { ...request, opening: "The skill.", prompt: "Hi", schema: z.object({}), accept: () => null });
    expect(sent[0]).toMatch(form);
  });

  it("stops sending breakpoints to a model of OpenAI's that refuses them", async () => {
    const replies = [refusal("prompt_cache_breakpoint is not supported on this model"), ANSWER.openai, ANSWER.openai];
    const { model, sent } = await serve("openai", replies);
    await model.complete(request);
    await model.complete(request);
    expect(sent.map((body) => body.includes("breakpoint"))).toEqual([true, false, false]);
  });

  it("counts what was read from the cache", async () => {
    const cached = { ...usage, cache_read_input_tokens: 900, cache_creation_input_tokens: 85 };
    const { model, spent } = await serve("anthropic", [{ body: { ...ANSWER.anthropic.body, usage: cached } }]);
    await model.complete(request);
    expect(spent).toEqual({ calls: 1, tokens: 1000, cached: 900 });
  });

  it("does not wait long for a first request that hangs", async () => {
    vi.useFakeTimers();
    const [warmUp, send] = [new WarmUp(), vi.fn(() => new Promise(() => undefined))];
    for (const given of [long, long]) void warmUp.run(given, send);
    await vi.advanceTimersByTimeAsync(10_000);
    expect(send).toHaveBeenCalledTimes(2);
  });

  it("holds requests with one long prefix until the first has ended, however it ends, and no others", async () => {
    vi.useFakeTimers();
    const [warmUp, started] = [new WarmUp(), [] as string[]];
    const send = (name: string, given: ModelRequest) =>
      warmUp
        .run(given, () => {
          started.push(name);
          return new Promise((_, fail) => setTimeout(fail, 1000, new Error("down")));
        })
        .catch(() => null);
    const others = {
      second: long,
      third: long,
      other: { ...long, tools },
      short: { ...long, system: "" },
      proposer: { ...long, role: request.role },
    };
    for (const [name, given] of Object.entries({ first: long, ...others })) void send(name, given);
    await vi.advanceTimersByTimeAsync(999);
    expect(started.splice(0)).toEqual(["first", "other", "short", "proposer"]);
    await vi.advanceTimersByTimeAsync(1);
    expect(started.splice(0)).toEqual(["second", "third"]);

    await vi.advanceTimersByTimeAsync(6 * 60_000);
    for (const name of ["after it expired", "behind that"]) void send(name, long);
    await vi.advanceTimersByTimeAsync(1);
    expect(started).toEqual(["after it expired"]);
  });
});
