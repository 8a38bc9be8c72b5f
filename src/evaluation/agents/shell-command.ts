import { asData } from "../../models/ask.ts";
import type { Message } from "../../models/model.ts";
import { redact } from "../../text/redact.ts";
import { runShell } from "../runners/shell.ts";
import type { AgentSession, AgentTask, Turn } from "./agent.ts";
import { hostEnvironment, refuseUnsafeWorkspace } from "./host.ts";

const ONE_CALL = { calls: 1, tokens: 0 };

/** A command that reads a prompt on stdin and prints the answer. `names` is SKILLMEND_AGENT_ENV. */
export async function startShellCommand(
  command: string,
  names: string | undefined,
  task: AgentTask,
): Promise<AgentSession> {
  const folder = (await task.sandbox()).folder!;
  const [env, refusal] = await Promise.all([hostEnvironment(folder, names), refuseUnsafeWorkspace(folder)]);
  const messages: Message[] = [];

  async function send(text: string): Promise<Turn> {
    if (refusal) return refusal;
    messages.push({ role: "user", content: text });
    const options = { folder, input: renderPrompt(messages), env, seconds: task.seconds };
    const { stdout, stderr, failure } = await task.budget.pay(ONE_CALL, async () => ({
      ...ONE_CALL,
      ...(await runShell(command, options)),
    }));
    messages.push({ role: "assistant", content: stdout });
    const events: Turn["events"] = stdout.trim() ? [{ type: "assistant", text: stdout }] : [];
    if (failure === null) return { events, end: "done" };
    // Agents echo the prompt to stderr, so it goes to the log and not into a reason that may be published.
    if (stderr.trim()) task.log(`SKILLMEND_AGENT said: ${(await redact(stderr)).trim().slice(-500)}`);
    return {
      events,
      end: failure.startsWith("did not") ? "timeout" : "crashed",
      reason: `SKILLMEND_AGENT ${failure}.`,
    };
  }
  return { send, close: async () => {} };
}

/** The command keeps no state, so a later turn carries the conversation with it. */
function renderPrompt(messages: Message[]): string {
  if (messages.length === 1) return messages[0]!.content;
  const turns = messages.map(({ role, content }) => asData(role, content));
  return ["You are the assistant in this conversation. Write only your next reply.", ...turns].join("\n\n");
}
