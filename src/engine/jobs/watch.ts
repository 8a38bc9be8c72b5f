import { SkillmendError } from "../../base/errors.ts";
import { idOf } from "../../base/ids.ts";
import { findRegression } from "../../evaluation/compare.ts";
import { findBroken } from "../../evaluation/find-failures.ts";
import { renderFailureReport } from "../../evidence/render.ts";
import { readCandidates } from "../../ledger/candidates.ts";
import { fileFinding, record, type Plan } from "../../plan/steps.ts";
import { versionAfter } from "../../propose/candidate-files.ts";
import type { SkillAtCommit } from "../../propose/skill-at-commit.ts";
import type { Context } from "../read/facts.ts";
import { readSuite } from "./evaluate.ts";
import type { JobTools } from "./paid.ts";
import { planRevert, readUndoing } from "./versions.ts";

const REGRESSIONS_FILED = 3;

/** Looks for cases that now fail. One that undoing a candidate cures opens its revert; any other becomes evidence. */
export async function watch(context: Context, skillAt: SkillAtCommit, version: string, tools: JobTools): Promise<Plan> {
  const skill = skillAt.skill.path;
  const { candidates = [], failing: known = [] } = (await context.ledger.latest("watches", idOf(skill))) ?? {};
  const adopted = (await readCandidates(context.ledger, candidates)).filter(({ state }) => state.state === "adopted");
  const after = versionAfter(skillAt, []);
  const failures = await findBroken(tools, after, adopted.length > 0 ? (await readSuite(skillAt)).cases : []);
  const seen = (failing: string[]) => record("watches", idOf(skill), { skill, candidates, failing }, { tag: version });

  for (const view of failures.length > 0 ? adopted.toReversed() : []) {
    const undoing = await readUndoing(context, view);
    if ("conflict" in undoing || undoing.changes.length === 0) continue;
    const [before, cases] = [versionAfter(skillAt, undoing.changes), failures.map((failure) => failure.case)];
    const { regressed, example, ...proof } = await findRegression(tools, { before, after, cases });
    // Unfinished runs clear nobody, so the look is taken up again later.
    const code = proof.verdict === "error" ? "model_unavailable" : tools.budget.reached && "budget";
    if (code) throw new SkillmendError(code, proof.reason, "The watch goes on later.");
    if (!regressed) continue;
    const reason = `The case ${regressed.id} fails with it and passes without it.`;
    return [...(await planRevert(context, view, undoing.changes, { cause: "regression", reason, proof })), seen([])];
  }

  const results = adopted.flatMap(({ evaluation }) => evaluation?.cases ?? []);
  const passed = new Set(results.flatMap(({ id, after }) => (after.runs > 0 && after.passes === after.runs ? id : [])));
  const regressions = failures.filter((failure) => passed.has(failure.case.id));
  const fresh = regressions.filter((failure) => !known.includes(failure.case.id)).slice(0, REGRESSIONS_FILED);
  const findings = fresh.map(async (failure) => {
    const report = await renderFailureReport(skill, failure, "It passed when a fix was adopted, and fails now.");
    return fileFinding(context, ["regression", idOf(skill, failure.case.id, version)], report);
  });
  return [...(await Promise.all(findings)), seen(regressions.map((failure) => failure.case.id))];
}
