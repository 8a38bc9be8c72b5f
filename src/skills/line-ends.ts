import { diffLines } from "../base/text/diff.ts";
import { linesOf } from "./lines.ts";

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
