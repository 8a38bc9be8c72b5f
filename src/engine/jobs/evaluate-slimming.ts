import { parseCaseFile } from "../../evaluation/cases/load.ts";
import { MAX_EVALUATIONS } from "../../evaluation/verdict/non-inferiority.ts";
import type { Cut, Kept } from "../../ledger/records/slimming.ts";
import { isHeld, type LiveCandidate } from "../../plan/snapshot.ts";
import type { Plan } from "../../plan/steps.ts";
import { casesPathOf, versionAfter } from "../../propose/candidate-files.ts";
import { parseDrafts, renderCases } from "../../propose/examiner.ts";
import { findObjectedTo, putBack } from "../../propose/slim/choose.ts";
import { executeCuts } from "../../propose/slim/cuts.ts";
import { findLinkedTo } from "../../propose/slim/links.ts";
import { proveCuts } from "../../propose/slim/prove.ts";
import { readCutsMade } from "../../propose/slim/version.ts";
import type { Context } from "../read/facts.ts";
import { evaluate, readSuite } from "./evaluate.ts";
import type { JobTools } from "./paid.ts";
import { draftsKeyOf } from "./slim.ts";
import { nextVersion, planVersions, readPresentEdit } from "./versions.ts";

const UNRUN = { supplied: false, runs: 0, cases: [], not_run: [], example: null, guarding: null };
const NOT_ONLY_CUTS =
  "It now does more than make cuts that cases cover, so they cannot prove it. Undo that, or read it and promote it.";

/**
 * Proves a slimming on runs of its own. A cut that stands in the way is put back, which makes a new version, and so the
 * rest are proven on runs that had no part in choosing them.
 */
export async function evaluateSlimming(context: Context, view: LiveCandidate, tools: JobTools): Promise<Plan> {
  const { skillAt, changes, all } = await readPresentEdit(context, view);
  const { slimming, attempt } = view.candidate;
  const made = await readCutsMade(skillAt, slimming!.cuts, changes);
  const conclude = (verdict: "inconclusive" | "failed", reason: string) =>
    evaluate(context, view, tools, { ...UNRUN, verdict, reason, no_veto: true });
  if (!made) return conclude("inconclusive", NOT_ONLY_CUTS);
  const { entry, cuts } = made;

  const planWithout = async (atFault: Cut[], cause: Kept["cause"], nextAttempt: number): Promise<Plan> => {
    const narrowed = putBack({ ...slimming!, cuts }, atFault, cause);
    if (narrowed.cuts.length === 0 || isHeld(context, view)) return [];
    const candidate = { ...view.candidate, slimming: narrowed, attempt: nextAttempt };
    const edit = await executeCuts(skillAt, entry, narrowed.cuts);
    return planVersions(context, [await nextVersion(context, { ...view, candidate }, edit, "revised")]);
  };
  const boundaries = findObjectedTo(entry, cuts, view.ranking.review);
  if (boundaries.length > 0) {
    const plan = await planWithout(boundaries, "boundary", attempt);
    return plan.length > 0 ? plan : conclude("failed", "The critic finds a boundary or a danger in what it cuts.");
  }
  // The default branch may have gained a link since the cuts were chosen.
  const linked = await findLinkedTo(skillAt.tree, entry, cuts);
  if (linked.length > 0) {
    const plan = await planWithout(linked, "linked", attempt);
    return plan.length > 0 ? plan : conclude("failed", "A link depends on what it cuts.");
  }

  const suite = await readSuite(skillAt);
  const text = (await context.ledger.latest("exams", draftsKeyOf(view.id)))?.cases;
  const drafts = text ? parseCaseFile(casesPathOf(skillAt.skill, view.id), text) : [];
  const versions = { before: versionAfter(skillAt, []), after: versionAfter(skillAt, all) };
  const cases = [...suite.cases, ...drafts];
  const { atFault, guards, ...proof } = await proveCuts(tools, { ...versions, ...suite, cases, cuts });
  // One case for each cut joins the commit, so that the watch sees it if a later model needs the text after all.
  const kept = text ? parseDrafts(text).filter((_, at) => guards.includes(drafts[at]!)) : [];
  const guarding = proof.verdict === "passed" && kept.length > 0 ? renderCases(kept) : null;
  const plan = await evaluate(context, view, tools, { ...proof, guarding });
  if (!atFault || attempt >= MAX_EVALUATIONS) return plan;
  return [...plan, ...(await planWithout([atFault], proof.verdict === "failed" ? "needed" : "unproven", attempt + 1))];
}
