import { badEdit, headingKey, locateSection, matchSections, sectionsOf, titleOf } from "./anchors.ts";
import { indentOf, isBlank, LIST_MARKER } from "./lines.ts";
import { parseOutline, type Block } from "./markdown.ts";
import { holdsLines, insertLines, newLinesOf } from "./text-edits.ts";

const HEADING = /^#{1,6}\s/;

// The edits that go by headings. Each takes plain text and returns it changed.

export async function addToSection(source: string, anchor: string, text: string): Promise<string> {
  const added = newLinesOf(text);
  const outline = await parseOutline(source);
  const { lines } = outline;
  const section = isBlank(anchor) ? null : locateSection(outline, anchor);
  const last = section ? (lastBlockOf(section.blocks) ?? section.heading) : outline.blocks.at(-1);
  const at = endOfText(lines, last?.to ?? lines.length);
  if (holdsLines(lines.slice(section?.heading.to ?? 0, at), added)) return source;
  if (last?.type === "list" && LIST_MARKER.test(added[0] ?? ""))
    return insertLines(lines, at, asItems(lines, last, added));
  if (lines[at - 1]?.startsWith("|") && added[0]?.startsWith("|")) return insertLines(lines, at, added);
  return insertBlock(lines, at, added);
}

/** Where the heading exists already, the text is added to that section. */
export async function appendSection(source: string, anchor: string, text: string): Promise<string> {
  const [first = ""] = newLinesOf(text);
  const named = isBlank(anchor) && HEADING.test(first) ? first : anchor.trim();
  if (isBlank(named) || named.includes("\n")) {
    throw badEdit("The new section has no heading.", "Give its heading as the anchor, on one line.");
  }
  const body = bodyOf(text, named);
  if (matchSections(sectionsOf(await parseOutline(source)), named).length > 0) {
    return addToSection(source, named, body.join("\n"));
  }
  const lines = source.split("\n");
  return insertBlock(lines, endOfText(lines, lines.length), [HEADING.test(named) ? named : `## ${named}`, "", ...body]);
}

/** The heading stays. Subsections are replaced with the rest. */
export async function replaceSection(source: string, anchor: string, text: string): Promise<string> {
  const outline = await parseOutline(source);
  const { lines } = outline;
  const { title, heading, allBlocks } = locateSection(outline, anchor);
  const body = bodyOf(text, title);
  const [first] = allBlocks;
  const last = lastBlockOf(allBlocks);
  if (!first || !last) return insertBlock(lines, heading.to, body);
  const rest = lines.slice(endOfText(lines, last.to));
  return [...lines.slice(0, first.from), ...body, ...(isBlank(rest[0]) ? [] : [""]), ...rest].join("\n");
}

/** A rule that closes a section is not part of its text. */
export function lastBlockOf(blocks: readonly Block[]): Block | undefined {
  return blocks.findLast(({ type }) => type !== "thematicBreak");
}

/** Models often repeat the heading at the top of a section's text. */
function bodyOf(text: string, heading: string): string[] {
  const lines = newLinesOf(text);
  const [first = "", ...rest] = lines;
  return HEADING.test(first) && headingKey(first) === headingKey(titleOf(heading))
    ? newLinesOf(rest.join("\n"))
    : lines;
}

function endOfText(lines: readonly string[], limit: number): number {
  return lines.findLastIndex((line, index) => index < limit && !isBlank(line)) + 1;
}

function insertBlock(lines: readonly string[], at: number, added: readonly string[]): string {
  return insertLines(lines, at, [...(at > 0 ? [""] : []), ...added, ...(isBlank(lines[at]) ? [] : [""])]);
}

/** Restyles items to follow a list: its marker or next number, its indentation and its spacing. */
function asItems(lines: readonly string[], list: Block, added: readonly string[]): string[] {
  const lastItem = list.items.at(-1) ?? list.from;
  const markerAt = (line: number) => LIST_MARKER.exec(lines[line] ?? "")?.[0] ?? "- ";
  const hasSiblings = list.items.length > 1;
  const step = hasSiblings && markerAt(list.from) === markerAt(lastItem) ? 0 : 1;
  const level = indentOf(added[0] ?? "");
  let marker = markerAt(lastItem);
  let shift = 0;
  const items = added.map((line) => {
    const own = indentOf(line) === level ? LIST_MARKER.exec(line)?.[0] : undefined;
    if (own === undefined) {
      const indent = indentOf(line);
      return indent && shift ? " ".repeat(Math.max(0, indent.length + shift)) + line.trimStart() : line;
    }
    marker = marker.replace(/\d+/, (number) => String(Number(number) + step));
    shift = marker.length - own.length;
    return marker + line.slice(own.length);
  });
  return hasSiblings && isBlank(lines[lastItem - 1]) ? ["", ...items] : items;
}
