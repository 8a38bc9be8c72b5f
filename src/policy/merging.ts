import type { CheckState } from "../forge/forge.ts";
import type { Dossier } from "../ledger/dossier.ts";
import type { Approval } from "../records/candidate.ts";
import type { Config } from "../records/config.ts";

/** An approval holds for one commit on one version of the skill. */
export function findApproval({ approvals, execution }: Dossier, kind: Approval["kind"]) {
  return approvals.findLast(
    (approval) =>
      approval.kind === kind && approval.head === execution.head && approval.skill_hash === execution.skill_hash,
  );
}

/** Never `neutral`, which would satisfy branch protection. */
export function decideCheck(dossier: Dossier): CheckState["conclusion"] {
  const { receipt } = dossier;
  if (!receipt) return "pending";
  if (receipt.decision === "reject" || receipt.decision === "revert") return "failure";
  const isProvenEnough = receipt.verdict === "passed" && !receipt.needs_promotion;
  if (receipt.decision === "keep" || isProvenEnough || findApproval(dossier, "adoption")) return "success";
  return receipt.evaluating ? "pending" : "action_required";
}

/** Who wants this candidate merged now, if anyone. */
export function decideMerge(dossier: Dossier, config: Config): "person" | "automatic" | null {
  const { state, receipt, candidate, evaluation } = dossier;
  if (state.state !== "open" || decideCheck(dossier) !== "success") return null;
  if (findApproval(dossier, "adoption")) return "person";
  const isReady = receipt?.decision === "keep" && !receipt.evaluating && !evaluation?.supplied;
  return config.autoMerge && isReady && candidate.from_maintainers ? "automatic" : null;
}

/** Which of the waiting candidates get a pull request now: the best ranked, as far as the caps allow. */
export function decideAdmissions(waiting: readonly Dossier[], load: Config["pulls"], caps: Config["pulls"]): Dossier[] {
  const room = Math.max(Math.min(caps.open - load.open, caps.perHour - load.perHour), 0);
  return waiting.toSorted((a, b) => b.ranking.score - a.ranking.score || a.id.localeCompare(b.id)).slice(0, room);
}
