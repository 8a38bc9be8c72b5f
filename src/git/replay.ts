import { isDeepStrictEqual } from "node:util";
import { diffLines } from "../base/text/diff.ts";
import type { FileChange, Tree } from "./tree.ts";

export type Replay = { changes: FileChange[] } | { conflict: string };

/** Past this many changed lines, two versions of a file are not worth aligning. */
const MAX_EDIT_LENGTH = 4000;

/**
 * Carries changes over to a tree that has moved on, without a checkout. It is a three-way merge by line, in which
 * changes that only touch do not conflict: two fixes that each add an item to one list are the common case.
 * With `likeGit` they do, which foretells what git's own merge, and so GitHub, will say.
 */
export async function replay(changes: readonly FileChange[], onto: Tree, { likeGit = false } = {}): Promise<Replay> {
  const replayed: FileChange[] = [];
  const present = await Promise.all(changes.map(({ path }) => onto.readIfPresent(path)));
  for (const [index, { path, mode, before, after }] of changes.entries()) {
    const current = present[index] ?? null;
    if (isSame(current, after)) continue;
    const merged = isSame(current, before) ? after : mergeLines(before, after, current, likeGit);
    if (merged === undefined) return { conflict: path };
    if (!isSame(merged, current)) {
      replayed.push({ path, mode: current ? onto.modeOf(path) : mode, before: current, after: merged });
    }
  }
  return { changes: replayed };
}

export function inverse(changes: readonly FileChange[]): FileChange[] {
  return changes.map((change) => ({ ...change, before: change.after, after: change.before }));
}

function isSame(one: Buffer | null, other: Buffer | null): boolean {
  return one && other ? one.equals(other) : one === other;
}

/** Replaces the base's lines `from` up to `to`. */
interface Replacement {
  from: number;
  to: number;
  lines: string[];
}

function mergeLines(base: Buffer | null, ours: Buffer | null, theirs: Buffer | null, likeGit: boolean) {
  if (!base || !ours || !theirs || base.includes(0)) return undefined;
  const lines = linesOf(base);
  const [ourHunks, theirHunks] = [findReplacements(lines, linesOf(ours)), findReplacements(lines, linesOf(theirs))];
  const covers = likeGit ? isDeepStrictEqual : holds;
  const isMade = (hunk: Replacement) =>
    theirHunks.some(({ from, to, lines }) => from === hunk.from && to === hunk.to && covers(lines, hunk.lines));
  const hunks = [...theirHunks, ...ourHunks.filter((hunk) => !isMade(hunk))];
  const merged: string[][] = [];
  let position = 0;
  for (const hunk of hunks.sort((a, b) => a.from - b.from || a.to - b.to)) {
    if (hunk.from < position || (likeGit && hunk.from === position && merged.length > 0)) return undefined;
    merged.push(lines.slice(position, hunk.from), hunk.lines);
    position = hunk.to;
  }
  const result = [...merged.flat(), ...lines.slice(position)];
  const joinsTwoLines = result.slice(0, -1).some((line) => !line.endsWith("\n"));
  return joinsTwoLines ? undefined : Buffer.from(result.join(""), "latin1");
}

function holds(whole: string[], part: string[]): boolean {
  return part.length === 0 ? whole.length === 0 : `\n${whole.join("")}`.includes(`\n${part.join("")}`);
}

/** Latin-1 maps bytes to characters one to one, so any encoding survives. */
function linesOf(content: Buffer): string[] {
  return content.toString("latin1").match(/[^\n]*\n|[^\n]+/g) ?? [];
}

function findReplacements(base: string[], changed: string[]): Replacement[] {
  return diffLines(base, changed, MAX_EDIT_LENGTH).map(({ before, removed, after, added }) => ({
    from: before,
    to: before + removed,
    lines: changed.slice(after, after + added),
  }));
}
