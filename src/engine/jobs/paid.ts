import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { hasCode, type SkillmendError } from "../../base/errors.ts";
import { idOf } from "../../base/ids.ts";
import { maskCredentials } from "../../base/text/redact.ts";
import { metered, type EvaluationContext } from "../../evaluation/context.ts";
import { Budget } from "../../models/budget.ts";
import { billedTokens, spendSchema, type Spend } from "../../models/spend.ts";
import { dayOf } from "../../plan/retry.ts";
import { record, type JobHeader, type Plan, type Step } from "../../plan/steps.ts";
import { isRunsBranch } from "../../plan/transcripts.ts";
import { stage, write } from "../apply.ts";
import { readSpend } from "../read/details.ts";
import type { Context } from "../read/facts.ts";
import { TranscriptStore } from "./transcript-store.ts";

export const DAILY_CAP = "budget.perDay";

const OUTAGES = ["model_unavailable", "agent_failed", "no_sandbox"];
/** What a job can cause by itself. It is recorded, so that it cannot block the jobs behind it. */
const SETBACKS = [...OUTAGES, "bad_reply", "budget", "limit", "too_large", "slow_pattern"];
const PUBLISH_TRIES = 8;

export interface JobTools extends EvaluationContext {
  runs: TranscriptStore;
  /** Steps that hold even if the job goes on to fail. */
  progress: Plan;
}

/** Runs slow work within its caps, after a finished pass. Its spend is recorded, whatever becomes of its result. */
export async function runPaid(context: Context, job: JobHeader, work: (tools: JobTools) => Promise<Plan>) {
  const { ledger, project, config } = context;
  const { deadline, ...runner } = project.operator;
  const { onProgress, repository } = project;
  const unrecorded = join(repository.directory, "skillmend", "unrecorded-spend.json");
  // Nothing more is spent while the ledger does not take what was spent last time.
  if (existsSync(unrecorded)) {
    for (const [subject, spent] of debtSchema.parse(JSON.parse(readFileSync(unrecorded, "utf8"))))
      ledger.add("spend", subject, spent);
    await ledger.publish();
    rmSync(unrecorded);
  }
  const day = dayOf(context.now);
  // An Action's disk does not outlive its run, so it learns that the ledger takes a record before it spends.
  if (project.hosted && !repository.hasWritten) {
    ledger.add("spend", day, { calls: 0, tokens: 0 });
    await ledger.publishOnLatest();
  }
  const allow = async (subject: string, cap: Spend, setting: string) => {
    const spent = await readSpend(ledger, subject);
    return { ...cap, setting, calls: cap.calls - spent.calls, tokens: cap.tokens - billedTokens(spent) };
  };
  const caps = [
    allow(job.payer, config.budget.perCandidate, "budget.perCandidate"),
    allow(day, config.budget.perDay, DAILY_CAP),
  ];
  const budget = new Budget(await Promise.all(caps), () => deadline !== undefined && project.now() >= deadline);
  const runs = await TranscriptStore.read(context, job);
  const surroundings = { caseGlobs: config.cases, hide: [dirname(repository.directory)], onProgress };
  const tools: JobTools = { ...metered(runner, budget), ...surroundings, budget, runs, progress: [] };
  onProgress(job.description);

  let error: unknown = null;
  let plan: Plan;
  try {
    plan = await work(tools);
    for (const step of plan) if (step.do === "file") await write(context, step);
  } catch (thrown) {
    [error, plan] = [thrown, hasCode(thrown, ...SETBACKS) ? [failureOf(job, thrown)] : []];
  }
  const debt = budget.spent.calls > 0 ? [day, job.payer].map((subject) => [subject, budget.spent] as const) : [];
  try {
    const spend = debt.map(([subject, spent]) => record("spend", subject, spent));
    for (const step of [...spend, ...tools.progress, ...plan, ...(await runs.plan())]) stage(context, step);
    error = (await publish(context, job)) ?? error;
  } catch (thrown) {
    mkdirSync(dirname(unrecorded), { recursive: true });
    writeFileSync(unrecorded, JSON.stringify(debt));
    throw thrown;
  }
  if (error !== null && !hasCode(error, "push_refused", ...SETBACKS)) throw error as Error;
  runs.dropJournal();
  return { plan, stoppedBy: error };
}

const debtSchema = z.array(z.tuple([z.string(), spendSchema]));

function failureOf({ key }: JobHeader, { code, message }: SkillmendError): Step {
  return record("failures", idOf(key), { code, message: maskCredentials(message).slice(0, 600) }, { status: "failed" });
}

/** A paid-for result is worth a few tries. Returns the refusal, if only the spend could be pushed. */
async function publish(context: Context, job: JobHeader): Promise<SkillmendError | null> {
  const { ledger, project, overview } = context;
  // Git sends the whole tree under a new branch, unless it has the commit that the default branch has moved to.
  if (project.hosted && ledger.stagedMoves.some(({ branch }) => branch.startsWith("skillmend/"))) {
    const download = async () =>
      project.repository.downloadCommit((await project.repository.readBranches()).get(overview.defaultBranch)!);
    await download().catch(() => null);
  }
  let refusal: SkillmendError | null = null;
  for (let attempt = 1; ; attempt++) {
    try {
      await ledger.publishOnLatest();
      return refusal;
    } catch (error) {
      const moves = hasCode(error, "push_refused") ? ledger.stagedMoves : [];
      const runs = moves.find(({ branch }) => isRunsBranch(branch));
      // A ruleset or push protection may refuse the transcripts, and the verdict does not need them.
      if (runs) ledger.moveBranch({ ...runs, to: runs.from });
      else if (moves.length > 0) {
        ledger.keepOnlyAdditive();
        stage(context, failureOf(job, (refusal = error as SkillmendError)));
      } else if (attempt >= (hasCode(error, "lost_race") ? PUBLISH_TRIES : 3)) throw error;
    }
  }
}
