import * as z from "zod";
import { parseJson } from "../../base/json.ts";
import type { ToolEvent } from "../../evaluation/run-record.ts";
import { STOPPED, hold, textOf, type ConversationEvent, type Line } from "./format.ts";

/** The script of `bash -lc SCRIPT`, or the command as it is. */
export const commandSchema = z.union([
  z.string(),
  z.array(z.string()).transform((words) => (words[2] && /^-l?c$/.test(words[1]!) ? words[2] : words.join(" "))),
]);
const argumentsSchema = z.object({
  cmd: commandSchema.optional(),
  command: commandSchema.optional(),
  /** Of a command that was still running. */
  session_id: z.int().optional(),
});
const resultSchema = z.object({
  output: z.string(),
  exit_code: z.int().nullish(),
  metadata: z.object({ exit_code: z.int() }).optional(),
});

const SHELLS = new Set<unknown>(["shell", "shell_command", "exec_command", "write_stdin"]);
/** Newer models call their tools from JavaScript. */
const COMMAND_IN_SCRIPT = /\bcmd"?: ?("(?:[^"\\\n]|\\.){1,4000}")/g;
const PATCHED = /\*\*\* (?:Add|Update|Delete) File: (.{1,500}?)(?=\\n|$)/gm;
const HEADER = /^(?:.{1,80}\n){1,6}?Output:\n/;
const REFUSED = /^(?:(?:exec command|patch) |(?:Script error:\n)?\w+ failed\b.*Rejected\(.*)rejected by user/;

type Call = Pick<ToolEvent, "kind" | "input">;

/** Pairs the calls of a legacy rollout with their results, which it keeps only as the model saw them. */
export function openCalls(): (item: Line) => ConversationEvent[] | undefined {
  const unfinished = new Map<string, Call[]>();
  function takeOut(id: string): Call[] | undefined {
    const calls = unfinished.get(id);
    unfinished.delete(id);
    return calls;
  }
  function start({ name, input, arguments: given }: Line): Call[] {
    const parsed = SHELLS.has(name) ? argumentsSchema.safeParse(parseJson(String(given))).data : undefined;
    if (name === "write_stdin") return takeOut(`session ${parsed?.session_id}`) ?? [];
    const command = parsed?.cmd ?? parsed?.command;
    const text = command ?? textOf(input);
    const paths = Array.from(text.matchAll(PATCHED), ([, path]) => path!);
    if (paths.length > 0) return paths.map((path) => ({ kind: "write", input: path }));
    const inScript = Array.from(text.matchAll(COMMAND_IN_SCRIPT), ([, quoted]) => textOf(parseJson(quoted!)));
    return (command ? [command] : inScript).map((script) => ({ kind: "command", input: script }));
  }
  return (item) => {
    const id = String(item.call_id);
    if (item.type === "function_call" || item.type === "custom_tool_call") {
      hold(unfinished, id, start(item));
      return [];
    }
    const calls = /^(?:function|custom_tool)_call_output$/.test(String(item.type)) && takeOut(id);
    if (!calls) return undefined;
    const text = textOf(item.output);
    const [header = ""] = HEADER.exec(text) ?? [];
    const session = /^Process running with session ID (\d+)/m.exec(header);
    if (!session) return finish(calls, header, text.slice(header.length));
    hold(unfinished, `session ${session[1]}`, calls);
    return [];
  };
}

function finish(calls: Call[], header: string, body: string): ConversationEvent[] {
  const eventOf = (call: Call, output: string, exitCode: number | null) =>
    ({ type: "tool", name: call.kind, ...call, output, exitCode }) as const;
  const status = /^(?:Exit code:|Process exited with code) (-?\d+)/m.exec(header) ?? /^Exit code: (\d+)\n/.exec(body);
  if (status) return calls.map((call) => eventOf(call, body, Number(status[1])));
  const lines = body.trim();
  if (REFUSED.test(lines.slice(0, 2000))) return [...calls.map((call) => eventOf(call, "", null)), STOPPED];
  const results = lines.split("\n", calls.length + 1).map((line) => resultSchema.safeParse(parseJson(line)).data);
  // A script may print the output alone, and then all that is known is that it ran to its end.
  const byHeader = header.startsWith("Script completed") ? 0 : null;
  return calls.map((call, at) => {
    const result = results.length === calls.length ? results[at] : undefined;
    return eventOf(call, result?.output ?? body, result?.exit_code ?? result?.metadata?.exit_code ?? byHeader);
  });
}
