import { dirname } from "node:path";
import { hasCode } from "../../base/errors.ts";
import { billedTokens, type Spend } from "../../base/spend.ts";
import { metered, type EvaluationContext } from "../../evaluation/context.ts";
import { Budget } from "../../models/budget.ts";
import { dayOf } from "../../plan/retry.ts";
import { record, type JobHeader, type Plan } from "../../plan/steps.ts";
import { write } from "../apply.ts";
import { readSpend } from "../read/details.ts";
import type { Context } from "../read/facts.ts";
import { publishingOnSignal } from "./signals.ts";
import { TranscriptStore } from "./transcript-store.ts";
import { Unpublished, failureOf } from "./unpublished.ts";

export const DAILY_CAP = "budget.perDay";

const OUTAGES = ["model_unavailable", "agent_failed", "no_sandbox"];
/** What a job can cause by itself. It is recorded, so that it cannot block the jobs behind it. */
const SETBACKS = [...OUTAGES, "bad_reply", "budget", "limit", "too_large", "slow_pattern"];

export interface JobTools extends EvaluationContext {
  runs: TranscriptStore;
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
  const { ledger, project, config } = context;
  const { deadline, ...runner } = project.operator;
  const { onProgress, repository } = project;
  const day = dayOf(context.now);
  // An Action's disk does not outlive its run, so it learns that the ledger takes a record before it spends.
  if (project.hosted && !repository.hasWritten) {
    unpublished.add(context, job, [record("spend", day, { calls: 0, tokens: 0 })]);
    await unpublished.publish();
  }
  const allow = async (subject: string, cap: Spend, setting: string) => {
    const spent = await readSpend(ledger, subject);
    return { ...cap, setting, calls: cap.calls - spent.calls, tokens: cap.tokens - billedTokens(spent) };
  };
  const caps = [
    allow(job.payer, config.budget.perCandidate, "budget.perCandidate"),
    allow(day, config.budget.perDay, DAILY_CAP),
  ];
  const isOutOfTime = () => unpublished.isStopped || (deadline !== undefined && project.now() >= deadline);
  const budget = new Budget(await Promise.all(caps), isOutOfTime);
  const runs = await TranscriptStore.read(context, job);
  const surroundings = { caseGlobs: config.cases, hide: [dirname(repository.directory)], onProgress };
  const tools: JobTools = { ...metered(runner, budget), ...surroundings, budget, runs };

  let recorded: Partial<Spend> = {};
  const keep = async (plan: Plan) => {
    const [kept, spent] = [await runs.plan(), { ...budget.spent }];
    const more = difference(spent, recorded);
    const spending = Object.values(more).some(Boolean) ? [day, job.payer] : [];
    unpublished.add(context, job, [...spending.map((subject) => record("spend", subject, more)), ...plan, ...kept]);
    recorded = spent;
  };
  let [checkpoint, ending]: (Promise<unknown> | undefined)[] = [];
  runs.onAdded = () => {
    if (!project.hosted || !unpublished.isOverdue || checkpoint || ending) return;
    // If it fails, the next run tries again, and the job's end does at the latest.
    const saving = keep([]).then(() => unpublished.publish());
    checkpoint = saving.catch(() => null).then(() => (checkpoint = undefined));
  };
  const end = async (plan: Plan) => {
    await (ending ??= (async () => {
      await checkpoint;
      await keep([...((await tools.readProgress?.()) ?? []), ...plan]);
      runs.close();
    })());
  };
  unpublished.interruptJob = () => end([]);
  onProgress(job.description);

  let error: unknown = null;
  let plan: Plan;
  try {
    plan = await work(tools);
    for (const step of plan) if (step.do === "file") await write(context, step);
  } catch (thrown) {
    [error, plan] = [thrown, hasCode(thrown, ...SETBACKS) ? [failureOf(job.key, thrown)] : []];
  }
  await end(unpublished.isStopped ? [] : plan);
  unpublished.interruptJob = null;
  if (error !== null && !hasCode(error, ...SETBACKS)) throw error as Error;
  return { plan, stoppedBy: error };
}

function difference(spent: Spend, recorded: Partial<Spend>): Spend {
  const more = { ...spent };
  for (const key of Object.keys(spent) as (keyof Spend)[]) more[key] = (spent[key] ?? 0) - (recorded[key] ?? 0);
  return more;
}
