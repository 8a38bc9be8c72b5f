import type * as z from "zod";
import type { Spend } from "../base/spend.ts";

export type Role =
  "router" | "proposer" | "critic" | "examiner" | "agent" | "judge" | "planner" | "virtual-user" | "analyst";

export interface Tool {
  name: string;
  description: string;
  /** Its arguments, all of them text and all required. */
  parameters: readonly string[];
}

export interface ToolCall {
  id: string;
  name: string;
  /** As the model wrote it, unchecked. */
  input: unknown;
}

export type Message =
  /** `repeated` is the length of an opening that later requests will have too. */
  | { role: "user"; content: string; repeated?: number }
  | { role: "assistant"; content: string; native?: unknown }
  | { role: "tool"; content: string; call: ToolCall };

export interface ModelRequest {
  role: Role;
  system: string;
  messages: Message[];
  maxOutputTokens: number;
  /** Sent to the provider to shape the reply. The reply is still text, and is validated by the caller. */
  schema?: z.ZodType;
  /** One request is one step: the caller runs the calls, and asks again. */
  tools?: readonly Tool[];
}

export interface ModelReply extends Spend {
  text: string;
  /** The reply stopped at `maxOutputTokens`. */
  cutOff: boolean;
  /** The provider's filter stopped it, or the provider says that the model refused or broke down. */
  refused?: boolean;
  toolCalls?: ToolCall[];
  /** The reply in the provider's form, with its signed reasoning. Put it in the assistant's message, unchanged. */
  native?: unknown;
  /** The server would not take tools, so the model answered without them. */
  toolsRefused?: boolean;
}

/** What OpenAI advises to leave for reasoning and the reply together. */
export const HOSTED_OUTPUT_TOKENS = 25_000;

export interface Model {
  /** `provider/model`. Receipts are bound to it. */
  readonly id: string;
  /** The least that it may write, whatever a request says, since its thinking counts as output. */
  readonly leastOutputTokens?: number;
  /** Throws a `model_unavailable` error on a time-out or a provider's failure. */
  complete(request: ModelRequest): Promise<ModelReply>;
}
