import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const cli = resolve("dist/skillmend.js");
const folder = mkdtempSync(join(tmpdir(), "skillmend-demo-"));
cpSync("fixtures/example", folder, { recursive: true });
const git = (...args: string[]) => execFileSync("git", ["-C", folder, ...args]);
git("init", "--quiet", "--initial-branch=main");
git("add", "--all");
git(
  "-c",
  "user.name=demo",
  "-c",
  "user.email=demo@example.invalid",
  "commit",
  "--quiet",
  "--no-gpg-sign",
  "-m",
  "Add skills",
);

// The demonstration is free, whatever model this shell is set up for.
const env = { ...process.env, SKILLMEND_MODEL: "", SKILLMEND_AGENT: "" };
const feedback = readdirSync(join(folder, "feedback")).map((name) => `feedback/${name}`);
console.log(`A scratch copy of fixtures/example is in ${folder}.\n\n$ skillmend run ${feedback.join(" ")}\n`);
execFileSync(process.execPath, [cli, "run", ...feedback], { cwd: folder, env, stdio: "inherit" });

const status = execFileSync(process.execPath, [cli, "status", "--json"], { cwd: folder, env, encoding: "utf8" });
const { candidates } = JSON.parse(status) as { candidates: { id: string; decision: string; confirm: string }[] };
const kept = candidates.find(({ decision }) => decision === "keep");
const quoted = (path: string) => (/^[\w/.:\\-]+$/.test(path) ? path : `"${path}"`);
const skillmend = `node ${quoted(cli)} -C`;
console.log(`
Adopt the fix that is ready, then undo it:
  ${skillmend} ${quoted(folder)} adopt ${kept?.id} --confirm ${kept?.confirm}
  ${skillmend} ${quoted(folder)} revert ${kept?.id}

Try your own repository:
  ${skillmend} path/to/repository run feedback.md`);
