import type { Skill } from "../../base/files.ts";
import type { FileChange, Tree } from "../../git/tree.ts";
import { compareFaults, type Fault } from "../../skills/lint.ts";
import { isDocument } from "../../skills/markdown.ts";
import { diffOf, type Diff } from "../review/risk.ts";
import type { SkillAtCommit } from "../skill-at-commit.ts";
import { isRepeatedByOutput, readTouched, type SkillChange } from "../touched.ts";

export type FileDiff = SkillChange & Diff;

/** All that a proof has to cover. */
export interface EditToProve {
  skillAt: SkillAtCommit;
  after: Tree;
  /** The candidate's own first. */
  skills: Skill[];
  /** Of every file and every copy, but for a template that only repeats its output's change. */
  diffs: FileDiff[];
  mended: Fault[];
  dropped: Fault[];
}

/** `null` where no direct proof can hold: the edit is empty, brings a fault, or reaches beyond skills' text files. */
export async function readEditToProve(
  skillAt: SkillAtCommit,
  changes: readonly FileChange[],
): Promise<EditToProve | null> {
  const { edits, beyond, skills } = await readTouched(skillAt, changes);
  if (edits.length === 0 || beyond.length > 0) return null;
  const after = skillAt.tree.with(changes);
  const faults = await Promise.all(
    skills.map((skill) => {
      const paths = edits.filter((edit) => edit.skill === skill && edit.kind === "markdown").map(({ path }) => path);
      return compareFaults(skillAt.tree, after, skill, paths);
    }),
  );
  if (faults.some(({ brought }) => brought.length > 0)) return null;
  const diffs = edits.filter((edit) => !isRepeatedByOutput(edit, edits)).map((edit) => ({ ...edit, ...diffOf(edit) }));
  const [mended, dropped] = [faults.flatMap((one) => one.mended), faults.flatMap((one) => one.dropped)];
  return { skillAt, after, skills, diffs, mended, dropped };
}

/** Text that an agent reads, as against a program. */
export function isProse({ kind, path }: SkillChange): boolean {
  return kind === "markdown" || (kind === "script" && isDocument(path));
}

/** Whether an offset in a line of prose lies between backticks. */
export function isInCodeSpan(line: string, offset: number): boolean {
  return (line.slice(0, offset).match(/`+/g)?.length ?? 0) % 2 === 1 && line.includes("`", offset);
}
