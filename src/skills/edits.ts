import { posix } from "node:path";
import type { Edit } from "./edit.ts";
import { hasCode, SkillmendError } from "../base/errors.ts";
import type { Files, Skill, TextChange } from "../base/files.ts";
import { LIMITS } from "../base/limits.ts";
import { isMainlyChinese } from "../base/text/words.ts";
import { badEdit, locateText, sectionsOf, titleOf } from "./anchors.ts";
import { findSkills, skillHolding } from "./catalog.ts";
import { restoreLineEnds, usualLineEnd } from "./line-ends.ts";
import { plainOf } from "./lines.ts";
import { linksOf, pathBetween } from "./links.ts";
import { isMarkdown, parseOutline, readMarkdown } from "./markdown.ts";
import { addToSection, appendSection, replaceSection } from "./section-edits.ts";
import { resolvePath } from "./symlinks.ts";
import { deleteText, insertAfter, newLinesOf, replaceText, setDescription } from "./text-edits.ts";

type Operation = (source: string, anchor: string, text: string) => string | Promise<string>;

const OPERATIONS: Partial<Record<Edit["op"], Operation>> = {
  replace: replaceText,
  insert_after: insertAfter,
  delete: deleteText,
  add_to_section: addToSection,
  append_section: appendSection,
  replace_section: replaceSection,
  set_description: (source, _anchor, text) => setDescription(source, text),
};

/** A script has no sections, and a line such as `fi` is not there already because it stands nearby. */
const TEXT_OPERATIONS: Partial<Record<Edit["op"], Operation>> = {
  replace: replaceText,
  insert_after: insertLinesAfter,
  delete: deleteText,
};

/** How a file is edited: with every operation, or by text anchors alone. */
export type Format = "markdown" | "text";

const REFERENCES_HEADING =
  /^(?:references?(?: files)?|(?:additional )?resources|see also|further reading|参考.{0,2})$/i;

/**
 * Applies edits in order, each to the result of the last. It writes nothing, and judges no path.
 * A file that is not named as Markdown is opened only if `formats` has it.
 */
export async function applyEdits(
  files: Files,
  skill: Skill,
  edits: readonly Edit[],
  formats: ReadonlyMap<string, Format> = new Map(),
): Promise<TextChange[]> {
  if (edits.length > LIMITS.editsPerCandidate) {
    throw new SkillmendError("limit", `There are more than ${LIMITS.editsPerCandidate} edits.`, "Make fewer.");
  }
  const drafts = new Map<string, TextChange>();
  const open = async (file: string): Promise<TextChange> => {
    const path = await resolvePath(files, file);
    if (!isMarkdown(path) && !formats.has(path)) {
      throw new SkillmendError(
        "unsupported",
        `${path} is not Markdown.`,
        "A person has to change code and other files.",
      );
    }
    const draft = drafts.get(path) ?? (await readDraft(files, path));
    drafts.set(path, draft);
    return draft;
  };
  for (const [index, edit] of edits.entries()) {
    if (edit.anchor.length + edit.text.length > LIMITS.editCharacters) {
      throw new SkillmendError("limit", `An edit is longer than ${LIMITS.editCharacters} characters.`, "Shorten it.");
    }
    const [draft, anchor, text] = [await open(edit.file), plainOf(edit.anchor), plainOf(edit.text)];
    try {
      if (edit.op === "create_reference" && isMarkdown(draft.path)) {
        const { entry } = skillHolding(findSkills(files), draft.path) ?? skill;
        await createReference(draft, await open(entry), anchor, text);
        continue;
      }
      const operation = (formats.get(draft.path) === "text" ? TEXT_OPERATIONS : OPERATIONS)[edit.op];
      if (!operation) throw badEdit("The file is not Markdown.", "Use replace, insert_after or delete.");
      await revise(draft, (source) => operation(source, anchor, text));
    } catch (error) {
      if (!hasCode(error, "bad_edit")) throw error;
      throw badEdit(`Edit ${index + 1} (${edit.op}) does not apply to ${draft.path}.`, error.message);
    }
  }
  return [...drafts.values()].filter(({ before, after }) => before !== after);
}

export function isTextAnchored({ op }: Edit): boolean {
  return op in TEXT_OPERATIONS;
}

function insertLinesAfter(source: string, anchor: string, text: string): string {
  const end = `${source}\n`.indexOf("\n", locateText(source, anchor).start + anchor.trimEnd().length);
  const added = `\n${text.replace(/\n$/, "")}`;
  return `${source}\n`.startsWith(`${added}\n`, end) ? source : source.slice(0, end) + added + source.slice(end);
}

async function readDraft(files: Files, path: string): Promise<TextChange> {
  if (!files.has(path) && files.paths.some((other) => collides(path.toLowerCase(), other.toLowerCase()))) {
    throw badEdit(`${path} differs only in case from a file, or clashes with a folder.`, "Check the path.");
  }
  const before = files.has(path) ? await readMarkdown(files, path) : null;
  return { path, before, after: before };
}

function collides(path: string, other: string): boolean {
  return path === other || path.startsWith(`${other}/`) || other.startsWith(`${path}/`);
}

async function revise(draft: TextChange, change: (source: string) => string | Promise<string>): Promise<void> {
  if (draft.after === null) throw badEdit("The file does not exist.", "Give a path from the repository's root.");
  draft.after = restoreLineEnds(draft.after, await change(plainOf(draft.after)));
}

async function createReference(draft: TextChange, entry: TextChange, anchor: string, text: string): Promise<void> {
  const title = titleOf(anchor).replace(/\s+/g, " ") || posix.parse(draft.path).name;
  const body = newLinesOf(text).join("\n");
  const content = body.startsWith("# ") ? `${body}\n` : `# ${title}\n\n${body}\n`;
  if (draft.after !== null && plainOf(draft.after) !== content) {
    throw badEdit("The file exists already.", "Choose another name, or use add_to_section.");
  }
  draft.after ??= content.replaceAll("\n", usualLineEnd(entry.after ?? ""));
  const target = pathBetween(posix.dirname(entry.path), draft.path);
  await revise(entry, async (source) => {
    const outline = await parseOutline(source);
    if (linksOf(outline).some((link) => posix.normalize(link.target) === target)) return source;
    const link = `[${title.replace(/[[\]\\]/g, "")}](${target})`;
    const [section, another] = sectionsOf(outline).filter((each) => REFERENCES_HEADING.test(each.title));
    if (section && !another) return addToSection(source, section.title, `- ${link}`);
    return addToSection(source, "", isMainlyChinese(source) ? `参见 ${link}。` : `See ${link}.`);
  });
}
