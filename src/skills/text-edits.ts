import { badEdit, locateText } from "./anchors.ts";
import { frontmatterLength, parseFields, renderField } from "./frontmatter.ts";
import { isBlank, lineAt, LIST_MARKER, trimBlankLines } from "./lines.ts";

// The edits that need no parser. Each takes plain text and returns it changed.

export function replaceText(source: string, anchor: string, text: string): string {
  if (text === "") return deleteText(source, anchor);
  const { start, end } = locateText(source, anchor);
  const lead = text.indexOf(anchor);
  if (lead >= 0 && lead <= start && source.startsWith(text, start - lead)) return source;
  return source.slice(0, start) + text + source.slice(end);
}

/** Whole lines go with their line ends, and a whole paragraph with one of the blank lines around it. */
export function deleteText(source: string, anchor: string): string {
  const { start, end } = locateText(source, anchor);
  const lines = source.split("\n");
  const from = lineAt(source, start + anchor.search(/[^\n]/));
  const to = lineAt(source, start + anchor.trimEnd().length) + 1;
  const touched = lines.slice(from, to).join("\n");
  const isWhole = [touched, touched.replace(LIST_MARKER, "")].some((whole) => whole.trim() === anchor.trim());
  if (!isWhole) return source.slice(0, start) + source.slice(end);
  const leavesGap = from > 0 && isBlank(lines[from - 1]) && isBlank(lines[to]);
  return lines.toSpliced(leavesGap ? from - 1 : from, to - from + Number(leavesGap)).join("\n");
}

export function insertAfter(source: string, anchor: string, text: string): string {
  const { start } = locateText(source, anchor);
  const lines = source.split("\n");
  const at = lineAt(source, start + anchor.trimEnd().length) + 1;
  const added = text.replace(/\n$/, "").split("\n");
  let from = at - 1;
  let to = at + added.length;
  while (!isBlank(lines[from - 1])) from--;
  while (!isBlank(lines[to])) to++;
  return holdsLines(lines.slice(from, to), newLinesOf(text)) ? source : insertLines(lines, at, added);
}

export function setDescription(source: string, text: string): string {
  const lines = source.split("\n");
  const length = frontmatterLength(lines);
  if (length === 0) throw badEdit("The file has no frontmatter.", "Set the description in the skill's SKILL.md.");
  const description = newLinesOf(text)
    .map((line) => line.trim())
    .join(" ");
  const field = parseFields(lines).find(({ key }) => key === "description");
  if (field?.readable && String(field.value).trim() === description) return source;
  const { from, to } = field ?? { from: length - 1, to: length - 1 };
  return lines.toSpliced(from, to - from, renderField("description", description)).join("\n");
}

export function newLinesOf(text: string): string[] {
  if (isBlank(text)) throw badEdit("The text is empty.", "Give the text to add.");
  return trimBlankLines(text.split("\n"));
}

/** Whether some lines already stand among others, whatever their list markers and spacing. */
export function holdsLines(lines: readonly string[], wanted: readonly string[]): boolean {
  const flatten = (some: readonly string[]) =>
    some.flatMap((line) => (isBlank(line) ? [] : `\n${line.replace(LIST_MARKER, "").trim()}\n`)).join("");
  return flatten(lines).includes(flatten(wanted));
}

export function insertLines(lines: readonly string[], at: number, added: readonly string[]): string {
  return [...lines.slice(0, at), ...added, ...lines.slice(at)].join("\n");
}
