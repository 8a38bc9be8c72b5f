export const LIST_MARKER = /^[ \t]*(?:[-+*]|\d{1,9}[.)])[ \t]+/;

/** Without the byte-order mark and the line ends. A final newline leaves an empty last line. */
export function linesOf(text: string): string[] {
  return text.replace(/^\uFEFF/, "").split(/\r?\n/);
}

/** The text as edits see it: LF only, and no byte-order mark. */
export function plainOf(text: string): string {
  return linesOf(text).join("\n");
}

/** Counted from 0. */
export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length - 1;
}

export function isBlank(line: string | undefined): boolean {
  return !line?.trim();
}

export function indentOf(line: string): string {
  return /^[ \t]*/.exec(line)?.[0] ?? "";
}

export function trimBlankLines(lines: readonly string[]): string[] {
  return lines.slice(
    lines.findIndex((line) => !isBlank(line)),
    lines.findLastIndex((line) => !isBlank(line)) + 1,
  );
}
