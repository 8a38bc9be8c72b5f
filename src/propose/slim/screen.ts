import { SkillmendError } from "../../base/errors.ts";
import type { Case } from "../../evaluation/cases/case.ts";
import { mapConcurrently } from "../../evaluation/concurrently.ts";
import type { EvaluationContext, Version } from "../../evaluation/context.ts";
import { ensureRun } from "../../evaluation/ensure-run.ts";
import { prepareExperiment } from "../../evaluation/experiment.ts";
import { runExperiment } from "../../evaluation/run-experiment.ts";
import { loadingOf } from "../../evaluation/runnable.ts";
import { passesWithOldText, screenCut } from "../../evaluation/verdict/non-inferiority.ts";
import type { Kept, Slimming } from "../../ledger/records/slimming.ts";

/** Tries one cut alone, so that what it breaks is laid to no other. Gives the ids of its cases that count, or why it stays. */
export async function tryCut(
  context: EvaluationContext,
  input: { before: Version; after: Version; cases: Case[] },
): Promise<{ cases: string[] } | { cause: Kept["cause"] }> {
  const experiment = await prepareExperiment(context, input);
  const { verdict, reason, cause } = await runExperiment(experiment, screenCut(experiment.rows));
  // Runs that were cut short say nothing of the cut, so the job is taken up again later.
  if (verdict === "error") throw new SkillmendError("model_unavailable", reason, "");
  if (!cause && context.budget.reached) throw new SkillmendError("budget", reason, "");
  if (verdict === "passed") return { cases: experiment.rows.filter(passesWithOldText).map((row) => row.case.id) };
  return { cause: verdict === "failed" ? "needed" : cause ? "uncovered" : "unproven" };
}

/** One run of each case with the skill, and one with none. A case on what gets loaded would fail for that alone. */
export async function measureBaseline(
  context: EvaluationContext,
  version: Version,
  given: Case[],
): Promise<Slimming["baseline"]> {
  const cases = given.filter((each) => loadingOf(each) === "told");
  const { rows, skills } = await prepareExperiment(context, { before: null, after: version, cases });
  context.onProgress(`Running ${rows.length} cases with no skill`);
  const pairs = await mapConcurrently(rows, context.concurrency, async (row) => [
    await ensureRun(context, skills.after, row.case, { arm: "before", repeat: 0 }),
    await ensureRun(context, skills.before, row.case, { arm: "after", repeat: 0 }),
  ]);
  const graded = pairs.filter((pair) => pair.every(({ end }) => end === "done"));
  const countOn = (side: number) => graded.filter((pair) => pair[side]!.passed).length;
  return countOn(0) > 0 ? { cases: graded.length, with_skill: countOn(0), without: countOn(1) } : null;
}
