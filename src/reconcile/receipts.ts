import { isDeepStrictEqual } from "node:util";
import { addState, type Dossier } from "../ledger/dossier.ts";
import { decideGate, type GateFacts } from "../policy/gate.ts";
import { findApproval } from "../policy/merging.ts";
import { isProtected } from "../policy/paths.ts";
import { receiptSchema, type Receipt, type State } from "../records/candidate.ts";
import type { Pass } from "./pass.ts";

type Basis = Pick<Receipt, "verdict" | "evaluation" | "evaluating" | "binding">;

const NO_BASIS: Basis = { verdict: "none", evaluation: null, evaluating: false, binding: null };

/** Asks the gate, and stages its receipt unless the latest one says the same. */
export function ensureReceipt(
  pass: Pass,
  dossier: Dossier,
  basis: Basis = dossier.receipt ?? NO_BASIS,
  events: Partial<GateFacts> = {},
  notes: string[] = [],
): Receipt {
  const { candidate, ranking, execution } = dossier;
  const promoted = findApproval(dossier, "promotion") !== undefined;
  const result = decideGate({
    execution: "success",
    recommendation: ranking.recommendation,
    closedByPerson: false,
    verdict: basis.verdict,
    undone: false,
    risk: candidate.risk_level,
    category: candidate.category,
    protectedTarget: isProtected(pass.config.protected, candidate.targets),
    mechanical: candidate.mechanical,
    requireEvaluation: pass.config.gate.requireEvaluation,
    promoted,
    ...events,
  });
  if (result.decision === null) throw new Error("An edit that was not executed has no candidate to gate.");
  const { decision } = result;
  const reasons = decision === "pending_promote" ? [...result.reasons, ...notes] : result.reasons;
  const receipt = receiptSchema.parse({ ...basis, decision, reasons, promoted, head: execution.head });
  if (!isDeepStrictEqual(receipt, dossier.receipt && receiptSchema.parse(dossier.receipt))) {
    const step = { keep: "merge", pending_promote: "promote", reject: "none", revert: "none" }[decision];
    pass.ledger.add("receipts", dossier.id, receipt, {
      next_step: step,
      next_owner: step === "none" ? "none" : "person",
    });
  }
  return receipt;
}

/** Moves a candidate on. Until the state is settled, passes keep working to show it on the forge. */
export function changeState(pass: Pass, dossier: Dossier, change: Partial<State>): void {
  addState(pass.ledger, dossier.candidate, { ...dossier.state, settled: dossier.execution.branch === null, ...change });
}

/** A person closed it. */
export function veto(pass: Pass, dossier: Dossier, cause: "person" | "command", reason: string | null): void {
  ensureReceipt(pass, dossier, { ...(dossier.receipt ?? NO_BASIS), evaluating: false }, { closedByPerson: true });
  changeState(pass, dossier, { state: "closed", cause, reason, veto: true });
}

/** Closes a candidate that nobody turned down, so the same edit may come back. */
export function lapse(
  pass: Pass,
  dossier: Dossier,
  cause: "outdated" | "withdrawn" | "superseded",
  reason: string,
): void {
  ensureReceipt(pass, dossier, { ...(dossier.receipt ?? NO_BASIS), evaluating: false }, { execution: "failed" });
  changeState(pass, dossier, { state: "closed", cause, reason, veto: false });
}
