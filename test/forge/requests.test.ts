import { expect, test } from "vitest";
import { readEverything, setUp } from "./harness.ts";

const DAY = 86_400;

async function setUpBusy(issues: number) {
  const world = await setUp();
  const { repo, forge, advance, openPull } = world;
  for (let count = 0; count < issues; count++) {
    repo.openIssue({ author: "reporter" });
    advance(1);
  }
  repo.comment(1, "reporter", "More.");
  repo.requestChanges((await openPull()).number, "maintainer", "Shorter.");
  advance(1);
  await readEverything(forge);
  return world;
}

test.each([3, 450])("an idle pass over %i issues is three conditional requests", async (issues) => {
  const { forge, requestsOf, advance } = await setUpBusy(issues);
  advance(600);
  const requests = await requestsOf(() => readEverything(forge));
  expect(requests).toMatchObject(Array(3).fill({ conditional: true, status: 304 }));
});

test("replies too large for the cache leave an idle pass as cheap", async () => {
  const { repo, forge, requestsOf, advance } = await setUp();
  for (let count = 0; count < 30; count++) repo.openIssue({ body: "x".repeat(60_000) });
  advance(1);
  await readEverything(forge);
  expect(await requestsOf(() => readEverything(forge))).toMatchObject(Array(3).fill({ status: 304 }));
});

test("a cold pass pages through open issues, and asks about none of them singly", async () => {
  const { newForge, requestsOf } = await setUpBusy(450);
  const forge = newForge();
  const requests = await requestsOf(async () => {
    const { issues } = await forge.readOverview();
    const comments = await Promise.all(issues.map(({ number }) => forge.readComments(number)));
    expect([issues.length, comments.flat().length]).toEqual([450, 1]);
  });
  expect(requests).toHaveLength(3 + 5 + 1);
});

test("a new comment costs the probes, and the permission again", async () => {
  const { repo, forge, requestsOf } = await setUpBusy(450);
  repo.comment(2, "reporter", "Me too.");
  const requests = await requestsOf(() => readEverything(forge));
  expect(requests.slice(3).map(({ path }) => path)).toEqual(["/repos/acme/skills/collaborators/maintainer/permission"]);
  expect(await forge.readComments(2)).toMatchObject([{ body: "Me too." }]);
});

test("a deleted old issue is noticed, even if another was opened", async () => {
  const { repo, forge } = await setUpBusy(250);
  repo.deleteIssue(2);
  repo.openIssue({});
  const { issues } = await forge.readOverview();
  expect(issues.map(({ number }) => number)).toEqual(repo.issues.map(({ number }) => number));
  expect(await forge.readIssue(2)).toBeNull();
});

test("a permission is remembered for an hour", async () => {
  const { repo, forge, advance } = await setUpBusy(1);
  repo.permissions.maintainer = "read";
  expect((await readEverything(forge)).trusted).toBe(true);
  advance(3600);
  expect((await readEverything(forge)).trusted).toBe(false);
});

test("a labelled, gated pull request is three writes, and each later change is one", async () => {
  const { repo, forge, openPull, requestsOf } = await setUp();
  const requests = await requestsOf(async () => {
    const { number, head } = await openPull();
    await forge.changeLabels(number, { add: ["gate:keep", "risk:low", "eval:none"], remove: [] });
    await forge.writeCheck(head, { conclusion: "pending", title: "Wait", summary: "" });
    expect(await forge.readCheck(head)).toEqual({ conclusion: "pending", title: "Wait" });
  });
  expect(requests).toMatchObject(Array(3).fill({ write: true }));

  const pull = repo.pull(1);
  repo.editIssue(1, { labels: [...pull.labels, "theirs"] });
  const later = await requestsOf(async () => {
    await forge.changeLabels(1, { add: ["gate:reject", "eval:failed"], remove: ["gate:keep", "eval:none"] });
    await forge.writeCheck(pull.head, { conclusion: "failure", title: "No", summary: "" });
  });
  expect(later.filter(({ write }) => write)).toHaveLength(2);
  expect(pull.labels).toEqual(["risk:low", "theirs", "gate:reject", "eval:failed"]);
  expect(repo.checks(pull.head)).toMatchObject([{ conclusion: "failure" }]);
});

test("commands come from the newest page, and from further pages for seven days", async () => {
  const { repo, forge, advance, requestsOf } = await setUp();
  const commands = async () => (await forge.readOverview()).commands.map(({ body }) => body);
  const chatter = () => {
    for (let count = 0; count < 120; count++) repo.comment(2, "reporter", "See /skillmend help.");
    advance(1);
    repo.comment(2, "reporter", "Later.");
  };
  repo.closeIssue(repo.openIssue({}).number);
  repo.openIssue({});
  repo.comment(1, "maintainer", "/skillmend help");
  advance(30 * DAY);
  expect(await commands()).toEqual(["/skillmend help"]);

  const revert = repo.comment(1, "maintainer", "Sorry.\r\n/skillmend revert");
  advance(DAY);
  chatter();
  expect(await commands()).toEqual([revert.body]);
  advance(1);
  repo.comment(2, "reporter", "One more.");
  const requests = await requestsOf(async () => expect(await commands()).toEqual([revert.body]));
  expect(requests.filter(({ path }) => path.includes("page=2"))).toEqual([]);

  repo.deleteComment(revert.id);
  expect(await commands()).toEqual([]);
});
