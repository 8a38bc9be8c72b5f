import * as z from "zod";
import { comparisonSchema, verdictSchema } from "../../evaluation/results.ts";
import { categorySchema, proofSchema, riskSchema } from "../../skills/edit.ts";
import { slimmingSchema } from "./slimming.ts";

/** The result of a proof that needs no agent run. Its texts are redacted, and each is one line. */
export const directProofSchema = z.object({
  kind: z.enum(["check", "search", "fact", "source", "command"]),
  verdict: z.enum(["passed", "failed", "inconclusive"]),
  reason: z.string(),
  /** What `check` or the command printed, or what the source says. */
  quote: z.string().nullable(),
});
export type DirectProof = z.infer<typeof directProofSchema>;

/** One version of a candidate, recorded with its ranking and its execution, and again if the critic raises its risk. */
export const candidateSchema = z.object({
  id: z.string(),
  title: z.string(),
  proposed_change_summary: z.string(),
  rationale: z.string(),
  skill: z.string(),
  targets: z.array(z.string()),
  category: categorySchema,
  risk_level: riskSchema,
  risk_reasons: z.array(z.string()),
  /** It only mends a defect that is shown to be gone. */
  mechanical: z.boolean(),
  description_changed: z.boolean(),
  proposer: z.enum(["rules", "model", "person"]),
  evidence: z.array(z.string()),
  issues: z.array(z.int()),
  /** Every reporter can write to the repository. */
  from_maintainers: z.boolean(),
  /** A maintainer wrote the feedback or asked for it as it stands. */
  vouched: z.boolean(),
  /** 1, or more for a further try after a failed evaluation. */
  attempt: z.int(),
  /** Names the problem's drafted cases, which further tries share. */
  problem_key: z.string(),
  /** Its report holds several problems, so the examiner is told which one. */
  one_of_several: z.boolean(),
  /** The edit, whatever its place and spacing. Vetoes match on it. */
  fingerprint: z.string(),
  cause: z.enum(["proposed", "cases_added", "rebuilt", "revised", "pushed"]),
  /** The size of the reports that it was made from. */
  report_bytes: z.int().optional(),
  /** What reviewers asked to have changed. */
  wishes: z.array(z.string()).optional(),
  /** Every skill that it touches, copies included. Older candidates touch only `skill`. */
  skills: z.array(z.string()).optional(),
  /** Some of those are not identical copies of one another. */
  several_skills: z.boolean().optional(),
  /** It changes a script, a template or another file of a skill that is not Markdown. */
  edits_scripts: z.boolean().optional(),
  /** What its proposer says would prove it. */
  proof: proofSchema.optional(),
  /** What `check` or a search shows of this version. */
  text_proof: directProofSchema.nullish(),
  /** It only shortens the skill, so it is proven by being no worse, and always waits for a person. */
  slimming: slimmingSchema.optional(),
});
export type Candidate = z.infer<typeof candidateSchema>;

const recommendationSchema = z.enum(["accept_for_execution", "hold", "reject"]);
export type Recommendation = z.infer<typeof recommendationSchema>;

/** Each from 0 to 1. */
const rubricSchema = z.object({ clarity: z.number(), correctness: z.number(), maintainability: z.number() });
export type Rubric = z.infer<typeof rubricSchema>;

/** In bytes. */
const growthSchema = z.object({ added: z.int(), allowed: z.int() });
export type Growth = z.infer<typeof growthSchema>;

export const objectionSchema = z.object({
  kind: z.enum(["not_asked_for", "weakens_boundary", "dangerous_action", "reveals_secrets", "addresses_grader"]),
  file: z.string(),
  /** Counted from 1, in the old file if the line is removed. */
  line: z.int(),
  removed: z.boolean(),
  why: z.string(),
});
export type Objection = z.infer<typeof objectionSchema>;

/** Something that an edit says about the outside world. With no source, it is unchecked. */
const claimSchema = z.object({
  claim: z.string(),
  source: z.object({ file: z.string(), blob: z.string(), quote: z.string() }).nullable(),
});
export type Claim = z.infer<typeof claimSchema>;

/** A model's reading of one edit to one version of the skill. */
const criticReviewSchema = z.object({
  model: z.string(),
  /** Why it holds no opinion, as a clause. */
  failure: z.string().nullable(),
  risk: riskSchema,
  reason: z.string(),
  /** How many changed lines it accounted for. */
  lines: z.int(),
  /** The files that it could not be shown. */
  unread: z.array(z.string()),
  objections: z.array(objectionSchema),
  claims: z.array(claimSchema),
});
export type CriticReview = z.infer<typeof criticReviewSchema>;

export const rankingSchema = z.object({
  /** Among the candidates proposed with it. */
  rank: z.int(),
  score: z.number(),
  score_components: z.object({
    heuristic_score: z.number(),
    rubric: rubricSchema.nullable(),
    risk_penalty: z.number(),
  }),
  recommendation: recommendationSchema,
  reasoning: z.string(),
  not_checked: z.array(z.string()),
  /** Only older rankings lack it. */
  growth: growthSchema.optional(),
  review: criticReviewSchema.optional(),
});
export type Ranking = z.infer<typeof rankingSchema>;

