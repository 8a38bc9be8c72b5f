import * as z from "zod";
import { argumentsSchema, describeInput, parseEach } from "../../evaluation/agents/events/tool.ts";
import type { ToolEvent } from "../../evaluation/run-record.ts";
import { STOPPED, SUBAGENT, originOf, refusalOf, type ConversationEvent, type Format, type Line } from "./format.ts";

const toolSchema = z.object({
  type: z.literal("tool"),
  tool: z.string(),
  state: z.object({
    status: z.string(),
    input: argumentsSchema.default({}),
    output: z.string().optional(),
    error: z.string().optional(),
    metadata: z.object({ exit: z.int().nullish() }).optional(),
  }),
});
const partSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string(), synthetic: z.boolean().optional() }),
  toolSchema,
]);
const PART_TYPES = new Set<unknown>(["text", "tool"]);
/** The head of an export, or one of its messages. */
const lineSchema = z.object({
  info: z.object({
    directory: z.string().optional(),
    parentID: z.string().nullish(),
    time: z.object({ created: z.number() }).optional(),
    role: z.enum(["user", "assistant"]).optional(),
    error: z.object({ name: z.string() }).nullish(),
  }),
  parts: z.array(z.unknown()).default([]),
});

const KINDS = new Map<string, ToolEvent["kind"]>([
  ["bash", "command"],
  ["read", "read"],
  ["write", "write"],
  ["edit", "write"],
]);
const REJECTED =
  /^(?:Error: )?The user rejected permission to use this specific tool call(?: with the following feedback: ([^]+))?/;
/** `/name` is replaced by the skill's text and this, with the user's own words after it. */
const INVOKED = /\nBase directory for this skill: .*[\\/](.+)\n(?:Relative paths.*)?([^]*)/;

export const opencode: Format = {
  recognises: ({ info }) => typeof info === "object",

  open: (emit) => ({
    read(line) {
      const { info, parts = [] } = lineSchema.safeParse(line).data ?? {};
      if (info?.directory) emit(info.parentID ? SUBAGENT : { type: "folder", path: info.directory });
      if (!info?.role) return info?.directory !== undefined;
      const known = parseEach(partSchema, parts);
      if (info.role === "user") {
        const text = known.flatMap((part) => (part.type === "text" && !part.synthetic ? part.text : [])).join("\n");
        const [, name, request = ""] = INVOKED.exec(text) ?? [];
        // A fork has new ids, and the times of the original.
        emit(originOf(info.time?.created));
        emit({ type: "user", text: name ? `/${name} ${request.trim()}` : text });
        return true;
      }
      for (const part of known) {
        if (part.type === "text") emit({ type: "assistant", text: part.text });
        else readTool(part).forEach(emit);
      }
      if (info.error?.name === "MessageAbortedError") emit(STOPPED);
      // A text or a call of an unknown shape is counted as skipped.
      return known.length === parts.filter((part) => PART_TYPES.has((part as Line | null)?.type)).length;
    },
  }),
};

function readTool({ tool: name, state }: z.infer<typeof toolSchema>): ConversationEvent[] {
  const { status, input, metadata, error = "", output = error } = state;
  if (name === "skill" && status === "completed" && typeof input.name === "string")
    return [{ type: "skill", name: input.name }];
  const kind = KINDS.get(name) ?? "other";
  const call = { type: "tool", name, kind, input: describeInput(kind, input), output: "", exitCode: null } as const;
  const [rejection, reason] = REJECTED.exec(error) ?? [];
  if (rejection) return refusalOf(call, reason);
  // A command with an `error` was not run.
  const byStatus = status === "error" && kind !== "command" ? 1 : status === "completed" ? 0 : null;
  const exitCode = metadata?.exit === undefined ? byStatus : metadata.exit;
  return [{ ...call, output: output.replace(/^\(no output\)/, ""), exitCode }];
}
