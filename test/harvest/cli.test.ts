import { appendFileSync, existsSync, readFileSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { startGitHub } from "../support/github/github.ts";
import { localRepository, runCli } from "../support/local.ts";
import { startModelServer } from "../support/model-server.ts";
import { scratchFolder } from "../support/scene.ts";
import { COMMITS, SKILLS } from "../support/skills.ts";
import { finding } from "./script.ts";
import { transcriptOf, type Happening } from "./transcripts.ts";

interface Harvest {
  drafts: { source: string }[];
}

const START: Happening[] = [{ user: "Commit Marzipan, for ann@corp.io." }, { load: "commit-messages" }];
const MISSING = {
  run: "cat references/area.md",
  exit: 1,
  output: "cat: references/area.md: No such file or directory",
};

function save(happenings: Happening[]): string {
  const path = join(scratchFolder(), "a.jsonl");
  writeFileSync(path, transcriptOf("claude", happenings));
  return path;
}

it("writes nothing unasked, offers nothing twice, and takes a recorded draft to a candidate", async () => {
  const [local, path] = [localRepository(), save([...START, MISSING])];
  // Its name is a word of the draft's summary.
  local.write("skills/missing/SKILL.md", "Not committed yet.");
  const excerpt: unknown = expect.stringContaining("for [redacted e-mail]");
  expect(await local.json("harvest", path)).toMatchObject({
    drafts: [{ skill: "skills/commit-messages", excerpt, seen: 1, recorded: false }],
  });
  expect([existsSync(join(local.dir, ".git", "skillmend")), local.git("branch")]).toEqual([false, "* main"]);

  const { drafts } = await local.json<Harvest>("harvest", path, "--record");
  appendFileSync(path, transcriptOf("claude", [{ user: "Again." }, MISSING, "interrupt"]));
  expect(await local.json("harvest", path)).toMatchObject({
    drafts: [{ summary: "The user stopped the agent at a command" }],
  });

  expect((await local.json("run", drafts[0]!.source)).candidates).toMatchObject([
    { targets: [COMMITS], decision: "keep" },
  ]);
  expect(local.git("cat-file", "--batch-all-objects", "--batch")).not.toContain("Marzipan");
});

it("shows a report that the ledger has missed, adds to it, and keeps no excerpt once it is withdrawn", async () => {
  const local = localRepository();
  const { source } = (await local.json<Harvest>("harvest", save([...START, "interrupt"]), "--record")).drafts[0]!;
  // As after a kill between the filing and the pass.
  local.git("branch", "-D", "skillmend-ledger");
  expect((await local.json("status")).evidence).toMatchObject([{ source, outcome: "waiting" }]);
  expect((await local.cli("run", source)).stdout).toContain(`skillmend run ${source} --add 'YOUR ANSWER'`);
  const added = await local.json("run", source, "--add", "Expected: Ask before amending a commit.");
  expect(added.candidates).toMatchObject([{ targets: [COMMITS] }]);
  expect((await local.cli("show", source)).stdout).toMatch(/User: Commit Marzipan[^`]*```\n\nExpected: Ask/);

  await local.cli("withdraw", source);
  const closed = join(local.dir, ".git", "skillmend", "forge", "closed");
  const files = readdirSync(closed).map((name) => join(closed, name));
  expect(new Set(files.map((path) => statSync(path).mode & 0o777))).toEqual(new Set([0o600]));
  expect(files.map((path) => readFileSync(path, "utf8")).join()).not.toContain("Marzipan");
});

it("says what goes to a model, sends nothing in a dry run, and shows the issue that it files", async () => {
  const [github, server] = await Promise.all([startGitHub(), startModelServer({ analyst: finding("不对") })]);
  onTestFinished(() => github.close());
  const repo = await github.createRepository("acme/skills", SKILLS);
  const env = {
    ...server.env,
    GITHUB_API_URL: github.url,
    GITHUB_TOKEN: github.tokens.personal,
    SKILLMEND_PACE_WRITES: "false",
  };
  const [cwd, path] = [scratchFolder(), save([...START, { agent: "Done." }, { user: "不对" }])];
  const harvest = (option: string) => runCli(["harvest", path, "--github", "acme/skills", option], { cwd, env });

  expect((await harvest("--dry-run")).stderr).toContain("1 redacted excerpt of your transcripts would be sent");
  expect([server.requests, github.requests.filter(({ write }) => write)]).toEqual([[], []]);

  const { stdout, stderr } = await harvest("--record");
  expect(stderr).toContain("will be sent to the model compatible/scripted");
  const { title, body } = repo.issues[0]!;
  expect(body).toContain("User: 不对");
  expect(stdout).toContain(`Title: ${title}\n\n${body}\n`);
});
