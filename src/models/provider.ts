import type * as Sdk from "ai";
import { SkillmendError, messageOf } from "../base/errors.ts";
import { ROOM_TO_THINK } from "./ask.ts";
import { generate, quoteFailure, type Call } from "./generate.ts";
import { HOSTED_OUTPUT_TOKENS, type Model, type ModelReply, type ModelRequest } from "./model.ts";
import { ModelTimeout, readTimeout } from "./timeout.ts";
import { Retrier, fetchWithoutTimeouts as fetch } from "./transport.ts";
import { WarmUp } from "./warm-up.ts";

const MODEL_VARIABLES = ["SKILLMEND_MODEL", "SKILLMEND_RUN_MODEL", "SKILLMEND_JUDGE_MODEL"] as const;
export type ModelVariable = (typeof MODEL_VARIABLES)[number];

interface Settings {
  name: string;
  apiKey: string | undefined;
  url: string;
  seconds: number;
}

interface Provider {
  /** The first that is set is used. */
  keyVariables: string[];
  /** Elsewhere a schema beside tools is refused, or keeps the model from calling them. */
  takesSchemaWithTools?: boolean;
  /** Gives a provider's own object: the SDK would send a bare id to Vercel's gateway. */
  load(settings: Settings): Promise<Sdk.LanguageModel>;
}

const PROVIDERS: Record<string, Provider> = {
  anthropic: {
    keyVariables: ["ANTHROPIC_API_KEY"],
    takesSchemaWithTools: true,
    load: async ({ name, apiKey }) => (await import("@ai-sdk/anthropic")).createAnthropic({ apiKey, fetch })(name),
  },
  openai: {
    keyVariables: ["OPENAI_API_KEY"],
    takesSchemaWithTools: true,
    load: async ({ name, apiKey }) => (await import("@ai-sdk/openai")).createOpenAI({ apiKey, fetch })(name),
  },
  google: {
    keyVariables: ["GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY"],
    load: async ({ name, apiKey }) =>
      (await import("@ai-sdk/google")).createGoogleGenerativeAI({ apiKey, fetch })(name),
  },
  compatible: {
    keyVariables: ["SKILLMEND_MODEL_KEY"],
    async load({ name, apiKey, url }) {
      const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
      const options = { name: "compatible", baseURL: url, apiKey, fetch, supportsStructuredOutputs: true };
      return createOpenAICompatible(options)(name);
    },
  },
};

/** Where the provider of a `provider/model` looks first for its key. */
export function keyVariableOf(id: string): string | undefined {
  return PROVIDERS[id.trim().split("/")[0]!.toLowerCase()]?.keyVariables?.[0];
}

/** The operator's model, or null if none is set. Nothing is loaded until its first call. */
export function createModel(
  env: Record<string, string | undefined>,
  variable: ModelVariable = "SKILLMEND_MODEL",
): Model | null {
  const id = env[variable]?.trim();
  if (!id) return null;
  const [, prefix = "", name = ""] = /^([^/]+)\/(.+)$/.exec(id) ?? [];
  const kind = prefix.toLowerCase();
  const provider = Object.hasOwn(PROVIDERS, kind) ? PROVIDERS[kind] : undefined;
  if (!provider) {
    const remedy = `Write it as provider/model, where the provider is one of ${Object.keys(PROVIDERS).join(", ")}; or as agent/claude or agent/codex.`;
    throw new SkillmendError("bad_model", `${variable} names no known provider and model.`, remedy);
  }
  const isCompatible = kind === "compatible";
  const settings = parseSettings(env, name, provider, isCompatible);
  // A server of the operator's own may have a small context, which refuses a large allowance outright.
  const leastOutputTokens = isCompatible ? 0 : HOSTED_OUTPUT_TOKENS;
  const retrier = new Retrier();
  const warmUp = new WarmUp();
  let sendsSchema = true;
  let omitsBreakpoints = false;
  let loading: Promise<[typeof Sdk, Sdk.LanguageModel]> | undefined;

  async function send(call: Call): Promise<ModelReply> {
    const [sdk, model] = await (loading ??= Promise.all([import("ai"), provider!.load(settings)]));
    const asApiError = (error: unknown) => (sdk.APICallError.isInstance(error) ? error : undefined);
    const takesSchema = sendsSchema && (!call.tools?.length || provider!.takesSchemaWithTools);
    const schema = takesSchema ? call.schema : undefined;
    try {
      return await retrier.run(
        () => generate(sdk, model, { ...call, schema }, settings.seconds),
        (error) => (asApiError(error)?.isRetryable ? (asApiError(error)?.responseHeaders ?? {}) : null),
      );
    } catch (error) {
      const status = asApiError(error)?.statusCode;
      const reply =
        (status === 400 || status === 422) && (await sendWithLess(call, schema !== undefined, messageOf(error)));
      if (reply) return reply;
      throw unavailable(error, status, call, settings);
    }
  }

  /** Servers word a refusal in many ways: it was of one part if the call works without it. Null if none is left. */
  async function sendWithLess(call: Call, hadSchema: boolean, said: string): Promise<ModelReply | null> {
    if (kind === "anthropic" && /thinking|signature/.test(said) && !call.dropsStaleThinking)
      return send({ ...call, dropsStaleThinking: true });
    if (kind === "openai" && /cache|breakpoint/.test(said) && !call.omitsBreakpoints) {
      omitsBreakpoints = true;
      return send({ ...call, omitsBreakpoints });
    }
    if (call.maxOutputTokens > ROOM_TO_THINK) return send({ ...call, maxOutputTokens: ROOM_TO_THINK });
    if (!isCompatible) return null;
    if (call.tools && !call.messages.some(({ role }) => role === "tool"))
      return { ...(await send({ ...call, tools: undefined })), toolsRefused: true };
    if (!hadSchema) return null;
    const reply = await send({ ...call, schema: undefined });
    sendsSchema = false;
    return reply;
  }

  return {
    id: `${kind}/${name}`,
    leastOutputTokens,
    complete(request) {
      const maxOutputTokens = Math.max(request.maxOutputTokens, leastOutputTokens);
      // Some compatible servers take a message only as one text.
      const messages = isCompatible ? request.messages.map((one) => ({ ...one, repeated: 0 })) : request.messages;
      return warmUp.run(request, () => send({ ...request, messages, maxOutputTokens, omitsBreakpoints }));
    },
  };
}

