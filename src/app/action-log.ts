/** The runner obeys `::` at the start of a line, and the older `##[` anywhere in one. */
export function log(message: string): void {
  process.stdout.write(`skillmend: ${oneLine(message)}\n`);
}

/** Shown at the top of the run's page. */
export function annotate(level: "warning" | "error", message: string): void {
  process.stdout.write(`::${level} title=skillmend::${oneLine(message).replaceAll("%", "%25")}\n`);
}

function oneLine(text: string): string {
  return text
    .replace(/[\s\p{Cc}]+/gu, " ")
    .replaceAll("##[", "## [")
    .trim();
}
