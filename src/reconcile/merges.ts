import type { Pull } from "../forge/forge.ts";
import type { Dossier } from "../ledger/dossier.ts";
import { marker, ownMarker } from "../messages/markers.ts";
import { WORKFLOW_PATH } from "../messages/setup/workflow.ts";
import { plain } from "../messages/text.ts";
import { decideMerge } from "../policy/merging.ts";
import { idOf } from "../records/ids.ts";
import type { Pass } from "./pass.ts";
import { ensureComment } from "./writes.ts";

/** Merges at most one pull request, since the next has not been proven on top of it. Returns whether it did. */
export async function mergeWhatIsWanted(pass: Pass, dossiers: Dossier[], mayMergeAlone: boolean): Promise<boolean> {
  const { hosted } = pass.project;
  for (const dossier of dossiers.toSorted((a, b) => b.ranking.score - a.ranking.score)) {
    const { execution, state } = dossier;
    const wish = decideMerge(dossier, pass.config);
    // Locally there is nobody else to review a revert that was asked for.
    const isOwnRevert = !hosted && state.state === "reverting" && state.cause === "command";
    const isWanted = wish === "person" || (wish === "automatic" && mayMergeAlone && hosted);
    const target = isOwnRevert ? state.revert : isWanted ? execution : null;
    const pull = pass.pulls.get(target?.branch ?? "");
    const isAsGated = pull?.state === "open" && pull.head === target?.head && pull.base === pass.overview.defaultBranch;
    if (isAsGated && wish === "automatic" && isTooFresh(pass, dossier, pull)) {
      pass.obstacles.push("Its workflows may not have started yet.");
    } else if (isAsGated && (await merge(pass, pull, dossier.approvals.length))) return true;
  }
  return false;
}

const WORKFLOW_START_MS = 120_000;

/** No failing check means nothing until the repository's workflows have had time to report one. */
function isTooFresh({ tree, now }: Pass, { execution }: Dossier, pull: Pull): boolean {
  const pushedAt = Math.max(Date.parse(pull.createdAt), Date.parse(execution.timestamp));
  const isOtherWorkflow = (path: string) => path.startsWith(".github/workflows/") && path !== WORKFLOW_PATH;
  return +now - pushedAt < WORKFLOW_START_MS && tree.paths.some(isOtherWorkflow);
}

async function merge(pass: Pass, pull: Pull, approvals: number): Promise<boolean> {
  const { forge, hosted } = pass.project;
  let obstacle = hosted ? await forge.readMergeObstacle(pull) : null;
  let refusal = "";
  if (!obstacle) {
    // A refusal that nothing foretold would come again, so it is not risked until something has changed.
    refusal = marker("refused", idOf(pull.head, pass.tree.commit, approvals));
    const comments = hosted ? await forge.readComments(pull.number) : [];
    if (comments.some((comment) => ownMarker(comment, pass.self) && comment.body.includes(refusal))) return false;
    obstacle = await forge.merge(pull);
    if (!obstacle) return true;
  }
  pass.obstacles.push(obstacle.reason);
  await ensureComment(pass, pull.number, `${marker("merge")}\nNot merged yet: ${plain(obstacle.reason)}\n${refusal}`);
  return false;
}
