import type { Comparison, Tally } from "../records/cases.ts";
import { SkillmendError, hasCode } from "../records/errors.ts";
import { redact } from "../text/redact.ts";
import type { Case } from "./cases/case.ts";
import { mapConcurrently } from "./concurrently.ts";
import type { Lab, Version } from "./lab.ts";
import { renderReason } from "./reason.ts";
import { readListing, readSiblings } from "./runners/selector.ts";
import { describeObstacle, ensureRun, keyOf, readSubject, type Subject } from "./subject.ts";
import type { Arm, CaseRuns, Step } from "./verdict/decide.ts";

export interface Row extends CaseRuns {
  case: Case;
}

/** Two versions of a skill, and the cases that can tell them apart. */
export interface Experiment {
  subjects: Record<Arm, Subject>;
  identical: boolean;
  descriptionChanged: boolean;
  rows: Row[];
  notRun: { case: Case; why: string }[];
}

export interface Finding extends Pick<Comparison, "verdict" | "reason"> {
  blamed?: Case;
}

export async function prepareExperiment(
  lab: Lab,
  input: Record<Arm, Version> & { cases: Case[] },
): Promise<Experiment> {
  const [was, is] = await Promise.all([readListing(input.before), readListing(input.after)]);
  const descriptionChanged = was.description !== is.description;
  // Both arms meet the same rivals.
  const siblings = descriptionChanged ? await readSiblings(input.before) : [];
  const subjectOf = (arm: Arm) => readSubject(lab, input[arm], input.cases, siblings);
  const [before, after] = await Promise.all([subjectOf("before"), subjectOf("after")]);

  const rows = new Map<string, Row>();
  const notRun: Experiment["notRun"] = [];
  for (const each of input.cases.filter(({ trigger }) => trigger === null || descriptionChanged)) {
    const why = describeObstacle(lab, each);
    // Copies of a case share their stored results, which must count only once.
    const twin = rows.get(keyOf(each));
    const { critical, heldOut } = each;
    if (why) notRun.push({ case: each, why });
    else if (twin) twin.critical ||= critical;
    else rows.set(keyOf(each), { case: each, aimed: false, critical, heldOut, before: [], after: [] });
  }
  const identical = before.arms.answer === after.arms.answer;
  return { subjects: { before, after }, identical, descriptionChanged, rows: [...rows.values()], notRun };
}

/** Makes the runs that `decide` asks for, adding them to the rows, until it has a verdict or a run cannot be made. */
export async function runExperiment(lab: Lab, experiment: Experiment, decide: (rows: Row[]) => Step): Promise<Finding> {
  const { rows, subjects } = experiment;
  for (let step = decide(rows); ; step = decide(rows)) {
    if ("verdict" in step) {
      const blamed = step.index === undefined ? undefined : rows[step.index];
      return { verdict: step.verdict, reason: renderReason(step, rows, blamed, runnerOf(lab)), blamed: blamed?.case };
    }
    const runs = step.run.map(({ index, arm }, position, batch) => {
      const row = rows[index]!;
      const earlier = batch.slice(0, position).filter((other) => other.index === index && other.arm === arm);
      return { row, arm, repeat: row[arm].length + earlier.length };
    });
    lab.onProgress(`Running cases: ${countRuns(rows)} runs done, ${runs.length} more now`);
    try {
      await mapConcurrently(runs, lab.concurrency, async ({ row, arm, repeat }) => {
        row[arm][repeat] = (await ensureRun(lab, subjects[arm], row.case, repeat)).passed;
      });
    } catch (error) {
      if (!(error instanceof SkillmendError)) throw error;
      // An error is tried again later, which would not help with these.
      const lasting = hasCode(error, "budget", "slow_pattern", "too_large");
      return { verdict: lasting ? "inconclusive" : "error", reason: error.message };
    }
  }
}

export async function reportExperiment({ rows, notRun }: Experiment, finding: Finding): Promise<Comparison> {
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
  };
}

function runnerOf({ agent, model }: Lab): string {
  return agent || !model ? "the agent command" : model.id;
}

/** A batch that stopped midway leaves holes, which `filter` skips. */
function tallyOf(results: boolean[]): Tally {
  return { passes: results.filter(Boolean).length, runs: results.filter(() => true).length };
}

function countRuns(rows: Row[]): number {
  return rows.reduce((sum, { before, after }) => sum + tallyOf(before).runs + tallyOf(after).runs, 0);
}
