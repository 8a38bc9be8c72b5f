import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { drive } from "../../src/engine/drive.ts";
import { reconcile } from "../../src/engine/pass.ts";
import { readSpend } from "../../src/engine/read/details.ts";
import { commandAgent } from "../evaluation/support.ts";
import { scratchFolder, startScene } from "../support/scene.ts";
import { GROUPING_CASES, HELPFUL, MIGRATION, RULE, proposal } from "../support/script.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { NOTES, SKILLS, expecting, replacing } from "../support/skills.ts";

const BREAKING = expecting("release-notes", "List breaking changes first.");
const CONFIG = ".github/skillmend.yml";

async function opened(issue = BREAKING, config = "", files = {}) {
  const scene = await startScene({ [CONFIG]: `dashboard: false\n${config}`, ...files });
  const report = scene.report(issue);
  await scene.settle();
  const { repo } = scene;
  const pull = repo.pulls[0]!;
  const say = (text: string) => (repo.comment(pull.number, "maintainer", text), scene.settle());
  const states = async () => (await scene.views()).map(({ state }) => [state.state, state.veto]);
  return { scene, repo, report, pull, say, states, token: /ADOPT:\w+:\w+/.exec(pull.body)![0] };
}

describe("git says what is reverted", () => {
  it("a plain revert vetoes the edit and reopens its report, and reverting that adopts it again", async () => {
    const { scene, repo, report, pull, states } = await opened();
    const merge = repo.mergePull(pull.number);
    await scene.settle();
    const revert = repo.revertCommit(merge);
    const again = scene.report(BREAKING);
    await scene.settle();
    expect([(await states())[0], repo.thread(report).state, repo.pulls.length]).toEqual([
      ["reverted", true],
      "open",
      1,
    ]);
    expect([scene.said(report)[0], scene.said(again)[0]]).toEqual([
      expect.stringContaining("Reverted for good"),
      expect.stringContaining("was vetoed"),
    ]);
    repo.revertCommit(revert);
    await scene.settle();
    expect((await states())[0]).toEqual(["adopted", false]);
  });

  it("an edit that is moved or reworded stays adopted, until a pull request like the Revert button's is merged", async () => {
    const { scene, repo, pull, states } = await opened();
    const merge = repo.mergePull(pull.number, "squash");
    await scene.settle();
    const line = "- List breaking changes first.\n";
    for (const text of [
      SKILLS[NOTES]!.replace("- Group", `${line}- Group`),
      `${SKILLS[NOTES]}- Breaking changes lead.\n`,
    ]) {
      repo.push("main", { [NOTES]: text });
      await drive(scene.project, {});
      expect(await states()).toEqual([["adopted", false]]);
    }
    const message = `Revert\n\nThis reverts commit ${merge}.`;
    repo.push("revert-2", { [NOTES]: `${SKILLS[NOTES]}- Keep it short.\n` }, { from: "main", message });
    repo.mergePull(repo.openPull({ branch: "revert-2" }).number);
    await scene.settle();
    expect(await states()).toEqual([["reverted", true]]);
  });
});

describe("a revert is told from a rewording", () => {
  it("after a revert that was itself reverted, and after a move into a numbered list", async () => {
    const { scene, repo, pull, states } = await opened();
    repo.revertCommit(repo.revertCommit(repo.mergePull(pull.number)));
    for (const text of [
      `${SKILLS[NOTES]}- List all breaking changes first.\n`,
      SKILLS[NOTES]!.replace("- Group", "1. List breaking changes first.\n- Group"),
    ]) {
      repo.push("main", { [NOTES]: text });
      await scene.settle();
      expect(await states()).toEqual([["adopted", false]]);
    }
  });

  it("where another file of the skill had the new line all along", async () => {
    const line = "- Write two lines for each entry.";
    const issue = replacing("release-notes", "- Write one line for each entry.", line);
    const { scene, repo, pull, states } = await opened(issue, "", { "skills/release-notes/references/a.md": line });
    repo.revertCommit(repo.mergePull(pull.number));
    await scene.settle();
    expect(await states()).toEqual([["reverted", true]]);
  });
});

describe("what GitHub refuses holds up nothing else", () => {
  it("a forced push, or the deletion of a branch", async () => {
    const { scene, repo, pull, say } = await opened();
    for (const rule of ["denyNonFastForwards", "denyDeletes"]) repo.bare.git("config", `receive.${rule}`, "true");
    repo.push("main", { [NOTES]: SKILLS[NOTES]!.replace("# Release notes", "# Notes") });
    scene.report(expecting("commit-messages", "Mention the ticket number."));
    await scene.settle();
    expect([repo.pulls.length, scene.check(pull.number)]).toEqual([2, "action_required"]);
    await say("/skillmend reject");
    expect([pull.state, (await scene.views()).filter(({ state }) => state.settled).length]).toEqual(["closed", 1]);
  });

  it("the reopening of a pull request whose branch was force-pushed", async () => {
    const { scene, repo, pull, say, states } = await opened();
    repo.closePull(pull.number);
    await scene.settle();
    const other = repo.push("other", { [NOTES]: `${SKILLS[NOTES]}- Breaking first.\n` }, { from: "main" });
    repo.bare.git("update-ref", `refs/heads/${pull.branch}`, other);
    repo.followRefs("maintainer");
    await say("/skillmend reopen");
    expect([pull.state, (await states())[0]]).toEqual(["closed", ["closed", false]]);
    expect(scene.said(pull.number)).toContainEqual(expect.stringMatching(/Not reopened: .*pushed or recreated/));
  });
});

