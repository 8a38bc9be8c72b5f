import { analysisSchema, conversationSchema, trialSchema } from "../records/trial.ts";

/** The subject of each is a trial's id. */
export const TRIAL_KINDS = {
  trials: { schema: trialSchema, stage: "trial_changed", next_step: "none" },
  conversations: { schema: conversationSchema, stage: "evaluator_complete", next_step: "analyst" },
  analyses: { schema: analysisSchema, stage: "analyst_complete", next_step: "proposer" },
};
