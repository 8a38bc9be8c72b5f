import { describe, expect, it } from "vitest";
import { openGitHub, startApp, until } from "../support/app.ts";
import { MIGRATION } from "../support/script.ts";
import { CONFIGURED, report, startModel } from "./support.ts";

/** With one slot for passes, whatever held it would hold up everything. */
async function start(env = {}) {
  const github = await openGitHub("git");
  const troubled = await github.createRepository("acme/troubled", CONFIGURED);
  const other = await github.createRepository("acme/other", CONFIGURED);
  const app = await startApp(github, { SKILLMEND_PASS_SLOTS: "1", SKILLMEND_WORK_SLOTS: "2", ...env });
  await app.settle();
  github.onEvent = (event) => void app.deliver(event).catch(() => null);
  return { github, troubled, other, app };
}

describe("one repository's trouble", () => {
  it("a hanging model holds up neither another repository nor its own passes", async () => {
    let answer: ((value: unknown) => void) | undefined;
    const model = await startModel((request) => request.includes("zeppelin") && new Promise((go) => (answer = go)));
    const { troubled, other } = await start(model);
    report(troubled, { ...MIGRATION, body: `${MIGRATION.body} Seen on the zeppelin project.` });
    await until(() => answer);

    report(other, MIGRATION);
    const { head } = troubled.openPull({ branch: "typo", fork: { "README.md": "Mended.\n" } });
    await until(() => other.pulls.length > 0 && troubled.checks(head).length > 0);
    expect(troubled.pulls).toHaveLength(1);
    answer?.(null);
    await until(() => troubled.pulls.length === 2);
  });

  it("a rate limit is waited out without a slot, and without asking again", async () => {
    const { github, troubled, other, app } = await start();
    const limited = { status: 403, headers: { "retry-after": "3600" }, body: { message: "secondary rate limit" } };
    github.intercept = ({ path }) => (path.startsWith("/repos/acme/troubled") ? limited : undefined);
    const first = report(troubled);
    await until(() => app.log.some(({ code }) => code === "rate_limited"));
    github.requests = [];
    troubled.comment(first, "maintainer", "Anyone there?");
    const issue = report(other);
    await until(async () => other.comments(issue).length > 0 && (await app.countTasks()) === 1);
    expect(github.requests.filter(({ path }) => path.includes("troubled"))).toEqual([]);
  });

  it("a rate limit's task runs again when it ends", async () => {
    const { github, troubled } = await start();
    github.intercept = ({ git }) => {
      if (git) return undefined;
      github.intercept = undefined;
      return { status: 429, headers: { "retry-after": "1" } };
    };
    const issue = report(troubled);
    await until(() => troubled.comments(issue).length > 0);
    expect(troubled.pulls).toHaveLength(1);
  });

  it("a pass over hostile bodies of 64 KB is overtaken by another repository's", async () => {
    const { troubled, other, app } = await start({ SKILLMEND_PASS_SLOTS: "2" });
    const bodies = [">", "- ", "*a"].map((mark) => mark.repeat(65_536 / mark.length));
    const hostile = bodies.map((body) => report(troubled, { title: "commit-messages is wrong", body }));
    // The other pass is far the shorter, so only a blocked queue would make it end last.
    const from = app.log.length;
    const { head } = other.openPull({ branch: "typo", fork: { "README.md": "Mended.\n" } });
    await until(() => hostile.every((number) => troubled.comments(number).length > 0));
    await app.idle();
    expect(other.checks(head)).toHaveLength(1);
    expect(app.log[from]).toMatchObject({ msg: "Task done", repository: "acme/other" });
  });

  it("an issue that refuses comments does not starve its repository's jobs", async () => {
    const { github, troubled } = await start(await startModel());
    github.intercept = ({ write, path }) => (write && path.endsWith("/1/comments") ? { status: 403 } : undefined);
    report(troubled, { title: "Something is off", body: "No idea what." });
    report(troubled, MIGRATION);
    await until(() => troubled.pulls.length > 0);
    expect(troubled.comments(1)).toEqual([]);
  });
});
