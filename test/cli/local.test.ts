import { chmodSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import type { viewsOf } from "../../src/ledger/views.ts";
import { FEEDBACK, localRepository, runCli, withCandidate } from "../support/local.ts";
import { startModelServer } from "../support/model-server.ts";
import { GROUPING_CASES, HELPFUL } from "../support/script.ts";
import { COMMITS, NOTES, SKILLS } from "../support/skills.ts";

const EDITED = `${SKILLS[NOTES]}- List breaking changes first.\n`;

describe("run", () => {
  it("makes a branch, leaves the working tree alone, and writes nothing the second time", async () => {
    const { local, evidence, candidate } = await withCandidate();
    expect(evidence).toMatchObject([
      { source: "feedback.md", skill: "skills/release-notes", file: NOTES, outcome: "proposed" },
    ]);
    expect(candidate).toMatchObject({
      targets: [NOTES],
      branch: `skillmend/release-notes-${candidate.id}`,
      confirm: `ADOPT:${candidate.id}:${candidate.head?.slice(0, 12)}`,
      evaluation: { verdict: "none", runs: 0 },
      decision: "pending_promote",
      state: "open",
    });
    expect(local.git("status", "--porcelain")).toBe("?? feedback.md");
    const refs = local.git("for-each-ref");
    expect((await local.json("run", "feedback.md")).candidates).toEqual([candidate]);
    expect(local.git("for-each-ref")).toBe(refs);
  });

  it("with --dry-run prints the plan and records nothing", async () => {
    const local = localRepository();
    const { stdout, stderr } = await runCli(["-C", local.dir, "run", "-", "--dry-run"], { input: FEEDBACK });
    expect(stdout).toContain("+- List breaking changes first.");
    expect(stderr).toContain("create the branch skillmend/release-notes-");
    expect([local.git("branch"), (await local.json("status")).evidence]).toEqual(["* main", []]);
  });

  it.each([
    ["missing", null, "cannot be read"],
    ["empty", "\n", "is empty"],
    ["UTF-16", Buffer.from(`\uFEFF${FEEDBACK}`, "utf16le"), "Save it as UTF-8"],
    ["too long", "x".repeat(70_000), "longer than"],
  ])("refuses a file that is %s before it records any", async (_, content, message) => {
    const local = localRepository({ "good.md": FEEDBACK });
    if (content !== null) local.write("bad.md", content);
    expect(await local.cli("run", "good.md", "bad.md")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(message) as string,
    });
    expect((await local.json("run")).evidence).toEqual([]);
  });

  it("exits with 2 on wrong usage", async () => {
    const codes = await Promise.all(
      [["nonsense"], ["adopt"], ["record"], ["status", "--github", "x"]].map((args) => runCli(args)),
    );
    expect(codes.map(({ code }) => code)).toEqual([2, 2, 2, 2]);
  });
});