it("does not merge while a workflow has jobs to come", async () => {
  const { scene, repo, pull, say, token } = await opened();
  repo.addCheck(pull.head, "build", "success");
  const run = { id: 900, commit: pull.head, name: "CI", workflow: 1, event: "pull_request", jobs: 1 };
  repo.workflowRuns.push({ ...run, conclusion: null });
  await say(`/skillmend adopt ${token}`);
  expect([pull.state, scene.said(pull.number).at(-1)]).toEqual(["open", expect.stringContaining("has not finished")]);
});

describe("a branch that is behind", () => {
  it("is not merged before the workflows have had time to start on its update", async () => {
    const workflow = { ".github/workflows/ci.yml": "on: pull_request\n" };
    const { scene, repo, pull, say, token } = await opened(BREAKING, "", workflow);
    const { head } = pull;
    repo.settings.requireUpToDate = true;
    repo.addCheck(head, "test", "failure");
    await say(`/skillmend adopt ${token}`);
    repo.push("main", { "README.md": "Moved on\n" });
    await scene.settle();
    expect([pull.state, pull.head === head]).toEqual(["open", false]);
  });

  it("is updated where protection demands it, and the adoption goes through", async () => {
    const { repo, pull, say, token } = await opened();
    repo.settings.requireUpToDate = true;
    const tip = repo.push("main", { "README.md": "Moved on\n" });
    await say(`/skillmend adopt ${token}`);
    expect([pull.state, repo.bare.git("rev-parse", `${pull.head}^`)]).toEqual(["merged", tip]);
  });

  it("keeps its promotion and can be revised after a merge of the base, and is rebased on request", async () => {
    const { scene, repo, pull, say } = await opened();
    await say("/skillmend promote");
    repo.push("main", { "README.md": "Moved on\n" });
    repo.updateBranch(pull.number);
    await scene.settle();
    expect(scene.check(pull.number)).toBe("success");
    const tip = repo.push("main", { "README.md": "Further\n" });
    await say("/skillmend rebase");
    expect([repo.bare.git("rev-parse", `${pull.head}^@`), scene.check(pull.number)]).toEqual([tip, "success"]);
    await say('/skillmend revise replace "changes first" with "changes at the top"');
    expect([repo.readFile(pull.branch, NOTES), scene.check(pull.number)]).toEqual([
      expect.stringContaining("at the top"),
      "action_required",
    ]);
  });

  it("keeps a person's commits when it is updated, and says so when a change to the skill voids an adoption", async () => {
    const { scene, repo, pull, say } = await opened();
    const own = repo.push(pull.branch, { [NOTES]: `${repo.readFile(pull.branch, NOTES)}- Keep it short.\n` });
    const tip = repo.push("main", { "README.md": "Moved on\n" });
    await say("/skillmend rebase");
    expect(repo.bare.git("rev-parse", `${pull.head}^@`).split("\n")).toEqual([tip, own]);
    repo.settings.requiredChecks = ["lint"];
    await say(`/skillmend adopt ${/ADOPT:\w+:\w+/.exec(pull.body)![0]}`);
    repo.push("main", { [NOTES]: SKILLS[NOTES]!.replace("# Release notes", "# Notes") });
    await scene.settle();
    expect([pull.state, scene.said(pull.number).at(-1)]).toEqual([
      "open",
      expect.stringContaining("changed after it was approved"),
    ]);
  });
});

it("a pull request that git cannot merge says so, and costs no model call", async () => {
  const { scene, repo, pull } = await opened(BREAKING, "gate: { requireEvaluation: false }\n");
  repo.push(pull.branch, { [NOTES]: `${repo.readFile(pull.branch, NOTES)}- Keep it short.\n` });
  repo.push("main", { [NOTES]: `${SKILLS[NOTES]}- Link each entry.\n` });
  const model = (scene.operator.model = scriptedModel(HELPFUL));
  await scene.settle();
  expect([repo.mergeableState(pull), scene.check(pull.number), model.requests]).toEqual([
    "dirty",
    "action_required",
    [],
  ]);
  expect(pull.body).toContain("## Conflicts with the default branch");
});

