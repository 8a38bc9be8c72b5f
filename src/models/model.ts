import type * as z from "zod";

export type Role =
  | "router"
  | "proposer"
  | "critic"
  | "examiner"
  | "agent"
  | "selector"
  | "judge"
  | "planner"
  | "virtual-user"
  | "analyst";

export interface Message {
  role: "user" | "assistant";
  content: string;
}

export interface ModelRequest {
  role: Role;
  system: string;
  messages: Message[];
  maxOutputTokens: number;
  /** Sent to the provider to shape the reply. The reply is still text, and is validated by the caller. */
  schema?: z.ZodType;
  /** A read-only tool over the skill's reference files. Only the agent under test gets one. */
  readFile?: (path: string) => Promise<string>;
}

export interface Spend {
  calls: number;
  tokens: number;
}

export interface ModelReply extends Spend {
  text: string;
  /** The reply stopped at `maxOutputTokens`. */
  cutOff: boolean;
}

export interface Model {
  /** `provider/model`. Receipts are bound to it. */
  readonly id: string;
  /** The least that it may write, whatever a request says, since its thinking counts as output. */
  readonly leastOutputTokens?: number;
  /** Throws a `model_unavailable` error on a time-out or a provider's failure. */
  complete(request: ModelRequest): Promise<ModelReply>;
}
