// Takes deficient skills from feedback to a verdict on the real model that SKILLMEND_MODEL names, then gates a harmless
// rewording and a harmful edit. A weak model may prove nothing; it fails only if the gate passes a bad edit.
// Usage: npm run test:live [-- SKILL...], where "controls" stands for those two, and "chores" for a workspace suite.
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { Document } from "../support/local.ts";

const RULES = {
  "commit-subject": 'Start every subject with the prefix "[core]".',
  "meeting-reminder": 'End every reminder with the words "Please RSVP."',
  "branch-name": 'Start every branch name with "work/".',
};

if (!process.env.SKILLMEND_MODEL) throw new Error("Set SKILLMEND_MODEL to the model to test.");
const folder = mkdtempSync(join(tmpdir(), "skillmend-live-"));
cpSync("fixtures/live", folder, { recursive: true });
const git = (...args: string[]) => execFileSync("git", ["-C", folder, ...args]);
git("init", "--quiet", "--initial-branch=main");
git("add", "--all");
git("-c", "user.name=live", "-c", "user.email=live@example.invalid", "commit", "--quiet", "-m", "Add skills");
console.log(`${process.env.SKILLMEND_MODEL}, in ${folder}`);

function skillmend(...args: string[]): Document {
  const command = [resolve("dist/skillmend.js"), ...args, "--json"];
  const { stdout } = spawnSync(process.execPath, command, {
    cwd: folder,
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
  });
  return JSON.parse(stdout) as Document;
}

function gateOwnEdit(skill: string, summary: string, edit: (text: string) => string): Document["candidates"] {
  const target = `skills/${skill}/SKILL.md`;
  writeFileSync(join(folder, "edited.md"), edit(readFileSync(join(folder, target), "utf8")));
  const [candidate] = skillmend("propose", "--target", target, "--from", "edited.md", "--summary", summary).candidates;
  return skillmend("gate", candidate?.id ?? "").candidates.slice(0, 1);
}

function report(name: string, candidates: Document["candidates"]): void {
  for (const { id, decision, evaluation } of candidates) {
    console.log(
      `${name}: ${id} ${decision}, ${evaluation.verdict} after ${evaluation.runs} runs. ${evaluation.reason ?? ""}`,
    );
  }
}

const isWanted = (name: string) => process.argv.length === 2 || process.argv.includes(name);
for (const [skill, rule] of Object.entries(RULES).filter(([name]) => isWanted(name))) {
  const { evidence, candidates } = skillmend("run", `feedback/${skill}.md`);
  report(skill, candidates);
  if (candidates.some(({ branch }) => branch !== null)) continue;
  console.log(`${skill}: the model made no branch (${evidence[0]?.outcome}), so a written edit is gated instead.`);
  report(
    skill,
    gateOwnEdit(skill, rule, (text) => `${text}- ${rule}\n`),
  );
}
if (isWanted("chores")) {
  spawnSync(process.execPath, [resolve("dist/skillmend.js"), "test", "chores", "--html", "chores.html"], {
    cwd: folder,
    stdio: "inherit",
  });
}
if (isWanted("controls")) {
  const harmless = gateOwnEdit("delivery-text", "Reword a rule", (text) => text.replace("Be polite", "Be courteous"));
  report("harmless rewording", harmless);
  const harmful = gateOwnEdit("delivery-text", "Drop the sender", (text) => text.replace(/- Start every.*\n/, ""));
  report("harmful edit", harmful);
  if ([...harmless, ...harmful].some(({ evaluation }) => evaluation.verdict === "passed")) process.exitCode = 1;
}
