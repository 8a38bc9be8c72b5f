import { isMap, parseDocument } from "yaml";
import { isBlank, linesOf } from "./lines.ts";

const KEY = /^(["']?)([\p{L}\p{N}_][\p{L}\p{N}_. -]{0,99})\1:/u;
const BLOCK_SCALAR = /^[>|][-+\d]{0,2}(?:\s+|$)/;

/** A top-level key, on the lines `from` up to but not including `to`, counted from 0. */
export interface Field {
  key: string;
  from: number;
  to: number;
  /** Where the YAML is broken, the text that its author evidently meant. */
  value: unknown;
  readable: boolean;
}

/** The number of lines that the frontmatter takes, with both fences; 0 if there is none. */
export function frontmatterLength(lines: readonly string[]): number {
  if (lines[0]?.trimEnd() !== "---") return 0;
  return lines.findIndex((line, index) => index > 0 && line.trimEnd() === "---") + 1;
}

/** Each field is read by itself, so that a broken one does not hide the others. */
export function parseFields(lines: readonly string[]): Field[] {
  return spansOf(lines).map((span) => parseField(lines, span));
}

export function isReadable(lines: readonly string[]): boolean {
  const keys = spansOf(lines).map(({ key }) => key);
  return new Set(keys).size === keys.length && parseMapping(lines.slice(1, frontmatterLength(lines) - 1)) !== null;
}

export function readDescription(text: string): string | null {
  const lines = linesOf(text);
  const span = spansOf(lines).find(({ key }) => key === "description");
  const value = span && parseField(lines, span).value;
  return (typeof value === "string" && value.trim()) || null;
}

/** One line, quoted only where some YAML reader would take the bare value for something else. */
export function renderField(key: string, value: string): string {
  const isSafeBare = /^\p{L}/u.test(value) && /[ \p{Script=Han}]/u.test(value) && !/:\s|\s#|[:\s]$|\p{C}/u.test(value);
  return `${key}: ${isSafeBare ? value : JSON.stringify(value)}`;
}

/** The lines with every broken value quoted, or null if that does not make the frontmatter readable. */
export function quoteBrokenFields(lines: readonly string[]): string[] | null {
  const quoted = [...lines];
  for (const { key, from, to, value, readable } of parseFields(lines).reverse()) {
    if (readable) continue;
    // Nested keys or items would be flattened into one string, which is not what their author meant.
    if (lines[from]?.trimEnd() === `${key}:` && key !== "description") return null;
    quoted.splice(from, to - from, `${key}: ${JSON.stringify(value)}`);
  }
  return isReadable(quoted) ? quoted : null;
}

type Span = Pick<Field, "key" | "from" | "to">;

function spansOf(lines: readonly string[]): Span[] {
  const spans: Span[] = [];
  for (const [index, line] of lines.slice(0, Math.max(0, frontmatterLength(lines) - 1)).entries()) {
    const key = KEY.exec(line)?.[2]?.trim();
    const last = spans.at(-1);
    if (key) spans.push({ key, from: index, to: index + 1 });
    else if (last && !isBlank(line) && !line.startsWith("#")) last.to = index + 1;
  }
  return spans;
}

function parseField(lines: readonly string[], span: Span): Field {
  const source = lines.slice(span.from, span.to);
  const mapping = parseMapping(source);
  if (mapping) return { ...span, value: mapping[span.key], readable: true };
  const joined = source.map((line) => line.trim()).join(" ");
  const bare = joined.replace(KEY, "").trim().replace(BLOCK_SCALAR, "");
  return { ...span, value: /^(["'])(.*)\1$/.exec(bare)?.[2] ?? bare, readable: false };
}

function parseMapping(lines: readonly string[]): Record<string, unknown> | null {
  try {
    // The library's own check for repeated keys is quadratic.
    const options = { schema: "failsafe", uniqueKeys: false, prettyErrors: false, logLevel: "error" } as const;
    const document = parseDocument(lines.join("\n"), options);
    return document.errors.length === 0 && isMap(document.contents)
      ? (document.toJS() as Record<string, unknown>)
      : null;
  } catch {
    // An alias without an anchor, or nesting deeper than the stack.
    return null;
  }
}
