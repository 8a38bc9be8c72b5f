import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { startModelServer } from "../test/support/model-server.ts";
import { writeDesignNote } from "../test/support/note-writer.ts";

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
console.log(
  `A scratch copy of fixtures/example is in ${folder}.\n\n1. Three reports, with no model.\n\n$ skillmend run ${feedback.join(" ")}\n`,
);
execFileSync(process.execPath, [cli, "run", ...feedback], { cwd: folder, env, stdio: "inherit" });

console.log(`
2. An edit, proven in a workspace. The agent's model is a script that obeys the skill word for word, so no key is
needed. The sandbox, the git commands, the checks and the verdict are real.

The edit to skills/design-notes/SKILL.md: "Commit the note." becomes "Commit the note on a new branch."

$ skillmend compare --html runs.html
`);
const skill = join(folder, "skills/design-notes/SKILL.md");
writeFileSync(skill, readFileSync(skill, "utf8").replace("Commit the note.", "Commit the note on a new branch."));
const scripted = await startModelServer({ agent: writeDesignNote });
const comparing = spawn(process.execPath, [cli, "compare", "--html", "runs.html"], {
  cwd: folder,
  env: { ...env, ...scripted.env },
  stdio: "inherit",
});
[process.exitCode] = (await once(comparing, "exit")) as [number];

const status = execFileSync(process.execPath, [cli, "status", "--json"], { cwd: folder, env, encoding: "utf8" });
const { candidates } = JSON.parse(status) as { candidates: { id: string; decision: string; confirm: string }[] };
const kept = candidates.find(({ decision }) => decision === "keep");
const quoted = (path: string) => (/^[\w/.:\\-]+$/.test(path) ? path : `"${path}"`);
const skillmend = `node ${quoted(cli)} -C`;
console.log(`
Every run of both versions is in ${join(folder, "runs.html")}

Adopt the fix that is ready, then undo it:
  ${skillmend} ${quoted(folder)} adopt ${kept?.id} --confirm ${kept?.confirm}
  ${skillmend} ${quoted(folder)} revert ${kept?.id}

Try your own repository:
  ${skillmend} path/to/repository run feedback.md`);
