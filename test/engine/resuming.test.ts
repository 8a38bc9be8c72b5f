import { spawnSync } from "node:child_process";
import { cpSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { drive } from "../../src/engine/drive.ts";
import { forecast } from "../../src/engine/jobs/forecast.ts";
import { SavedAnswers } from "../../src/engine/jobs/saved-answers.ts";
import { openLocalProject } from "../../src/engine/project.ts";
import { readSpend } from "../../src/engine/read/details.ts";
import type { Model, ModelRequest } from "../../src/models/model.ts";
import { dayOf } from "../../src/plan/retry.ts";
import { renderReportedCase } from "../../src/propose/reproduce/reported-case.ts";
import { proposing } from "../propose/investigation.ts";
import { localRepository } from "../support/local.ts";
import { scratchFolder } from "../support/scene.ts";
import { HELPFUL, MIGRATION } from "../support/script.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { NOW } from "../support/snapshot.ts";

const REPRODUCING = { ...HELPFUL, proposer: () => proposing({ proof: "runs" }) };
const capOf = (calls: number) => ({ ".github/skillmend.yml": `budget: { perDay: { calls: ${calls} } }\n` });
const rolesOf = ({ requests }: { requests: ModelRequest[] }) => requests.map(({ role }) => role).join(" ");

function open(dir: string, model: Model, onProgress = (_message: string) => {}) {
  const operator = { model, agent: null, sandbox: "auto", concurrency: 1, timeoutSeconds: 20 } as const;
  return openLocalProject(dir, { operator, now: () => NOW, onProgress });
}

async function propose(dir: string, model: Model, onProgress?: (message: string) => void) {
  const askedAt = new Date(+NOW + 1000).toISOString();
  return drive(await open(dir, model, onProgress), { askedAt }, ({ kind }) => kind === "propose");
}

it("counts every call of a killed job against the cap, and does not wait for its process", async () => {
  const { dir } = localRepository(capOf(4));
  const left = scratchFolder();
  // What is on disk during the first run is all that a kill at that moment leaves.
  function agent(): never {
    if (readdirSync(left).length === 0) cpSync(dir, left, { recursive: true });
    throw new Error("Killed");
  }
  const first = scriptedModel({ ...REPRODUCING, agent });
  await (await open(dir, first)).forge.createIssue({ ...MIGRATION, labels: ["skill-feedback"] });
  await expect(propose(dir, first).then(() => null)).rejects.toThrow("Killed");
  writeFileSync(join(left, ".git/skillmend/running"), String(spawnSync("true").pid));

  const [second, said] = [scriptedModel(REPRODUCING), [] as string[]];
  const preview = await drive(await open(left, second), { dryRun: true });
  expect((await forecast(preview, preview.jobs)).caps).toEqual([
    { setting: "budget.perDay.calls", unit: "calls", cap: 4, spent: 3, resets_on: dayOf(new Date(+NOW + 86_400_000)) },
  ]);
  const { ledger } = await propose(left, second, (message) => said.push(message));
  expect([rolesOf(second), (await readSpend(ledger, dayOf(NOW))).calls]).toEqual(["agent", 4]);
  expect(said.join()).not.toContain("Waiting");
});

it("takes a reproduction up where a cap stopped it, and pushes no word of the report or the proposer", async () => {
  const local = localRepository(capOf(5));
  const first = scriptedModel(REPRODUCING);
  const body = `${MIGRATION.body}\n\n${renderReportedCase({ turns: ["Announce the wombat."], rubric: "It is a list." })}`;
  await (await open(local.dir, first)).forge.createIssue({ ...MIGRATION, body, labels: ["skill-feedback"] });
  await propose(local.dir, first);
  expect(rolesOf(first)).toBe("proposer examiner agent judge agent");
  const listRunBranches = () => local.git("branch", "--list", "skillmend-runs/*");
  const pushed = local.git("show", `${listRunBranches()}:runs.jsonl`);
  expect(pushed).toContain("Zebra");
  expect(pushed).not.toMatch(/wombat|users were stuck|upgrade steps/);

  local.commit(capOf(100));
  const elsewhere = scratchFolder();
  cpSync(local.dir, elsewhere, { recursive: true });
  rmSync(join(elsewhere, ".git/skillmend/answers"), { recursive: true });
  const [here, there] = [scriptedModel(REPRODUCING), scriptedModel(REPRODUCING)];
  const [{ ledger, candidates }] = await Promise.all([propose(local.dir, here), propose(elsewhere, there)]);
  expect(rolesOf(here)).toMatch(/^agent agent (?!agent)/);
  expect(rolesOf(there)).toBe(`proposer agent judge ${rolesOf(here)}`);
  const kept = [listRunBranches(), ledger.subjects("runs"), readdirSync(join(local.dir, ".git/skillmend/answers"))];
  expect([candidates.size, ...kept]).toEqual([1, "", [], []]);
});

it("gives a saved answer once, to the same question of the same model, and never to a run", async () => {
  const folder = scratchFolder();
  const put = async (id: string, ...questions: [ModelRequest["role"], string][]) => {
    const model = scriptedModel({ critic: () => "ok", agent: () => "ok" }, id);
    const saving = new SavedAnswers(folder, "job").before(model);
    for (const [role, system] of questions) await saving.complete({ role, system, messages: [], maxOutputTokens: 9 });
    return model.requests.map(({ system }) => system).join("");
  };
  expect(await put("one", ["critic", "a"], ["agent", "b"])).toBe("ab");
  expect(await put("one", ["critic", "a"], ["agent", "b"], ["critic", "c"], ["critic", "a"])).toBe("bca");
  expect(await put("other", ["critic", "a"])).toBe("a");
});
