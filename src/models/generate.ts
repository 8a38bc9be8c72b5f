import type * as Sdk from "ai";
import type { Message, ModelReply, ModelRequest, Tool } from "./model.ts";

/** One call through the AI SDK, which the caller has loaded. */
export async function generate(
  sdk: typeof Sdk,
  model: Sdk.LanguageModel,
  request: ModelRequest,
  seconds: number,
): Promise<ModelReply> {
  const { system, messages, maxOutputTokens, schema, tools } = request;
  // The SDK prints its warnings to stdout, where `--json` writes.
  globalThis.AI_SDK_LOG_WARNINGS = false;
  const result = await sdk.generateText({
    model,
    system,
    messages: messages.map(toSdkMessage),
    maxOutputTokens,
    // Otherwise OpenAI keeps each request, and later steps refer to what it kept, which some accounts forbid.
    providerOptions: { openai: { store: false } },
    abortSignal: AbortSignal.timeout(Math.ceil(seconds * 1000)),
    // The SDK's own object output throws on fenced JSON, so only its request is taken.
    output: schema && { ...sdk.Output.text(), responseFormat: sdk.Output.object({ schema }).responseFormat },
    tools: tools && Object.fromEntries(tools.map((tool) => [tool.name, toSdkTool(sdk, tool)])),
  });
  const { text, finishReason, toolCalls, response } = result;
  const { inputTokens = 0, outputTokens = 0 } = result.totalUsage;
  // Some servers report no usage, which must not slip under the caps.
  const tokens = inputTokens + outputTokens || Math.ceil(Buffer.byteLength(textOf(request) + text) / 3);
  return {
    text,
    cutOff: finishReason === "length",
    calls: 1,
    tokens,
    ...((finishReason === "content-filter" || finishReason === "error") && { refused: true }),
    ...(toolCalls.length > 0 && {
      toolCalls: toolCalls.map(({ toolCallId, toolName, input }) => ({
        id: toolCallId,
        name: toolName,
        input: input as unknown,
      })),
      native: response.messages.find(({ role }) => role === "assistant"),
    }),
  };
}

export function textOf({ system, messages }: ModelRequest): string {
  return [system, ...messages.map(({ content }) => content)].join("\n");
}

function toSdkMessage(message: Message): Sdk.ModelMessage {
  if (message.role === "user") return message;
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
