import { mkdirSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { drive } from "../../src/engine/drive.ts";
import { estimateJob } from "../../src/engine/estimate.ts";
import { runPaid } from "../../src/engine/jobs/paid.ts";
import { TranscriptStore } from "../../src/engine/jobs/transcript-store.ts";
import { reconcile } from "../../src/engine/pass.ts";
import { openLocalProject } from "../../src/engine/project.ts";
import { readFacts } from "../../src/engine/read/facts.ts";
import { runCase } from "../../src/evaluation/run.ts";
import { readSkillSet } from "../../src/evaluation/skill-set.ts";
import { readKept } from "../../src/ledger/transcripts.ts";
import type { Model } from "../../src/models/model.ts";
import { record } from "../../src/plan/steps.ts";
import { ENTRY, casesOf, contextOf, skillText, versionOf } from "../evaluation/support.ts";
import { localRepository } from "../support/local.ts";
import { GROUPING_CASES, HELPFUL, MIGRATION } from "../support/script.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { expecting } from "../support/skills.ts";
import { ID, NOW, SKILL, evaluation } from "../support/snapshot.ts";

function projectOf({ dir } = localRepository(), model: Model | null = scriptedModel(HELPFUL)) {
  const operator = {
    model,
    agent: null,
    sandbox: "auto",
    concurrency: 4,
    timeoutSeconds: 20,
  } as const;
  return openLocalProject(dir, { operator, now: () => NOW, onProgress() {} });
}

describe("an evaluation", () => {
  it("does not hold out a case that the report quotes", async () => {
    const quoted = "Announce version two, which drops the verbose flag and renames the output folder.";
    const prompts = { quoted, unseen: "Quokka notes please" };
    const cases = Object.entries(prompts).map(([id, prompt]) => ({ id, prompt, expect: [{ contains: "Migration" }] }));
    const project = await projectOf(localRepository({ [`${SKILL}/evals/own.cases.yaml`]: JSON.stringify({ cases }) }));
    const body = `${MIGRATION.body} I had asked: ${quoted}`;
    await project.forge.createIssue({ ...MIGRATION, body, labels: ["skill-feedback"] });
    const [view] = (await drive(project, {})).candidates.values();
    const heldOut = Object.fromEntries(view!.evaluations[0]!.cases.map(({ id, held_out }) => [id, held_out]));
    expect(heldOut).toMatchObject({ quoted: false, unseen: true });
  });

  it("is estimated by a dry run, and leaves a record of which files its cases opened", async () => {
    const project = await projectOf(localRepository(GROUPING_CASES));
    await project.forge.createIssue({ ...MIGRATION, labels: ["skill-feedback"] });
    const preview = await reconcile(project, { dryRun: true });
    const estimate = await estimateJob(preview, preview.jobs[0]!);
    const pass = await drive(project, {});
    const [spent] = [...pass.candidates.values()][0]!.evaluations;
    for (const unit of ["calls", "tokens"] as const) {
      expect(estimate![unit]).toBeGreaterThan(spent![unit]);
      expect(estimate![unit]).toBeLessThan(8 * spent![unit]);
    }

    const store = await TranscriptStore.read(pass, { key: "later", description: "", payer: "", skill: SKILL });
    const [kept] = (await readKept(project.repository, pass.branches.get(spent!.transcripts!.branch))).runs;
    const { runs, opened } = store.historyOf(kept!);
    expect([runs > 0, opened]).toEqual([true, Array.from({ length: runs }, () => [])]);
  });

  it.each([
    [[true, true], true],
    [[true, false], false],
    [[false, true], false],
  ])("grades a run whose rubrics are judged %j as %s", async (opinions, passed) => {
    const results = opinions.map((pass) => ({ reason: "Read it.", pass }));
    const model = scriptedModel({ agent: () => "Done.", judge: () => ({ results }) });
    const [each] = casesOf({ prompt: "Go", expect: [{ rubric: "It is short." }, { rubric: "It says why." }] });
    const skills = await readSkillSet(versionOf({ [ENTRY]: skillText("Be brief.") }), []);
    expect(await runCase(contextOf({ model }), skills, each!)).toMatchObject({ end: "done", passed });
  });

  it("that finishes second does not replace the first, and its spend still counts", async () => {
    const project = await projectOf();
    const passes = [await reconcile(project), await reconcile(project)];
    for (const [at, verdict] of (["failed", "passed"] as const).entries()) {
      const result = [record("evaluations", ID, evaluation({ verdict })), record("spend", ID, { calls: 1, tokens: 1 })];
      await runPaid(passes[at]!, { key: "evaluate", description: "", payer: ID }, () => Promise.resolve(result));
    }
    const { ledger } = await readFacts(project);
    expect(await ledger.all("evaluations", ID)).toMatchObject([{ verdict: "failed" }]);
    expect(ledger.count("spend", ID)).toBe(2);
  });
});

describe("supplied results", () => {
  const quoted = "Announce version two, which drops the verbose flag.";
  const { title, body } = expecting("release-notes", "List breaking changes first.");

  async function isHeldOut(report: { title: string; body: string }) {
    const local = localRepository();
    const project = await projectOf(local, null);
    await project.forge.createIssue({ ...report, labels: ["skill-feedback"] });
    const [id = ""] = (await reconcile(project)).candidates.keys();
    const row = { id: "quoted", type: "normal", prompt: quoted, baseline_pass: false, candidate_pass: true };
    local.write("results.json", JSON.stringify({ cases: [row] }));
    await local.json("gate", id, "--evaluation", "results.json");
    return (await (await readFacts(project)).ledger.latest("evaluations", id))?.cases[0]?.held_out;
  }

  it("do not hold out a case that the report quotes", async () => {
    expect(await isHeldOut({ title, body: `${body}\n\n### What happened\n\nI asked: ${quoted}` })).toBe(false);
  });

  it("do not hold out a case that its title quotes", async () => {
    expect(await isHeldOut({ title: quoted, body })).toBe(false);
  });
});

it("takes over a lock that was left long ago, though its process id is now another user's", async () => {
  const project = await projectOf();
  const { directory } = project.repository;
  const lock = join(directory, "skillmend", "running");
  mkdirSync(join(directory, "skillmend"), { recursive: true });
  writeFileSync(lock, String(process.pid));
  utimesSync(lock, 0, 0);
  const kill = vi.spyOn(process, "kill").mockImplementation(() => {
    throw Object.assign(new Error("Not permitted"), { code: "EPERM" });
  });
  onTestFinished(() => kill.mockRestore());
  const work = drive(project, {});
  await sleep(200);
  const touchedAt = statSync(lock, { throwIfNoEntry: false })?.mtimeMs;
  rmSync(lock, { force: true });
  await work;
  expect(touchedAt).not.toBe(0);
});
