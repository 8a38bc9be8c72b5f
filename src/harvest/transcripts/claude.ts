import {
  describeToolResult,
  describeToolUse,
  parseClaudeMessage,
  skillInvokedBy,
} from "../../evaluation/agents/events/claude.ts";
import {
  STOPPED,
  hold,
  originOf,
  refusalOf,
  textOf,
  type ConversationEvent,
  type Format,
  type Line,
} from "./format.ts";

const REJECTED = "The user doesn't want to proceed with this tool use.";
/** What the user typed while refusing a call. */
const REASON = /(?:the user said|following reason for the rejection):([^]+)/i;
/** A call that the program did not make. */
const NOT_RUN = /^(?:<tool_use_error>|Permission to use |PreToolUse:)/;
const INTERRUPTED = "[Request interrupted by user";
/** The program writes these in the user's name. */
const NOT_TYPED = /^<(?:local-command-|bash-|system-reminder|task-notification|ide_)/;

export const claude: Format = {
  recognises: (line) => isMessage(line) && "message" in line,

  open(emit) {
    const calls = new Map<string, ReturnType<typeof describeToolUse>>();
    let hasFolder = false;
    /** It is a request only if the agent gets it. `/exit` and the like are answered by the program. */
    let command: ConversationEvent[] = [];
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
        // A fork has new ids, and the times of the original.
        if (!hasFolder) emit(originOf(line.timestamp));
        hasFolder = true;
        const [first] = message.blocks;
        const isLocal = first?.type === "text" && first.text.startsWith("<local-command-");
        if (!isLocal && (line.isMeta || message.type === "assistant")) command.forEach(emit);
        command = [];
        const typed: string[] = [];
        for (const block of message.blocks) {
          if (block.type === "tool_use") hold(calls, block.id, describeToolUse(block));
          else if (block.type === "tool_result") {
            const call = calls.get(block.tool_use_id);
            calls.delete(block.tool_use_id);
            if (call) finish(call, describeToolResult(block), "toolDenialKind" in line).forEach(emit);
          } else if (message.type === "assistant") emit({ type: "assistant", text: block.text });
          else if (block.text.startsWith(INTERRUPTED)) emit(STOPPED);
          else if (!NOT_TYPED.test(block.text)) typed.push(block.text);
        }
        const text = typed.join("\n");
        command = readCommand(text);
        if (text && command.length === 0) readUser(text, line.isMeta === true).forEach(emit);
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
  isDenied: boolean,
): ConversationEvent[] {
  if (result.exitCode === 0 && skill) return [{ type: "skill", name: skill }];
  const { exitCode, output } = result;
  if (exitCode && output.startsWith(REJECTED)) return refusalOf(event, REASON.exec(output)?.[1]);
  const isRun = !exitCode || event.kind !== "command" || !(isDenied || NOT_RUN.test(output));
  return [
    { ...event, output: output.replace(/^\(Bash completed with no output\)$/, ""), exitCode: isRun ? exitCode : null },
  ];
}

function readCommand(text: string): ConversationEvent[] {
  const name = text.startsWith("<command-") && /<command-name>([^<]*)/.exec(text)?.[1];
  return name
    ? [{ type: "user", text: `${name} ${/<command-args>([^]*)<\/command-args>/.exec(text)?.[1] ?? ""}` }]
    : [];
}

function readUser(text: string, isMeta: boolean): ConversationEvent[] {
  const name = skillInvokedBy(text);
  if (name) return [{ type: "skill", name }];
  return isMeta ? [] : [{ type: "user", text }];
}
