import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { startGitHub } from "../support/github/github.ts";
import { runCli, type Document } from "../support/local.ts";
import { scratchFolder } from "../support/scene.ts";
import { COMMITS, DEAD_LINK, SKILLS } from "../support/skills.ts";

it("runs, adopts and reverts on GitHub with a personal token", async () => {
  const github = await startGitHub();
  onTestFinished(() => github.close());
  const repo = await github.createRepository("acme/skills", SKILLS);
  const cwd = scratchFolder();
  const env = { GITHUB_API_URL: github.url, GITHUB_TOKEN: github.tokens.personal, SKILLMEND_PACE_WRITES: "false" };
  const cli = async (...args: string[]) => {
    const { stdout, stderr, code } = await runCli([...args, "--github", "acme/skills", "--json"], { cwd, env });
    expect(code, stderr).toBe(0);
    return (JSON.parse(stdout) as Document).candidates[0]!;
  };
  writeFileSync(join(cwd, "feedback.md"), `# ${DEAD_LINK.title}\n\n${DEAD_LINK.body}\n`);

  const { id, confirm, decision } = await cli("run", "feedback.md");
  const pull = repo.pulls[0]!;
  expect([decision, pull.author]).toEqual(["keep", "maintainer"]);
  expect(repo.checks(pull.head)).toMatchObject([{ kind: "status", name: "skillmend/gate", conclusion: "success" }]);

  github.requests = [];
  expect(await cli("status")).toMatchObject({ id, state: "open" });
  expect(github.requests.filter(({ write }) => write)).toEqual([]);

  expect(await cli("adopt", id, "--confirm", confirm!)).toMatchObject({ state: "adopted" });
  expect(repo.readFile("main", COMMITS)).toContain("references/areas.md");

  await cli("revert", id);
  repo.mergePull(repo.pulls[1]!.number);
  await cli("run");
  expect(await cli("status")).toMatchObject({ id, state: "reverted" });
  expect(repo.readFile("main", COMMITS)).toBe(SKILLS[COMMITS]);
});

it("says which token it needs", async () => {
  const github = await startGitHub();
  onTestFinished(() => github.close());
  const env = { GITHUB_API_URL: github.url };
  const { code, stderr } = await runCli(["status", "--github", "acme/skills"], { cwd: scratchFolder(), env });
  expect([code, stderr]).toEqual([1, expect.stringContaining("GITHUB_TOKEN")]);
});
