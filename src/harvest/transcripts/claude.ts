import {
  describeToolResult,
  describeToolUse,
  parseClaudeMessage,
  skillInvokedBy,
} from "../../evaluation/agents/events/claude.ts";
import { STOPPED, hold, textOf, type ConversationEvent, type Format, type Line } from "./format.ts";

const REJECTED = "The user doesn't want to proceed with this tool use.";
/** What the user typed while refusing a call. */
const REASON = /the user said:\n([^]+)/;
const INTERRUPTED = "[Request interrupted by user";
/** The program writes these in the user's name. */
const NOT_TYPED = /^<(?:local-command-|bash-|system-reminder|task-notification|ide_)/;

export const claude: Format = {
  recognises: (line) => isMessage(line) && "message" in line,

  open(emit) {
    const calls = new Map<string, ReturnType<typeof describeToolUse>>();
    let hasFolder = false;
    return {
      read(line) {
        const queued = line.type === "attachment" && readQueued(line.attachment as Line | undefined);
        if (queued) {
          emit({ type: "user", text: queued });
          return true;
        }
        // A subagent's prompts come from the agent, not from the user.
        const message = isMessage(line) && !line.isSidechain && !line.isCompactSummary && parseClaudeMessage(line);
        if (!message) return false;
        if (!hasFolder && typeof line.cwd === "string") emit({ type: "folder", path: line.cwd });
        hasFolder = true;
        const typed: string[] = [];
        for (const block of message.blocks) {
          if (block.type === "tool_use") hold(calls, block.id, describeToolUse(block));
          else if (block.type === "tool_result") {
            const call = calls.get(block.tool_use_id);
            calls.delete(block.tool_use_id);
            if (call) finish(call, describeToolResult(block)).forEach(emit);
          } else if (message.type === "assistant") emit({ type: "assistant", text: block.text });
          else if (block.text.startsWith(INTERRUPTED)) emit(STOPPED);
          else if (!NOT_TYPED.test(block.text)) typed.push(block.text);
        }
        if (typed.length > 0) readUser(typed.join("\n"), line.isMeta === true).forEach(emit);
        return true;
      },
    };
  },
};

function isMessage({ type }: Line): boolean {
  return type === "user" || type === "assistant";
}

/** What the user typed while the agent was at work. */
function readQueued(attachment: Line | undefined): string {
  return attachment?.type === "queued_command" && attachment.commandMode === "prompt" ? textOf(attachment.prompt) : "";
}

function finish(
  { event, skill }: ReturnType<typeof describeToolUse>,
  result: ReturnType<typeof describeToolResult>,
): ConversationEvent[] {
  if (result.exitCode === 0 && skill) return [{ type: "skill", name: skill }];
  if (result.exitCode === 0 || !result.output.startsWith(REJECTED)) return [{ ...event, ...result }];
  const reason = REASON.exec(result.output)?.[1];
  return [event, STOPPED, ...(reason ? [{ type: "user" as const, text: reason }] : [])];
}

function readUser(text: string, isMeta: boolean): ConversationEvent[] {
  const command = text.startsWith("<command-") && /<command-name>([^<]*)/.exec(text)?.[1];
  if (command)
    return [{ type: "user", text: `${command} ${/<command-args>([^]*)<\/command-args>/.exec(text)?.[1] ?? ""}` }];
  const name = skillInvokedBy(text);
  if (name) return [{ type: "skill", name }];
  return isMeta ? [] : [{ type: "user", text }];
}
