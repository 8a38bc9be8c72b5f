import * as z from "zod";

const passageSchema = z.object({
  /** Its first words, redacted. */
  excerpt: z.string(),
  kind: z.enum(["repeat", "default", "detail"]),
  /** The proposer's reason. */
  why: z.string(),
});

const cutSchema = passageSchema.extend({
  /** Lines of the entry file, from 0, up to but not including `to`. The hash of their text finds them once they shift. */
  from: z.int(),
  to: z.int(),
  hash: z.string(),
  /** Where it moves to, from the skill's folder, and the words before the link that is left. */
  reference: z.object({ file: z.string(), pointer: z.string() }).nullable(),
  /** The ids of the cases that exercise it, and that the skill passed. */
  cases: z.array(z.string()),
});
export type Cut = z.infer<typeof cutSchema>;

/** A passage that was put forward, and stays. */
const keptSchema = passageSchema.extend({
  cause: z.enum(["boundary", "uncovered", "needed", "unproven", "fault", "limit", "linked", "pointer", "vetoed"]),
  /** The rejected or reverted slimming that cut it. */
  vetoed_as: z.string().optional(),
});
export type Kept = z.infer<typeof keptSchema>;

export const slimmingSchema = z.object({
  cuts: z.array(cutSchema),
  kept: z.array(keptSchema),
  /** Estimates for the entry file. */
  tokens: z.object({ before: z.int(), after: z.int() }),
  /** How many of so many cases passed in one run with the skill, and in one with none. */
  baseline: z.object({ cases: z.int(), with_skill: z.int(), without: z.int() }).nullable(),
});
export type Slimming = z.infer<typeof slimmingSchema>;

export function keep({ excerpt, kind, why }: Cut, cause: Kept["cause"]): Kept {
  return { excerpt, kind, why, cause };
}
