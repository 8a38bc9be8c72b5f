import { execFileSync, spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";

export const CLI = resolve("dist/skillmend.js");
export type Variables = Record<string, string | undefined>;

const ROOT = mkdtempSync(join(tmpdir(), "skillmend-bench-"));
process.on("exit", () => rmSync(ROOT, { recursive: true, force: true, maxRetries: 3 }));

/** None of the developer's own settings, so that no real model, token or git hook is used. */
export const BARE_ENVIRONMENT = { PATH: process.env.PATH, HOME: ROOT, GIT_CONFIG_NOSYSTEM: "1" };

export function scratch(): string {
  return mkdtempSync(join(ROOT, "x"));
}

/** What it printed. It throws unless the process exits with 0. */
export async function execute(command: string[], options: { cwd?: string; env?: Variables; input?: string } = {}) {
  const [program = "", ...args] = command;
  const child = spawn(program, args, { cwd: options.cwd, env: { ...BARE_ENVIRONMENT, ...options.env } });
  child.stdin.on("error", () => undefined).end(options.input);
  const exit = new Promise((resolve, reject) => child.on("close", resolve).on("error", reject));
  const [stdout, stderr, code] = await Promise.all([text(child.stdout), text(child.stderr), exit]);
  if (code !== 0) throw new Error(`${command.join(" ")} failed:\n${stderr}${stdout}`);
  return stdout;
}

export function git(cwd: string, ...args: string[]): Promise<string> {
  return execute(["git", ...args], { cwd });
}

export function skillmend(args: string[], cwd: string, env: Variables = {}): Promise<string> {
  return execute([process.execPath, CLI, ...args], { cwd, env });
}

export async function timed<Result>(work: () => Promise<Result>): Promise<{ ms: number; result: Result }> {
  const start = performance.now();
  const result = await work();
  return { ms: performance.now() - start, result };
}

export function megabytesOnDisk(folder: string): number {
  return (parseInt(execFileSync("du", ["-sk", folder], { encoding: "utf8" })) * 1024) / 1e6;
}

export function quantile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1] ?? NaN;
}

/** Contestants take turns, so that a busy moment slows them all. Returns the median of each of their figures. */
export async function interleave<Name extends string, Figures extends Record<string, number>>(
  rounds: number,
  contestants: Record<Name, (round: number) => Promise<Figures>>,
): Promise<Record<Name, Figures>> {
  const names = Object.keys(contestants) as Name[];
  const samples: { name: Name; figures: Figures }[] = [];
  for (let round = 0; round < rounds; round++) {
    for (const name of names) samples.push({ name, figures: await contestants[name](round) });
  }
  const medians = names.map((name) => {
    const own = samples.filter((sample) => sample.name === name).map(({ figures }) => figures);
    const medianOf = (key: string) =>
      quantile(
        own.map((figures) => figures[key] ?? NaN),
        0.5,
      );
    return [name, Object.fromEntries(Object.keys(own[0] ?? {}).map((key) => [key, medianOf(key)]))];
  });
  return Object.fromEntries(medians) as Record<Name, Figures>;
}
