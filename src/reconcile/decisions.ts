import { findUnsaved } from "../forge/local/merge.ts";
import { isFinished, confirmationOf, type Dossier } from "../ledger/dossier.ts";
import { code } from "../messages/text.ts";
import { findApproval } from "../policy/merging.ts";
import type { Order } from "../policy/orders.ts";
import type { Approval } from "../records/candidate.ts";
import type { CommandRecord } from "../records/work.ts";
import { asStoredText } from "../text/stored.ts";
import { findPull, recordReverted } from "./follow.ts";
import { evaluationsUnder, readMatchup } from "./gating.ts";
import { runnerOf, type Pass } from "./pass.ts";
import { changeState, veto } from "./receipts.ts";
import { readUndoing, stageRevert } from "./reverts.ts";
import { isHeld } from "./upkeep.ts";

export type Reply = Pick<CommandRecord, "result" | "reply"> & { head?: string };
type Decision = (pass: Pass, dossier: Dossier, order: Order) => Reply | Promise<Reply>;

export const done = (reply: string): Reply => ({ result: "done", reply });
export const refused = (reply: string): Reply => ({ result: "refused", reply });

/** What a maintainer can say about a candidate. */
export const DECISIONS = {
  adopt: whileOpen(adopt),
  promote: whileOpen(promote),
  evaluate: whileOpen(evaluate),
  revise: whileOpen(revise),
  reject,
  reopen,
  revert,
} satisfies Record<string, Decision>;

function whileOpen(decide: Decision): Decision {
  return (pass, dossier, order) =>
    dossier.state.state === "open" ? decide(pass, dossier, order) : notPossible(dossier);
}

function notPossible({ id, state }: Dossier): Reply {
  return refused(
    `Candidate ${id} is ${state.state === "reverting" ? "being reverted" : state.state}, so that cannot be done.`,
  );
}

async function adopt(pass: Pass, dossier: Dossier, order: Order): Promise<Reply> {
  const [token = ""] = order.argument.replaceAll("`", "").split(/\s/);
  if (token !== confirmationOf(dossier)) {
    const isOld = token.startsWith(`ADOPT:${dossier.id}:`) && pass.ledger.count("candidates", dossier.id) > 1;
    return refused(
      isOld ? changedSince(dossier) : `That is not the token of candidate ${dossier.id}. ${lookAgain(dossier)}`,
    );
  }
  const objection = findObjection(pass, dossier, { ...order, head: dossier.execution.head ?? "" });
  if (objection) return refused(objection);
  const pull = await findPull(pass, dossier.execution.branch);
  const obstacle = pull && (await pass.project.forge.readMergeObstacle(pull));
  if (obstacle?.lasting) return refused(`It cannot be merged: ${obstacle.reason}.`);
  approve(pass, dossier, order, "adoption");
  return done("Adoption approved. It is merged as soon as the repository's own rules allow.");
}

function promote(pass: Pass, dossier: Dossier, order: Order): Reply {
  const objection = findObjection(pass, dossier, order);
  if (objection) return refused(objection);
  if (!findApproval(dossier, "promotion")) approve(pass, dossier, order, "promotion");
  return done(
    `Promoted at ${dossier.execution.head?.slice(0, 12)}. A later push, or a change to the skill, voids this.`,
  );
}

/** An approval must be for the version that the person saw, and cannot overrule a failure. */
function findObjection(pass: Pass, dossier: Dossier, order: Order): string | null {
  const { receipt, candidate, execution, id } = dossier;
  if (receipt?.decision === "reject" || receipt?.decision === "revert")
    return `The gate refuses it: ${receipt.reasons.join(", ")}.`;
  const isUnseen =
    pass.ledger.stagedSubjects("candidates").includes(id) ||
    (order.head === undefined
      ? candidate.cause !== "proposed" && Date.parse(candidate.timestamp) >= Date.parse(order.at) + 1000
      : !execution.head?.startsWith(order.head));
  return isUnseen ? changedSince(dossier) : null;
}

function changedSince(dossier: Dossier): string {
  const why =
    dossier.candidate.cause === "rebuilt"
      ? "Its target changed since the baseline, so it was rebuilt."
      : "It has changed since.";
  return `${why} ${lookAgain(dossier)}`;
}

function lookAgain({ id }: Dossier): string {
  return `Look at it again (its pull request, or \`skillmend show ${id}\`), and use the token given there.`;
}

