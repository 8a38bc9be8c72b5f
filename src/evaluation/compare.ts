import { isUtf8 } from "node:buffer";
import { SkillmendError } from "../records/errors.ts";
import type { Run } from "../records/run.ts";
import type { Case } from "./cases/case.ts";
import { mapConcurrently } from "./concurrently.ts";
import type { EvaluationContext, Version } from "./context.ts";
import { describeMissingCoverage } from "./coverage.ts";
import { ensureRun } from "./ensure-run.ts";
import {
  prepareExperiment,
  reportExperiment,
  runExperiment,
  type Experiment,
  type Finding,
  type Proof,
} from "./experiment.ts";
import { copiesCase, overlaps, type Rewrite } from "./held-out.ts";
import { readSkillSet, type SkillSet } from "./skill-set.ts";
import { decideNextChangeStep, decideNextRegressionStep, decideNextStep } from "./verdict/decide.ts";

interface Versions {
  before: Version;
  after: Version;
  cases: Case[];
}

interface Candidate extends Versions {
  /** Case files that are broken. */
  unreadable: string[];
  /** Ids of the cases aimed at the problem. */
  aimed: ReadonlySet<string>;
  /** The report's text. */
  seenByProposer: string;
  /** Ids of the cases that the proposer learnt from. */
  usedCases: ReadonlySet<string>;
}

/** Is `after` better than `before` on held-out cases? A run that cannot be made is a verdict too, never an exception. */
export async function compareVersions(context: EvaluationContext, input: Candidate): Promise<Proof> {
  const { aimed, usedCases, seenByProposer: report } = input;
  const experiment = await prepareExperiment(context, input);
  const rewrite = rewriteOf(experiment);
  for (const row of experiment.rows) {
    const { id, prompt } = row.case;
    row.aimed = aimed.has(id);
    row.heldOut &&= !usedCases.has(id) && !overlaps(prompt, report) && !copiesCase(rewrite, row.case, report);
  }
  const findLack = () => describeRefusal(experiment, input.unreadable);
  return reportExperiment(experiment, await runExperiment(context, experiment, decideNextStep, findLack));
}

type Change = "better" | "same" | "worse" | "unclear" | "error";

/** What a person's own change does, on the cases as they are. `before` is null for a new skill. */
export async function compareChange(
  context: EvaluationContext,
  input: Omit<Versions, "before"> & { before: Version | null; unreadable: string[] },
): Promise<Proof & { result: Change; identical: boolean }> {
  const experiment = await prepareExperiment(context, input);
  const { identical } = experiment;
  const findLack = () =>
    describeUnreadable(input.unreadable) ??
    (input.cases.length === 0 ? "It has no cases. Write some in its evals folder." : null);
  const finding: Finding = identical
    ? { verdict: "passed", reason: "The skill has not changed." }
    : await runExperiment(context, experiment, decideNextChangeStep, findLack);
  const passed = finding.cause === "better" ? "better" : "same";
  const result = ({ passed, failed: "worse", inconclusive: "unclear", error: "error", none: "unclear" } as const)[
    finding.verdict
  ];
  return { result, identical, ...(await reportExperiment(experiment, finding)) };
}

/** Has any case got worse? `regressed` is set only once that is confirmed. */
export async function findRegression(
  context: EvaluationContext,
  input: Versions,
): Promise<Proof & { regressed: Case | null }> {
  const experiment = await prepareExperiment(context, input);
  const finding: Finding = experiment.identical
    ? { verdict: "passed", reason: "The skill has not changed." }
    : await runExperiment(context, experiment, decideNextRegressionStep);
  const regressed = finding.verdict === "failed" ? (finding.blamed ?? null) : null;
  return { ...(await reportExperiment(experiment, finding)), regressed };
}

/** The cases that fail twice and never pass, each with a failing run. */
export async function findFailures(
  context: EvaluationContext,
  version: Version,
  cases: Case[],
): Promise<{ case: Case; run: Run }[]> {
  const skills = await readSkillSet(version, context.caseGlobs);
  context.onProgress(`Running ${cases.length} cases`);
  const failures = await mapConcurrently(cases, context.concurrency, async (each) => {
    for (let repeat = 0; ; repeat++) {
      const run = await ensureRun(context, skills, each, { arm: "after", repeat });
      if (run.passed || run.end === "not_run") return [];
      if (run.end !== "done") throw new SkillmendError("agent_failed", `${run.reason}`, `That was case ${each.id}.`);
      if (repeat > 0) return [{ case: each, run }];
    }
  });
  return failures.flat();
}

/** Why no number of runs could prove this candidate. */
function describeRefusal(
  { identical, descriptionChanged, rows, notRun }: Experiment,
  unreadable: string[],
): string | null {
  if (identical) return "The agent would see the same files before and after, so there is nothing to compare.";
  if (unreadable.length > 0) return describeUnreadable(unreadable);
  const critical = notRun.find((each) => each.case.critical);
  if (critical) return `The critical case ${critical.case.id} cannot be run: ${critical.why}.`;

  const heldOut = rows.filter((row) => row.heldOut).map((row) => row.case);
  const lacksTriggers =
    descriptionChanged && ![true, false].every((wanted) => heldOut.some(({ trigger }) => trigger === wanted));
  const lack = lacksTriggers
    ? "The description changed, so triggering must be tested. Add a case that should trigger the skill and a near miss that should not."
    : describeMissingCoverage(heldOut);
  if (!lack) return null;
  const seen = rows.length - heldOut.length;
  return [
    lack,
    "Cases count once they are on the default branch.",
    ...(seen > 0 ? [`Not held out, because the proposer saw them or the edit quotes them: ${seen}.`] : []),
    ...(notRun[0] ? [`Cannot be run: ${notRun.length}, such as ${notRun[0].case.id} (${notRun[0].why}).`] : []),
  ].join(" ");
}

function describeUnreadable([file]: string[]): string | null {
  return file === undefined ? null : `A case file cannot be read: ${file}. "skillmend check" shows what to mend.`;
}

function rewriteOf({ skills: { before, after } }: Experiment): Rewrite {
  const changedIn = ({ own }: SkillSet, other: SkillSet) =>
    own
      .filter(
        ({ path, bytes }) => isUtf8(bytes) && !other.own.some((file) => file.path === path && file.bytes.equals(bytes)),
      )
      .map(({ bytes }) => String(bytes))
      .join("\n");
  return { before: changedIn(before, after), after: changedIn(after, before) };
}
