import { hashOf } from "../records/ids.ts";
import type { KeptRun, Run } from "../records/run.ts";
import type { Case } from "./cases/case.ts";
import { modelsOf, type EvaluationContext, type Runner } from "./context.ts";
import { runCase } from "./run.ts";
import type { SkillSet } from "./skill-set.ts";

const caseHashes = new WeakMap<Case, string>();

/** Without its id, type or file, so that renaming a case keeps its results. */
export function hashCase(each: Case): string {
  const { prompt, laterTurns, checks, trigger, setup, stubs, inputs } = each;
  const known = caseHashes.get(each);
  if (known) return known;
  const files = inputs.map(({ bytes, ...file }) => [file, bytes.toString("base64")]);
  const hash = hashOf(prompt, laterTurns, checks, trigger, setup, stubs, files);
  caseHashes.set(each, hash);
  return hash;
}

export function hashVersion(runner: Runner, skills: SkillSet): string {
  const { run, judge } = modelsOf(runner);
  return hashOf(skills.hash, run?.id, judge?.id, runner.agent?.id);
}

/** The evaluation's stored run, or else a fresh one. One that went wrong is kept to be read, and made again. */
export async function ensureRun(
  context: EvaluationContext,
  skills: SkillSet,
  each: Case,
  { arm, repeat }: Pick<KeptRun, "arm" | "repeat">,
): Promise<Run> {
  const key = { version: hashVersion(context, skills), case: hashCase(each), repeat };
  const stored = context.runs.get(key);
  if (stored?.end === "done") return stored;
  const run = await runCase(context, skills, each);
  if (run.events.length > 0) await context.runs.add({ ...key, id: each.id, arm, run });
  return run;
}
