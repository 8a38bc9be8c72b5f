import type { IncomingHttpHeaders, ServerResponse } from "node:http";
import { SkillmendError } from "../../../base/errors.ts";
import { LIMITS } from "../../../base/limits.ts";
import type { Spend } from "../../../base/spend.ts";
import type { Upstream } from "../upstream.ts";
import { readReply, type ReplyEnd } from "./wires.ts";

const PASSED_ON =
  /^(?:content-type|accept|user-agent|originator|session[-_]id|x-app|anthropic-(?:beta|version)|openai-beta|x-goog-api-client|x-codex-.+|x-openai-internal-.+)$/;
/** A program may mend such a request and send it again. */
const REJECTED = [400, 413, 422];

export interface Call {
  url: string;
  headers: IncomingHttpHeaders;
  body: string;
}

export interface Forwarded extends Spend {
  /** `abandoned`: the program stopped waiting. */
  end: ReplyEnd | "abandoned";
  status: number;
  /** The provider's words about a failure, without the key. They may quote the case. */
  said: string;
}

/** Three bytes a token, as for any other call. */
export const estimateTokens = (text: string) => Math.ceil(Buffer.byteLength(text) / 3);

/** Sends one call on with the real key, and streams the reply back. Status 0 is a provider out of reach. */
export async function forward({ key, header }: Upstream, call: Call, outgoing: ServerResponse): Promise<Forwarded> {
  const { url, body: request, headers: given } = call;
  const headers = Object.entries(given).flatMap(([name, value]) =>
    PASSED_ON.test(name) ? [[name, String(value)]] : [],
  );
  if (key) headers.push([header, header === "authorization" ? `Bearer ${key}` : key]);
  const left = new AbortController();
  outgoing.on("close", () => left.abort());
  const chunks: Uint8Array[] = [];
  let status = 0;
  let isWhole = false;
  try {
    // A redirect would take the key to another server.
    const reply = await fetch(url, { method: "POST", headers, body: request, redirect: "manual", signal: left.signal });
    status = reply.status;
    if (reply.ok)
      outgoing.writeHead(status, { "content-type": reply.headers.get("content-type") ?? "application/json" });
    let bytes = 0;
    for await (const chunk of (reply.body ?? []) as AsyncIterable<Uint8Array>) {
      if ((bytes += chunk.length) > LIMITS.programBytes) throw new RangeError();
      chunks.push(chunk);
      if (reply.ok) outgoing.write(chunk);
    }
    isWhole = true;
  } catch {
    // What has come so far is paid for all the same.
  }
  const body = Buffer.concat(chunks).toString();
  const { tokens, cached, end } = readReply(body);
  const said = key ? body.replaceAll(key, "[key]") : body;
  const spend = { calls: 1, tokens: tokens || estimateTokens(request + body), cached, status, said };
  // Programs hang up once they have read the last event.
  if (left.signal.aborted) return { ...spend, end: tokens > 0 && end !== "empty" ? end : "abandoned" };
  if (outgoing.headersSent) return { ...spend, end: isWhole ? end : "failed" };
  return { ...spend, tokens: 0, cached: 0, end: end === "refused" ? end : "failed" };
}

export function isRejection({ status }: Forwarded): boolean {
  return REJECTED.includes(status);
}

export function unavailable({ status }: Forwarded): SkillmendError {
  const fail = (cause: string, remedy: string) => new SkillmendError("model_unavailable", cause, remedy);
  if (status === 0) return fail("The agent's model could not be reached.", "Check its address, and the network.");
  if (status < 300) return fail("The reply of the agent's model broke off.", "Try again later.");
  if (status === 401 || status === 403)
    return fail(`The model's provider refused the key (HTTP ${status}).`, "Check the key.");
  const remedy =
    status === 429 || status >= 500 ? "Try again later." : "Check SKILLMEND_RUN_MODEL and the provider's address.";
  return fail(`The agent's model call failed (HTTP ${status}).`, remedy);
}
