import type { Ranking, Rubric } from "../records/candidate.ts";
import type { Risk } from "../records/edits.ts";

export interface RankingFacts {
  risk: Risk;
  changedLines: number;
  maxChangedLines: number;
  /** It changes words, not only spacing, or it mends a defect. */
  hasSubstance: boolean;
  /** A maintainer asked for it, or several people did. */
  wellSupported: boolean;
  /** The earlier candidate that made the same edit and was vetoed. */
  vetoedAs: string | null;
  /** Structural faults that the edit brings. */
  faults: string[];
  /** Kinds of secret in the lines it adds. */
  secrets: string[];
  rubric: Rubric | null;
}

const RISK_PENALTY = { low: 0, medium: 0.1, high: 0.25 };
const RUBRIC_WEIGHT = 0.6;
const REJECT_BELOW = 0.3;
const HOLD_BELOW = 0.6;

/** The critic's score and recommendation. */
export function decideRanking(facts: RankingFacts): Omit<Ranking, "rank"> {
  const { rubric, risk } = facts;
  const smallness = 1 - Math.min(facts.changedLines / facts.maxChangedLines, 1) / 2;
  const heuristic = facts.hasSubstance ? (smallness + (facts.wellSupported ? 1 : 0.7)) / 2 : 0;
  const judged = rubric ? 0.3 * rubric.clarity + 0.4 * rubric.correctness + 0.3 * rubric.maintainability : heuristic;
  const score = round(Math.max(RUBRIC_WEIGHT * judged + (1 - RUBRIC_WEIGHT) * heuristic - RISK_PENALTY[risk], 0));
  const objection = findObjection(facts) ?? (score < REJECT_BELOW ? "It gains too little for its risk." : null);
  const hold = risk !== "low" ? `A ${risk}-risk edit needs a person.` : score < HOLD_BELOW ? "Its score is low." : null;
  return {
    score,
    score_components: { heuristic_score: round(heuristic), rubric, risk_penalty: RISK_PENALTY[risk] },
    recommendation: objection ? "reject" : hold ? "hold" : "accept_for_execution",
    reasoning: objection ?? hold ?? "It is small and of low risk.",
    not_checked: [
      ...(rubric ? [] : ["clarity, correctness and maintainability (no model judged them)"]),
      "whether its statements are true",
      "its effect on other skills",
    ],
  };
}

/** What rejects a candidate whatever it scores, so that no model need be asked. */
export function findObjection(facts: Omit<RankingFacts, "rubric">): string | null {
  const { changedLines, maxChangedLines } = facts;
  if (facts.secrets.length > 0) return `It holds a secret or private data (${facts.secrets.join(", ")}).`;
  if (facts.vetoedAs) return `The same edit was vetoed as candidate ${facts.vetoedAs}; reopen that to lift the veto.`;
  if (changedLines > maxChangedLines) return `It changes ${changedLines} lines; the limit is ${maxChangedLines}.`;
  if (facts.faults.length > 0) return `It breaks the skill's structure: ${facts.faults.join(" ")}`;
  return facts.hasSubstance ? null : "It changes only spacing, which gains too little.";
}

function round(value: number): number {
  return Math.round(value * 100) / 100;
}
