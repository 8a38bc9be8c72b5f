import * as z from "zod";
import { argumentsSchema, describeInput } from "../../evaluation/agents/events/tool.ts";
import type { ToolEvent } from "../../evaluation/run-record.ts";
import { STOPPED, hold, originOf, refusalOf, type Format } from "./format.ts";

const lineOf = <const Type extends string, Shape extends z.ZodRawShape>(type: Type, data: Shape) =>
  z.object({ type: z.literal(type), data: z.object(data) });

const INVOCATION = { name: z.string(), trigger: z.string().nullish() };
const lineSchema = z.discriminatedUnion("type", [
  lineOf("session.start", { sessionId: z.string().optional(), context: z.object({ cwd: z.string() }) }),
  lineOf("user.message", { content: z.string(), source: z.string().nullish() }),
  lineOf("assistant.message", { content: z.string() }),
  lineOf("skill.invoked", INVOCATION),
  lineOf("skill.invoked_ref", INVOCATION),
  lineOf("abort", {}),
  lineOf("tool.execution_start", { toolCallId: z.string(), toolName: z.string(), arguments: z.unknown().optional() }),
  lineOf("tool.execution_complete", {
    toolCallId: z.string(),
    success: z.boolean(),
    shellExecution: z.object({ exitCode: z.int().nullish() }).nullish(),
    result: z.object({ content: z.string() }).nullish(),
    error: z.object({ message: z.string(), code: z.string().nullish() }).nullish(),
  }),
]);
const TYPES = new Set<unknown>(lineSchema.options.map(({ shape }) => shape.type.value));

const KINDS = new Map<string, ToolEvent["kind"]>([
  ["bash", "command"],
  ["powershell", "command"],
  ["view", "read"],
  ["create", "write"],
  ["edit", "write"],
]);
const STATUS = /\n?<[^<>\n]{0,60}with exit code (\d+)>\s*$/;
const REJECTED = /^The user rejected this tool call\.(?: User feedback:([^]*))?/;

export const copilot: Format = {
  recognises: (line) => TYPES.has(line.type) && "data" in line,

  open(emit) {
    const calls = new Map<string, ToolEvent>();
    // They are logged before the message that invoked them.
    const invoked = new Set<string>();
    return {
      read(line) {
        const parsed = TYPES.has(line.type) && lineSchema.safeParse(line).data;
        if (!parsed) return false;
        const { type, data } = parsed;
        if (type === "session.start") {
          emit({ type: "folder", path: data.context.cwd });
          emit(originOf(data.sessionId));
        } else if (type === "skill.invoked" || type === "skill.invoked_ref") {
          if (data.trigger === "user-invoked") invoked.add(data.name);
          else emit({ type: "skill", name: data.name });
        } else if (type === "assistant.message") {
          for (const name of invoked) emit({ type: "skill", name });
          invoked.clear();
          emit({ type: "assistant", text: data.content });
        } else if (type === "user.message") {
          if (!data.source?.startsWith("skill-")) emit({ type: "user", text: data.content });
        } else if (type === "abort") {
          [...calls.values(), STOPPED].forEach(emit);
          calls.clear();
        } else if (type === "tool.execution_start") {
          const kind = KINDS.get(data.toolName) ?? "other";
          const input = describeInput(kind, argumentsSchema.safeParse(data.arguments).data ?? {});
          hold(calls, data.toolCallId, { type: "tool", name: data.toolName, kind, input, output: "", exitCode: null });
        } else {
          const call = calls.get(data.toolCallId);
          calls.delete(data.toolCallId);
          const text = data.result?.content ?? data.error?.message ?? "";
          const [status = "", code = !data.success] = STATUS.exec(text.slice(-200)) ?? [];
          const output = text.slice(0, text.length - status.length);
          // `success` is true for a command that failed. One that a rule denied was not run.
          const exitCode = data.error?.code === "denied" ? null : (data.shellExecution?.exitCode ?? Number(code));
          const [rejection, reason] = REJECTED.exec(data.error?.message ?? "") ?? [];
          if (call && (rejection || data.error?.code === "rejected")) refusalOf(call, reason).forEach(emit);
          else if (call && (call.name !== "skill" || exitCode)) emit({ ...call, output, exitCode });
        }
        return true;
      },
    };
  },
};
