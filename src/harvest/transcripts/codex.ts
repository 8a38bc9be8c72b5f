import * as z from "zod";
import { commandSchema, openCalls } from "./codex-calls.ts";
import { STOPPED, SUBAGENT, originOf, textOf, type ConversationEvent, type Format, type Line } from "./format.ts";

/** A rollout names its items and their fields differently from `codex exec --json`. */
const itemSchema = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["UserMessage", "AgentMessage"]), content: z.unknown() }),
  z.object({
    type: z.literal("CommandExecution"),
    command: commandSchema,
    status: z.string().optional(),
    aggregated_output: z.string().nullish(),
    exit_code: z.int().nullish(),
  }),
  z.object({ type: z.literal("FileChange"), status: z.string(), changes: z.record(z.string(), z.unknown()) }),
]);
/** The editor's extension puts open files and the selection before this. */
const REQUEST = "## My request for Codex:";

export const codex: Format = {
  recognises: ({ type, payload }) => typeof type === "string" && typeof payload === "object",

  open(emit) {
    const readCall = openCalls();
    // A rollout has items, legacy events or both. Each turn is read in the form in which its request came first.
    let turn = { isLegacy: false, request: "" };
    function readPayload(kind: unknown, payload: Line): ConversationEvent[] | undefined {
      const { type, message } = payload;
      if (kind === "session_meta") return readHead(payload);
      if (kind === "response_item") return turn.isLegacy ? readCall(payload) : undefined;
      if (type === "turn_aborted") return payload.reason === "interrupted" ? [STOPPED] : undefined;
      const item = type === "item_completed" ? itemSchema.safeParse(payload.item).data : undefined;
      if (type === "user_message" || item?.type === "UserMessage") {
        const [isLegacy, text] = [!item, textOf(item?.type === "UserMessage" ? item.content : message)];
        const request = text.split(REQUEST).at(-1)!.trim();
        if (isLegacy !== turn.isLegacy && request === turn.request) return undefined;
        turn = { isLegacy, request };
        return [{ type: "user", text: request }];
      }
      if (!turn.isLegacy) return item && readItem(item);
      return type === "agent_message" ? [{ type: "assistant", text: textOf(message) }] : undefined;
    }
    return {
      read({ type, payload }) {
        const events = readPayload(type, (payload ?? {}) as Line);
        events?.forEach(emit);
        return events !== undefined;
      },
    };
  },
};

/** A fork that copies its history has the original's head after its own. */
function readHead({ id, cwd, source }: Line): ConversationEvent[] | undefined {
  if (Object.hasOwn(Object(source) as object, "subagent")) return [SUBAGENT];
  return typeof cwd === "string" ? [{ type: "folder", path: cwd }, originOf(id)] : undefined;
}

function readItem(item: z.infer<typeof itemSchema>): ConversationEvent[] {
  if (item.type !== "FileChange" && item.type !== "CommandExecution")
    return [{ type: "assistant", text: textOf(item.content) }];
  const isDeclined = item.status === "declined";
  const exitCode = isDeclined ? null : Number(item.status === "failed");
  const tool = { type: "tool", name: item.type, output: "", exitCode } as const;
  const stop = isDeclined ? [STOPPED] : [];
  if (item.type === "FileChange")
    return [...Object.keys(item.changes).map((input) => ({ ...tool, kind: "write" as const, input })), ...stop];
  const result = { output: item.aggregated_output ?? "", exitCode: item.exit_code ?? exitCode };
  return [{ ...tool, kind: "command", input: item.command, ...result }, ...stop];
}