/** Going on would send the skills to a provider that the operator meant to avoid. */
export function refuseUnusedUrl(env: Record<string, string | undefined>): void {
  const isUsed = MODEL_VARIABLES.some((variable) => /^\s*compatible\//i.test(env[variable] ?? ""));
  if (isUsed || !env.SKILLMEND_MODEL_URL?.trim()) return;
  const remedy = "Set SKILLMEND_MODEL to compatible/<model>, or unset the URL.";
  throw new SkillmendError("bad_model", "SKILLMEND_MODEL_URL is only for compatible models.", remedy);
}

function parseSettings(
  env: Record<string, string | undefined>,
  name: string,
  provider: Provider,
  isCompatible: boolean,
): Settings {
  const refuse = (cause: string, remedy: string) => new SkillmendError("bad_model", cause, remedy);
  const apiKey = provider.keyVariables.map((variable) => env[variable]?.trim()).find(Boolean);
  const url = env.SKILLMEND_MODEL_URL?.trim().replace(/\/chat\/completions\/?$/, "") ?? "";
  if (isCompatible && !(/^https?:\/\//i.test(url) && URL.canParse(url))) {
    throw refuse(
      "A compatible model needs its server's address.",
      "Set SKILLMEND_MODEL_URL, such as http://127.0.0.1:8080/v1.",
    );
  }
  refuseUnusedUrl(env);
  if (!isCompatible && !apiKey) throw refuse("The model's provider needs a key.", `Set ${provider.keyVariables[0]}.`);
  return { name, apiKey, url, seconds: readTimeout(env) };
}

/** The message may be published, so it holds no key and nothing of the request. */
function unavailable(
  error: unknown,
  status: number | undefined,
  request: ModelRequest,
  settings: Settings,
): SkillmendError {
  const fail = (cause: string, remedy: string) => new SkillmendError("model_unavailable", cause, remedy);
  if (error instanceof SkillmendError) return error;
  if (error instanceof Error && ["TimeoutError", "AbortError"].includes(error.name))
    return new ModelTimeout(settings.seconds);
  // These replies quote parts of the key.
  if (status === 401 || status === 403)
    return fail(`The model's provider refused the key (HTTP ${status}).`, "Check the key.");
  const message = settings.apiKey ? messageOf(error).replaceAll(settings.apiKey, "[key]") : messageOf(error);
  const details = [status && `HTTP ${status}`, quoteFailure(message, request)].filter(Boolean);
  const isPassing = status !== undefined && (status === 429 || status >= 500);
  const remedy = isPassing ? "Try again later." : "Check SKILLMEND_MODEL, and that its server can be reached.";
  return fail(`The model call failed (${details.join(": ") || "no reason given"}).`, remedy);
}
