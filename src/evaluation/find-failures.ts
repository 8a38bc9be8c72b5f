import { SkillmendError } from "../base/errors.ts";
import type { Case } from "./cases/case.ts";
import { mapConcurrently } from "./concurrently.ts";
import type { EvaluationContext, Version } from "./context.ts";
import { ensureRun } from "./ensure-run.ts";
import type { Run } from "./run-record.ts";
import { readSkillSet, type SkillSet } from "./skill-set.ts";

/** Runs are numbered from here, so that those which chose a case are never taken as evidence about it. */
const CHOOSING = 1_000_000;
/** One failure may be chance. */
const FAILURES = 2;
/** The passes that clear a case, before its first failure and after it. */
const CLEARED = { broken: [1, 1], flaky: [3, 5] } as const;

export interface Failure {
  case: Case;
  run: Run;
}

/** The cases that fail twice and never pass, each with a failing run. */
export async function findBroken(context: EvaluationContext, version: Version, cases: Case[]): Promise<Failure[]> {
  return runEach(context, await prepare(context, version, cases), cases, "broken");
}

/** The first case that fails often enough to learn from, and the cases that are left to try. */
export async function findFirstFailure(context: EvaluationContext, version: Version, cases: Case[]) {
  const skills = await prepare(context, version, cases);
  // Batches double, so that a common fault costs few runs and a large suite few waits.
  for (let from = 0; from < cases.length; from = 2 * from + 1) {
    const [failure] = await runEach(context, skills, cases.slice(from, 2 * from + 1), "flaky");
    if (failure) return { failure, left: cases.slice(cases.indexOf(failure.case) + 1) };
  }
  return null;
}

function prepare(context: EvaluationContext, version: Version, cases: Case[]): Promise<SkillSet> {
  context.budget.allowFor(cases.length);
  context.onProgress(`Running ${cases.length} cases`);
  return readSkillSet(version, context.caseGlobs);
}

async function runEach(context: EvaluationContext, skills: SkillSet, cases: Case[], fault: keyof typeof CLEARED) {
  const found = await mapConcurrently(cases, context.concurrency, async (each): Promise<Failure[]> => {
    for (let [passes, failures] = [0, 0]; passes < CLEARED[fault][failures]!;) {
      const run = await ensureRun(context, skills, each, { arm: "after", repeat: CHOOSING + passes + failures });
      if (run.end === "not_run") break;
      if (run.end !== "done") throw new SkillmendError("agent_failed", `${run.reason}`, `That was case ${each.id}.`);
      if (run.passed) passes++;
      else if (++failures === FAILURES) return [{ case: each, run }];
    }
    return [];
  });
  return found.flat();
}
