import { posix } from "node:path";
import { SkillmendError } from "../../base/errors.ts";
import type { TextChange } from "../../base/files.ts";
import { idOf } from "../../base/ids.ts";
import type { FileChange } from "../../git/tree.ts";
import type { Cut } from "../../ledger/records/slimming.ts";
import { isInstructionFile } from "../../skills/catalog.ts";
import { findOrigin } from "../../skills/generated.ts";
import { restoreLineEnds, usualLineEnd } from "../../skills/line-ends.ts";
import { isBlank } from "../../skills/lines.ts";
import { parseOutline, readMarkdown, type Outline } from "../../skills/markdown.ts";
import { resolvePath } from "../../skills/symlinks.ts";
import { executeTexts } from "../executor.ts";
import type { SkillAtCommit } from "../skill-at-commit.ts";
import { findBuild } from "../templates.ts";
import { destinationsOf, movedText, type Destination } from "./links.ts";
import { partsOf, textOf, type Part } from "./parts.ts";

/** The file that an agent reads on each load of a skill. */
export interface Entry {
  path: string;
  text: string;
  outline: Outline;
  parts: Part[];
  destinations: Destination[];
  /** It has a folder of its own, where a reference file can go. */
  mayMove: boolean;
}

export async function readEntryParts(skillAt: SkillAtCommit): Promise<Entry> {
  const { tree, skill } = skillAt;
  const path = await resolvePath(tree, skill.entry);
  if ((await findBuild(skillAt, path, [])) ?? (await findOrigin(tree, path)))
    throw new SkillmendError("unsupported", `${path} is generated.`, "Shorten its source by hand.");
  const text = await readMarkdown(tree, path);
  const outline = await parseOutline(text);
  const mayMove = path === skill.entry && !isInstructionFile(skill);
  return { path, text, outline, parts: partsOf(outline), destinations: destinationsOf(tree, path, outline), mayMove };
}

/** An earlier cut at each place where its text now stands, the nearest first. */
export function locateCut({ parts, outline }: Entry, cut: Cut): Cut[] {
  return parts
    .map(({ from }) => ({ ...cut, from, to: from + cut.to - cut.from }))
    .filter((each) => idOf(textOf(outline, each)) === cut.hash)
    .sort((a, b) => Math.abs(a.from - cut.from) - Math.abs(b.from - cut.from));
}

/** The entry without these cuts, which do not overlap, and then the reference files. Every other byte stays. */
export function applyCuts(entry: Entry, cuts: readonly Cut[]): [TextChange, ...TextChange[]] {
  const { path, text, outline } = entry;
  const lines = [...outline.lines];
  const references: TextChange[] = [];
  for (const cut of cuts.toSorted((a, b) => b.from - a.from)) {
    const { reference } = cut;
    let { from, to } = cut;
    const left: string[] = [];
    if (reference) {
      const heading = outline.blocks.find((block) => block.from === from && block.depth > 0);
      if (heading) left.push(...lines.slice(from, heading.to), "");
      else if (!isBlank(lines[from - 1])) left.push("");
      left.push(`${reference.pointer} [${reference.file}](${reference.file})`, ...(isBlank(lines[to]) ? [] : [""]));
      const after = `${movedText(entry, cut, reference.file)}\n`.replaceAll("\n", usualLineEnd(text));
      references.unshift({ path: posix.join(posix.dirname(path), reference.file), before: null, after });
    } else if (lines.slice(to).every(isBlank)) while (from > 0 && isBlank(lines[from - 1])) from--;
    else if (isBlank(lines[from - 1])) while (isBlank(lines[to])) to++;
    lines.splice(from, to - from, ...left);
  }
  return [{ path, before: text, after: restoreLineEnds(text, lines.join("\n")) }, ...references];
}

/** The same, with the skill's identical copies. */
export function executeCuts(skillAt: SkillAtCommit, entry: Entry, cuts: readonly Cut[]): Promise<FileChange[]> {
  return executeTexts(skillAt, applyCuts(entry, cuts));
}
