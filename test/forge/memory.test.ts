import fc from "fast-check";
import { expect, test } from "vitest";
import { readEverything, setUp } from "./harness.ts";

const DASHBOARD = { title: "Dashboard", body: "<!-- dashboard -->", labels: [] };

test("a push and a review in the second of the last pass are noticed", async () => {
  const { repo, forge, openPull, advance } = await setUp();
  const { number } = await openPull();
  await readEverything(forge);
  const head = repo.push("fix", { "b.md": "more\n" });
  repo.requestChanges(number, "maintainer", "Shorter.", [{ path: "a.md", body: "Drop this." }]);
  advance(60);
  expect(await readEverything(forge)).toMatchObject({
    pull: { head },
    reviews: [[{ author: "maintainer", points: ["Shorter.", "a.md: Drop this."] }]],
  });
});

test("its own writes show while the lists lag", async () => {
  const { repo, forge, openPull } = await setUp();
  const [closed, open] = [repo.openIssue({}), repo.openIssue({})];
  const [edited, deleted] = [
    repo.comment(open.number, "skillmend[bot]", "old"),
    repo.comment(open.number, "x", "spam"),
  ];
  await readEverything(forge);
  repo.lag();
  await forge.updateIssue(closed.number, { state: "closed" });
  const [dashboard, pull] = [await forge.createIssue(DASHBOARD), await openPull()];
  await forge.changeLabels(pull.number, { add: ["gate:keep"], remove: [] });
  await forge.updateComment(open.number, edited.id, "new");
  await forge.deleteComment(open.number, deleted.id);
  await forge.createComment(open.number, "status");

  for (const catchUp of [false, false, true]) {
    if (catchUp) repo.catchUp();
    expect(await readEverything(forge)).toMatchObject({
      overview: { issues: [{ number: open.number }, dashboard], pulls: [{ labels: ["gate:keep"] }] },
      comments: [[{ body: "new" }, { body: "status" }], [], []],
      dashboard,
      pull: { number: pull.number },
    });
  }
});

test("what a person does right after a write wins over it", async () => {
  const { repo, forge } = await setUp();
  const { number } = await forge.createIssue(DASHBOARD);
  await forge.createComment(number, "status");
  repo.closeIssue(number);
  repo.deleteComment(repo.comments(number)[0]?.id ?? 0);
  expect((await forge.readOverview()).issues).toEqual([]);
  expect(await forge.readComments(number)).toEqual([]);
});

test("a write that failed after its effect is found without a new pass, though the lists lag", async () => {
  const { github, repo, forge, openPull, advance } = await setUp();
  advance(1);
  await readEverything(forge);
  repo.lag();
  github.intercept = ({ write }) => (write ? { status: 502, afterEffect: true } : undefined);
  await expect(forge.createIssue(DASHBOARD)).rejects.toMatchObject({ code: "github_unavailable" });
  expect(await forge.findIssue(DASHBOARD.body)).toMatchObject({ number: 1 });
  await expect(openPull()).rejects.toThrow("502");
  expect(await forge.findPull("fix")).toMatchObject({ number: 2 });
  github.intercept = undefined;
  expect(await openPull()).toMatchObject({ number: 2 });
  expect(repo.threads).toHaveLength(2);
});

test("a check that another worker wrote is read once the pull request changes", async () => {
  const { forge, newForge, openPull } = await setUp();
  const { number, head } = await openPull();
  await forge.writeCheck(head, { conclusion: "success", title: "Yes", summary: "" });
  await forge.readOverview();
  const other = newForge();
  await other.writeCheck(head, { conclusion: "failure", title: "No", summary: "" });
  await other.changeLabels(number, { add: ["gate:reject"], remove: [] });
  expect((await readEverything(forge)).checks).toEqual([{ conclusion: "failure", title: "No" }]);
});

test.each([3, 130])("after any history on %i issues, memory equals a fresh look", async (size) => {
  const { repo, forge, newForge, advance } = await setUp();
  for (let count = 0; count < size; count++) {
    repo.comment(repo.openIssue({}).number, "reporter", "/skillmend help");
    advance(1);
  }
  repo.push("fix", { "b.md": "0" });
  const pull = repo.openPull({ branch: "fix" });
  let step = 0;
  const issue = (pick: number) => (repo.issues[pick % repo.issues.length] ?? repo.openIssue({})).number;
  const comment = (pick: number) =>
    repo.allComments[pick % repo.allComments.length] ?? repo.comment(issue(0), "x", "y");
  const actions: ((pick: number) => unknown)[] = [
    () => advance(1),
    () => advance(1),
    () => forge.readOverview(),
    () => repo.openIssue({}),
    (pick) => repo.editIssue(issue(pick), { body: `${step}` }),
    (pick) => repo.closeIssue(issue(pick)),
    (pick) => repo.reopenIssue(issue(pick)),
    // Deleting an old closed issue changes nothing that a probe could see.
    (pick) => repo.thread(issue(pick)).state === "open" && repo.deleteIssue(issue(pick)),
    (pick) => repo.comment(issue(pick), "reporter", `/skillmend ${step}`),
    (pick) => repo.editComment(comment(pick).id, `${step}`),
    (pick) => repo.deleteComment(comment(pick).id),
    () => repo.push("fix", { "b.md": `${step}` }),
    () => (pull.state === "open" ? repo.closePull(pull.number) : repo.reopenPull(pull.number)),
    () => repo.requestChanges(pull.number, "maintainer", `${step}`),
    () => forge.createIssue(DASHBOARD),
    (pick) => forge.updateIssue(issue(pick), { state: "closed" }),
    (pick) => forge.changeLabels(issue(pick), { add: [`${step % 2}`], remove: [`${1 - (step % 2)}`] }),
    (pick) => forge.createComment(issue(pick), `${step}`),
    (pick) => forge.updateComment(comment(pick).thread, comment(pick).id, `${step}`),
    (pick) => forge.deleteComment(comment(pick).thread, comment(pick).id),
  ];
  const history = fc.array(fc.tuple(fc.constantFrom(...actions), fc.nat(200)), { minLength: 1, maxLength: 5 });
  const property = fc.asyncProperty(history, async (events) => {
    for (const [act, pick] of events) {
      step++;
      await act(pick);
    }
    expect(await readEverything(forge)).toEqual(await readEverything(newForge()));
  });
  // Each run continues the history of the one before, so a failure cannot be shrunk.
  await fc.assert(property, { numRuns: 8, endOnFailure: true });
});
