import { counted } from "../../base/text/markdown.ts";
import type { Case } from "../../evaluation/cases/case.ts";
import { runnerNameOf, type EvaluationContext, type Version } from "../../evaluation/context.ts";
import { describeUnreadable } from "../../evaluation/coverage.ts";
import { hashCase } from "../../evaluation/ensure-run.ts";
import { describeUnrunCritical, prepareExperiment, type Experiment, type Row } from "../../evaluation/experiment.ts";
import { proofOf } from "../../evaluation/proof.ts";
import { runExperiment, type ExperimentResult } from "../../evaluation/run-experiment.ts";
import { MARGIN, weighCase } from "../../evaluation/verdict/margin.ts";
import { testNonInferiority } from "../../evaluation/verdict/non-inferiority.ts";
import type { Cut } from "../../ledger/records/slimming.ts";

interface SlimmingInput {
  before: Version;
  after: Version;
  cases: Case[];
  unreadable: string[];
  cuts: readonly Cut[];
}

/**
 * Is `after` within the margin of `before`? `atFault` is the cut that stands in the way, if one does, and `guards` has a
 * case within the margin for each cut.
 */
export async function proveCuts(context: EvaluationContext, input: SlimmingInput) {
  const { cuts, cases } = input;
  context.budget.allowFor(cases.length);
  const experiment = await prepareExperiment(context, input);
  const { rows } = experiment;
  const covers = cuts.map((cut) => {
    const hashes = cases.filter(({ id }) => cut.cases.includes(id)).map(hashCase);
    return rows.flatMap((row, index) => (hashes.includes(hashCase(row.case)) ? index : []));
  });
  for (const index of covers.flat()) rows[index]!.aimed = true;

  const lack = describeUnreadable(input.unreadable);
  const uncovered = cuts.find((_, at) => covers[at]!.length === 0);
  const hindrance =
    lack ?? describeUnrunCritical(experiment) ?? (uncovered && "A cut has no case left that can be run.");
  const finding: ExperimentResult = hindrance
    ? { verdict: "inconclusive", reason: hindrance }
    : await runExperiment(experiment, testNonInferiority(rows, covers));
  if (finding.verdict === "passed") finding.reason = describePass(experiment);
  const blamed = cuts.find((_, at) => covers[at]!.some((index) => rows[index]!.case === finding.blamed?.case));
  const guards = covers.flatMap((indices) => indices.map((index) => rows[index]!).find(isWithinMargin)?.case ?? []);
  return { ...(await proofOf(experiment, finding)), atFault: lack ? undefined : (uncovered ?? blamed), guards };
}

function isWithinMargin(row: Row): boolean {
  return !row.dropped && weighCase(row).standing === "within_margin";
}

function describePass({ rows, context }: Experiment): string {
  const runner = runnerNameOf(context);
  const live = rows.filter((row) => !row.dropped);
  const covering = live.filter((row) => row.aimed);
  const within = covering.filter(isWithinMargin).length;
  const flaky = covering.length - within;
  const others = live.filter((row) => !row.aimed && row.after.includes(true)).length;
  return [
    `Not worse by more than the margin with ${runner}: the skill passed ${counted(within, "case")} on what is cut, and on fresh runs each is shown to keep more than ${100 * MARGIN}% of its passes.`,
    flaky > 0 && `Not counted, since the old text does not pass them steadily either: ${flaky}.`,
    others > 0 && `No harm showed on ${counted(others, "other case")}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
