type Cell = string | number;

export function section(title: string, method: string, header: string[], rows: Cell[][]): string {
  const lines = [header, header.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |`);
  return `### ${title}\n\n${method.replace(/\n +/g, "\n")}\n\n${lines.join("\n")}`;
}

export function figure(value: number): string {
  return value.toLocaleString("en", { maximumFractionDigits: value < 10 ? 1 : 0 });
}

export function time(ms: number): string {
  return `${figure(ms)} ms`;
}

export function times(ratio: number): string {
  return `${ratio.toFixed(2)}x`;
}

export function outcome(target: string, isMet: boolean): string {
  return `${target}: ${isMet ? "met" : "**missed**"}`;
}

/** The two cells of a figure that may be at most `limit` times its baseline. */
export function within(limit: number, value: number, baseline: number): string[] {
  return [times(value / baseline), outcome(`at most ${limit}x`, value <= limit * baseline)];
}

/** A row for each timing: on a small input, on a large one that may take `limit` times as long, and their ratio. */
export function growthRows<Name extends string>(
  limit: number,
  small: Record<Name, number>,
  large: Record<Name, number>,
) {
  return (Object.keys(small) as Name[]).map((name) => [
    name,
    time(small[name]),
    time(large[name]),
    ...within(limit, large[name], small[name]),
  ]);
}
