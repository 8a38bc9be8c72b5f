import type { Dossier } from "../ledger/dossier.ts";
import { highest, scoreRanking } from "../policy/ranking.ts";
import type { Candidate, CriticReview, Rubric } from "../records/candidate.ts";
import { riskSchema } from "../records/edits.ts";
import { nameJob, siteOf, type Job, type Pass } from "./pass.ts";
import { critiqueKey } from "./receipts.ts";
import { readLanding, readOpenDossiers } from "./upkeep.ts";
import { critiqueOf, withoutCases } from "./versions.ts";

/** Drops each review that no longer holds, and puts candidates from an older ledger under today's rules. */
export async function keepRankingsCurrent(pass: Pass): Promise<void> {
  const open = (await readOpenDossiers(pass)).filter(({ ranking }) => ranking.recommendation !== "reject");
  await Promise.all(
    open.map(async (dossier) => {
      const { growth, review } = dossier.ranking;
      if (!growth) await assessAgain(pass, dossier);
      else if (review && !stillHolds(pass, review)) stageReview(pass, dossier, undefined, null);
    }),
  );
}

/** A change to the edit or the skill makes a new version. Looking from a shell with no model set voids nothing. */
function stillHolds({ project: { operator }, tree }: Pass, { model, claims }: CriticReview): boolean {
  const isSameModel = (operator.model?.id ?? model) === model;
  return isSameModel && claims.every(({ source }) => !source || tree.idOf(source.file) === source.blob);
}

async function assessAgain(pass: Pass, dossier: Dossier): Promise<void> {
  const edit = await readPresentEdit(pass, dossier);
  if (!edit) return;
  const { risk_level: risk, category } = dossier.candidate;
  const submission = { changes: edit.changes, wellSupported: true, claimed: { risk, category } };
  const { findings, ranking } = await critiqueOf(pass, edit.site, submission);
  stageReview(pass, { ...dossier, ranking: { ...dossier.ranking, growth: ranking.growth } }, undefined, null, findings);
}

/** Names the critic's job, unless the candidate needs none or has been read. */
export async function nameCritique(pass: Pass, dossier: Dossier): Promise<void> {
  const { id, candidate, ranking, approvals } = dossier;
  if (!pass.project.operator.model || candidate.mechanical || ranking.recommendation === "reject") return;
  const requests = approvals.filter(({ kind }) => kind === "evaluation");
  const askedAt = [...requests.map(({ timestamp }) => timestamp), pass.options.askedAt ?? ""];
  // An opinion stands. Where none came, a person's word buys another try.
  const { review } = ranking;
  if (review && !(review.failure && askedAt.some((time) => time > ranking.timestamp))) return;
  const edit = await readPresentEdit(pass, dossier);
  if (!edit) return;
  const run: Job["run"] = async ({ model }) => {
    if (!model) return;
    const { critique } = await import("../jobs/critique.ts");
    const result = await critique(pass, dossier, edit, model);
    stageReview(pass, dossier, result.review, result.rubric);
  };
  const job = { key: critiqueKey(pass, id), description: `Reviewing ${id}`, payer: id, skill: null, run };
  await nameJob(pass, job, askedAt);
}

/** `null` where the candidate cannot be laid over the default branch. */
async function readPresentEdit(pass: Pass, dossier: Dossier) {
  const site = siteOf(pass, dossier.candidate.skill);
  const landing = await readLanding(pass, dossier);
  if (!site || "conflict" in landing) return null;
  return { site, changes: withoutCases(site.skill, dossier.id, landing.changes) };
}

/** Ranks the same version again, with this review or with none. Its risk can only rise. */
function stageReview(
  { ledger }: Pass,
  { id, candidate, ranking }: Dossier,
  review: CriticReview | undefined,
  rubric: Rubric | null,
  found: Pick<Candidate, "risk_level" | "risk_reasons" | "category" | "mechanical"> = candidate,
): void {
  const risk_level = highest(riskSchema.options, found.risk_level, review?.risk);
  const risk_reasons = [
    ...found.risk_reasons,
    ...(risk_level === found.risk_level ? [] : ["is rated higher by the critic"]),
  ];
  const next = { ...candidate, ...found, risk_level, risk_reasons };
  if ((["risk_level", "category", "mechanical"] as const).some((field) => next[field] !== candidate[field]))
    ledger.add("candidates", id, next);
  const scored = scoreRanking(ranking.score_components.heuristic_score, risk_level, rubric);
  ledger.add("rankings", id, { ...ranking, ...scored, review });
}
