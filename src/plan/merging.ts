import type { Config } from "../base/config.ts";
import { idOf } from "../base/ids.ts";
import { plain } from "../base/text/markdown.ts";
import type { Pull } from "../forge/forge.ts";
import { isWorkflow } from "../forge/github/conventions.ts";
import { marker } from "../forge/markers.ts";
import { byRank, isOpen, isReopening, type CandidateView } from "../ledger/candidates.ts";
import { decideCheck, findApproval, withdrawAdoption } from "./approvals.ts";
import { keepAdopted, recordState } from "./receipts.ts";
import { WORKFLOW_PATH } from "./render/setup/workflow.ts";
import { activeCandidates, type Details, type LiveCandidate, type Snapshot } from "./snapshot.ts";
import { about, comment, deleteBranch, type Plan } from "./steps.ts";

const WORKFLOW_START_MS = 120_000;

/** The engine stops at the first that succeeds, since the next has not been proven on top of it. */
export function planMerges(snapshot: Snapshot, { mayMergeAlone }: Pick<Details, "mayMergeAlone">): Plan {
  const { hosted, overview, tree, options } = snapshot;
  return (options.recordOnly ? [] : activeCandidates(snapshot)).sort(byRank).flatMap((view): Plan => {
    const { id, execution, state, approvals } = view;
    const wish = decideMerge(view, snapshot.config);
    // Locally there is nobody else to review a revert that was asked for.
    const isOwnRevert = !hosted && state.state === "reverting" && state.cause === "command";
    const isWanted = wish === "person" || (wish === "automatic" && mayMergeAlone && hosted);
    const [pull, head] = isOwnRevert ? [view.revertPull, state.revert?.head] : [view.pull, execution.head];
    if (pull?.state !== "open") return [];
    if (!isOwnRevert && !isWanted) return hosted ? explainVoidAdoption(view, pull) : [];
    if (pull.head !== head) return [];
    if (pull.base !== overview.defaultBranch)
      return hosted && wish === "person" ? sayNotMerged(pull, "its base is no longer the default branch.") : [];
    // A person who adopted an earlier commit has not seen the checks of this one.
    const isEarly = hosted && findApproval(view, "adoption")?.head !== head && isTooFresh(snapshot, view, pull);
    const refusal = marker("refused", idOf(head, tree.commit, approvals.length));
    const obstacle = isEarly ? "Its workflows may not have started yet." : null;
    return [{ do: "merge", candidate: id, pull, refusal, obstacle }];
  });
}

/** Who wants this candidate merged now, if anyone. */
function decideMerge(view: CandidateView, config: Config): "person" | "automatic" | null {
  const { receipt, candidate, evaluation } = view;
  if (!isOpen(view) || decideCheck(view) !== "success") return null;
  if (findApproval(view, "adoption")) return "person";
  const isReady = receipt?.decision === "keep" && !receipt.evaluating && !evaluation?.supplied;
  return config.autoMerge && isReady && candidate.from_maintainers && !candidate.slimming ? "automatic" : null;
}

/** No failing check means nothing until the repository's workflows have had time to report one. */
function isTooFresh({ tree, now }: Snapshot, { execution }: CandidateView, pull: Pull): boolean {
  const pushedAt = Math.max(Date.parse(pull.createdAt), Date.parse(execution.timestamp));
  return +now - pushedAt < WORKFLOW_START_MS && tree.paths.some((path) => isWorkflow(path) && path !== WORKFLOW_PATH);
}

/** Whoever was told that it would be merged must hear that it will not. */
function explainVoidAdoption(view: CandidateView, pull: Pull): Plan {
  const last = view.approvals.findLast(({ kind }) => kind === "adoption");
  if (findApproval(view, "adoption") || !last || last.withdrawn) return [];
  const why = "the edit or its skill changed after it was approved. Read it again, and adopt it with its new token.";
  return sayNotMerged(pull, why);
}

function sayNotMerged({ number }: Pull, why: string): Plan {
  return [comment(number, `${marker("merge")}\nNot merged: ${why}`)];
}

/** On GitHub the wish stands, and waits. A local command has failed by now, so nothing may carry it out later. */
export function planRefusedMerge(snapshot: Snapshot, view: CandidateView, pull: Pull, reason: string, mark: string) {
  if (snapshot.hosted) return [comment(pull.number, `${marker("merge")}\nNot merged yet: ${plain(reason)}\n${mark}`)];
  return isOpen(view) ? withdrawAdoption(view) : keepAdopted(snapshot, view);
}

/** Deletes the branches that nobody needs any more, and takes finished candidates off every later pass's hands. */
export function planSettling(snapshot: Snapshot): Plan {
  return activeCandidates(snapshot).flatMap((view) => {
    const { id, candidate, execution, state, pull, revertPull } = view;
    if (isOpen(view) || isReopening(view) || state.state === "reverting" || isOnlyOnReport(snapshot, view)) return [];
    // Reopening needs the branch, and a person's commits are theirs until they are merged.
    const isKept = state.state === "closed" && (state.cause === "person" || execution.pushed_by_person);
    const lastOf = (merged: Pull | null, head?: string | null) => (merged?.state === "merged" ? merged.head : head);
    const own = isKept ? [] : deleteBranch(snapshot, execution.branch, lastOf(pull, execution.head));
    const revert = deleteBranch(snapshot, state.revert?.branch ?? null, lastOf(revertPull, state.revert?.head));
    return about([id], [...own, ...revert, recordState(snapshot, candidate, { ...state, settled: true })]);
  });
}

/** It failed before it had a pull request. While its report is open, its branch is all that holds its diff. */
export function isOnlyOnReport({ hosted, evidence }: Snapshot, { id, state, pull }: LiveCandidate): boolean {
  const isFailed = state.state === "closed" && state.cause === "evaluation" && !state.settled;
  return hosted && isFailed && !pull && evidence.some(({ candidates }) => candidates.includes(id));
}
