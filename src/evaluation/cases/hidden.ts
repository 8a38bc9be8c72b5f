import type { Files } from "../../records/files.ts";
import { findSkills, isCaseFile, skillHolding } from "../../skills/catalog.ts";
import { findCaseFiles } from "./find.ts";

/** Whether a path is kept from the agent: it holds, or may hold, the cases of any skill. */
export function hiddenFromAgent(files: Files, globs: readonly string[]): (path: string) => boolean {
  const skills = findSkills(files);
  const found = new Set([...skills.values()].flatMap((skill) => findCaseFiles(files, skill, globs)));
  return (path) => {
    const holder = skillHolding(skills, path);
    return found.has(path) || (holder !== undefined && isCaseFile(holder, path));
  };
}