describe("adopt and revert", () => {
  it("restore the bytes and the mode of a CRLF file with a byte-order mark", async () => {
    const saved = (text: string) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;
    const local = localRepository({ [NOTES]: saved(SKILLS[NOTES]!), "feedback.md": FEEDBACK });
    chmodSync(join(local.dir, NOTES), 0o755);
    local.git("commit", "--quiet", "-am", "Mode");
    const [candidate] = (await local.json("run", "feedback.md")).candidates;
    local.commit({ "README.md": "Moved on\n" });
    local.write("README.md", "Unsaved\n");
    await local.json("adopt", candidate!.id, "--confirm", candidate!.confirm!);
    expect([local.read(NOTES), statSync(join(local.dir, NOTES)).mode & 0o100]).toEqual([saved(EDITED), 0o100]);
    expect((await local.json("revert", candidate!.id)).candidates).toMatchObject([
      { state: "reverted", decision: "revert" },
    ]);
    expect([local.read(NOTES), local.read("README.md")]).toEqual([saved(SKILLS[NOTES]!), "Unsaved\n"]);
    expect(local.git("log", "-1", "--format=%B")).toContain("This reverts commit");
  });

  it("refuse a wrong token, no token, and uncommitted changes, and merge nothing later by surprise", async () => {
    const { local, candidate, adopt } = await withCandidate();
    expect((await local.cli("adopt", candidate.id, "--confirm", `ADOPT:${candidate.id}:000000000000`)).code).toBe(1);
    expect((await local.cli("adopt", candidate.id)).code).toBe(1);
    local.write(NOTES, "Unsaved");
    expect(await adopt()).toMatchObject({ code: 1, stderr: expect.stringContaining("uncommitted") as string });
    expect(local.read(NOTES)).toBe("Unsaved");
    local.git("checkout", NOTES);
    expect((await local.json("run")).candidates).toMatchObject([{ state: "open" }]);
    expect((await adopt()).code).toBe(0);
  });

  it("refuse a target that changed since the baseline, and offer the rebuilt candidate", async () => {
    const { local, adopt } = await withCandidate();
    local.commit({ [NOTES]: SKILLS[NOTES]!.replace("# Release notes", "# Notes") });
    const main = local.git("rev-parse", "main");
    expect(await adopt()).toMatchObject({ code: 1, stderr: expect.stringContaining("changed since") as string });
    expect(local.git("rev-parse", "main")).toBe(main);
    const [rebuilt] = (await local.json("status")).candidates;
    await local.json("adopt", rebuilt!.id, "--confirm", rebuilt!.confirm!);
    expect(local.read(NOTES)).toBe(EDITED.replace("# Release notes", "# Notes"));
  });

  it("take the token that status foresees for a rebuild", async () => {
    const { local } = await withCandidate();
    local.commit({ [NOTES]: SKILLS[NOTES]!.replace("# Release notes", "# Notes") });
    const [foreseen] = (await local.json("status")).candidates;
    const { candidates } = await local.json("adopt", foreseen!.id, "--confirm", foreseen!.confirm!);
    expect(candidates).toMatchObject([{ state: "adopted", head: foreseen?.head }]);
  });

  it("move only the default branch while another is checked out", async () => {
    const { local, adopt } = await withCandidate();
    local.git("switch", "--quiet", "-c", "work");
    await adopt();
    expect([local.read(NOTES), `${local.git("show", `main:${NOTES}`)}\n`]).toEqual([SKILLS[NOTES], EDITED]);
  });

  it("see a merge made with git itself", async () => {
    const { local, candidate } = await withCandidate();
    local.git("merge", "--quiet", "--no-ff", "-m", "Merge", candidate.branch!);
    expect((await local.json("status")).candidates).toMatchObject([{ state: "adopted", bypassed_gate: true }]);
    await local.json("revert", candidate.id);
    expect(local.read(NOTES)).toBe(SKILLS[NOTES]);
  });
});

describe("propose", () => {
  const propose = async (local: ReturnType<typeof localRepository>, target: string, text: string) => {
    local.write("new.md", text);
    return local.json("propose", "--target", target, "--from", "new.md", "--summary", "Change it");
  };

  it("follows a symlink, and refuses forbidden paths", async () => {
    const local = localRepository({ "AGENTS.md": "# Rules\n", ...GROUPING_CASES });
    symlinkSync("AGENTS.md", join(local.dir, "CLAUDE.md"));
    local.git("add", "CLAUDE.md");
    local.commit({ ".github/notes.md": "x\n" });
    expect((await propose(local, "CLAUDE.md", "# Rules\n\nBe brief.\n")).candidates).toMatchObject([
      { targets: ["AGENTS.md"] },
    ]);
    for (const path of [
      ".github/notes.md",
      "README.md",
      "../x.md",
      "skills/release-notes/run.sh",
      ...Object.keys(GROUPING_CASES),
    ]) {
      expect(await propose(local, path, "Text\n")).toMatchObject({
        evidence: [{ outcome: "unsupported" }],
        candidates: [],
      });
    }
  });

  it("rejects what is too long or holds a secret, and writes none of it to git", async () => {
    const local = localRepository();
    const secret = `ghp_${"a1B2c3D4e5F6".repeat(3)}`;
    for (const added of [
      `Sign in with ${secret}.\n`,
      Array.from({ length: 121 }, (_, n) => `- Item ${n}.\n`).join(""),
    ]) {
      expect((await propose(local, NOTES, SKILLS[NOTES] + added)).candidates).toMatchObject([
        { decision: "reject", branch: null, state: "closed" },
      ]);
    }
    expect(local.git("cat-file", "--batch-all-objects", "--batch")).not.toContain(secret);
  });

  it("is stopped by a veto, which the views show", async () => {
    const { local, candidate } = await withCandidate();
    await local.json("reject", candidate.id, "--reason", "Not our style");
    expect((await propose(local, NOTES, EDITED)).candidates).toMatchObject([{ decision: "reject", branch: null }]);
    const views = await local.json<ReturnType<typeof viewsOf>>("status");
    expect(views).toMatchObject({ current_state: { total_candidates: 2, rejected: 2 }, pending_promote: [] });
    expect(views.veto[0]).toMatchObject({ candidate_id: candidate.id, reason: "Not our style" });
    expect((await local.json("reopen", candidate.id)).candidates).toMatchObject([
      { state: "open", head: candidate.head },
    ]);
  });

  it("waits for gate, which runs the agent command on both versions", async () => {
    const cases = ["normal", "boundary", "neighbor", "normal", "normal", "normal"].map(
      (type, week) => `  - { type: ${type}, prompt: Notes for week ${week}, expect: [{ contains: breaking }] }`,
    );
    const local = localRepository(
      { "skills/release-notes/evals/own.cases.yaml": `cases:\n${cases.join("\n")}\n` },
      { SKILLMEND_AGENT: "cat .agents/skills/*/SKILL.md" },
    );
    const [candidate] = (await propose(local, NOTES, EDITED)).candidates;
    expect(candidate?.evaluation).toMatchObject({ verdict: "none", runs: 0 });
    expect((await local.json("gate", candidate!.id)).candidates).toMatchObject([
      { decision: "pending_promote", reasons: ["no model has reviewed it"], evaluation: { verdict: "passed" } },
    ]);
  });
});

