import { sharedEnds } from "../../base/text/diff.ts";
import { indentOf, isBlank, trimBlankLines } from "../../skills/lines.ts";

export interface Range {
  start: number;
  end: number;
}

const MAX_MATCHES = 50;
const INSIDE_WORD = /(?<=[a-z\d][-_]?)(?=[a-z\d])|(?<=[a-z\d])(?=[-_][a-z\d])|(?<=\d)(?=\.\d)|(?<=\d\.)(?=\d)/iy;
/** `notes.md` is no part of `notes.md.bak`, nor of `old.notes.md`. */
const INSIDE_FILE_NAME = /(?<=\.\w{1,20})(?=\.\w)|(?<=\w\.)(?=[\w-]{1,100}\.\w)/y;

/** Where a quotation stands, whatever its spacing and wrapping. It never starts or ends inside a word, name or number. */
export function findLoosely(text: string, quotation: string): Range[] {
  const wanted = squeeze(quotation);
  const squeezed = squeeze(text);
  if (!wanted || !squeezed.includes(wanted)) return [];
  const offsets = Array.from(text.matchAll(/\S/g), ({ index }) => index);
  const splitsWord = (at: number) => {
    INSIDE_WORD.lastIndex = INSIDE_FILE_NAME.lastIndex = at;
    return INSIDE_WORD.test(text) || INSIDE_FILE_NAME.test(text);
  };
  const ranges: Range[] = [];
  let at = squeezed.indexOf(wanted);
  for (; at >= 0 && ranges.length < MAX_MATCHES; at = squeezed.indexOf(wanted, at + wanted.length)) {
    const [start = 0, last = 0] = [offsets[at], offsets[at + wanted.length - 1]];
    if (!splitsWord(start) && !splitsWord(last + 1)) ranges.push({ start, end: last + 1 });
  }
  return ranges;
}

/**
 * What the file's own text `found` becomes under a change from `current` to `suggested`. Context keeps the file's
 * spacing and wrapping, and new lines get back any indentation that the quotation lost.
 */
export function transpose(found: string, indent: string, current: string, suggested: string): string {
  const [old = [], fresh = []] = [current, suggested].map((text) => trimBlankLines(text.split("\n")));
  const trimmed = (lines: string[]) => lines.map((line) => line.trimEnd());
  const { head, tail } = sharedEnds(trimmed(old), trimmed(fresh));
  const offsets = Array.from(found.matchAll(/\S/g), ({ index }) => index);
  const sizeOf = (lines: string[]) => squeeze(lines.join("")).length;
  const [headSize, tailSize] = [sizeOf(old.slice(0, head)), sizeOf(old.slice(old.length - tail))];
  const headEnd = (offsets[headSize - 1] ?? -1) + 1;
  const tailStart = offsets[offsets.length - tailSize] ?? found.length;
  const tailIndent = found.slice(found.lastIndexOf("\n", tailStart) + 1, tailStart);
  const lostIndent = indent.slice(indentOf(old[0] ?? "").length);
  const ownLines = new Map(found.split("\n").map((line) => [line.trimEnd(), line]));
  // Blank lines at the inner edge of the context are not in the slices of `found`.
  const from = fresh.slice(0, head).findLastIndex((line) => !isBlank(line)) + 1;
  const to = fresh.length - trimBlankLines(fresh.slice(fresh.length - tail)).length;
  const middle = fresh.slice(from, to).map((line) => (isBlank(line) ? "" : lostIndent + line));
  const result = [
    ...(headSize > 0 ? [found.slice(0, headEnd) + indentOf(found.slice(headEnd))] : []),
    ...middle.map((line) => ownLines.get(line.trimEnd()) ?? line),
    ...(tailSize > 0 ? [(isBlank(tailIndent) ? tailIndent : "") + found.slice(tailStart)] : []),
  ];
  return result.join("\n");
}

function squeeze(text: string): string {
  return text.replace(/\s+/g, "");
}
