import type { EvaluationContext } from "../evaluation/context.ts";
import { proveEdit } from "../evaluation/prove-edit.ts";
import type { Pull } from "../forge/forge.ts";
import { replay } from "../git/replay.ts";
import { renderReview } from "../messages/results.ts";
import { code } from "../messages/text.ts";
import { done, refused, type Reply } from "../reconcile/decisions.ts";
import { versionAfter } from "../reconcile/gating.ts";
import { siteOf, type Pass } from "../reconcile/pass.ts";
import { readBranchChanges } from "../reconcile/upkeep.ts";
import { SkillmendError } from "../records/errors.ts";
import { idOf } from "../records/ids.ts";
import type { Review } from "../records/work.ts";
import { findSkills, skillHolding } from "../skills/catalog.ts";
import { readSuite } from "./evaluate.ts";

/** The verdict on a person's own pull request, at the commit it was asked for. Its cases and policy are ignored. */
export async function review(pass: Pass, pull: Pull, head: string, context: EvaluationContext): Promise<Reply> {
  const landing = await replay((await readBranchChanges(pass, pass.tree.commit, head)).changes, pass.tree);
  if ("conflict" in landing) return refused(`It conflicts with the default branch in ${code(landing.conflict)}.`);
  const touched = new Set(landing.changes.flatMap(({ path }) => skillHolding(findSkills(pass.tree), path)?.path ?? []));
  const skills: Review["skills"] = [];
  for (const site of [...touched].flatMap((path) => siteOf(pass, path) ?? [])) {
    const after = versionAfter(site, landing.changes);
    if (!after.files.has(site.skill.entry)) continue;
    const input = { before: versionAfter(site, []), after, ...(await readSuite(pass, site)), attempts: 1 };
    const { example, guards, no_veto, ...comparison } = await proveEdit(context, input);
    if (comparison.verdict === "error") throw new SkillmendError("model_unavailable", comparison.reason, "");
    skills.push({ ...comparison, skill: site.skill.path });
  }
  if (skills.length === 0) return refused("It changes no skill that stands both here and on the default branch.");
  pass.ledger.add("reviews", idOf("pull", pull.number), { head, skills });
  return done(renderReview({ head, skills }));
}
