import * as z from "zod";
import type { TranscriptEvent, ToolEvent } from "../../run-record.ts";
import { argumentsSchema, describeInput, parseEach } from "./tool.ts";

const textSchema = z.object({ type: z.literal("text"), text: z.string() });
const contentSchema = z.preprocess(
  (content) => (typeof content === "string" ? [{ type: "text", text: content }] : content),
  z.array(z.unknown()),
);
const blockSchema = z.discriminatedUnion("type", [
  textSchema,
  z.object({ type: z.literal("tool_use"), id: z.string(), name: z.string(), input: argumentsSchema }),
  z.object({
    type: z.literal("tool_result"),
    tool_use_id: z.string(),
    content: contentSchema.default([]),
    is_error: z.boolean().optional(),
  }),
]);
const lineSchema = z.object({
  type: z.enum(["user", "assistant"]),
  message: z.object({ content: contentSchema }),
  /** Set on the lines of a subagent. */
  parent_tool_use_id: z.string().nullish(),
});

const KINDS = new Map<string, ToolEvent["kind"]>([
  ["Bash", "command"],
  ["Read", "read"],
  ["Write", "write"],
  ["Edit", "write"],
  ["NotebookEdit", "write"],
]);
/** The two ways in which a user's line shows that `/name` loaded a skill. */
const INVOKED = /^(?:<command-message>.*\n<command-name>\/([^<]+)<|Base directory for this skill: .*[\\/](.+))/;

type Block = z.infer<typeof blockSchema>;

/** A message of the user or the agent, or `undefined` for any other line. */
export function parseClaudeMessage(line: unknown) {
  const parsed = lineSchema.safeParse(line).data;
  if (!parsed) return undefined;
  const blocks = parseEach(blockSchema, parsed.message.content);
  return { type: parsed.type, isSubagent: Boolean(parsed.parent_tool_use_id), blocks };
}

/** A call that has no result yet, and the skill that it would load. */
export function describeToolUse({ name, input: given }: Extract<Block, { type: "tool_use" }>) {
  const kind = KINDS.get(name) ?? "other";
  const event: ToolEvent = { type: "tool", name, kind, input: describeInput(kind, given), output: "", exitCode: null };
  return { event, skill: name === "Skill" && typeof given.skill === "string" ? given.skill : undefined };
}

export function describeToolResult({ content, is_error: isError }: Extract<Block, { type: "tool_result" }>) {
  const output = parseEach(textSchema, content)
    .map(({ text }) => text)
    .join("\n");
  const [status = "", code = 1] = (isError && /^Exit code (\d{1,3})\n?/.exec(output)) || [];
  return { output: output.slice(status.length), exitCode: isError ? Number(code) : 0 };
}

/** What the agent said and did, from the lines of Claude Code's `stream-json` or of its transcript. */
export function readClaudeEvents(lines: readonly unknown[]): TranscriptEvent[] {
  const events: TranscriptEvent[] = [];
  const calls = new Map<string, ReturnType<typeof describeToolUse>>();
  const loaded = new Set<string>();
  function load(name: string | undefined): void {
    if (name === undefined || loaded.has(name)) return;
    loaded.add(name);
    events.push({ type: "skill", name });
  }
  for (const { type, isSubagent, blocks } of lines.flatMap((line) => parseClaudeMessage(line) ?? [])) {
    for (const block of blocks) {
      if (block.type === "tool_use") {
        const call = describeToolUse(block);
        calls.set(block.id, call);
        events.push(call.event);
      } else if (block.type === "tool_result") {
        const call = calls.get(block.tool_use_id);
        if (!call) continue;
        Object.assign(call.event, describeToolResult(block));
        if (!block.is_error) load(call.skill);
      } else if (type === "user") {
        load(skillInvokedBy(block.text));
      } else if (!isSubagent && block.text.trim()) {
        const last = events.at(-1);
        if (last?.type === "assistant") last.text += `\n\n${block.text}`;
        else events.push({ type: "assistant", text: block.text });
      }
    }
  }
  return events;
}

export function skillInvokedBy(text: string): string | undefined {
  return INVOKED.exec(text)?.slice(1).find(Boolean);
}
