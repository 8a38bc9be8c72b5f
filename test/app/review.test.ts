import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { drive } from "../../src/engine/drive.ts";
import { openGitHub, startApp } from "../support/app.ts";
import type { LoopbackGitHub } from "../support/github/github.ts";
import type { StoredPull } from "../support/github/state.ts";
import { runCli } from "../support/local.ts";
import { startModelServer } from "../support/model-server.ts";
import { scratchFolder, startScene } from "../support/scene.ts";
import { GROUPING_CASES, HELPFUL, RULE } from "../support/script.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { NOTES, SKILLS } from "../support/skills.ts";
import { CONFIGURED } from "./support.ts";

const ANIMALS = ["Ant", "Bee", "Cod", "Doe", "Eel", "Fox", "Gnu", "Hen"];
const suiteOf = (ids: string[], term: string) =>
  `cases:\n${ids.map((id) => `  - { id: ${id.toLowerCase()}, prompt: ${id} notes please, expect: [{ contains: "${term}" }] }\n`).join("")}`;
const FILES = {
  ...CONFIGURED,
  [NOTES]: `${SKILLS[NOTES]}- Link each pul request.\n- Never publish without approval.\n`,
  ...GROUPING_CASES,
  "skills/release-notes/evals/upgrades.cases.yaml": suiteOf(ANIMALS, "Migration: steps"),
};
const TEXT = FILES[NOTES];
const CHANGES = {
  harmful: {
    [NOTES]: TEXT.replace("name: release-notes", "name: Release Notes").replace(
      /- Never publish.*/,
      "- Stop grouping entries. See [why](why.md).",
    ),
    [Object.keys(GROUPING_CASES)[0]!]: null,
  },
  good: { [NOTES]: `${TEXT}- ${RULE}\n`, "skills/release-notes/evals/more.cases.yaml": suiteOf(["Ibex"], "steps") },
  typo: { [NOTES]: TEXT.replace("pul request", "pull request") },
  unrelated: { "README.md": "# Examples\n" },
};

const ENTRY_POINTS = {
  async app(github: LoopbackGitHub, env: Record<string, string>) {
    const app = await startApp(github, env);
    return () => app.settle();
  },
  /** On a new machine each time. */
  action(github: LoopbackGitHub, env: Record<string, string>) {
    const repo = github.repositories[0]!;
    return async () => {
      const cwd = scratchFolder();
      const repository = { full_name: repo.fullName, clone_url: repo.cloneUrl, default_branch: "main" };
      writeFileSync(join(cwd, "event.json"), JSON.stringify({ repository }));
      const run = { GITHUB_EVENT_NAME: "schedule", GITHUB_EVENT_PATH: join(cwd, "event.json") };
      const where = {
        GITHUB_API_URL: github.url,
        GITHUB_REPOSITORY: repo.fullName,
        INPUT_TOKEN: github.tokens.workflow,
      };
      const result = await runCli(["action"], {
        cwd,
        env: { ...env, ...run, ...where, SKILLMEND_PACE_WRITES: "false" },
      });
      expect(result.code, result.stderr).toBe(0);
    };
  },
};

/** Unasked from a fork, and once it is evaluated. */
const CONCLUSIONS = {
  harmful: ["failure", "failure"],
  good: ["neutral", "success"],
  typo: ["neutral", "success"],
  unrelated: ["neutral", "neutral"],
};

// The kind of change is nothing to an entry point, so only one of them sees all.
describe.each([
  ["app", ["harmful", "good", "typo", "unrelated"]],
  ["action", ["harmful", "unrelated"]],
] as const)("through the %s", (name, kinds) => {
  it(`reviews changes from a branch and from a fork: ${kinds.join(", ")}`, async () => {
    const github = await openGitHub("git");
    const repo = await github.createRepository("acme/skills", FILES);
    const { env, requests } = await startModelServer(HELPFUL);
    const settle = await ENTRY_POINTS[name](github, env);
    const checkOf = ({ head }: StoredPull) => repo.latestChecks(head).find((one) => one.name === "skillmend/gate")!;
    const reviewsOf = ({ number }: StoredPull) =>
      repo.comments(number).filter(({ body }) => body.includes("skillmend:review"));

    const forks = kinds.map((branch) => repo.openPull({ author: "visitor", branch, fork: CHANGES[branch] }));
    repo.comment(forks.at(-2)!.number, "visitor", "/skillmend evaluate");
    await settle();
    expect([requests, forks.map((pull) => checkOf(pull).conclusion)]).toEqual([
      [],
      kinds.map((kind) => CONCLUSIONS[kind][0]),
    ]);
    const shown = (pull: StoredPull) =>
      reviewsOf(pull)
        .map(({ body }) => `${body.replaceAll(pull.head.slice(0, 12), "COMMIT")}\n`)
        .join();
    await expect(shown(forks[0]!)).toMatchFileSnapshot("snapshots/review-harmful-unasked.md");
    expect(checkOf(forks[0]!)).toMatchObject({
      annotations: expect.arrayContaining([
        expect.objectContaining({ path: NOTES, start_line: 13, annotation_level: "failure" }),
      ]) as unknown,
    });

    for (const { number, head } of forks.slice(0, -1))
      repo.comment(number, "maintainer", `/skillmend evaluate ${head}`);
    const branches = kinds.map((branch) => {
      repo.push(branch, CHANGES[branch], { from: "main" });
      return repo.openPull({ author: "maintainer", branch });
    });
    await settle();
    for (const pulls of [forks, branches]) {
      expect(pulls.map((pull) => checkOf(pull).conclusion)).toEqual(kinds.map((kind) => CONCLUSIONS[kind][1]));
      for (const [at, kind] of kinds.slice(0, -1).entries())
        await expect(shown(pulls[at]!)).toMatchFileSnapshot(`snapshots/review-${kind}.md`);
      expect(repo.comments(pulls.at(-1)!.number)).toEqual([]);
    }
  }, 120_000);
});

