import { hasCode, SkillmendError } from "../base/errors.ts";
import type { TextChange } from "../base/files.ts";
import { replay } from "../git/replay.ts";
import type { Tree } from "../git/tree.ts";
import { findSkills, skillHolding } from "../skills/catalog.ts";
import type { Edit } from "../skills/edit.ts";
import { applyEdits, isTextAnchored } from "../skills/edits.ts";
import { findOrigin } from "../skills/generated.ts";
import { restoreLineEnds } from "../skills/line-ends.ts";
import { plainOf } from "../skills/lines.ts";
import { isMarkdown } from "../skills/markdown.ts";
import type { SkillAtCommit } from "./skill-at-commit.ts";

/** A file of a skill, and the template that it is built from. */
export interface Build {
  template: string;
  output: string;
}

/** The build that a path has either part in. Outputs are looked for in `others`, beside it, and in the skill at hand. */
export async function findBuild(
  { tree, skill }: SkillAtCommit,
  path: string,
  others: readonly string[] = [],
): Promise<Build | null> {
  const skills = findSkills(tree);
  const holder = skillHolding(skills, path);
  const nearby = holder?.entry === path ? [] : (holder ?? skill).files.filter(isMarkdown);
  const outputs = [...new Set([...others, path.replace(/\.\w+$/, ""), ...nearby, path])].filter(
    (output) => skillHolding(skills, output) && !tree.isSymlink(output),
  );
  const origins = await Promise.all(outputs.map((output) => findOrigin(tree, output)));
  const output = outputs.find((_, index) => origins[index]?.template === path);
  if (output !== undefined) return { template: path, output };
  const template = origins[outputs.indexOf(path)]?.template;
  return template ? { template, output: path } : null;
}

/** Where a change to one file of a build was made, and by which edits. A whole new file has none. */
export interface BuildChange extends Build {
  change: TextChange;
  edits: readonly Edit[];
}

/** The other file of a build, with the same change. `draft` is that file's own change, if it has one. */
export async function carryOver(
  skillAt: SkillAtCommit,
  { template, output, change, edits }: BuildChange,
  draft: TextChange | undefined,
): Promise<TextChange> {
  const path = change.path === output ? template : output;
  const before = await skillAt.tree.read(path);
  const present = draft?.after ?? before;
  const merged = await mergeLines(skillAt.tree, change, present);
  if (merged !== null) return { path, before, after: merged };
  // A line with a placeholder differs between the two, and may still hold the anchor.
  const anchored = await applyByAnchors(skillAt, path, edits);
  if (anchored !== null && (present === before || present === anchored)) return { path, before, after: anchored };
  // A placeholder stands in the template alone, and only the generator knows what becomes of it.
  if (path === output) return { path, before, after: present };
  const cause = `${output} is generated from ${template}, which takes that text from elsewhere.`;
  throw new SkillmendError("unsupported", cause, "A person has to change its source and generate it again.");
}

async function mergeLines(tree: Tree, { path, before, after }: TextChange, other: string): Promise<string | null> {
  const plain = (text: string | null) => Buffer.from(plainOf(text ?? ""));
  const onto = await tree.change(path, plain(other));
  const result = await replay([{ ...onto, before: plain(before), after: plain(after) }], tree.with([onto]));
  return "conflict" in result ? null : restoreLineEnds(other, String(result.changes[0]?.after ?? plain(other)));
}

async function applyByAnchors({ tree, skill }: SkillAtCommit, file: string, edits: readonly Edit[]) {
  if (!edits.every(isTextAnchored)) return null;
  try {
    const moved = edits.map((edit) => ({ ...edit, file }));
    return (await applyEdits(tree, skill, moved, new Map([[file, "text"]])))[0]?.after ?? null;
  } catch (error) {
    if (hasCode(error, "bad_edit")) return null;
    throw error;
  }
}
