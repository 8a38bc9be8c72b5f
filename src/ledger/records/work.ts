import * as z from "zod";
import { spendSchema } from "../../base/spend.ts";
import { comparisonSchema } from "../../evaluation/results.ts";
import { transcriptsSchema } from "./candidate.ts";

/** A command, a review or a ticked box that was taken up. Its record is why it is carried out only once. */
export const commandSchema = z.object({
  verb: z.string(),
  by: z.string(),
  thread: z.int().nullable(),
  /** `pending` waits for a job, which adds the final record. */
  result: z.enum(["done", "refused", "pending"]),
  /** Markdown. */
  reply: z.string(),
  /** The commit it was given for. */
  head: z.string().nullable(),
});
export type CommandRecord = z.infer<typeof commandSchema>;

/** A maintainer asked for a proposal on an issue, as its text then stood. */
export const requestSchema = z.object({ by: z.string(), text_hash: z.string(), comment: z.int().nullable() });

/** The drafted cases that are kept to guard the fix of one problem. */
export const examSchema = z.object({ cases: z.string().nullable(), note: z.string().nullable() });

/** What the proposer of one problem has learnt from, and what can therefore prove no gain. */
export const reproductionSchema = z.object({
  /** The text of the cases that were drafted to bring the fault out. */
  cases: z.string(),
  /** Cases on which it was shown an earlier edit failing. */
  seen: z.array(z.object({ id: z.string(), prompt: z.string() })),
});

/** Results of single runs by the hashes of the version and the case, as a string of 1 (passed), 0 (failed) and . (not run). */
export const runsSchema = z.object({
  results: z.record(z.string(), z.string()),
  /** Under the same keys, the skill's other files that any of those runs opened. `*` stands for any file. */
  opened: z.record(z.string(), z.array(z.string())).optional(),
});

/** A job that could not finish, and is tried again later. */
export const failureSchema = z.object({ code: z.string(), message: z.string() });

/** The verdicts on a person's own pull request. */
export const reviewSchema = z.object({
  head: z.string(),
  skills: z.array(
    comparisonSchema.extend({
      skill: z.string(),
      /** What was compared. Without it, the record holds for `head` alone. */
      version: z.string().optional(),
      better: z.boolean().optional(),
      /** It is unclear, and the last verdict on this skill was a failure, which therefore stands. */
      after_failure: z.boolean().optional(),
      /** Its cases were drafted from the diff. */
      drafted: z.boolean().optional(),
      /** On the cases that the pull request adds. */
      own: comparisonSchema.optional(),
      /** The command that it answers. */
      asked: z.string().nullish(),
      transcripts: transcriptsSchema.nullish(),
      spend: spendSchema.optional(),
    }),
  ),
});
export type Review = z.infer<typeof reviewSchema>;

/** The last look at a skill that has adopted candidates. */
export const watchSchema = z.object({
  skill: z.string(),
  candidates: z.array(z.string()),
  /** Cases that passed at adoption and now fail, with no candidate to blame. */
  failing: z.array(z.string()),
});

/** Counted, never read: a PR let through the caps, an outsider's report that was read, a question that was asked, or a skill that was searched for reverts. */
export const tickSchema = z.object({});

/** The pull requests of people's whose check and comment are up to date, so that an idle pass asks nothing about them. */
export const shownSchema = z.object({ keys: z.array(z.string()) });