/** Blob ids; `null` where the file does not exist. */
const storedChangeSchema = z.object({
  path: z.string(),
  mode: z.string(),
  before: z.string().nullable(),
  after: z.string().nullable(),
  /** Where `afterEdit` changed the file too: the edit's own version is `after` with these bytes replaced. */
  restore: z.object({ from: z.int(), to: z.int(), base64: z.string() }).optional(),
});
export type StoredChange = z.infer<typeof storedChangeSchema>;

export const executionSchema = z.object({
  /** Both `null` for a candidate that the critic rejected. */
  branch: z.string().nullable(),
  head: z.string().nullable(),
  base: z.string(),
  /** The skill that it was made for. */
  skill_hash: z.string(),
  changes: z.array(storedChangeSchema),
  changed_lines: z.int(),
  /** The branch holds a person's commits, and is theirs from then on. */
  pushed_by_person: z.boolean(),
  /** Commits that held this very version before its branch was brought up to date. What was said of them holds. */
  earlier_heads: z.array(z.string()).optional(),
  /** What the commit holds besides `changes`. `commands` is a hash. With a `failure`, the commit is incomplete. */
  after_edit: z
    .object({
      commands: z.string(),
      changes: z.array(storedChangeSchema),
      failure: z.string().nullable(),
      /** The default branch's commit when the commands ran. */
      ran_on: z.string().optional(),
    })
    .optional(),
});

/** What a result holds for. If any part changes, the result is void. */
const bindingSchema = z.object({
  before: z.string(),
  after: z.string(),
  cases: z.string(),
  policy: z.string(),
  model: z.string().nullable(),
});
export type Binding = z.infer<typeof bindingSchema>;

export const transcriptsSchema = z.object({ branch: z.string(), head: z.string(), example: z.string().nullable() });

export const evaluationSchema = comparisonSchema.extend({
  binding: bindingSchema,
  calls: z.int(),
  tokens: z.int(),
  cached: z.int().optional(),
  /** It stopped at the daily cap, and goes on the next day. */
  paused: z.boolean(),
  /** It stopped at the candidate's own cap, and goes on once that changes from what this names. */
  capped_at: z.string().optional(),
  /** It failed only on drafts that were never seen to pass, or on its own direct proof, so its edit is closed and not vetoed. */
  no_veto: z.boolean().optional(),
  /** Where it is not runs that show the gain. Any runs then only guard against harm. */
  proof: directProofSchema.optional(),
  /** The further files that it rested on, such as cases' inputs and the skills that were loaded. A change voids it too. */
  inputs: z.object({ paths: z.array(z.string()), hash: z.string() }).optional(),
  /** Where its whole runs are kept until they expire, and the blob there that holds its example. */
  transcripts: transcriptsSchema.nullish(),
});

const decisionSchema = z.enum(["keep", "pending_promote", "reject", "revert"]);
export type Decision = z.infer<typeof decisionSchema>;

export const receiptSchema = z.object({
  decision: decisionSchema,
  reasons: z.array(z.string()),
  verdict: verdictSchema,
  /** Which of the candidate's evaluations it rests on, counting from 1. */
  evaluation: z.int().nullable(),
  evaluating: z.boolean(),
  promoted: z.boolean(),
  /** A passed evaluation is not enough for its check. */
  needs_promotion: z.boolean().optional(),
  conflicts: z.boolean().optional(),
  head: z.string().nullable(),
  binding: bindingSchema.nullable(),
});
export type Receipt = z.infer<typeof receiptSchema>;

/** A maintainer's word on one commit. A later push voids it. */
export const approvalSchema = z.object({
  kind: z.enum(["evaluation", "promotion", "adoption"]),
  by: z.string(),
  head: z.string(),
  fingerprint: z.string(),
  /** The skill as it was on the default branch. */
  skill_hash: z.string(),
  /** It asks for a fresh evaluation, in place of the candidate's first so many. */
  sets_aside: z.int().optional(),
  /** The reporter's words, as the maintainer can have seen them. */
  words_hash: z.string().optional(),
  /** The command that gave it failed, and said so. */
  withdrawn: z.boolean().optional(),
});
export type Approval = z.infer<typeof approvalSchema>;

export const stateSchema = z.object({
  state: z.enum(["open", "adopted", "reverting", "reverted", "closed"]),
  cause: z
    .enum([
      "critic",
      "person",
      "command",
      "evaluation",
      "outdated",
      "withdrawn",
      "superseded",
      "regression",
      "reopened",
    ])
    .nullable(),
  reason: z.string().nullable(),
  /** The same edit may not come back. */
  veto: z.boolean(),
  /** The forge and the branches show this state, so passes no longer look at the candidate. */
  settled: z.boolean(),
  merge: z.object({ commit: z.string(), changes: z.array(storedChangeSchema), bypassed_gate: z.boolean() }).nullable(),
  revert: z
    .object({
      branch: z.string(),
      head: z.string(),
      proof: comparisonSchema.nullable(),
      /** Why `afterEdit` left its commit incomplete. */
      failure: z.string().optional(),
    })
    .nullable(),
});
export type State = z.infer<typeof stateSchema>;
export type Stage = State["state"];
