import { SkillmendError, hasCode } from "../base/errors.ts";
import { mapConcurrently } from "./concurrently.ts";
import { runnerNameOf } from "./context.ts";
import { ensureRun } from "./ensure-run.ts";
import { noteOpened, type Experiment, type Row } from "./experiment.ts";
import { findOpened } from "./opened-files.ts";
import { checkForOutage } from "./outage.ts";
import { renderReason } from "./reason.ts";
import type { Comparison } from "./results.ts";
import type { Run } from "./run-record.ts";
import { Interruption, attributeTrouble, describeExcessTrouble } from "./trouble.ts";
import { countPasses } from "./verdict/runs.ts";
import type { Arm, SequentialTest, Verdict } from "./verdict/types.ts";

export interface ExperimentResult extends Pick<Comparison, "verdict" | "reason"> {
  cause?: Verdict["cause"];
  /** The case that stands most against the edit. */
  blamed?: Row;
}

/** Adds up to so many fresh cases to the experiment. */
type Draft = (count: number) => Promise<void>;

/** Makes the runs and drafts that a test asks for, until it has a verdict. Trouble is a finding too, never an exception. */
export async function runExperiment(
  experiment: Experiment,
  test: SequentialTest,
  draft?: Draft,
): Promise<ExperimentResult> {
  try {
    for (let step = test.next(); ; step = test.next()) {
      if (step.done) return await conclude(experiment, step.value);
      if ("draft" in step.value) await draft?.(step.value.draft);
      else await runBatch(experiment, step.value.run);
    }
  } catch (error) {
    if (error instanceof Interruption) return error.finding;
    if (!(error instanceof SkillmendError)) throw error;
    // An error is tried again later, which would not help with these.
    const lasting = hasCode(error, "budget", "slow_pattern", "too_large");
    return { verdict: lasting ? "inconclusive" : "error", reason: error.message };
  }
}

async function conclude(experiment: Experiment, verdict: Verdict): Promise<ExperimentResult> {
  await checkForOutage(experiment);
  const { context } = experiment;
  const runner = runnerNameOf(context);
  const excess = verdict.verdict === "passed" && describeExcessTrouble(experiment);
  const passes = ({ after, unaffected }: Row) => after.includes(true) || unaffected;
  const isBlind = verdict.cause === "no_regression" && !experiment.rows.some(passes);
  if (isBlind) return { verdict: "inconclusive", reason: `No case passes with ${runner}, so none could show harm.` };
  if (excess) return { verdict: "inconclusive", reason: excess };
  const blamed = experiment.rows[verdict.blamed[0] ?? -1];
  return { verdict: verdict.verdict, cause: verdict.cause, blamed, reason: renderReason(verdict, experiment, runner) };
}

async function runBatch(experiment: Experiment, batch: { index: number; arm: Arm }[]): Promise<void> {
  const { context } = experiment;
  const asked = new Map<string, number>();
  const wanted = batch.map(({ index, arm }) => {
    const row = experiment.rows[index]!;
    const repeat = asked.get(`${index} ${arm}`) ?? row[arm].length;
    asked.set(`${index} ${arm}`, repeat + 1);
    return { row, arm, repeat, run: null as Run | null };
  });
  const done = experiment.rows.reduce((sum, { before, after }) => sum + before.length + after.length, 0);
  context.onProgress(`Running cases: ${done} runs done, ${wanted.length} more now`);
  try {
    await mapConcurrently(wanted, context.concurrency, async (one) => {
      if (one.row.dropped) return;
      const run = await ensureRun(context, experiment.skills[one.arm], one.row.case, one);
      one.run = run.end === "done" ? run : await attributeTrouble(experiment, one, run);
    });
  } finally {
    for (const { row, arm, run } of wanted) {
      if (!run) continue;
      row[arm].push(run.passed);
      row.runs[arm].push(run);
      if (!experiment.changedFiles) continue;
      const opened = findOpened(context, experiment.skills[arm], row.case, run);
      const results = [...row.before, ...row.after];
      noteOpened(experiment, row, opened, { runs: results.length, passes: countPasses(results) });
    }
  }
}
