import * as z from "zod";
import { argumentsSchema, describeInput, parseEach } from "../../evaluation/agents/events/tool.ts";
import type { ToolEvent } from "../../evaluation/run-record.ts";
import { shorten } from "../../evaluation/transcript.ts";
import { STOPPED, SUBAGENT, originOf, textOf, type ConversationEvent, type Format } from "./format.ts";

const responseSchema = z.object({
  functionResponse: z.object({ response: z.object({ output: z.string().optional(), error: z.string().optional() }) }),
});
const callSchema = z.object({
  name: z.string(),
  args: argumentsSchema.default({}),
  status: z.string(),
  result: z.array(z.unknown()).nullish(),
});
const messageSchema = z.object({
  id: z.string(),
  type: z.enum(["user", "gemini", "info"]),
  content: z.unknown().optional(),
  toolCalls: z.array(z.unknown()).default([]),
});

const KINDS = new Map<string, ToolEvent["kind"]>([
  ["run_shell_command", "command"],
  ["read_file", "read"],
  ["write_file", "write"],
  ["replace", "write"],
]);
/** The program's own words for a stop, in a notice, a reply or a tool's result. */
const CANCELLED =
  /^(?:Request cancelled\.|\[The previous response was interrupted|Command was cancelled by user|Tool "\w+" was canceled by the user)/;
const FRAME = /^<untrusted_context>\n|\n<\/untrusted_context>$|^Output: |\nProcess Group PGID: .*/gm;
/** What it writes for no output, and what older versions put around it. */
const NO_OUTPUT = /(?<![^])Command: [^]*?\nDirectory: .*\n|^(?:Std(?:out|err): |Error: )?\((?:empty|none)\)$\n?/gm;
/** It adds the files that the user named with `@` to their message. */
const REFERENCED = "--- Content from referenced files ---";
/** A message is written again each time it grows, so the last few wait for their final form. */
const MESSAGES_HELD = 8;
/** More than an episode keeps of a text, and little enough to hold. */
const CHARACTERS_HELD = 16_000;

export const gemini: Format = {
  recognises: (line) => "projectHash" in line || line.type === "gemini" || (line.type === "user" && "content" in line),

  open(emit) {
    const held = new Map<string, ConversationEvent[]>();
    function release(kept: number): void {
      for (const [id, events] of held) {
        if (held.size <= kept) return;
        held.delete(id);
        events.forEach(emit);
      }
    }
    return {
      read(line) {
        if ("projectHash" in line) emit(line.kind === "subagent" ? SUBAGENT : originOf(line.sessionId));
        const message = "id" in line && messageSchema.safeParse(line).data;
        if (!message) return false;
        held.set(message.id, readMessage(message));
        release(MESSAGES_HELD);
        return true;
      },
      end: () => release(0),
    };
  },
};

function readMessage({ type, content, toolCalls }: z.infer<typeof messageSchema>): ConversationEvent[] {
  // Tools' results are sent in the user's name. Only a refusal stands there and not with its call.
  if (
    type === "user" &&
    Array.isArray(content) &&
    content.some((part) => Object.hasOwn(Object(part) as object, "functionResponse"))
  )
    return CANCELLED.test(outputOf(content)) ? [STOPPED] : [];
  const text = shorten(textOf(content).split(REFERENCED, 1)[0]!, CHARACTERS_HELD);
  if (type === "user") return text.startsWith("<session_context>") ? [] : [{ type, text: text.trim() }];
  if (CANCELLED.test(text)) return [STOPPED];
  return type === "info" ? [] : [{ type: "assistant", text }, ...parseEach(callSchema, toolCalls).flatMap(readCall)];
}

function readCall({ name, args, status, result }: z.infer<typeof callSchema>): ConversationEvent[] {
  if (name === "activate_skill" && status === "success" && typeof args.name === "string")
    return [{ type: "skill", name: args.name }];
  const kind = KINDS.get(name) ?? "other";
  const call = { type: "tool", name, kind, input: shorten(describeInput(kind, args), CHARACTERS_HELD) } as const;
  const output = outputOf(result ?? []);
  if (status === "cancelled" || CANCELLED.test(output)) return [{ ...call, output: "", exitCode: null }, STOPPED];
  // A command that failed is a `success` too.
  const code = kind === "command" ? /\nExit Code: (\d+)\b/.exec(output) : null;
  // One with an `error` and no code was not run.
  const byStatus = status === "error" && kind !== "command" ? 1 : status === "success" ? 0 : null;
  const exitCode = code ? Number(code[1]) : byStatus;
  return [{ ...call, output: output.slice(0, code?.index).replace(NO_OUTPUT, ""), exitCode }];
}

function outputOf(parts: unknown[]): string {
  return parseEach(responseSchema, parts)
    .map(({ functionResponse: { response } }) =>
      shorten(response.error ?? response.output ?? "", CHARACTERS_HELD).replace(FRAME, ""),
    )
    .join("\n");
}
