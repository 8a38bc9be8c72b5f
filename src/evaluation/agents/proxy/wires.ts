import * as z from "zod";
import { parseJson } from "../../../base/json.ts";
import type { Spend } from "../../../base/spend.ts";
import { parseEach } from "../events/tool.ts";
import type { Upstream, Wire } from "../upstream.ts";

const PATHS: Record<Wire, RegExp> = {
  messages: /^\/v1\/messages(?:\?beta=true)?$/,
  responses: /^\/v1\/responses$/,
  completions: /^\/v1\/chat\/completions$/,
  contents: /^\/v1beta\/models\/\w[\w.-]*:(?:generateContent|streamGenerateContent\?alt=sse)$/,
};

/** Where a request goes, or null if it is not a call of the model. */
export function route({ wire, url }: Upstream, path: string): string | null {
  if (!PATHS[wire].test(path)) return null;
  // OpenAI's base addresses end in the version. The others are given with it and without.
  if (wire === "responses" || wire === "completions") return url + path.slice("/v1".length);
  return url.replace(/\/v1(?:beta)?$/, "") + path;
}

const toolsSchema = z.array(z.looseObject({ type: z.string().optional() })).nullish();
const requestSchema = z.object({
  tools: toolsSchema,
  input: z.array(z.object({ type: z.string().optional(), tools: toolsSchema })).catch([]),
  mcp_servers: z.unknown().optional(),
  web_search_options: z.unknown().optional(),
});
const HOSTED_TOOL =
  /^(?:web_?(?:search|fetch)|mcp|code_?(?:execution|interpreter)|file_?search|google_?(?:search|maps)|url_?context)/i;

/** An image or a document that the provider would fetch. Inside a text, these quotes are escaped and do not match. */
const REMOTE_CONTENT =
  /"(?:image_url|file_url|file_?uri)":"(?!data:)|"(?:image_url|source)":\{[^{}]{0,200}"url":"(?!data:)/i;

/** Null for a body that is no request. A call without tools is on the side, such as for a title. */
export function readRequest(body: string): { offersTools: boolean; usesHostedTool: boolean } | null {
  const parsed = parseJson(body);
  const request = requestSchema.safeParse(parsed).data;
  if (!request) return null;
  const tools = [request, ...request.input].flatMap(({ tools }) => tools ?? []);
  const isHosted = tools.some((tool) => [tool.type ?? "", ...Object.keys(tool)].some((name) => HOSTED_TOOL.test(name)));
  const reachesOut =
    REMOTE_CONTENT.test(JSON.stringify(parsed)) || Boolean(request.mcp_servers ?? request.web_search_options);
  return { offersTools: tools.length > 0, usesHostedTool: isHosted || reachesOut };
}

const usageSchema = z.record(z.string(), z.unknown()).nullish();
const reason = z.string().nullish();
/** The fields of all four formats, of which an event has few. */
const partSchema = z.object({
  type: reason,
  usage: usageSchema,
  usageMetadata: usageSchema,
  error: z.unknown().optional(),
  stop_reason: reason,
  incomplete_details: z.object({ reason }).nullish(),
  choices: z.array(z.object({ finish_reason: reason, delta: z.object({ refusal: reason }).nullish() })).nullish(),
  candidates: z.array(z.object({ finishReason: reason })).nullish(),
  promptFeedback: z.object({ blockReason: reason }).nullish(),
});
const COUNTS = [
  ...["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"],
  ...["prompt_tokens", "completion_tokens", "promptTokenCount", "candidatesTokenCount", "thoughtsTokenCount"],
];
const CACHED_COUNTS = ["cache_read_input_tokens", "cached_tokens", "cachedContentTokenCount"];
const REFUSED =
  /^(?:refusal|response\.refusal\.done|content_filter|SAFETY|RECITATION|BLOCKLIST|PROHIBITED_CONTENT|SPII)$/;
const CUT_OFF = /^(?:max_tokens|max_output_tokens|model_context_window_exceeded|length|MAX_TOKENS)$/;
const HAS_CONTENT = /"(?:text|content)": ?"[^"]|"(?:tool_use|\w+_call|functionCall)"[,:}]|"tool_calls": ?\[/;
const FILTER_CODE = /"code": ?"(?:content_filter|content_policy_violation|invalid_prompt)"/;

export type ReplyEnd = "whole" | "refused" | "cut off" | "empty" | "failed";

/** `tokens` is 0 where the provider did not count them. */
export function readReply(body: string): Omit<Spend, "calls"> & { end: ReplyEnd } {
  const streamed = [...body.matchAll(/^data:(.*)$/gm)].map(([, data]) => parseJson(data!));
  const events = parseEach(z.looseObject({}), streamed.length > 0 ? streamed : [parseJson(body)]);
  const nested = events.flatMap((event) => [event, event.message, event.response, event.delta]);
  const parts = parseEach(partSchema, nested);
  // Streams repeat each count as it grows.
  const usages = parts.map(({ usage, usageMetadata }) => usage ?? usageMetadata ?? {});
  const details = usages.flatMap((usage) => [usage.input_tokens_details, usage.prompt_tokens_details]);
  const counts = [...usages, ...parseEach(z.looseObject({}), details)];
  const highest = (name: string) => counts.reduce((most, count) => Math.max(most, Number(count[name]) || 0), 0);
  const total = (names: string[]) => names.reduce((sum, name) => sum + Math.ceil(highest(name)), 0);
  const cached = Math.min(total(CACHED_COUNTS), total(COUNTS));
  const spend = { tokens: total(COUNTS), ...(cached > 0 && { cached }) };
  const reasons = parts.flatMap(({ type, stop_reason, incomplete_details, choices, candidates, promptFeedback }) => [
    ...[type, stop_reason, incomplete_details?.reason, choices?.[0]?.finish_reason, candidates?.[0]?.finishReason],
    (promptFeedback?.blockReason || choices?.[0]?.delta?.refusal) && "refusal",
  ]);
  const has = (pattern: RegExp) => reasons.some((each) => pattern.test(each ?? ""));
  if (has(REFUSED) || FILTER_CODE.test(body)) return { ...spend, end: "refused" };
  if (parts.length === 0 || parts.some(({ type, error }) => type === "error" || error))
    return { ...spend, end: "failed" };
  return { ...spend, end: has(CUT_OFF) ? "cut off" : HAS_CONTENT.test(body) ? "whole" : "empty" };
}
