import { diffArrays, structuredPatch } from "diff";
import type { TextChange } from "../files.ts";

/** Diffing is quadratic in this. Past it, all between the first and the last difference counts as rewritten. */
const MAX_DIFFERENCES = 600;
const MAX_SHOWN = 2000;

/** `removed` lines from line `before` gave way to `added` lines from line `after`. Lines count from 0. */
export interface Hunk {
  before: number;
  removed: number;
  after: number;
  added: number;
}

export function diffLines(
  before: readonly string[],
  after: readonly string[],
  maxEditLength = MAX_DIFFERENCES,
): Hunk[] {
  const { head, tail } = sharedEnds(before, after);
  const old = before.slice(head, before.length - tail);
  const fresh = after.slice(head, after.length - tail);
  const parts = diffArrays(old, fresh, { maxEditLength });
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

/** How many lines two versions share at the start, and how many of the rest at the end. */
export function sharedEnds(before: readonly string[], after: readonly string[]): { head: number; tail: number } {
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  let tail = 0;
  while (head < shorter && before[head] === after[head]) head++;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return { head, tail };
}

/** The hunks of a unified diff, unless there are too many changes to show. */
export function patchOf(before: string, after: string, context: number) {
  return structuredPatch("", "", before, after, "", "", { context, maxEditLength: MAX_SHOWN })?.hunks;
}

/** A unified diff, for reading. */
export function renderDiff(changes: readonly TextChange[], context = 3): string {
  return changes
    .flatMap(({ path, before, after }) => {
      const patch = patchOf(before ?? "", after ?? "", context);
      const hunks = patch?.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
        `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
        ...lines.map((line) => line.replace(/\r$/, "")),
      ]);
      const header = [`--- ${before === null ? "/dev/null" : path}`, `+++ ${after === null ? "/dev/null" : path}`];
      return [...header, ...(hunks ?? ["(too many changes to show)"])];
    })
    .join("\n");
}
