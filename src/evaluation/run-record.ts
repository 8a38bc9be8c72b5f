import * as z from "zod";
import { spendSchema } from "../base/spend.ts";

const eventSchema = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["user", "assistant"]), text: z.string() }),
  z.object({
    type: z.literal("tool"),
    /** The agent's own name for the tool. */
    name: z.string(),
    kind: z.enum(["command", "read", "write", "other"]),
    /** The command line, the file's path, or the arguments as JSON. */
    input: z.string(),
    output: z.string(),
    /** Null where the agent does not say. A tool that is no command gives 0 or 1. */
    exitCode: z.int().nullable(),
  }),
  /** The agent loaded a skill. */
  z.object({ type: z.literal("skill"), name: z.string() }),
  /** One of the case's stubs was called. */
  z.object({ type: z.literal("stub"), command: z.string() }),
]);
export type TranscriptEvent = z.infer<typeof eventSchema>;
export type ToolEvent = Extract<TranscriptEvent, { type: "tool" }>;

const changeSchema = z.object({ path: z.string(), status: z.enum(["added", "changed", "deleted"]), diff: z.string() });
export type WorkspaceChange = z.infer<typeof changeSchema>;

const checkResultSchema = z.object({
  /** What was asked for, as a sentence. */
  check: z.string(),
  passed: z.boolean(),
  /** What was seen. */
  why: z.string(),
});
export type CheckResult = z.infer<typeof checkResultSchema>;

/**
 * Only a run that is `done` is graded. `timeout` includes a loop that used up its steps, and `no_reply` is a refusal,
 * a content filter, or a reply that was empty or cut off.
 */
const endSchema = z.enum(["done", "timeout", "crashed", "no_reply", "not_run"]);
export type RunEnd = z.infer<typeof endSchema>;

/** All that happened in one run of one case. */
const runSchema = z.object({
  passed: z.boolean(),
  end: endSchema,
  /** Why it is not `done`. It never quotes the case. */
  reason: z.string().nullable(),
  events: z.array(eventSchema),
  changes: z.array(changeSchema),
  checks: z.array(checkResultSchema),
  milliseconds: z.int(),
  spend: spendSchema,
});
export type Run = z.infer<typeof runSchema>;

export function countPassed(runs: Run[]): number {
  return runs.filter(({ passed }) => passed).length;
}

/** Not a number where there are no runs. */
export function passRateOf(runs: Run[]): number {
  return countPassed(runs) / runs.length;
}

/** The one case that best shows a comparison's result, with a run of each version. */
export const exampleSchema = z.object({ case: z.string(), before: runSchema, after: runSchema });
export type Example = z.infer<typeof exampleSchema>;

/** One run among those of an evaluation. */
export const keptRunSchema = z.object({
  /** Hashes of the version and of the case. */
  version: z.string(),
  case: z.string(),
  /** Of the other skills that were installed. */
  others: z.string(),
  /** Negative for a run that no verdict counts: one that went wrong, or a probe. */
  repeat: z.int(),
  id: z.string(),
  arm: z.enum(["before", "after"]),
  run: runSchema,
  /** Those of the skill's other files that it may have read. */
  opened: z.array(z.string()).optional(),
});
export type KeptRun = z.infer<typeof keptRunSchema>;
