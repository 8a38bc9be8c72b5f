import { indentOf, isBlank, LIST_MARKER } from "./lines.ts";
import type { LineKind, Outline } from "./markdown.ts";

/** One sentence, however it is wrapped, from a paragraph or item on the lines `from` up to but not including `to`. */
export interface Statement {
  text: string;
  kind: LineKind;
  from: number;
  to: number;
  heading: string;
  indent: number;
  /** For a list item, the line that introduces its list, such as "Never:". */
  leadIn: string;
}

const SENTENCE_END = /(?<=[.!?][*_)"”]{0,3})(?<!\b(?:e\.g|i\.e|vs|etc)\.)\s+|(?<=[。！？])(?![”」）*])/;
const LEAD_IN = /[:：]$/;

export function sentencesOf(text: string): string[] {
  return text
    .replace(/\s+/g, " ")
    .split(SENTENCE_END)
    .map((sentence) => sentence.trim())
    .filter(Boolean);
}

export function statementsOf({ lines, kinds }: Outline): Statement[] {
  const statements: Statement[] = [];
  let heading = "";
  let leads: { text: string; level: number }[] = [];
  for (let from = 0, to = 1; from < lines.length; from = to++) {
    const [line = "", kind = "prose"] = [lines[from], kinds[from]];
    if (isBlank(line) || kind === "frontmatter") continue;
    const wraps = (kind === "prose" || kind === "step") && !/^\s*[|<]/.test(line);
    while (wraps && kinds[to] === kind && continues(lines[to] ?? "")) to++;
    const sentences = sentencesOf(lines.slice(from, to).map(withoutMarks).join(" "));
    const indent = indentOf(line).length;
    const level = LIST_MARKER.test(line) ? indent : -1;
    leads = leads.filter((lead) => lead.level < level);
    if (kind === "heading") heading = "";
    for (const text of sentences)
      statements.push({ text, kind, from, to, heading, indent, leadIn: leads.at(-1)?.text ?? "" });
    const last = sentences.at(-1) ?? "";
    if (kind === "heading") heading = sentences.join(" ");
    else if (LEAD_IN.test(last)) leads.push({ text: last, level });
  }
  return statements;
}

function continues(line: string): boolean {
  return !isBlank(line) && !LIST_MARKER.test(line) && !/^\s*(?:[|<]|\*\*)/.test(line);
}

function withoutMarks(line: string): string {
  return line
    .replace(LIST_MARKER, "")
    .replace(/^[\s>]*(?:#{1,6}\s)?/, "")
    .replace(/\*|(?<![\p{L}\d_])_{1,3}|_{1,3}(?![\p{L}\d_])/gu, "")
    .replaceAll("’", "'");
}
