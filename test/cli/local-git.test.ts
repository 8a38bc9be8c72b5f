import { spawnSync } from "node:child_process";
import { chmodSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { CLI, FEEDBACK, localRepository, withCandidate } from "../support/local.ts";
import { startModelServer } from "../support/model-server.ts";
import { HELPFUL, MIGRATION } from "../support/script.ts";
import { NOTES, SKILLS } from "../support/skills.ts";

async function withOpenCandidate() {
  const { local, candidate, adopt } = await withCandidate();
  const states = async (...command: string[]) => (await local.json(...command)).candidates.map(({ state }) => state);
  return { local, id: candidate.id, branch: candidate.branch!, states, adopt };
}

it("refuses to adopt during a rebase, notices a plain revert, and keeps that edit from coming back", async () => {
  const { local, branch, states, adopt } = await withOpenCandidate();
  local.commit({ "README.md": "Later\n" });
  expect(() => local.git("rebase", "--exec", "false", "HEAD~1")).toThrow();
  expect(await adopt()).toMatchObject({ code: 1, stderr: expect.stringContaining("rebase") as string });
  local.git("rebase", "--abort");
  expect([await states("run"), local.git("branch", "--list", branch).trim()]).toEqual([["open"], branch]);

  expect((await adopt()).code).toBe(0);
  local.git("revert", "--no-edit", "-m", "1", "HEAD");
  expect(await states("status")).toEqual(["reverted"]);
  const { candidates } = await local.json("run", "feedback.md");
  expect(candidates.filter(({ state }) => state === "open")).toEqual([]);
  expect(local.read(NOTES)).toBe(SKILLS[NOTES]);
});

it("proposes again, with no veto, an edit whose merge history has lost", async () => {
  const { local, states, adopt } = await withOpenCandidate();
  await adopt();
  local.git("reset", "--hard", "HEAD~1");
  expect((await states("run")).sort()).toEqual(["open", "reverted"]);
});

it("never carries out later an adopt or a revert that failed", async () => {
  const { local, id, states, adopt } = await withOpenCandidate();
  const lock = join(local.dir, ".git/index.lock");
  const failsForGood = async (command: () => Promise<{ code: number | null }>) => {
    const head = local.git("rev-parse", "main");
    writeFileSync(lock, "");
    expect((await command()).code).toBe(1);
    rmSync(lock);
    await local.json("run");
    expect(local.git("rev-parse", "main")).toBe(head);
  };
  await failsForGood(adopt);
  expect((await adopt()).code).toBe(0);
  await failsForGood(() => local.cli("revert", id));
  expect(await states("revert", id)).toEqual(["reverted"]);
});

it("writes nothing under .git in a dry run, or to show what a run would rebuild", async () => {
  const { local } = await withCandidate();
  local.commit({
    [NOTES]: SKILLS[NOTES]!.replace("# Release notes", "# Notes"),
    "more.md": FEEDBACK.replace("first", "last"),
  });
  const listing = () => {
    const paths = readdirSync(join(local.dir, ".git"), { recursive: true, encoding: "utf8" });
    return paths.map((path) => [path, statSync(join(local.dir, ".git", path)).mtimeMs]);
  };
  const before = listing();
  expect((await local.cli("run", "more.md", "--dry-run")).stdout).toContain("+- List breaking changes last.");
  expect((await local.cli("status")).code).toBe(0);
  expect(listing()).toEqual(before);
});

it("names a read-only repository as such, and still looks at it", async () => {
  const { local } = await withCandidate();
  // Permissions do not bind root, but a mount does.
  const isRoot = process.getuid?.() === 0;
  const mount = isRoot ? ["bwrap", "--dev-bind", "/", "/", "--ro-bind", local.dir, local.dir] : [];
  if (!isRoot) chmodSync(join(local.dir, ".git/objects"), 0o555);
  const [ran, looked] = ["run", "status"].map((verb) => {
    const [program, ...args] = [...mount, process.execPath, CLI, "-C", local.dir, verb];
    return spawnSync(program, args, { encoding: "utf8", env: { PATH: process.env.PATH } });
  });
  chmodSync(join(local.dir, ".git/objects"), 0o755);
  expect([ran!.status, ran!.stderr, looked!.status]).toEqual([
    1,
    expect.stringMatching(/^skillmend: .* is read-only\. .*\n$/),
    0,
  ]);
});

it("stops reading an input that never ends", () => {
  const { dir } = localRepository();
  const { status, stderr } = spawnSync("sh", ["-c", 'yes | "$0" "$1" run -', process.execPath, CLI], {
    cwd: dir,
    encoding: "utf8",
    timeout: 30_000,
  });
  expect([status, stderr]).toEqual([1, expect.stringContaining("larger than 1048576 bytes")]);
});

it("pays once when two runs start together", async () => {
  const { env, requests } = await startModelServer({
    ...HELPFUL,
    proposer: () => ({ outcome: "needs_detail", candidates: [], note: "Which version?" }),
  });
  const local = localRepository({ "feedback.md": `# ${MIGRATION.title}\n\n${MIGRATION.body}\n` }, env);
  await Promise.all([local.json("run", "feedback.md"), local.json("run", "feedback.md")]);
  expect(requests.map(({ role }) => role)).toEqual(["proposer"]);
});
