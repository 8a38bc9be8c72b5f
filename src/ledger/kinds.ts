import * as z from "zod";
import { spendSchema } from "../base/spend.ts";
import * as candidate from "./records/candidate.ts";
import { proposalSchema, reportSchema } from "./records/evidence.ts";
import * as trial from "./records/trial.ts";
import * as work from "./records/work.ts";

export const LEDGER_BRANCH = "skillmend-ledger";
export const FORMAT_VERSION = 1;

/** What every record starts with. */
export const envelopeSchema = z.object({
  version: z.literal(FORMAT_VERSION),
  run_id: z.string(),
  timestamp: z.iso.datetime(),
  stage: z.string(),
  status: z.enum(["success", "failed"]),
  /** The default branch's commit when it was written, and what it is about. */
  truth_anchor: z.object({ commit: z.string(), subject: z.string() }),
  next_step: z.string(),
  next_owner: z.enum(["skillmend", "person", "none"]),
});
export type Envelope = z.infer<typeof envelopeSchema>;

function kind<Schema extends z.ZodObject>(schema: Schema, stage: string, next_step = "none") {
  return { schema, stage, next_step };
}

/** Each is a folder of the ledger. */
export const KINDS = {
  reports: kind(reportSchema, "intake_complete", "proposer"),
  requests: kind(work.requestSchema, "requested", "proposer"),
  proposals: kind(proposalSchema, "evidence_answered"),
  reproductions: kind(work.reproductionSchema, "reproduction_kept", "proposer"),
  candidates: kind(candidate.candidateSchema, "proposer_complete", "critic"),
  rankings: kind(candidate.rankingSchema, "critic_complete", "executor"),
  executions: kind(candidate.executionSchema, "executor_complete", "gate"),
  exams: kind(work.examSchema, "examiner_complete", "evaluation"),
  evaluations: kind(candidate.evaluationSchema, "evaluation_complete", "gate"),
  receipts: kind(candidate.receiptSchema, "gate_complete"),
  approvals: kind(candidate.approvalSchema, "approved", "gate"),
  states: kind(candidate.stateSchema, "state_changed"),
  admissions: kind(work.tickSchema, "admitted", "pull_request"),
  commands: kind(work.commandSchema, "command_taken"),
  reviews: kind(work.reviewSchema, "review_complete"),
  shown: kind(work.shownSchema, "pulls_shown"),
  watches: kind(work.watchSchema, "watch_complete"),
  versions: kind(work.tickSchema, "version_seen"),
  runs: kind(work.runsSchema, "runs_kept"),
  spend: kind(spendSchema, "spent"),
  questions: kind(work.tickSchema, "question_asked"),
  quotas: kind(work.tickSchema, "report_counted"),
  failures: kind(work.failureSchema, "job_failed", "retry"),
  trials: kind(trial.trialSchema, "trial_changed"),
  conversations: kind(trial.conversationSchema, "evaluator_complete", "analyst"),
  analyses: kind(trial.analysisSchema, "analyst_complete", "proposer"),
};

export type Kind = keyof typeof KINDS;
export type Content<K extends Kind> = z.infer<(typeof KINDS)[K]["schema"]>;
export type Stored<K extends Kind> = Content<K> & Envelope;
