import { posix } from "node:path";
import type { Repository } from "./repository.ts";

/**
 * Maps each skill folder that history has renamed to its newest name. Similarity would need every blob, so a rename
 * is read from paths: an unchanged file that moved, or the only skill removed beside the only one added.
 */
export async function readFormerNames(repository: Repository, tip: string): Promise<Map<string, string>> {
  await repository.downloadHistory([tip]);
  const options = [
    "--raw",
    "--no-abbrev",
    "--no-renames",
    "--diff-filter=AD",
    "--format=%x01",
    "-z",
    "--max-count=1000",
  ];
  const log = await repository.git(["log", ...options, tip, "--", ":(glob,icase)**/SKILL.md"]);
  const renames = new Map<string, string>();
  for (const commit of log.split("\x01")) {
    const entries = [...commit.matchAll(/ (\w+) (\w+) ([AD])\0([^\0]+)/g)].map(([, was, is, status, path = ""]) => ({
      status,
      blob: status === "A" ? is : was,
      folder: posix.dirname(path),
    }));
    const added = entries.filter(({ status }) => status === "A");
    const removed = entries.filter(({ status }) => status === "D");
    for (const { folder, blob } of removed) {
      const name = posix.basename(folder);
      const related = added.filter(({ folder }) => name.includes(posix.basename(folder)) || folder.includes(name));
      const successor =
        added.find((entry) => entry.blob === blob) ??
        (related.length === 1 ? related[0] : undefined) ??
        (added.length === 1 && removed.length === 1 ? added[0] : undefined);
      if (successor && !renames.has(folder)) renames.set(folder, renames.get(successor.folder) ?? successor.folder);
    }
  }
  return renames;
}

/** The path that a file took when it was last removed. Similarity would need every blob, so only an unchanged file counts. */
export async function readNewPath(repository: Repository, tip: string, path: string): Promise<string | undefined> {
  await repository.downloadHistory([tip]);
  const options = ["-1", "--raw", "--no-abbrev", "--no-renames", "--format=", "-z", "--full-diff"];
  const log = await repository.git(["log", ...options, tip, "--", `:(literal)${path}`]);
  const entries = [...log.matchAll(/ (\w+) (\w+) ([A-Z])\0([^\0]+)/g)];
  const blob = entries.find(([, , , status, name]) => status === "D" && name === path)?.[1];
  const [copy, another] = entries.filter(([, , is, status]) => status === "A" && is === blob);
  return another ? undefined : copy?.[4];
}
