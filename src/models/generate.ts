import type * as Sdk from "ai";
import { containment } from "../base/text/words.ts";
import type { Message, ModelReply, ModelRequest, Tool } from "./model.ts";
import { toReplySchema } from "./schema.ts";
import { prefixKeyOf } from "./warm-up.ts";

export interface Call extends ModelRequest {
  /** Anthropic is to drop the thinking that was signed for another prompt or other tools, and not refuse it. */
  dropsStaleThinking?: boolean;
  /** OpenAI's older models refuse a breakpoint, and cache without one. */
  omitsBreakpoints?: boolean;
}

const EPHEMERAL = { cacheControl: { type: "ephemeral" } };

/** One request through the AI SDK, which the caller has loaded. */
export async function generate(
  sdk: typeof Sdk,
  model: Sdk.LanguageModel,
  request: Call,
  seconds: number,
): Promise<ModelReply> {
  const { system, messages, maxOutputTokens, tools } = request;
  const schema = request.schema && toReplySchema(request.schema);
  const strictJsonSchema = schema?.isStrict;
  // The SDK prints its warnings to stdout, where `--json` writes.
  globalThis.AI_SDK_LOG_WARNINGS = false;
  // Ends a prefix that is worth caching. Google and compatible servers find a common prefix by themselves.
  const breakpoint = {
    anthropic: EPHEMERAL,
    openai: request.omitsBreakpoints ? {} : { promptCacheBreakpoint: { mode: "explicit" } },
  };
  const result = await sdk.generateText({
    model,
    system: { role: "system", content: system, providerOptions: breakpoint },
    messages: messages.map((message) => toSdkMessage(message, breakpoint)),
    maxOutputTokens,
    providerOptions: {
      // Otherwise OpenAI keeps each request, and later steps refer to what it kept, which some accounts forbid.
      openai: { store: false, strictJsonSchema, promptCacheKey: prefixKeyOf(request) },
      compatible: { strictJsonSchema },
      anthropic: {
        // Writing to the cache costs a quarter more, so it is asked for only where a further step may follow.
        ...((tools?.length || messages.length > 2) && EPHEMERAL),
        ...(request.dropsStaleThinking && { thinking: { blockBinding: { prefixMismatchBehavior: "drop_block" } } }),
      },
    },
    // Its own retries share one deadline, and ignore a wait of a minute or more.
    maxRetries: 0,
    abortSignal: AbortSignal.timeout(Math.ceil(seconds * 1000)),
    // The SDK's own object output throws on fenced JSON, so only its request is taken.
    output: schema && {
      ...sdk.Output.text(),
      responseFormat: Promise.resolve({ type: "json" as const, schema: schema.json }),
    },
    tools: tools && Object.fromEntries(tools.map((tool) => [tool.name, toSdkTool(sdk, tool)])),
  });
  const { text, finishReason, toolCalls, response } = result;
  const { inputTokens = 0, outputTokens = 0 } = result.totalUsage;
  const cached = result.totalUsage.inputTokenDetails.cacheReadTokens;
  const cutOff = finishReason === "length";
  const isSigned = toolCalls.length > 0 || (result.reasoning.length > 0 && text.trim() !== "" && !cutOff);
  return {
    text,
    cutOff,
    calls: 1,
    tokens: inputTokens + outputTokens || guessTokens(request, text),
    ...(cached && { cached }),
    ...((finishReason === "content-filter" || finishReason === "error") && { refused: true }),
    ...(toolCalls.length > 0 && {
      toolCalls: toolCalls.map(({ toolCallId, toolName, input }) => ({
        id: toolCallId,
        name: toolName,
        input: input as unknown,
      })),
    }),
    ...(isSigned && { native: response.messages.find(({ role }) => role === "assistant") }),
  };
}

/** For a server that reports no usage, which must not slip under the caps. */
export function guessTokens(request: ModelRequest, reply: string): number {
  return Math.ceil(Buffer.byteLength(textOf(request) + reply) / 3);
}

/** A failure's words may be published, so they are left out if they repeat the request. */
export function quoteFailure(message: string, request: ModelRequest): string {
  const said = message
    .replace(/\/\/\S*@/g, "//")
    .replace(/\s+/g, " ")
    .trim()
    .slice(0, 200);
  return containment(said, textOf(request)) === 0 ? said : "";
}

function textOf({ system, messages }: ModelRequest): string {
  return [system, ...messages.map(({ content }) => content)].join("\n");
}

function toSdkMessage(message: Message, breakpoint: Sdk.TextPart["providerOptions"]): Sdk.ModelMessage {
  if (message.role === "user") {
    const { role, content, repeated } = message;
    if (!repeated) return { role, content };
    const opening = { type: "text" as const, text: content.slice(0, repeated), providerOptions: breakpoint };
    return { role, content: [opening, { type: "text", text: content.slice(repeated) }] };
  }
  if (message.role === "assistant")
    return (message.native as Sdk.ModelMessage | undefined) ?? { role: "assistant", content: message.content };
  const { call, content: value } = message;
  const output = { type: "text", value } as const;
  return { role: "tool", content: [{ type: "tool-result", toolCallId: call.id, toolName: call.name, output }] };
}

function toSdkTool(sdk: typeof Sdk, { description, parameters }: Tool): Sdk.Tool {
  const properties = Object.fromEntries(parameters.map((name) => [name, { type: "string" as const }]));
  const inputSchema = sdk.jsonSchema({
    type: "object",
    properties,
    required: [...parameters],
    additionalProperties: false,
  });
  return { description, inputSchema };
}
