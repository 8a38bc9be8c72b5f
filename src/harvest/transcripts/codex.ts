import * as z from "zod";
import { STOPPED, textOf, type ConversationEvent, type Format } from "./format.ts";

/** A rollout names its items and their fields differently from `codex exec --json`. */
const itemSchema = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["UserMessage", "AgentMessage"]), content: z.unknown() }),
  z.object({
    type: z.literal("CommandExecution"),
    command: z.union([z.array(z.string()), z.string().transform((script) => [script])]),
    status: z.string().optional(),
    aggregated_output: z.string().nullish(),
    exit_code: z.int().nullish(),
  }),
  z.object({ type: z.literal("FileChange"), status: z.string(), changes: z.record(z.string(), z.unknown()) }),
]);

export const codex: Format = {
  recognises: ({ type, payload }) => typeof type === "string" && typeof payload === "object",

  open: (emit) => ({
    read({ type, payload }) {
      const events = readPayload(type, (payload ?? {}) as Record<string, unknown>);
      events.forEach(emit);
      return events.length > 0;
    },
  }),
};

function readPayload(kind: unknown, { type, item, cwd, reason }: Record<string, unknown>): ConversationEvent[] {
  if (kind === "session_meta" && typeof cwd === "string") return [{ type: "folder", path: cwd }];
  if (type === "turn_aborted" && reason === "interrupted") return [STOPPED];
  const parsed = type === "item_completed" && itemSchema.safeParse(item).data;
  return parsed ? readItem(parsed) : [];
}

function readItem(item: z.infer<typeof itemSchema>): ConversationEvent[] {
  if (item.type !== "FileChange" && item.type !== "CommandExecution")
    return [{ type: item.type === "UserMessage" ? "user" : "assistant", text: textOf(item.content) }];
  const isDeclined = item.status === "declined";
  const exitCode = isDeclined ? null : Number(item.status === "failed");
  const tool = { type: "tool", name: item.type, output: "", exitCode } as const;
  const stop = isDeclined ? [STOPPED] : [];
  if (item.type === "FileChange")
    return [...Object.keys(item.changes).map((input) => ({ ...tool, kind: "write" as const, input })), ...stop];
  const [, flag = "", script] = item.command;
  const input = script && /^-l?c$/.test(flag) ? script : item.command.join(" ");
  const result = { output: item.aggregated_output ?? "", exitCode: item.exit_code ?? exitCode };
  return [{ ...tool, kind: "command", input, ...result }, ...stop];
}
