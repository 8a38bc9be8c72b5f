import type { Verdict } from "../evaluation/results.ts";
import type { Decision, DirectProof, Recommendation } from "../ledger/records/candidate.ts";
import type { Category, Risk } from "../skills/edit.ts";

export interface GateFacts {
  /** It can still be made, and is still asked for. */
  applies: boolean;
  recommendation: Recommendation;
  closedByPerson: boolean;
  verdict: Verdict;
  /** Merged, then found harmful or withdrawn. */
  undone: boolean;
  conflicts: boolean;
  /** Why `afterEdit` left its commit incomplete. */
  incomplete?: string | null;
  proof: DirectProof["kind"] | "runs";
  editsScripts: boolean;
  /** Of which only the first is shown to gain. */
  severalSkills: boolean;
  slimming?: boolean;
  risk: Risk;
  category: Category;
  protectedTarget: boolean;
  /** A mechanical defect is shown to be gone, and nothing else changed. */
  mechanical: boolean;
  /** Why the critic does not clear it, which includes not having read it. */
  objections: string[];
  requireEvaluation: boolean;
  /** A maintainer promoted this very commit. */
  promoted: boolean;
}

/** The gate: the first row that fits. */
export function decideGate(facts: GateFacts): { decision: Decision; reasons: string[] } {
  if (facts.recommendation === "reject") return { decision: "reject", reasons: ["the critic rejected it"] };
  if (facts.closedByPerson) return { decision: "reject", reasons: ["a person closed it"] };
  if (!facts.applies) return { decision: "revert", reasons: ["it no longer applies"] };
  if (facts.verdict === "failed") return { decision: "revert", reasons: ["its evaluation failed"] };
  if (facts.undone) return { decision: "revert", reasons: ["it was undone after the merge"] };
  if (facts.conflicts) return { decision: "pending_promote", reasons: ["it conflicts with the default branch"] };
  if (facts.incomplete) return { decision: "pending_promote", reasons: [facts.incomplete] };
  const holds = findHolds(facts);
  const approval = facts.mechanical ? [] : ["the critic has no objection"];
  if (holds.length === 0) return { decision: "keep", reasons: ["its risk is low", ...approval, describeProof(facts)] };
  if (facts.promoted && !facts.editsScripts) return { decision: "keep", reasons: ["a maintainer promoted it"] };
  return { decision: "pending_promote", reasons: holds };
}

function findHolds(facts: GateFacts): string[] {
  const isProven = facts.verdict === "passed" || facts.mechanical;
  const holds = [
    facts.slimming === true && "a slimming always waits for a person",
    facts.risk !== "low" && `its risk is ${facts.risk}`,
    (facts.category === "prompt" || facts.category === "workflow") && `it is a ${facts.category} change`,
    facts.protectedTarget && "it changes a protected file",
    facts.editsScripts && "it changes a script or a template",
    facts.severalSkills && !facts.mechanical && "it changes several skills",
    facts.proof === "source" && "a source shows only that it is true",
    facts.requireEvaluation && !isProven && "it is not proven",
    ...(facts.mechanical ? [] : facts.objections),
    // The critic holds whatever is risky, which has been said already.
    facts.recommendation === "hold" && facts.risk === "low" && "the critic holds it",
  ];
  return holds.filter((hold) => hold !== false);
}

/** Whether its check waits for a maintainer even once its evaluation has passed. */
export function needsPromotion(facts: GateFacts): boolean {
  // That a rename is complete, or a flag exists, does not show that it is harmless.
  const isUnread = facts.proof !== "runs" && facts.proof !== "check" && facts.objections.length > 0;
  return facts.risk === "high" || facts.protectedTarget || facts.editsScripts || isUnread;
}

function describeProof({ verdict, mechanical, proof }: GateFacts): string {
  if (verdict === "passed") return proof === "runs" ? "its evaluation passed" : "its proof holds";
  return mechanical ? "the defect is shown to be gone" : "this repository does not require an evaluation";
}
