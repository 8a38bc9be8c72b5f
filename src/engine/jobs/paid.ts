import { dirname } from "node:path";
import { hasCode } from "../../base/errors.ts";
import { spentSince, type Spend } from "../../base/spend.ts";
import { metered, type EvaluationContext } from "../../evaluation/context.ts";
import { Budget } from "../../models/budget.ts";
import { dayOf } from "../../plan/retry.ts";
import { record, type JobHeader, type Plan } from "../../plan/steps.ts";
import { write } from "../apply.ts";
import type { Context } from "../read/facts.ts";
import { readAllowances } from "./caps.ts";
import { SavedAnswers } from "./saved-answers.ts";
import { publishingOnSignal } from "./signals.ts";
import { SpendJournal } from "./spend-journal.ts";
import { TranscriptStore } from "./transcript-store.ts";
import { Unpublished, failureOf, resultOf } from "./unpublished.ts";

const OUTAGES = ["model_unavailable", "agent_failed", "no_sandbox"];
/** What a job can cause by itself. It is recorded, so that it cannot block the jobs behind it. */
const SETBACKS = [...OUTAGES, "bad_reply", "budget", "limit", "too_large", "slow_pattern"];

export interface JobTools extends EvaluationContext {
  runs: TranscriptStore;
  answers: SavedAnswers;
  /** A job may set it to give the steps that hold however it ends, even if it is stopped half-way. */
  readProgress?: () => Promise<Plan>;
}

type Work = (tools: JobTools) => Promise<Plan>;

/**
 * Runs slow work within its caps, after a finished pass. Its spend is recorded, whatever becomes of its result. It
 * publishes both, unless the context has somewhere to keep them for a later pass.
 */
export async function runPaid(context: Context & { unpublished?: Unpublished }, job: JobHeader, work: Work) {
  if (context.unpublished) return spend(context, context.unpublished, job, work);
  const unpublished = await Unpublished.open(context.project);
  return publishingOnSignal(unpublished, async () => {
    const { plan, stoppedBy } = await spend(context, unpublished, job, work);
    return { plan, stoppedBy: (await unpublished.publish()) ?? stoppedBy };
  });
}

async function spend(context: Context, unpublished: Unpublished, job: JobHeader, work: Work) {
  const { project, config } = context;
  const { deadline, ...runner } = project.operator;
  const { onProgress, repository } = project;
  const day = dayOf(context.now);
  // An Action's disk does not outlive its run, so it learns that the ledger takes a record before it spends.
  if (project.hosted && !repository.hasWritten) {
    unpublished.add(context, job, [record("spend", day, { calls: 0, tokens: 0 })]);
    await unpublished.publish();
  }
  let [checkpoint, ending]: (Promise<unknown> | undefined)[] = [];
  const isOutOfTime = () => unpublished.isStopped || (deadline !== undefined && project.now() >= deadline);
  // A call that began after the job's end would be in no record.
  const budget = new Budget(await readAllowances(context, config, job.payer), () => isOutOfTime() || !!ending);
  const runs = await TranscriptStore.read(context, job);
  const answers = new SavedAnswers(repository.directory, job.key);
  const surroundings = { caseGlobs: config.cases, hide: [dirname(repository.directory)], onProgress };
  const paying = metered(runner, budget);
  const model = paying.model && answers.before(paying.model);
  const tools: JobTools = { ...paying, ...surroundings, model, budget, runs, answers };

  let recorded: Partial<Spend> = {};
  const planSpend = (spent: Spend): Plan => {
    const more = spentSince(spent, recorded);
    return Object.values(more).some(Boolean) ? [day, job.payer].map((subject) => record("spend", subject, more)) : [];
  };
  const journal = new SpendJournal(repository);
  const writeJournal = () => journal.write([resultOf(context, job, planSpend(budget.committed))]);
  budget.onChange = writeJournal;
  const keep = async (plan: Plan, { isLast = false, isDone = false } = {}) => {
    const kept = await runs.plan(isDone);
    const spent = isLast ? budget.committed : { ...budget.spent };
    unpublished.add(context, job, [...planSpend(spent), ...plan, ...kept]);
    recorded = spent;
    if (isLast) journal.discard();
    else writeJournal();
  };
  runs.onAdded = () => {
    if (!project.hosted || !unpublished.isOverdue || checkpoint || ending) return;
    // If it fails, the next run tries again, and the job's end does at the latest.
    const saving = keep([]).then(() => unpublished.publish());
    checkpoint = saving.catch(() => null).then(() => (checkpoint = undefined));
  };
  const end = async (plan: Plan, isDone: boolean) => {
    await (ending ??= (async () => {
      await checkpoint;
      await keep([...((await tools.readProgress?.()) ?? []), ...plan], { isLast: true, isDone });
      runs.close();
    })().finally(() => journal.abandon()));
  };
  unpublished.interruptJob = () => end([], false);
  onProgress(job.description);

  let error: unknown = null;
  let plan: Plan;
  try {
    plan = await work(tools);
    for (const step of plan) if (step.do === "file") await write(context, step);
  } catch (thrown) {
    [error, plan] = [thrown, hasCode(thrown, ...SETBACKS) ? [failureOf(job.key, thrown)] : []];
  }
  const isPaused = unpublished.isStopped || hasCode(error, "budget") || (error !== null && isOutOfTime());
  const isOutage = hasCode(error, "model_unavailable", "no_sandbox");
  await end(unpublished.isStopped ? [] : plan, !isPaused && !isOutage);
  // An answer may be what the job fails on, so one that got no further than last time asks afresh.
  if (!isPaused && !(isOutage && answers.hasGrown)) answers.discard();
  unpublished.interruptJob = null;
  if (error !== null && !hasCode(error, ...SETBACKS)) throw error as Error;
  return { plan, stoppedBy: error };
}