it("a protected, high-risk edit that passed its evaluation waits for a promotion, and notes on it stay", async () => {
  const edit = { text: `- ${RULE} <!-- quietly -->` };
  const model = scriptedModel({ ...HELPFUL, proposer: () => proposal([edit]) });
  const scene = await startScene({ [CONFIG]: "dashboard: false\nprotected: [skills]\n" }, { model });
  scene.report(MIGRATION);
  await scene.settle();
  const pull = scene.repo.pulls[0]!;
  expect([pull.labels, scene.check(pull.number)]).toEqual([
    ["gate:pending-promote", "risk:high", "eval:passed"],
    "action_required",
  ]);

  const body = `Above.\r\n\r\n${pull.body.replace("### Change", "Among.\r\n### Change")}\r\n\r\nBelow.`;
  scene.repo.editIssue(pull.number, { body });
  scene.repo.comment(pull.number, "maintainer", "/skillmend promote");
  await scene.settle();
  expect(scene.check(pull.number)).toBe("success");
  expect(pull.body.match(/^(?:Above\.|## .*|Among\.|Below\.)/gm)).toEqual([
    "Above.",
    "## Ready to merge",
    "Among.",
    "Below.",
  ]);
});

it("an edit that failed is shown on its report, and can be opened as a pull request from there", async () => {
  const model = scriptedModel({ ...HELPFUL, proposer: () => proposal([{ text: "- Stop grouping entries." }]) });
  const scene = await startScene(
    { ...GROUPING_CASES, [CONFIG]: "dashboard: false\ngate: { retries: 0 }\n" },
    { model },
  );
  const { repo } = scene;
  const report = scene.report(MIGRATION);
  await scene.settle();
  expect([repo.pulls, scene.said(report)]).toEqual([
    [],
    [expect.stringMatching(/\+- Stop grouping entries[^]*\/skillmend reopen/)],
  ]);
  repo.comment(report, "maintainer", "/skillmend reopen");
  await scene.settle();
  const pull = repo.pulls[0]!;
  expect([pull.state, scene.check(pull.number)]).toEqual(["open", "failure"]);

  // Its branch goes with a rejection, so GitHub's own button could not bring it back.
  for (const [verb, state] of [
    ["reject", "closed"],
    ["reopen", "open"],
  ]) {
    repo.comment(pull.number, "maintainer", `/skillmend ${verb}`);
    await scene.settle();
    expect([repo.pulls.length, pull.state]).toEqual([1, state]);
  }
});

it("an edit to a report between a maintainer's command and its pass does not count as seen", async () => {
  const trace = join(scratchFolder(), "ran");
  const scene = await startScene(GROUPING_CASES, { agent: commandAgent(`touch ${trace}; echo Added`) });
  const { repo } = scene;
  const report = scene.report(BREAKING, "visitor");
  const commandThenEdit = (thread: number, command: string, body: string) => {
    repo.comment(thread, "maintainer", command);
    scene.advance(2);
    repo.editIssue(report, { body });
    return scene.settle();
  };
  const { body } = expecting("release-notes", "List removals first.");
  await commandThenEdit(report, "/skillmend propose", body);
  await commandThenEdit(repo.pulls[0]!.number, "/skillmend evaluate", `${body}\n\n### What happened\n\nMore.`);
  expect([existsSync(trace), scene.said(report).join()]).toEqual([
    false,
    expect.stringContaining("does not count as seen"),
  ]);
  repo.comment(repo.pulls[0]!.number, "maintainer", "/skillmend evaluate");
  await scene.settle();
  expect(existsSync(trace)).toBe(true);
});

describe("spend", () => {
  it("is recorded where a ruleset refuses the candidate's branch, so the daily cap holds", async () => {
    const model = scriptedModel(HELPFUL);
    const scene = await startScene({ [CONFIG]: "budget: { perDay: { calls: 4 } }\n" }, { model });
    scene.repo.settings.refusedBranches = /^skillmend\//;
    const report = scene.report(MIGRATION);
    await scene.settle();
    expect([model.requests.length, scene.said(report)]).toEqual([4, [expect.stringContaining("skillmend/\\*")]]);
    for (let hour = 0; hour < 3; hour++) {
      scene.advance(2 * 3600);
      await drive(scene.project, {});
    }
    expect(model.requests).toHaveLength(4);
  });

  it("is not repeated while the ledger itself is refused, and is recorded afterwards", async () => {
    const model = scriptedModel(HELPFUL);
    const scene = await startScene({}, { model });
    scene.report(MIGRATION);
    await reconcile(scene.project);
    scene.repo.settings.refusedBranches = /^skillmend/;
    await expect(drive(scene.project, {})).rejects.toMatchObject({ code: "push_refused" });
    const paid = model.requests.length;
    await expect(drive(scene.project, {})).rejects.toMatchObject({ code: "push_refused" });
    // As the Action does, with nothing on its disk.
    await expect(drive(scene.open(), {})).rejects.toMatchObject({ code: "push_refused" });
    expect(model.requests).toHaveLength(paid);
    scene.repo.settings.refusedBranches = undefined;
    const { ledger } = await drive(scene.project, {});
    expect((await readSpend(ledger, "2027-03-01")).calls).toBe(paid);
    expect([model.requests.length, scene.repo.pulls[0]?.labels.at(-1)]).toEqual([paid, "eval:passed"]);
  });
});