function approve(
  { ledger }: Pass,
  { id, execution, candidate }: Dossier,
  { by }: Order,
  kind: Approval["kind"],
  sets_aside?: number,
): void {
  const { head, skill_hash } = execution;
  ledger.add("approvals", id, {
    kind,
    by,
    head: head ?? "",
    fingerprint: candidate.fingerprint,
    skill_hash,
    sets_aside,
  });
}

async function evaluate(pass: Pass, dossier: Dossier, order: Order): Promise<Reply> {
  const matchup = await readMatchup(pass, dossier);
  if (!matchup) return refused("It conflicts with the default branch, so it cannot be evaluated.");
  const last = evaluationsUnder(dossier, matchup).at(-1);
  const isFresh = order.fresh ?? (order.id !== null && last !== undefined && isFinished(last));
  if (!isFresh && (last?.verdict === "passed" || last?.verdict === "failed")) {
    return (order.supplied ? refused : done)(
      `This version has ${last.verdict} already. For another verdict, ask for a fresh evaluation.`,
    );
  }
  if (order.supplied) {
    const unpaid = { calls: 0, tokens: 0, paused: false };
    pass.ledger.add("evaluations", dossier.id, { ...order.supplied, ...unpaid, binding: matchup.binding });
    return done("The results are recorded as supplied.");
  }
  if (dossier.candidate.mechanical)
    return done("It only mends a defect that is shown to be gone, so no case need run.");
  if (!runnerOf(pass.project.operator))
    return done("No case was run: SKILLMEND_MODEL and SKILLMEND_AGENT are not set.");
  if (isFresh) {
    approve(pass, dossier, order, "evaluation", dossier.evaluations.length);
    return done("Evaluating afresh, with new runs. The pull request says how many evaluations there were.");
  }
  if (order.id !== null || !findApproval(dossier, "evaluation")) approve(pass, dossier, order, "evaluation");
  return done("Evaluating. Runs that were already paid for are reused.");
}

function revise(pass: Pass, dossier: Dossier, { argument }: Order): Reply {
  if (!argument) return refused("Say what should change: `/skillmend revise <wish>`.");
  if (isHeld(pass, dossier))
    return refused("The branch holds a person's commits, so skillmend leaves it alone. Push the change.");
  return { result: "pending", reply: "Revising." };
}

async function reject(pass: Pass, dossier: Dossier, { argument }: Order): Promise<Reply> {
  // "Close with comment" closes the pull request first.
  if (dossier.state.state !== "open" && dossier.state.cause !== "person") return notPossible(dossier);
  const reason = (await asStoredText(argument, 300)) || dossier.state.reason;
  veto(pass, dossier, "command", dossier.state.state === "open" && !argument ? null : reason);
  return done("Rejected. The same edit will not be proposed again.");
}

function reopen(pass: Pass, dossier: Dossier): Reply {
  if (!dossier.state.veto) return refused(`Candidate ${dossier.id} has no veto to lift.`);
  changeState(pass, dossier, { veto: false, settled: dossier.state.settled });
  return done("Its veto is lifted, so the same edit can be proposed again.");
}

async function revert(pass: Pass, dossier: Dossier, { argument }: Order): Promise<Reply> {
  if (dossier.state.state === "reverting") return done("Its revert is open already.");
  if (dossier.state.state !== "adopted") return notPossible(dossier);
  const undoing = await readUndoing(pass, dossier);
  if ("conflict" in undoing) {
    const byHand = code(`git revert -m 1 ${dossier.state.merge?.commit.slice(0, 12)}`);
    return refused(
      `The revert conflicts with later changes to ${code(undoing.conflict)}. Nothing was changed. Run ${byHand} and resolve it.`,
    );
  }
  const unsaved = await findUnsaved(pass.project.repository, pass.overview.defaultBranch, undoing.changes);
  if (unsaved) return refused(`It cannot be reverted: ${unsaved.reason}.`);
  const reason = (await asStoredText(argument, 300)) || null;
  if (undoing.changes.length === 0) {
    recordReverted(pass, dossier);
    return done("Its change is already gone from the default branch. It is recorded as reverted.");
  }
  await stageRevert(pass, dossier, undoing.changes, { cause: "command", reason, proof: null });
  return done("The revert follows as a pull request.");
}