it("takes supplied results once, and marks them", async () => {
  const { local, candidate } = await withCandidate();
  const results = (passes: boolean) =>
    JSON.stringify({
      cases: ["normal", "boundary", "neighbor"].map((type) => ({
        id: type,
        type,
        critical: true,
        baseline_pass: false,
        candidate_pass: passes,
      })),
    });
  local.write("good.json", results(true));
  expect((await local.json("gate", candidate.id, "--evaluation", "good.json")).candidates).toMatchObject([
    { decision: "pending_promote", reasons: ["no model has reviewed it"], evaluation: { supplied: true } },
  ]);
  local.write("bad.json", results(false));
  expect((await local.cli("gate", candidate.id, "--evaluation", "bad.json")).code).toBe(1);
});

it("records without proposing, and mines a group once two people have reported it", async () => {
  const local = localRepository();
  const record = (reporter: string) =>
    local.json(
      "record",
      "--reporter",
      reporter,
      "--skill",
      "release-notes",
      "--summary",
      "Breaking changes are buried",
      "--expected",
      "List breaking changes first.",
    );
  expect(await record("first")).toMatchObject({ evidence: [{ outcome: "waiting" }], candidates: [] });
  expect((await local.json("run")).candidates).toEqual([]);
  await record("second");
  expect(await local.json<unknown>("mine")).toMatchObject({
    groups: [{ skill: "skills/release-notes", reporters: 2, ready: true }],
  });
  expect((await local.json("run")).candidates).toMatchObject([{ evidence: [expect.any(String), expect.any(String)] }]);
});

describe("improve", () => {
  const cases = ["normal", "boundary", "neighbor"].flatMap((type) =>
    ["ships", "trains"].map(
      (topic) =>
        `  - { id: ${type}-${topic}, type: ${type}, prompt: ${topic}-${type}, expect: [{ contains: Migration }] }`,
    ),
  );
  const files = { "skills/release-notes/evals/own.cases.yaml": `cases:\n${cases.join("\n")}\n` };

  it("learns from half of a skill's cases, and gates on the other half", async () => {
    const local = localRepository(files, (await startModelServer(HELPFUL)).env);
    const { candidates } = await local.json("improve", "release-notes");
    expect(candidates).toMatchObject([{ evaluation: { verdict: "passed" } }]);
    type Shown = { artifacts: { evaluation: { cases: { held_out: boolean }[] } } };
    const { artifacts } = await local.json<Shown>("show", candidates[0]!.id);
    expect(artifacts.evaluation.cases.filter(({ held_out }) => !held_out)).toHaveLength(3);
  });

  it("with no model, files the failure and copies no check into the skill", async () => {
    const local = localRepository(files, { SKILLMEND_AGENT: "cat .agents/skills/*/SKILL.md" });
    const document = await local.json("improve", "release-notes", "--rounds", "1");
    expect(document).toMatchObject({ evidence: [{ outcome: "needs_detail" }], candidates: [] });
  });
});

