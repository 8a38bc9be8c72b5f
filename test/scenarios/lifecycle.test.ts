import { describe, expect, it } from "vitest";
import { startScene } from "../support/scene.ts";
import { COMMITS, DEAD_LINK, NOTES, SKILLS, expecting } from "../support/skills.ts";

const BREAKING = expecting("release-notes", "List breaking changes first.");

describe("from an issue to a pull request", () => {
  it("opens one labelled, gated pull request with three writes and one comment", async () => {
    const scene = await startScene({ ".github/skillmend.yml": "dashboard: false\n" });
    const issue = scene.report(DEAD_LINK);
    await scene.settle();
    const [pull] = scene.repo.pulls;
    expect(scene.repo.pulls).toHaveLength(1);
    expect(pull?.labels).toEqual(["gate:keep", "risk:low", "eval:none"]);
    expect(pull?.body).toMatch(/^<!--.*\n## Ready to merge/);
    expect(scene.check(pull!.number)).toBe("success");
    expect(scene.said(issue)).toEqual([expect.stringContaining(`#${pull?.number}`)]);
    expect(scene.writes().map((write) => write.split("/").at(-1))).toEqual([
      "git-receive-pack",
      "pulls",
      "labels",
      "check-runs",
      "comments",
    ]);
  });

  it("asks GitHub three conditional questions when nothing has changed", async () => {
    const scene = await startScene();
    scene.report(BREAKING);
    scene.report(expecting("commit-messages", "Name the ticket in the footer."), "visitor");
    await scene.settle();
    scene.github.requests = [];
    await scene.settle();
    const asked = scene.github.requests.filter(({ git }) => !git);
    expect(asked.map(({ status }) => status)).toEqual(Array(2 * 3).fill(304));
  });
});

describe.each(["merge", "squash", "rebase"] as const)("after a %s", (method) => {
  it("records the adoption, closes the issue, and reverts on request", async () => {
    const scene = await startScene();
    const { repo } = scene;
    const issue = scene.report(DEAD_LINK);
    await scene.settle();
    const pull = repo.pulls[0]!.number;
    repo.push("main", { "README.md": "Unrelated\n" });
    repo.mergePull(pull, method);
    await scene.settle();
    expect((await scene.views())[0]?.state).toMatchObject({ state: "adopted", merge: { bypassed_gate: false } });
    expect(repo.issues.find(({ number }) => number === issue)?.state).toBe("closed");
    expect(repo.branches()).toEqual(["main", "skillmend-ledger"]);

    repo.comment(pull, "maintainer", "/skillmend revert");
    await scene.settle();
    const revert = repo.pulls[1]!;
    expect(revert.labels).toEqual(["gate:revert"]);
    repo.mergePull(revert.number, method);
    await scene.settle();
    expect(repo.readFile("main", COMMITS)).toBe(SKILLS[COMMITS]);
    expect((await scene.views()).map(({ state }) => [state.state, state.veto])).toEqual([["reverted", true]]);
    expect(repo.issues.find(({ number }) => number === issue)?.state).toBe("open");
    expect(scene.said(issue)).toEqual([expect.stringContaining("Reverted")]);
    expect(repo.pulls).toHaveLength(2);
  });
});

describe("reverting", () => {
  async function adopted() {
    const scene = await startScene();
    scene.report(BREAKING);
    await scene.settle();
    const pull = scene.repo.pulls[0]!.number;
    scene.repo.mergePull(pull);
    await scene.settle();
    return { scene, repo: scene.repo, pull };
  }

  it("records a merge past a waiting gate as such, reports a conflict, and forces nothing", async () => {
    const { scene, repo, pull } = await adopted();
    expect((await scene.views())[0]?.state.merge?.bypassed_gate).toBe(true);
    repo.push("main", { [NOTES]: repo.readFile("main", NOTES)!.replace("changes first", "changes at the top") });
    repo.comment(pull, "maintainer", "/skillmend revert");
    await scene.settle();
    expect(scene.said(pull)).toEqual([expect.stringContaining("conflicts")]);
    expect(repo.pulls).toHaveLength(1);
  });

  it("keeps the edit when the revert is closed, and can be asked again", async () => {
    const { scene, repo, pull } = await adopted();
    repo.comment(pull, "maintainer", "/skillmend revert");
    await scene.settle();
    repo.closePull(repo.pulls[1]!.number);
    await scene.settle();
    expect((await scene.views())[0]?.state).toMatchObject({ state: "adopted", veto: false });
    repo.comment(pull, "maintainer", "/skillmend revert");
    await scene.settle();
    expect(repo.pulls.map(({ state }) => state)).toEqual(["merged", "closed", "open"]);
  });
});

describe("closing", () => {
  it("vetoes the edit with the maintainer's reason, and reopening lifts the veto", async () => {
    const scene = await startScene();
    const { repo } = scene;
    scene.report(BREAKING);
    await scene.settle();
    const pull = repo.pulls[0]!;
    repo.comment(pull.number, "maintainer", "We order by audience.");
    repo.closePull(pull.number);
    await scene.settle();
    expect((await scene.views())[0]?.state).toMatchObject({
      state: "closed",
      veto: true,
      reason: "We order by audience.",
    });
    expect(pull.labels).toContain("gate:reject");

    const again = scene.report(BREAKING);
    await scene.settle();
    expect(repo.pulls).toHaveLength(1);
    expect(scene.said(again)[0]).toContain("was vetoed");

    repo.reopenPull(pull.number);
    await scene.settle();
    expect((await scene.views())[0]?.state).toMatchObject({ state: "open", veto: false });
    expect(pull.labels).toContain("gate:pending-promote");
  });

  it.each(["closeIssue", "deleteIssue"] as const)("withdraws the candidate without a veto on %s", async (action) => {
    const scene = await startScene();
    const issue = scene.report(BREAKING);
    await scene.settle();
    scene.repo[action](issue);
    await scene.settle();
    expect(scene.repo.pulls[0]?.state).toBe("closed");
    expect((await scene.views())[0]?.state).toMatchObject({ cause: "withdrawn", veto: false });
    expect(scene.repo.branches()).toEqual(["main", "skillmend-ledger"]);
  });
});
