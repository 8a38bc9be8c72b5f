import { folderOf } from "../../skills/catalog.ts";
import { findFile } from "../find-file.ts";
import type { Version } from "../lab.ts";

/** A symlink must not hand the agent its own cases. */
const CASES = /(?:^|\/)(?:evals?|task_suites?)\/|\.cases\.ya?ml$|(?:^|\/)task_suite\.ya?ml$/i;

/** What an agent is given: the repository's path of each file, by its name inside the skill. */
export type Contents = Map<string, string>;

export function nameInside({ skill }: Version, path: string): string {
  const folder = folderOf(skill);
  return folder === "." ? path : path.slice(folder.length + 1);
}

/** A symlink becomes the file or folder that it points to, or is left out if that is not in the repository. */
export async function readContents(version: Version): Promise<Contents> {
  const { files, skill } = version;
  const contents: Contents = new Map();
  for (const path of skill.files.toSorted()) {
    const name = nameInside(version, path);
    // Git can hold names that no checkout would write.
    if (name.split(/[/\\]/).some((part) => /^\.(?:\.|git)$/i.test(part))) continue;
    if (!files.isSymlink(path)) {
      contents.set(name, path);
      continue;
    }
    const target = await findFile(files, path);
    if (target === null) continue;
    for (const linked of files.has(target) ? [target] : files.paths.filter((each) => each.startsWith(`${target}/`))) {
      if (!files.isSymlink(linked) && !CASES.test(linked)) contents.set(name + linked.slice(target.length), linked);
    }
  }
  return contents;
}

/** The text of the skill's SKILL.md, or of the instruction file. */
export async function readEntry({ files, skill }: Version): Promise<string> {
  const path = await findFile(files, skill.entry);
  return path !== null && files.has(path) ? files.read(path) : "";
}
