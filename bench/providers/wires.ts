import type { ModelReply } from "../../src/models/model.ts";
import type { Block, CacheRules } from "./cache.ts";

type Json = Record<string, unknown>;

export interface Usage {
  input: number;
  read: number;
  written: number;
  output: number;
}

interface Wire extends CacheRules {
  env: Record<string, string>;
  readBlocks(body: Json): Block[];
  renderReply(reply: ModelReply, usage: Usage): Json;
}

const listOf = (value: unknown) => [value ?? []].flat() as (Json | string)[];

/** A message's parts, or the message itself where it has none. Only what a model reads is counted. */
function blocksOf(items: unknown, mark = ""): Block[] {
  return listOf(items).flatMap((item): Block[] => {
    if (typeof item === "string") return [{ text: item }];
    const { [mark]: marked, ...rest } = item;
    const parts = item.type === "tool_result" ? undefined : (item.content ?? item.parts);
    const calls = blocksOf(item.tool_calls);
    if (parts !== undefined || calls.length > 0) return [...blocksOf(parts, mark), ...calls];
    return [{ text: typeof item.text === "string" ? item.text : JSON.stringify(rest), breakpoint: Boolean(marked) }];
  });
}

function markingLast(blocks: Block[]): Block[] {
  return blocks.with(-1, { ...blocks.at(-1)!, breakpoint: true });
}

export const WIRES = {
  Anthropic: {
    ...{ fewestTokens: 1024, matches: "breakpoints" },
    env: { SKILLMEND_MODEL: "anthropic/claude-sonnet-4-5", ANTHROPIC_API_KEY: "none" },
    readBlocks({ tools, output_config, system, messages, cache_control }) {
      const blocks = blocksOf([tools, output_config, system, messages].flatMap(listOf), "cache_control");
      return cache_control ? markingLast(blocks) : blocks;
    },
    renderReply: ({ text, toolCalls }, { input, read, written, output }) => ({
      type: "message",
      content: toolCalls?.map((call) => ({ type: "tool_use", ...call })) ?? [{ type: "text", text }],
      stop_reason: toolCalls ? "tool_use" : "end_turn",
      usage: {
        ...{ input_tokens: input - read - written, output_tokens: output },
        ...{ cache_read_input_tokens: read, cache_creation_input_tokens: written },
      },
    }),
  },
  OpenAI: {
    ...{ fewestTokens: 1024, matches: "breakpoints" },
    env: { SKILLMEND_MODEL: "openai/gpt-5.6", OPENAI_API_KEY: "none" },
    readBlocks: ({ tools, text, input }) =>
      markingLast(blocksOf([tools, text, input].flatMap(listOf), "prompt_cache_breakpoint")),
    renderReply: ({ text, toolCalls }, { input, read, output }) => ({
      created_at: 1,
      output: toolCalls?.map(({ id, name, input: given }) => {
        return { type: "function_call", id, call_id: id, name, arguments: JSON.stringify(given) };
      }) ?? [
        { type: "message", role: "assistant", id: "m", content: [{ type: "output_text", text, annotations: [] }] },
      ],
      usage: { input_tokens: input, output_tokens: output, input_tokens_details: { cached_tokens: read } },
    }),
  },
  Google: {
    ...{ fewestTokens: 4096, matches: "prefix" },
    env: { SKILLMEND_MODEL: "google/gemini-3-pro", GEMINI_API_KEY: "none" },
    readBlocks: ({ tools, systemInstruction, contents }) =>
      blocksOf([tools, systemInstruction, contents].flatMap(listOf)),
    renderReply({ text, toolCalls }, { input, read, output }) {
      const parts = toolCalls?.map(({ name, input: args }) => ({ functionCall: { name, args } })) ?? [{ text }];
      return {
        candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }],
        usageMetadata: { promptTokenCount: input, candidatesTokenCount: output, cachedContentTokenCount: read },
      };
    },
  },
  Compatible: {
    ...{ fewestTokens: 1024, matches: "prefix" },
    env: { SKILLMEND_MODEL: "compatible/scripted", SKILLMEND_MODEL_URL: "http://127.0.0.1:9/v1" },
    readBlocks: ({ tools, response_format, messages }) => blocksOf([tools, response_format, messages].flatMap(listOf)),
    renderReply({ text, toolCalls }, { input, read, output }) {
      const tool_calls = toolCalls?.map(({ id, name, input: given }) => {
        return { id, type: "function", function: { name, arguments: JSON.stringify(given) } };
      });
      return {
        choices: [{ message: { role: "assistant", content: text, tool_calls }, finish_reason: "stop" }],
        usage: { prompt_tokens: input, completion_tokens: output, prompt_tokens_details: { cached_tokens: read } },
      };
    },
  },
} satisfies Record<string, Wire>;

export type Provider = keyof typeof WIRES;
