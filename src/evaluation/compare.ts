import type { Case } from "./cases/case.ts";
import type { EvaluationContext, Version } from "./context.ts";
import { describeUnreadable } from "./coverage.ts";
import { prepareExperiment, type Experiment, type Row } from "./experiment.ts";
import { copiesCase, rewriteOf } from "./held-out.ts";
import { proofOf, type Proof } from "./proof.ts";
import { runExperiment, type ExperimentResult } from "./run-experiment.ts";
import { testComparison, testRegression } from "./verdict/decide.ts";
import type { SequentialTest } from "./verdict/types.ts";

const RESULTS = { passed: "same", failed: "worse", inconclusive: "unclear", error: "error", none: "unclear" } as const;

/** What a person's own change does, on the cases as they are. `before` is null for a new skill. */
export async function compareChange(
  context: EvaluationContext,
  input: { before: Version | null; after: Version; cases: Case[]; unreadable: string[] },
) {
  context.budget.allowFor(input.cases.length);
  const experiment = await prepareExperiment(context, input);
  const rewrite = rewriteOf(experiment.skills);
  const quoted = input.before ? experiment.rows.filter((row) => copiesCase(rewrite, row.case, "")) : [];
  for (const row of quoted) row.heldOut = false;
  const finding = await conclude(experiment, testComparison, describeUnreadable(input.unreadable));
  if (quoted.length > 0)
    finding.reason += ` The change quotes ${quoted.length} of the cases, so those cannot show a gain.`;
  const result = finding.cause === "better" ? ("better" as const) : RESULTS[finding.verdict];
  return { result, identical: experiment.identical, ...(await proofOf(experiment, finding)) };
}

/** Has any case got worse? `regressed` is set only once that is confirmed. */
export async function findRegression(
  context: EvaluationContext,
  input: { before: Version; after: Version; cases: Case[] },
): Promise<Proof & { regressed: Case | null }> {
  const experiment = await prepareExperiment(context, input);
  const finding = await conclude(experiment, testRegression, null);
  const regressed = finding.verdict === "failed" ? (finding.blamed?.case ?? null) : null;
  return { ...(await proofOf(experiment, finding)), regressed };
}

async function conclude(
  experiment: Experiment,
  test: (rows: Row[]) => SequentialTest,
  lack: string | null,
): Promise<ExperimentResult> {
  const { identical, rows, notRun } = experiment;
  if (identical) return { verdict: "passed", reason: "The skill has not changed." };
  if (lack) return { verdict: "inconclusive", reason: lack };
  if (rows.length > 0) return runExperiment(experiment, test(rows));
  if (notRun.length > 0) return { verdict: "inconclusive", reason: "No case can be run." };
  return {
    verdict: "inconclusive",
    reason: "It has no case that this change bears on. Write some in its evals folder.",
  };
}