describe("what a new user tries", () => {
  it("proposes a reverted edit again once its veto is lifted", async () => {
    const { local, candidate, adopt } = await withCandidate();
    await adopt();
    await local.json("revert", candidate.id);
    const { candidates } = await local.json("reopen", candidate.id);
    expect(candidates.map(({ state }) => state)).toEqual(["reverted", "open"]);
  });

  it("refuses a report on a skill that is not committed, and edits no other in its place", async () => {
    const local = localRepository();
    local.write("skills/release-checklist/SKILL.md", "# Checklist\n");
    local.write("r.md", "# release-checklist forgets the notes\n\nExpected: Write the release notes last.\n");
    expect(await local.cli("run", "r.md")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("Commit it") as string,
    });
  });

  it("reads an unclear report again when a skill arrives, and withdraws one on request", async () => {
    const local = localRepository({
      "r.md": "# grocer forgets milk\n\nExpected: Buy milk on Mondays.\n",
      "s.md": "Something is broken and wrong.",
    });
    await local.json("run", "r.md", "s.md");
    await local.json("withdraw", "s.md");
    local.commit({ "skills/grocer/SKILL.md": "---\nname: grocer\ndescription: Shops.\n---\n\n# Grocer\n" });
    await local.json("run");
    expect((await local.json("status")).evidence).toMatchObject([{ skill: "skills/grocer", outcome: "proposed" }]);
  });

  it("continues a report whose file was added to, and keeps one whose file was rewritten", async () => {
    const vague = "# release-notes is wrong\n\nThe entries are not what I wanted.\n";
    const local = localRepository({ "r.md": vague });
    const outcomesAfter = async (text: string) => {
      local.write("r.md", text);
      await local.json("run", "r.md");
      return (await local.json("status")).evidence.map(({ outcome }) => outcome).sort();
    };
    expect(await outcomesAfter(vague)).toEqual(["needs_detail"]);
    expect(await outcomesAfter(`${vague}\nReplace "one line" with "two lines".\n`)).toEqual(["proposed"]);
    expect(await outcomesAfter(vague.replace("entries", "headings"))).toEqual(["needs_detail", "proposed"]);
  });

  it("takes the output of git diff as a report, and predicts its id in a dry run", async () => {
    const local = localRepository();
    local.write(NOTES, EDITED);
    local.write("edit.diff", local.git("diff"));
    const [planned] = (await local.json("run", "edit.diff", "--dry-run")).candidates;
    const [made] = (await local.json("run", "edit.diff")).candidates;
    expect([made?.id, `${local.git("show", `${made?.branch}:${NOTES}`)}\n`]).toEqual([planned?.id, EDITED]);
  });
});

it("checks the working tree, with file and line", async () => {
  const local = localRepository();
  expect(await local.cli("check")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining(`${COMMITS}:11: error`) as string,
  });
  local.write("skills/commit-messages/references/area.md", "# Area\n");
  expect((await local.cli("check")).code).toBe(0);
  local.write("skills/release-notes/evals/x.cases.yaml", "cases: [");
  expect((await local.cli("check", "release-notes")).code).toBe(1);
});

describe("the ledger", () => {
  it.each([
    ["a record that is not JSON", "candidates", "{"],
    ["a newer format", "ledger.json", '{"version":2}\n'],
  ])("with %s is an error, never an empty ledger", async (_, start, text) => {
    const { local } = await withCandidate();
    local.git("switch", "--quiet", "skillmend-ledger");
    local.commit({ [local.git("ls-files", start).split("\n")[0]!]: text });
    local.git("switch", "--quiet", "main");
    for (const command of ["status", "run"]) {
      expect(await local.cli(command)).toMatchObject({
        code: 1,
        stderr: expect.stringContaining("cannot be read") as string,
      });
    }
  });
});

it("writes what check finds as SARIF and as annotations", async () => {
  const local = localRepository({ "skills/a, b/SKILL.md": "---\nname: x\ndescription: Y.\n---\n[it]({gone}.md)\n" });
  const sarif = join(local.dir, "out.sarif");
  const { stdout, code } = await local.cli("check", "--annotate", "--sarif", sarif);
  expect([code, stdout]).toEqual([
    1,
    expect.stringMatching(/^::error file=skills\/a%2C b\/SKILL.md,line=2,title=name::/m),
  ]);
  const location = { artifactLocation: { uri: COMMITS }, region: { startLine: 11 } };
  expect(JSON.parse(readFileSync(sarif, "utf8"))).toMatchObject({
    version: "2.1.0",
    runs: [
      {
        results: expect.arrayContaining([
          expect.objectContaining({ level: "error", locations: [{ physicalLocation: location }] }),
        ]) as unknown,
      },
    ],
  });
});
