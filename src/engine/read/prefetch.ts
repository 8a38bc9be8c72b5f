import { CONFIG_PATH } from "../../base/config.ts";
import { spellingsOf } from "../../base/files.ts";
import { activeIds, isOpen, readCandidates } from "../../ledger/candidates.ts";
import { loadChanges } from "../../ledger/changes.ts";
import { readExample } from "../../ledger/transcripts.ts";
import type { Reading } from "./facts.ts";

/** Asks at once for the blobs that even an idle pass reads, so that an empty mirror makes one fetch and not three. */
export async function prefetchBlobs({ project: { repository }, ledger, tree, branches }: Reading): Promise<void> {
  const views = (await readCandidates(ledger, activeIds(ledger))).filter(isOpen);
  // Whoever needs one that is missing says so.
  await Promise.allSettled([
    ...spellingsOf(CONFIG_PATH).map((path) => tree.readIfPresent(path)),
    ...views.map(({ execution }) => loadChanges(repository, execution.changes)),
    ...views.map((view) => readExample(repository, branches, view)),
  ]);
}
