// Walks through the built command on a scratch copy of fixtures/example. With --shell, you type the commands.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { DEMO_MODEL } from "../test/support/demo-model.ts";
import { startModelServer } from "../test/support/model-server.ts";

const SKILL = "skills/design-notes/SKILL.md";
const REPORT = "feedback/commits-to-main.md";

const { values: options } = parseArgs({ options: { shell: { type: "boolean" } } });
const cli = resolve("dist/skillmend.js");
const scratch = mkdtempSync(join(tmpdir(), "skillmend-demo-"));
const folder = join(scratch, "example");

// The demo is free, whatever models this shell is set up for.
const withoutModel = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !name.startsWith("SKILLMEND_") || name === "SKILLMEND_SANDBOX"),
);
const withModel: NodeJS.ProcessEnv = { ...withoutModel, ...(await startModelServer(DEMO_MODEL)).env };

createRepository();
console.log(`A scratch copy of fixtures/example is in ${folder}.

No key is needed, because the model (compatible/scripted) is a script. As the agent it obeys the design-notes skill.
Its edit, its drafted cases and its review are written in advance. The sandbox, the checks, the verdict and git are real.`);
await (options.shell ? openShell() : walkThrough());

async function walkThrough(): Promise<void> {
  step("1. Test a skill. Its notes belong on a branch, but it does not say so, and this case fails.");
  await skillmend("test design-notes --case uploads", { exit: 1 });

  step(`2. Compare an edit of your own. In ${SKILL}, "Commit the note." gains "on a new branch".`);
  const original = readFileSync(join(folder, SKILL), "utf8");
  writeFileSync(join(folder, SKILL), original.replace("Commit the note.", "Commit the note on a new branch."));
  await skillmend("compare --html ../runs.html");
  writeFileSync(join(folder, SKILL), original);

  step(`3. Or, with that edit undone, have a report fixed and the fix proven. ${REPORT} says:`);
  console.log(`\n${readFileSync(join(folder, REPORT), "utf8").trim().replace(/^/gm, "  │ ")}`);
  await skillmend(`run ${REPORT}`);

  const { id, confirm } = readProvenCandidate();
  step("4. Adopt it. Now every case passes, the drafted ones that came with the edit too.");
  await skillmend(`adopt ${id} --confirm ${confirm}`);
  await skillmend("test design-notes");

  step("5. Revert it.");
  await skillmend(`revert ${id}`);
  console.log(`\n$ git log --oneline\n${git("log", "--oneline").trim()}`);

  step("6. With no model at all: a dead link is repaired, an instruction waits for you, and a bad edit is rejected.");
  await skillmend("run feedback/dead-link.md feedback/breaking-changes.md feedback/drop-the-name.md", {
    env: withoutModel,
  });

  console.log(`
Every run of step 2 is in ${join(scratch, "runs.html")}
To type the commands yourself, with the same scripted model: npm run demo -- --shell`);
}

async function openShell(): Promise<void> {
  const bin = join(scratch, "bin");
  mkdirSync(bin);
  symlinkSync(cli, join(bin, "skillmend"));
  console.log(`
This shell has skillmend and that model, until you type exit. The model knows only this walk:

  skillmend test
  echo '- Use a new branch.' >> ${SKILL}
  skillmend compare
  git restore .
  skillmend run ${REPORT}
  skillmend adopt ID --confirm TOKEN
  skillmend revert ID
`);
  const env = { ...withModel, PATH: `${bin}${delimiter}${process.env.PATH}` };
  await once(spawn(process.env.SHELL || "sh", { cwd: folder, env, stdio: "inherit" }), "exit");
}

function createRepository(): void {
  cpSync("fixtures/example", folder, { recursive: true });
  git("init", "--quiet", "--initial-branch=main");
  git("config", "user.name", "demo");
  git("config", "user.email", "demo@example.invalid");
  git("config", "commit.gpgSign", "false");
  git("add", "--all");
  git("commit", "--quiet", "-m", "Add skills");
}

function readProvenCandidate() {
  const status = execFileSync(process.execPath, [cli, "status", "--json"], { cwd: folder, env: withModel });
  type Status = { candidates: { id: string; confirm: string; evaluation: { verdict: string } }[] };
  const proven = (JSON.parse(String(status)) as Status).candidates.find((one) => one.evaluation.verdict === "passed");
  if (!proven) throw new Error("No candidate was proven. The output above says why.");
  return proven;
}

/** Not synchronous, since this process is also the model's server. */
async function skillmend(command: string, { exit = 0, env = withModel } = {}): Promise<void> {
  console.log(`\n$ skillmend ${command}`);
  const child = spawn(process.execPath, [cli, ...command.split(" ")], { cwd: folder, env, stdio: "inherit" });
  const [code] = (await once(child, "exit")) as [number | null];
  if (code !== exit) throw new Error(`"skillmend ${command}" exited with ${code}, not ${exit}.`);
}

function git(...args: string[]): string {
  return execFileSync("git", args, { cwd: folder, encoding: "utf8" });
}

function step(title: string): void {
  console.log(`\n\n${title}`);
}
