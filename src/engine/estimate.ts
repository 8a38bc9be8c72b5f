import { sumSpend, type Spend } from "../base/spend.ts";
import { readEntry } from "../evaluation/contents.ts";
import { estimateSpend } from "../evaluation/estimate.ts";
import type { Job } from "../plan/steps.ts";
import { readSuite } from "./jobs/evaluate.ts";
import { findSkillAt, type Context } from "./read/facts.ts";

/** What a verdict on a good edit takes in the gate's simulation. The drafts are taken to be text with a rubric. */
const RUNS = { perCase: 3, ofDrafts: 24, perCut: 20 };
const USUAL_CUTS = 5;
/** The questions of the proposer, the examiner and the critic, each of which holds the skill. */
const QUESTIONS = { propose: 8, critique: 1, revise: 3, route: 1, evaluate: 1, slim: 12, review: 0, watch: 0 };
const TOKENS = { question: 4000, draftRun: 2000 };

/** What a job and those that follow from it may cost. Null where its own plan has to say. `cuts` is for a slimming. */
export async function estimateJob(context: Context, job: Job, cuts = USUAL_CUTS): Promise<Spend | null> {
  if (job.kind === "trial") return null;
  const path = job.kind === "propose" ? job.assignment.skill : job.skill;
  const skillAt = path === undefined ? null : findSkillAt(context, path);
  const length = skillAt ? (await readEntry({ files: skillAt.tree, skill: skillAt.skill })).length : 0;
  const cases = skillAt ? (await readSuite(skillAt)).cases : [];
  const questions = QUESTIONS[job.kind];
  const drafts = job.kind === "slim" ? RUNS.perCut * cuts : questions > 0 && skillAt ? RUNS.ofDrafts : 0;
  return sumSpend([
    { calls: questions, tokens: Math.round(questions * (TOKENS.question + length / 4)) },
    { calls: 2 * drafts, tokens: Math.round(drafts * (TOKENS.draftRun + length / 4)) },
    estimateSpend(context.project.operator, length, cases, job.kind === "watch" ? 1 : RUNS.perCase),
  ]);
}