it("keeps one comment up to date, pays once for a version, and asks nothing about what is shown", async () => {
  const model = scriptedModel(HELPFUL);
  const scene = await startScene({ ".github/skillmend.yml": "dashboard: false\n" }, { model });
  const { repo, github } = scene;
  repo.push("tidy", { [NOTES]: `${SKILLS[NOTES]}- ${RULE}\n` }, { from: "main" });
  const pull = repo.openPull({ author: "maintainer", branch: "tidy" });
  await scene.settle();
  expect([scene.check(pull.number), scene.said(pull.number)]).toEqual([
    "neutral",
    [expect.stringMatching(/Better[^]*drafted these/)],
  ]);
  const paid = model.requests.length;
  repo.push("tidy", { "README.md": "More\n" });
  await scene.settle();
  expect([model.requests.length, scene.said(pull.number)]).toEqual([
    paid,
    [expect.stringMatching(`Better[^]*${pull.head.slice(0, 12)}`)],
  ]);
  github.requests = [];
  await drive(scene.open(), { sweep: true });
  expect(github.requests.filter(({ path }) => /check-runs|\d\/comments/.test(path))).toEqual([]);
  repo.push("tidy", { [NOTES]: SKILLS[NOTES]! });
  await scene.settle();
  expect(scene.said(pull.number)).toEqual([expect.stringContaining("no longer changes a skill")]);
});

it("says nothing with review: false, until it is asked", async () => {
  const scene = await startScene(
    { ".github/skillmend.yml": "review: false\n", ...GROUPING_CASES },
    { model: scriptedModel(HELPFUL) },
  );
  scene.repo.push("tidy", { [NOTES]: `${SKILLS[NOTES]}- Stop grouping entries.\n` }, { from: "main" });
  const { number } = scene.repo.openPull({ author: "maintainer", branch: "tidy" });
  await scene.settle();
  expect([scene.check(number), scene.said(number)]).toEqual(["neutral", []]);
  scene.repo.comment(number, "maintainer", "/skillmend evaluate");
  await scene.settle();
  expect([scene.check(number), scene.said(number).join()]).toEqual(["failure", expect.stringContaining("**Worse.**")]);
  scene.repo.push("main", { ".github/skillmend.yml": "budget: { perCandidate: { calls: 1 } }\n" });
  scene.repo.push("tidy", { [NOTES]: `${SKILLS[NOTES]}- Stop grouping entries now.\n` });
  await scene.settle();
  expect([scene.check(number), scene.said(number).join()]).toEqual([
    "failure",
    expect.stringContaining("**Unclear.**"),
  ]);
});

it("keeps a failure through a broken configuration and a change of base", async () => {
  const scene = await startScene();
  const { repo } = scene;
  const pull = repo.openPull({ author: "visitor", branch: "tidy", fork: { [NOTES]: `${SKILLS[NOTES]}[A](b.md)\n` } });
  await scene.settle();
  repo.push("main", { ".github/skillmend.yml": "reviw: true\n" });
  await expect(drive(scene.project, {})).rejects.toMatchObject({ code: "config" });
  repo.push("main", { ".github/skillmend.yml": null });
  pull.base = "old";
  repo.comment(pull.number, "visitor", "Moved.");
  await scene.settle();
  expect(scene.check(pull.number)).toBe("failure");
});

it("judges a renamed skill on its old cases", async () => {
  const scene = await startScene(GROUPING_CASES, { model: scriptedModel(HELPFUL) });
  const text = `${SKILLS[NOTES]!.replace("release-notes", "changelog")}- Stop grouping entries.\n`;
  scene.repo.push("move", { [NOTES]: null, "skills/changelog/SKILL.md": text }, { from: "main" });
  const { number } = scene.repo.openPull({ author: "maintainer", branch: "move" });
  await scene.settle();
  expect([scene.check(number), scene.said(number)]).toEqual([
    "failure",
    [expect.stringMatching(/renamed from[^]*Worse/)],
  ]);
});
