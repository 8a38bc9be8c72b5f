import { hasCode } from "../../base/errors.ts";
import type { TextChange } from "../../base/files.ts";
import { asText, type FileChange } from "../../git/tree.ts";
import type { Cut, Slimming } from "../../ledger/records/slimming.ts";
import { isBlank, linesOf, plainOf } from "../../skills/lines.ts";
import { resolvePath } from "../../skills/symlinks.ts";
import { UNSUPPORTED } from "../executor.ts";
import type { SkillAtCommit } from "../skill-at-commit.ts";
import { executeCuts, locateCut, readEntryParts, type Entry } from "./cuts.ts";
import { textOf } from "./parts.ts";
import { measureTokens } from "./tokens.ts";

/** A rebuild or a person's push changes what a slimming saves, and may put passages back. */
export async function updateSlimming(skillAt: SkillAtCommit, slimming: Slimming, changes: readonly FileChange[]) {
  const path = await resolvePath(skillAt.tree, skillAt.skill.entry);
  const change = changes.find((each) => each.path === path);
  const { cuts } = (await readCutsMade(skillAt, slimming.cuts, changes)) ?? slimming;
  return { ...slimming, cuts, tokens: change ? measureTokens(asText(change)) : { before: 0, after: 0 } };
}

/** The cuts that a version still makes, at their present lines; or null if it does anything else. */
export async function readCutsMade(skillAt: SkillAtCommit, known: readonly Cut[], changes: readonly FileChange[]) {
  try {
    const entry = await readEntryParts(skillAt);
    const cuts = await findCutsMade(skillAt, entry, known, changes);
    return cuts && { entry, cuts };
  } catch (error) {
    if (hasCode(error, "bad_edit", ...UNSUPPORTED)) return null;
    throw error;
  }
}

async function findCutsMade(
  skillAt: SkillAtCommit,
  entry: Entry,
  cuts: readonly Cut[],
  changes: readonly FileChange[],
): Promise<Cut[] | null> {
  const given = new Map(changes.map(asText).map(({ path, after }) => [path, after ?? ""]));
  const [before, after] = [plainOf(entry.text), plainOf(given.get(entry.path) ?? entry.text)];
  const made: Cut[] = [];
  for (const cut of cuts) {
    const found = locateCut(entry, cut).find((each) => !made.some(({ from }) => from === each.from));
    const countIn = (text: string) => text.split(textOf(entry.outline, found!)).length;
    if (found && countIn(after) < countIn(before)) made.push(found);
  }
  const expected = (await executeCuts(skillAt, entry, made)).map(asText);
  const contentOf = (text?: string | null) => linesOf(text ?? "").filter((line) => !isBlank(line));
  const isSame = ({ path, after }: TextChange) => contentOf(after).join("\n") === contentOf(given.get(path)).join("\n");
  return made.length > 0 && expected.length === given.size && expected.every(isSame) ? made : null;
}
