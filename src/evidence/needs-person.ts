import type { Files, Skill } from "../base/files.ts";
import type { Problem } from "./problem.ts";
import { folderOf } from "../skills/catalog.ts";
import { isDocument } from "../skills/markdown.ts";
import { filesNamedIn } from "./pick-file.ts";

const SCRIPT = /^\S+\.(?:sh|py|[cm]?[jt]s|rb|ps1)$/;
/** What a title opens with, after any name of a skill. */
const SUBJECT = /^(?:\S+: )?`?([\w./-]+\.(?:sh|py|rb|ps1)|[\w./-]+\/[\w.-]+)/;
const DELETION = /^(?:please )?(?:delete|remove) `?([\w./-]+?)`?\.?$/i;

export const IN_CODE =
  "The fix is in code, which skillmend edits only with a model and at a maintainer's request. Set a model to get the edit, or make it by hand.";
const NOTES = {
  outside: "The change is to a file outside the skill, which skillmend does not edit. A person has to make it.",
  deletion: "The fix deletes a file, which skillmend never does. A person has to delete it, and any links to it.",
};

/** What a person has to do, where the report's target is not the skill's Markdown. It reads no file. */
export function findWorkForPerson(
  files: Files,
  skill: Skill,
  { summary, expected, fileHint, changes }: Problem,
): { file: string | null; note: string } | null {
  const code = skill.files.filter((path) => !isDocument(path));
  const subject = changes.length === 0 && expected === null ? SUBJECT.exec(summary)?.[1] : null;
  const given = changes.some(({ file }) => file)
    ? changes.flatMap(({ file }) => file ?? [])
    : [fileHint ?? subject ?? ""];
  for (const target of new Set(given)) {
    const [file = null] = filesNamedIn(target, code);
    if (file ?? SCRIPT.test(target)) return { file, note: IN_CODE };
    const isOwn = filesNamedIn(target, skill.files).length > 0 || target.startsWith(`${folderOf(skill)}/`);
    if (!isOwn && files.has(target) && !files.isSymlink(target)) return { file: null, note: NOTES.outside };
  }
  const [doomed] = filesNamedIn(DELETION.exec(expected ?? summary)?.[1] ?? "", skill.files);
  return doomed ? { file: doomed, note: NOTES.deletion } : null;
}
