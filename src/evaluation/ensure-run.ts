import { getOrAdd } from "../base/collections.ts";
import { hashOf } from "../base/ids.ts";
import type { Case } from "./cases/case.ts";
import { modelsOf, type EvaluationContext, type Runner } from "./context.ts";
import { findOpened } from "./opened-files.ts";
import type { KeptRun, Run } from "./run-record.ts";
import { runCase } from "./run.ts";
import type { SkillSet } from "./skill-set.ts";

const caseHashes = new WeakMap<Case, string>();

/** Without its id, type or file, so that renaming a case keeps its results. */
export function hashCase(each: Case): string {
  const { prompt, laterTurns, checks, trigger, setup, stubs, inputs } = each;
  return getOrAdd(caseHashes, each, () => {
    const files = inputs.map(({ bytes, ...file }) => [file, bytes.toString("base64")]);
    return hashOf(prompt, laterTurns, checks, trigger, setup, stubs, files);
  });
}

export function hashVersion(runner: Runner, skills: SkillSet): string {
  const { run, judge } = modelsOf(runner);
  return hashOf(skills.hash, run?.id, judge?.id, runner.agent?.id);
}

/** The evaluation's stored run, or else a fresh one. */
export async function ensureRun(
  context: EvaluationContext,
  skills: SkillSet,
  each: Case,
  place: Pick<KeptRun, "arm" | "repeat">,
): Promise<Run> {
  const stored = context.runs.get({ ...keyOf(context, skills), case: hashCase(each), repeat: place.repeat });
  return stored?.end === "done" ? stored : makeRun(context, skills, each, place);
}

/** A fresh run. One that went wrong, or has no `repeat`, is kept to be read and counted, and never stands for a result. */
export async function makeRun(
  context: EvaluationContext,
  skills: SkillSet,
  each: Case,
  { arm, repeat }: { arm: KeptRun["arm"]; repeat: number | null },
): Promise<Run> {
  const run = await runCase(context, skills, each);
  const place = { arm, repeat: (run.end === "done" ? repeat : null) ?? context.runs.takeSpareRepeat() };
  const opened = findOpened(context, skills, each, run);
  if (run.events.length > 0)
    await context.runs.add({ ...keyOf(context, skills), case: hashCase(each), id: each.id, ...place, run, opened });
  return run;
}

/** All that the store has of two versions, also from before the evaluation was last stopped. */
export function runsOf(context: EvaluationContext, skills: Record<KeptRun["arm"], SkillSet>): KeptRun[] {
  const keys = { before: keyOf(context, skills.before), after: keyOf(context, skills.after) };
  return context.runs.all.filter(
    ({ arm, version, others }) => version === keys[arm].version && others === keys[arm].others,
  );
}

function keyOf(runner: Runner, skills: SkillSet) {
  return { version: hashVersion(runner, skills), others: skills.othersHash };
}
