import { isBlank } from "../../skills/lines.ts";
import type { Outline } from "../../skills/markdown.ts";
import { statementsOf } from "../../skills/statements.ts";
import { isWordedBoundary } from "./worded-boundaries.ts";

/** The lines `from` up to but not including `to`, counted from 0. */
export interface Span {
  from: number;
  to: number;
}

/** The least that can be cut: a block, or an item of a list. A numbered list is one part, since its steps refer to each other. */
export interface Part extends Span {
  /** A heading's level; otherwise 0. */
  depth: number;
  /** By its words, or those of another item of its list. A model is asked about the rest. */
  isBoundary: boolean;
}

/** The frontmatter is in none. */
export function partsOf(outline: Outline): Part[] {
  const { lines, kinds, blocks } = outline;
  const guarded = new Set(statementsOf(outline).flatMap((each) => (isWordedBoundary(each) ? each.from : [])));
  return blocks.flatMap(({ from: start, to: end, depth, items }) => {
    const starts = items.length > 0 && kinds[start] !== "step" ? items : [start];
    // Rules of one kind are listed together, and not each of them has a telling word.
    const isBoundary = lines.slice(start, end).some((_, line) => guarded.has(start + line));
    return starts.map((from, index) => {
      let to = starts[index + 1] ?? end;
      while (to > from + 1 && isBlank(lines[to - 1])) to--;
      return { from, to, depth, isBoundary };
    });
  });
}

/**
 * These parts as a span, or null if nothing is left of them. A heading goes only with its whole section, because the
 * rest would fall under another heading.
 */
export function spanOf(parts: readonly Part[], first: number, last: number): Span | null {
  const isSplit = (at: number) => {
    const { depth } = parts[at]!;
    const next = parts.findIndex((part, index) => index > at && part.depth > 0 && part.depth <= depth);
    return depth > 0 && (next < 0 ? parts.length : next) > last + 1;
  };
  while (first <= last && isSplit(first)) first++;
  for (let at = first; at <= last; at++) if (isSplit(at)) last = at - 1;
  return first <= last ? { from: parts[first]!.from, to: parts[last]!.to } : null;
}

export function overlap(one: Span, other: Span): boolean {
  return one.from < other.to && other.from < one.to;
}

export function textOf({ lines }: Outline, { from, to }: Span): string {
  return lines.slice(from, to).join("\n");
}
