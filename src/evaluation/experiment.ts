import type { Comparison, Tally } from "../records/cases.ts";
import { SkillmendError, hasCode } from "../records/errors.ts";
import type { Example, Run } from "../records/run.ts";
import { redact } from "../text/redact.ts";
import type { Case } from "./cases/case.ts";
import { mapConcurrently } from "./concurrently.ts";
import type { EvaluationContext, Version } from "./context.ts";
import { ensureRun, hashCase } from "./ensure-run.ts";
import { chooseExample } from "./example.ts";
import { renderReason } from "./reason.ts";
import { describeObstacle } from "./runnable.ts";
import { readSkillSet, type SkillSet } from "./skill-set.ts";
import type { Arm, CaseRuns, Step } from "./verdict/decide.ts";

export interface Row extends CaseRuns {
  case: Case;
  /** The runs behind the results, in the same order. */
  runs: Record<Arm, Run[]>;
}

/** Two versions of a skill, and the cases that can tell them apart. */
export interface Experiment {
  skills: Record<Arm, SkillSet>;
  identical: boolean;
  descriptionChanged: boolean;
  rows: Row[];
  notRun: { case: Case; why: string }[];
}

export interface Finding extends Pick<Comparison, "verdict" | "reason"> {
  cause?: string;
  blamed?: Case;
}

/** A comparison with its telling case, whose runs never enter the ledger. */
export interface Proof extends Comparison {
  example: Example | null;
}

/** `before` is null for a skill that is new. */
export async function prepareExperiment(
  context: EvaluationContext,
  input: { before: Version | null; after: Version; cases: Case[] },
): Promise<Experiment> {
  const before = await readSkillSet(input.before ?? input.after, context.caseGlobs, { without: !input.before });
  const after = await readSkillSet(input.after, context.caseGlobs, { rivals: before.others });
  const descriptionChanged = before.tested?.description !== after.tested?.description;

  const rows = new Map<string, Row>();
  const notRun: Experiment["notRun"] = [];
  for (const each of input.cases.filter(({ trigger }) => trigger === null || descriptionChanged)) {
    const why = await describeObstacle(context, each);
    // Copies of a case share their stored results, which must count only once.
    const twin = rows.get(hashCase(each));
    const { critical, heldOut } = each;
    const none = { before: [], after: [], runs: { before: [], after: [] } };
    if (why) notRun.push({ case: each, why });
    else if (twin) twin.critical ||= critical;
    else rows.set(hashCase(each), { case: each, aimed: false, critical, heldOut, ...none });
  }
  const identical = before.hash === after.hash;
  return { skills: { before, after }, identical, descriptionChanged, rows: [...rows.values()], notRun };
}

/** Makes the runs that `decide` asks for, adding them to the rows, until it has a verdict or a run cannot be made. */
export async function runExperiment(
  context: EvaluationContext,
  experiment: Experiment,
  decide: (rows: Row[]) => Step,
  findLack: () => string | null = () => null,
): Promise<Finding> {
  for (;;) {
    const { rows, skills } = experiment;
    const lack = findLack() ?? (rows.length === 0 ? "No case can be run." : null);
    if (lack) return { verdict: "inconclusive", reason: lack };
    const step = decide(rows);
    if ("verdict" in step) {
      const blamed = step.index === undefined ? undefined : rows[step.index];
      return { ...step, reason: renderReason(step, rows, blamed, nameRunner(context)), blamed: blamed?.case };
    }
    const runs = step.run.map(({ index, arm }, position, batch) => {
      const row = rows[index]!;
      const earlier = batch.slice(0, position).filter((other) => other.index === index && other.arm === arm);
      return { row, arm, repeat: row[arm].length + earlier.length };
    });
    context.onProgress(`Running cases: ${countRuns(rows)} runs done, ${runs.length} more now`);
    try {
      await mapConcurrently(runs, context.concurrency, async ({ row, arm, repeat }) => {
        const run = await ensureRun(context, skills[arm], row.case, { arm, repeat });
        if (run.end === "done") [row[arm][repeat], row.runs[arm][repeat]] = [run.passed, run];
        else if (run.end !== "not_run")
          throw new SkillmendError("agent_failed", `${run.reason}`, `That was case ${row.case.id}.`);
        else await withdraw(context, experiment, row, arm, `${run.reason}`);
      });
    } catch (error) {
      if (!(error instanceof SkillmendError)) throw error;
      // An error is tried again later, which would not help with these.
      const lasting = hasCode(error, "budget", "slow_pattern", "too_large", "not_run");
      return { verdict: lasting ? "inconclusive" : "error", reason: error.message };
    }
  }
}

/** A case that turns out not to run is left out, unless that would excuse the edit that made it so. */
async function withdraw(context: EvaluationContext, experiment: Experiment, row: Row, arm: Arm, why: string) {
  if (
    arm === "after" &&
    (await ensureRun(context, experiment.skills.before, row.case, { arm: "before", repeat: 0 })).passed
  )
    throw new SkillmendError(
      "not_run",
      `Case ${row.case.id} passes before the edit, and cannot be run after it: ${why}.`,
      "",
    );
  if (!experiment.rows.includes(row)) return;
  experiment.rows = experiment.rows.filter((other) => other !== row);
  experiment.notRun.push({ case: row.case, why });
}

export async function reportExperiment({ rows, notRun }: Experiment, finding: Finding): Promise<Proof> {
  return {
    verdict: finding.verdict,
    reason: await redact(finding.reason),
    supplied: false,
    runs: countRuns(rows),
    cases: rows.map((row) => ({
      id: row.case.id,
      type: row.case.type,
      critical: row.critical,
      aimed: row.aimed,
      model_written: row.case.modelWritten,
      held_out: row.heldOut,
      before: tallyOf(row.before),
      after: tallyOf(row.after),
    })),
    not_run: await Promise.all(notRun.map((each) => redact(`${each.case.id}: ${each.why}`))),
    example: chooseExample(rows, finding),
  };
}

function nameRunner({ agent, model }: EvaluationContext): string {
  return agent?.program.name ?? model?.id ?? "";
}

/** A batch that stopped midway leaves holes, which `filter` skips. */
function tallyOf(results: boolean[]): Tally {
  return { passes: results.filter(Boolean).length, runs: results.filter(() => true).length };
}

function countRuns(rows: Row[]): number {
  return rows.reduce((sum, { before, after }) => sum + tallyOf(before).runs + tallyOf(after).runs, 0);
}
