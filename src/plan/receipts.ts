import { isDeepStrictEqual } from "node:util";
import { directProofOf, tagOfState, type CandidateView } from "../ledger/candidates.ts";
import { receiptSchema, type Receipt, type State } from "../ledger/records/candidate.ts";
import { isProtected } from "../propose/paths.ts";
import { findObjections, isFactShown } from "../propose/review/objections.ts";
import { findApproval, withdrawAdoption } from "./approvals.ts";
import { decideGate, needsPromotion, type GateFacts } from "./gate.ts";
import type { Facts, Snapshot } from "./snapshot.ts";
import { record, type Plan, type Step } from "./steps.ts";

type Basis = Pick<Receipt, "verdict" | "evaluation" | "evaluating" | "binding" | "conflicts">;

type Events = Partial<GateFacts>;

const NO_BASIS: Basis = { verdict: "none", evaluation: null, evaluating: false, binding: null };

/** Asks the gate. `events` are what has just befallen the candidate. */
export function decideReceipt({ config }: Snapshot, view: CandidateView, basis: Basis, events: Events = {}): Receipt {
  const { candidate, ranking, execution } = view;
  const promoted = findApproval(view, "promotion") !== undefined;
  const proof = directProofOf(view, basis);
  const generated = execution.after_edit?.changes.map(({ path }) => path) ?? [];
  const facts: GateFacts = {
    applies: true,
    recommendation: ranking.recommendation,
    closedByPerson: false,
    verdict: basis.verdict,
    undone: false,
    conflicts: basis.conflicts ?? false,
    incomplete: execution.after_edit?.failure,
    risk: candidate.risk_level,
    category: candidate.category,
    protectedTarget: isProtected(config.protected, [...candidate.targets, ...generated]),
    mechanical: candidate.mechanical,
    proof: proof?.kind ?? "runs",
    editsScripts: candidate.edits_scripts ?? false,
    severalSkills: candidate.several_skills ?? false,
    slimming: candidate.slimming !== undefined,
    objections: findObjections(ranking, isFactShown(proof)),
    requireEvaluation: config.gate.requireEvaluation,
    promoted,
    ...events,
  };
  const approval = { promoted, needs_promotion: needsPromotion(facts), head: execution.head };
  return receiptSchema.parse({ ...basis, ...decideGate(facts), ...approval });
}

/** Unless the latest one says the same. */
export function recordReceipt({ id, receipt: latest }: CandidateView, receipt: Receipt): Plan {
  if (isDeepStrictEqual(receipt, latest && receiptSchema.parse(latest))) return [];
  const next_step = { keep: "merge", pending_promote: "promote", reject: "none", revert: "none" }[receipt.decision];
  return [record("receipts", id, receipt, { next_step, next_owner: next_step === "none" ? "none" : "person" })];
}

export function recordState({ now }: Facts, { id, skill }: { id: string; skill: string }, state: State): Step {
  return record("states", id, state, { tag: tagOfState(state, skill, now) });
}

/** Moves a candidate on. Until the state is settled, passes keep working to show it on the forge. */
export function changeState(facts: Facts, view: CandidateView, change: Partial<State>): Step {
  return recordState(facts, view.candidate, { ...view.state, settled: view.execution.branch === null, ...change });
}

/** A change of state, with the receipt that the gate gives for the event behind it. */
export function moveOn(snapshot: Snapshot, view: CandidateView, events: Events, change: Partial<State>): Plan {
  const receipt = decideReceipt(snapshot, view, { ...(view.receipt ?? NO_BASIS), evaluating: false }, events);
  const withdrawal = change.state === "closed" ? withdrawAdoption(view) : [];
  return [...withdrawal, ...recordReceipt(view, receipt), changeState(snapshot, view, change)];
}

export function veto(snapshot: Snapshot, view: CandidateView, why: Pick<State, "cause" | "reason">): Plan {
  return moveOn(snapshot, view, { closedByPerson: true }, { state: "closed", ...why, veto: true });
}

/** For a candidate that nobody turned down, so the same edit may come back. */
export function closeWithoutVeto(snapshot: Snapshot, view: CandidateView, cause: State["cause"], reason: string): Plan {
  return moveOn(snapshot, view, { applies: false }, { state: "closed", cause, reason, veto: false });
}

export function recordReverted(snapshot: Snapshot, view: CandidateView, why: Partial<State> = {}): Plan {
  return moveOn(snapshot, view, { undone: true }, { state: "reverted", veto: true, ...why });
}

/** Its edit is on the default branch after all. */
export function keepAdopted(snapshot: Snapshot, view: CandidateView): Plan {
  return moveOn(snapshot, view, {}, { state: "adopted", cause: null, reason: null, veto: false });
}
