import { execFileSync, spawn } from "node:child_process";
import { appendFileSync, mkdirSync, readFileSync, readdirSync, statSync, writeFileSync } from "node:fs";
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
  const local = emptyFolder(env);
  local.git("init", "--quiet", "--template=", "--initial-branch=main");
  appendFileSync(join(local.dir, ".git", "config"), CONFIG);
  local.commit({ ...SKILLS, ...files });
  return local;
}

export const FEEDBACK = "# release-notes buries things\n\n## Expected\n\nList breaking changes first.\n";
let afterRun: { document: Document; files: [path: string, bytes: Buffer][] } | undefined;

/** A repository after `skillmend run feedback.md`. The command runs once, and later tests get a copy. */
export async function withCandidate() {
  const local = afterRun ? emptyFolder({}) : localRepository();
  if (afterRun) {
    for (const file of afterRun.files) local.write(...file);
    local.git("update-index", "--refresh");
  } else {
    local.write("feedback.md", FEEDBACK);
    const document = await local.json("run", "feedback.md");
    const paths = readdirSync(local.dir, { recursive: true, encoding: "utf8" });
    const files = paths.filter((path) => statSync(join(local.dir, path)).isFile());
    afterRun = { document, files: files.map((path) => [path, readFileSync(join(local.dir, path))]) };
  }
  const { evidence, candidates } = afterRun.document;
  const candidate = candidates[0]!;
  const adopt = () => local.cli("adopt", candidate.id, "--confirm", candidate.confirm!);
  return { local, evidence, candidate, adopt };
}

function emptyFolder(env: Record<string, string>) {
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
  const cli = (...args: string[]) => runCli(args, { cwd: dir, env });
  /** With `--json`. It throws unless the command exits with 0. */
  const json = async <Result = Document>(...args: string[]) => {
    const { stdout, stderr, code } = await cli(...args, "--json");
    if (code !== 0) throw new Error(`Exit ${code}: ${stderr}`);
    return JSON.parse(stdout) as Result;
  };
  return { dir, git, write, commit, cli, json, read: (path: string) => readFileSync(join(dir, path), "utf8") };
}
