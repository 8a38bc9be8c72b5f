import { parseReport } from "../feedback/report.ts";
import { asText } from "../git/tree.ts";
import type { Dossier } from "../ledger/dossier.ts";
import { renderDiff } from "../messages/diff.ts";
import { renderAnswers } from "../messages/replies.ts";
import { plain } from "../messages/text.ts";
import type { Model } from "../models/model.ts";
import type { Order } from "../policy/orders.ts";
import { done, refused, type Reply } from "../reconcile/decisions.ts";
import { versionAfter } from "../reconcile/gating.ts";
import { siteOf, type Pass } from "../reconcile/pass.ts";
import { isHeld, readLanding } from "../reconcile/upkeep.ts";
import { nextVersion, stageVersions, withoutCases } from "../reconcile/versions.ts";
import { hasCode } from "../records/errors.ts";
import { UNSUPPORTED, execute, type Site } from "../roles/executor.ts";
import { reviseWithModel } from "../roles/proposer.ts";
import { proposeExactly } from "../roles/rules/propose.ts";
import { readSkillTexts } from "../skills/texts.ts";
import { redactUnknown } from "../text/redact.ts";
import { asStoredText } from "../text/stored.ts";
import { visibleText } from "../text/visible.ts";

const WISH_CHARACTERS = 2000;

/** Changes a candidate as a reviewer asks, and answers each point. The new version is gated afresh. */
export async function revise(pass: Pass, dossier: Dossier, order: Order, model: Model | null): Promise<Reply> {
  const site = siteOf(pass, dossier.candidate.skill);
  const landing = await readLanding(pass, dossier);
  if (!site || "conflict" in landing || isHeld(pass, dossier)) return refused("The branch changed first. Ask again.");
  const edit = withoutCases(site.skill, dossier.id, landing.changes);
  const present: Site = { ...site, tree: site.tree.with(edit), skill: versionAfter(site, edit).skill };
  const points = await Promise.all(
    (order.points ?? [order.argument]).map((point) =>
      redactUnknown(visibleText(point), () => readSkillTexts(present.tree)),
    ),
  );
  const { targets } = dossier.candidate;
  try {
    const { edits, answers } = model
      ? await reviseWithModel(model, present, { diff: renderDiff(edit.map(asText)), targets, points })
      : await reviseExactly(present, targets[0] ?? site.skill.entry, points);
    const further = await execute(present, edits);
    if (further.length === 0) return refused(renderAnswers("Nothing was changed.", answers));
    const changes = await site.tree.diff(site.tree.with([...landing.changes, ...further]));
    const version = await nextVersion(pass, site, dossier, changes, "revised");
    const { recommendation, reasoning } = version.critique.ranking;
    if (recommendation === "reject") return refused(`The revision was not pushed. ${plain(reasoning)}`);
    const asked = await Promise.all(points.map((point) => asStoredText(point, WISH_CHARACTERS)));
    const wishes = [...(dossier.candidate.wishes ?? []), ...asked];
    await stageVersions(pass, [{ ...version, candidate: { ...version.candidate, wishes } }]);
    return done(renderAnswers("Revised. The new version is gated afresh.", answers));
  } catch (error) {
    if (!hasCode(error, "bad_edit", ...UNSUPPORTED)) throw error;
    return refused(`Nothing was changed. ${plain(error.message)}`);
  }
}

/** With no model, only a wish that spells out its change can be met. */
async function reviseExactly({ tree, skill }: Site, file: string, points: string[]) {
  const results = points.map(async (body) => {
    const [problem] = await parseReport({ title: "", body, followUps: [] }, () => readSkillTexts(tree));
    const answer = problem && (await proposeExactly({ problem, files: tree, skill, file }));
    if (answer?.outcome === "proposed")
      return { edits: answer.suggestions.flatMap(({ edits }) => edits), answer: "Applied." };
    const exactly = 'With no model, give the change exactly: a diff block, or replace "this" with "that".';
    return { edits: [], answer: answer?.outcome === "already_fixed" ? "The text says so already." : exactly };
  });
  const all = await Promise.all(results);
  return { edits: all.flatMap(({ edits }) => edits), answers: all.map(({ answer }) => answer) };
}
