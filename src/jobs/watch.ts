import { findFailures, findRegression } from "../evaluation/compare.ts";
import type { Case } from "../evaluation/cases/case.ts";
import type { EvaluationContext } from "../evaluation/context.ts";
import { readDossiers, type Dossier } from "../ledger/dossier.ts";
import { renderFailureReport } from "../messages/findings.ts";
import { ensureFinding } from "../reconcile/findings.ts";
import { versionAfter } from "../reconcile/gating.ts";
import type { Pass } from "../reconcile/pass.ts";
import { readUndoing, stageRevert } from "../reconcile/reverts.ts";
import { SkillmendError } from "../records/errors.ts";
import { idOf } from "../records/ids.ts";
import type { Site } from "../roles/executor.ts";
import { readSuite } from "./evaluate.ts";

/** Looks for cases that now fail. One that undoing a candidate cures opens its revert; any other becomes evidence. */
export async function watch(pass: Pass, site: Site, version: string, context: EvaluationContext): Promise<void> {
  const { ledger } = pass;
  const { path: skill } = site.skill;
  const last = await ledger.latest("watches", idOf(skill));
  const watched = await readDossiers(ledger, last?.candidates ?? []);
  const adopted = watched.filter(({ state }) => state.state === "adopted").reverse();
  const { cases } = await readSuite(pass, site);
  const failures = await findFailures(
    context,
    { files: site.tree, skill: site.skill },
    adopted.length > 0 ? cases : [],
  );
  const isBlamed = await blame(
    pass,
    site,
    adopted,
    failures.map((failure) => failure.case),
    context,
  );

  const passedAtAdoption = (id: string) =>
    adopted.some(({ evaluation }) =>
      evaluation?.cases.some((one) => one.id === id && one.after.runs > 0 && one.after.passes === one.after.runs),
    );
  const regressions = isBlamed ? [] : failures.filter((failure) => passedAtAdoption(failure.case.id));
  for (const failure of regressions.filter((one) => !last?.failing.includes(one.case.id)).slice(0, 3)) {
    const report = await renderFailureReport(skill, failure, "It passed when a fix was adopted, and fails now.");
    await ensureFinding(pass, ["regression", idOf(skill, failure.case.id, version)], report);
  }
  const failing = regressions.map((failure) => failure.case.id);
  ledger.add("watches", idOf(skill), { skill, candidates: last?.candidates ?? [], failing }, { tag: version });
}

async function blame(
  pass: Pass,
  site: Site,
  adopted: Dossier[],
  failing: Case[],
  context: EvaluationContext,
): Promise<boolean> {
  for (const dossier of failing.length > 0 ? adopted : []) {
    const undoing = await readUndoing(pass, dossier);
    if ("conflict" in undoing || undoing.changes.length === 0) continue;
    const [before, after] = [versionAfter(site, undoing.changes), versionAfter(site, [])];
    const { regressed, example, ...proof } = await findRegression(context, { before, after, cases: failing });
    // Unfinished runs clear nobody, so the look is taken up again later.
    const code = proof.verdict === "error" ? "model_unavailable" : context.budget.reached && "budget";
    if (code) throw new SkillmendError(code, proof.reason, "The watch goes on later.");
    if (!regressed) continue;
    const reason = `The case ${regressed.id} fails with it and passes without it.`;
    await stageRevert(pass, dossier, undoing.changes, { cause: "regression", reason, proof });
    return true;
  }
  return false;
}
