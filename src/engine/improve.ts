import { SkillmendError } from "../base/errors.ts";
import { idOf } from "../base/ids.ts";
import { findFirstFailure, type Failure } from "../evaluation/find-failures.ts";
import { IMPROVEMENT, splitCases } from "../evaluation/split.ts";
import { renderFailureReport } from "../evidence/render.ts";
import { markerOf } from "../forge/markers.ts";
import { readCandidates } from "../ledger/candidates.ts";
import { reportKey } from "../plan/intake.ts";
import { fileFinding } from "../plan/steps.ts";
import { hashSkills, versionAfter } from "../propose/candidate-files.ts";
import { resolveSkill } from "../skills/catalog.ts";
import { write } from "./apply.ts";
import { drive } from "./drive.ts";
import { readSuite } from "./jobs/evaluate.ts";
import { runPaid } from "./jobs/paid.ts";
import { reconcile } from "./pass.ts";
import { runnerOf, type Project } from "./project.ts";
import { findSkillAt } from "./read/facts.ts";

/**
 * Runs half of a skill's cases, and files one failure a round as evidence, for the other half to judge. It stops at
 * the first candidate that passes, because the next would have to be proven on top of it.
 */
export async function improve(project: Project, name: string, rounds: number) {
  if (!runnerOf(project.operator)) {
    const remedy = "Set SKILLMEND_MODEL or SKILLMEND_AGENT.";
    throw new SkillmendError("no_model", "Nothing can run the skill's cases.", remedy);
  }
  const askedAt = project.now().toISOString();
  let pass = await reconcile(project);
  const { path } = resolveSkill(pass.tree, name);
  const skillAt = findSkillAt(pass, path)!;
  const { learning } = splitCases((await readSuite(skillAt)).cases);
  if (learning.length === 0) {
    const remedy = "Give it two of each type, in its evals folder.";
    throw new SkillmendError("no_cases", `${path} has too few cases to split.`, remedy);
  }

  const version = hashSkills(pass.tree, [path]);
  const reports: string[] = [];
  for (let untried = learning; untried.length > 0 && reports.length < rounds;) {
    const key = `improve ${path} ${askedAt} ${reports.length}`;
    const job = { key, description: `Looking for failing cases of ${path}`, skill: path, payer: idOf(path, version) };
    let failure: Failure | undefined;
    const { stoppedBy } = await runPaid(pass, job, async (tools) => {
      const found = await findFirstFailure(tools, versionAfter(skillAt, []), untried);
      [failure, untried] = [found?.failure, found?.left ?? []];
      return [];
    });
    if (stoppedBy) throw stoppedBy;
    if (!failure) break;

    const report = await renderFailureReport(path, failure, "It fails on the default branch.");
    const finding = fileFinding(pass, [IMPROVEMENT, idOf(path, failure.case.id, version)], report);
    await write(pass, finding);
    const { number } = (await project.forge.findIssue(markerOf(finding.body)))!;
    reports.push(reportKey(number));
    pass = await drive(project, { askedAt });
    const views = await readCandidates(pass.ledger, pass.touched);
    if (views.some(({ candidate, receipt }) => candidate.issues.includes(number) && receipt?.verdict === "passed"))
      break;
  }
  return { pass, reports };
}
