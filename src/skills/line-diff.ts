import { diffArrays } from "diff";
import { linesOf, sharedEnds } from "./lines.ts";

/** Diffing is quadratic in this. Past it, all between the first and the last difference counts as rewritten. */
const MAX_DIFFERENCES = 600;

/** `removed` lines from line `before` gave way to `added` lines from line `after`. Lines count from 0. */
export interface Hunk {
  before: number;
  removed: number;
  after: number;
  added: number;
}

export function diffLines(before: readonly string[], after: readonly string[]): Hunk[] {
  const { head, tail } = sharedEnds(before, after);
  const old = before.slice(head, before.length - tail);
  const fresh = after.slice(head, after.length - tail);
  const parts = diffArrays(old, fresh, { maxEditLength: MAX_DIFFERENCES });
  if (!parts) return [{ before: head, removed: old.length, after: head, added: fresh.length }];
  let hunk: Hunk = { before: head, removed: 0, after: head, added: 0 };
  const hunks = [hunk];
  for (const { added, removed, count } of parts) {
    if (added) hunk.added += count;
    else if (removed) hunk.removed += count;
    else {
      hunk = {
        before: hunk.before + hunk.removed + count,
        removed: 0,
        after: hunk.after + hunk.added + count,
        added: 0,
      };
      hunks.push(hunk);
    }
  }
  return hunks.filter(({ added, removed }) => added + removed > 0);
}

/** Gives edited plain text the original's byte-order mark and each line its own end. New lines take the commonest. */
export function restoreLineEnds(original: string, edited: string): string {
  const lines = edited.split("\n");
  const ends: string[] = original.match(/\r?\n/g) ?? [];
  const usual = usualLineEnd(original);
  const kept: (string | undefined)[][] = [];
  let next = 0;
  for (const { before, removed, added } of diffLines(linesOf(original), lines)) {
    const rewritten = Array.from({ length: added }, (_, index) => {
      const counterpart = removed - added + index;
      return counterpart < 0 ? usual : ends[before + counterpart];
    });
    kept.push(
      Array.from({ length: before - next }, (_, index) => ends[next + index]),
      rewritten,
    );
    next = before + removed;
  }
  const restored = [...kept.flat(), ...ends.slice(next)];
  const text = lines.map((line, index) => (index < lines.length - 1 ? line + (restored[index] ?? usual) : line));
  return (original.startsWith("\uFEFF") ? "\uFEFF" : "") + text.join("");
}

export function usualLineEnd(text: string): string {
  return 2 * (text.split("\r\n").length - 1) > text.split("\n").length - 1 ? "\r\n" : "\n";
}
