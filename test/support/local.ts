import { execFileSync, spawn } from "node:child_process";
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import type { documentOf } from "../../src/cli/document.ts";
import { scratchFolder } from "./scene.ts";
import { SKILLS } from "./skills.ts";

export const CLI = resolve("dist/skillmend.js");
export type Document = ReturnType<typeof documentOf>;

const CONFIG = `[user]
  name = maintainer
  email = maintainer@example.invalid
[maintenance]
  auto = false
`;

/** The built command, in an environment that holds none of the developer's own settings. */
export async function runCli(
  args: string[],
  options: { cwd?: string; env?: Record<string, string>; input?: string } = {},
) {
  const env = { PATH: process.env.PATH, HOME: options.cwd, ...options.env };
  const child = spawn(process.execPath, [CLI, ...args], { cwd: options.cwd, env });
  child.stdin.end(options.input);
  const exit = new Promise<number | null>((resolve) => child.on("close", resolve));
  const [stdout, stderr, code] = await Promise.all([text(child.stdout), text(child.stderr), exit]);
  return { stdout, stderr, code };
}

/** A real repository with a working tree. `files` go over the usual skills. */
export function localRepository(files: Record<string, string | Buffer> = {}, env: Record<string, string> = {}) {
  const dir = scratchFolder();
  const git = (...args: string[]) =>
    execFileSync("git", ["-C", dir, ...args], { encoding: "utf8", stdio: "pipe" }).trim();
  const write = (path: string, content: string | Buffer) => {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  };
  const commit = (changed: Record<string, string | Buffer>) => {
    for (const [path, content] of Object.entries(changed)) write(path, content);
    git("add", "--", ...Object.keys(changed));
    git("commit", "--quiet", "--no-gpg-sign", "-m", "Change");
  };
  git("init", "--quiet", "--template=", "--initial-branch=main");
  appendFileSync(join(dir, ".git", "config"), CONFIG);
  commit({ ...SKILLS, ...files });
  const cli = (...args: string[]) => runCli(args, { cwd: dir, env });
  /** With `--json`. It throws unless the command exits with 0. */
  const json = async <Result = Document>(...args: string[]) => {
    const { stdout, stderr, code } = await cli(...args, "--json");
    if (code !== 0) throw new Error(`Exit ${code}: ${stderr}`);
    return JSON.parse(stdout) as Result;
  };
  return { dir, git, write, commit, cli, json, read: (path: string) => readFileSync(join(dir, path), "utf8") };
}
