import { hashOf } from "../base/ids.ts";
import type { Case } from "./cases/case.ts";
import type { EvaluationContext, Version } from "./context.ts";
import { hashCase, hashVersion } from "./ensure-run.ts";
import { ANY_FILE, findChangedFiles } from "./opened-files.ts";
import type { Tally } from "./results.ts";
import type { Run } from "./run-record.ts";
import { describeObstacle } from "./runnable.ts";
import { readSkillSet, type SkillSet } from "./skill-set.ts";
import type { Arm, CaseRuns } from "./verdict/types.ts";

/** An agent does not open the same files every time. Two runs without one say as much as two passes with it. */
const RUNS_WITHOUT_THE_FILE = 2;

export interface Row extends CaseRuns {
  case: Case;
  /** The runs behind the results, in the same order. */
  runs: Record<Arm, Run[]>;
  /** A run of it, in this evaluation or an earlier one, may have opened a changed file, or failed with the edit. */
  metChange?: boolean;
}

/** Two versions of a skill, and the cases that can tell them apart. */
export interface Experiment {
  context: EvaluationContext;
  skills: Record<Arm, SkillSet>;
  identical: boolean;
  descriptionChanged: boolean;
  /** Null if every run meets the change. */
  changedFiles: string[] | null;
  /** It only grows, since the verdict rule names cases by their place. */
  rows: Row[];
  notRun: { case: Case; why: string }[];
}

/** `before` is null for a skill that is new. */
export async function prepareExperiment(
  context: EvaluationContext,
  input: { before: Version | null; after: Version; cases: Case[] },
): Promise<Experiment> {
  const before = await readSkillSet(input.before ?? input.after, context.caseGlobs, { without: !input.before });
  const after = await readSkillSet(input.after, context.caseGlobs, { rivals: before.others });
  const descriptionChanged = before.tested?.description !== after.tested?.description;
  const skills = { before, after };
  const identical = before.hash === after.hash;
  const experiment: Experiment = {
    context,
    skills,
    identical,
    descriptionChanged,
    changedFiles: findChangedFiles(skills),
    rows: [],
    notRun: [],
  };
  await addCases(experiment, input.cases);
  return experiment;
}

/** Returns the new rows. A copy of a case gets none, since it must count only once. */
export async function addCases(experiment: Experiment, cases: Case[]): Promise<Row[]> {
  const { context, rows, notRun, skills, descriptionChanged } = experiment;
  const known = new Map(rows.map((row) => [hashCase(row.case), row]));
  // One request under two sets of checks, as when a suite is kept in two formats, is one piece of evidence.
  const requests = new Set(rows.map((row) => requestOf(row.case)));
  const first = rows.length;
  for (const each of cases.filter(({ trigger }) => trigger === null || descriptionChanged)) {
    const why = await describeObstacle(context, each);
    const twin = known.get(hashCase(each));
    const { critical, heldOut, modelWritten } = each;
    if (why) notRun.push({ case: each, why });
    else if (twin) Object.assign(twin, critical && !modelWritten && { critical, modelWritten, unaffected: false });
    else {
      const historyOn = (arm: Arm) =>
        context.runs.historyOf({ version: hashVersion(context, skills[arm]), case: hashCase(each) });
      const [history, ofEdit] = [historyOn("before"), historyOn("after")];
      const request = requestOf(each);
      const selected = requests.has(request);
      const marks = { critical, heldOut, modelWritten, aimed: false, drafted: false, selected };
      const row: Row = {
        case: each,
        ...marks,
        history,
        before: [],
        after: [],
        runs: { before: [], after: [] },
      };
      rows.push(row);
      if (ofEdit.passes < ofEdit.runs) row.metChange = true;
      const opened = [...history.opened, ...ofEdit.opened];
      const tally = { runs: opened.length, passes: history.passes + ofEdit.passes };
      if (opened.length > 0) noteOpened(experiment, row, opened.flat(), tally);
      requests.add(request);
      known.set(hashCase(each), row);
    }
  }
  return rows.slice(first);
}

/** Sets a case aside once its runs show that the change cannot reach it. What the edit is aimed at, or must pass, stays. */
export function noteOpened({ changedFiles }: Experiment, row: Row, opened: string[], { runs, passes }: Tally): void {
  row.metChange ||=
    !changedFiles ||
    row.after.includes(false) ||
    opened.some((file) => file === ANY_FILE || changedFiles.includes(file));
  const isExempt = row.aimed || (row.critical && !row.modelWritten);
  // An agent that is not working opens nothing either.
  row.unaffected = !isExempt && !row.metChange && runs >= RUNS_WITHOUT_THE_FILE && passes > 0;
}

export function describeUnrunCritical({ notRun }: Experiment): string | null {
  const critical = notRun.find((each) => each.case.critical && !each.case.modelWritten);
  return critical ? `The critical case ${critical.case.id} cannot be run: ${critical.why}.` : null;
}

function requestOf({ prompt, laterTurns, setup, inputs }: Case): string {
  const files = inputs.map(({ name, bytes }) => [name, bytes.toString("base64")]);
  return hashOf(prompt.trim(), laterTurns, setup, files);
}
