import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { startService } from "../../src/app/service.ts";
import { appEnvironment, openGitHub, startApp, until } from "../support/app.ts";
import { MIGRATION } from "../support/script.ts";
import { COMMITS, DEAD_LINK, SKILLS } from "../support/skills.ts";
import { CONFIGURED, report, spawnCommand, startModel, writesOf } from "./support.ts";

async function start(env = {}) {
  const github = await openGitHub();
  const repo = await github.createRepository("acme/skills", CONFIGURED);
  const app = await startApp(github, env);
  await app.settle();
  /** Every webhook comes a second time, and that writes nothing. */
  async function settleTwice() {
    const events = await app.settle();
    const written = writesOf(github).length;
    for (const event of events) expect(await app.deliver(event)).toBe(200);
    await app.idle();
    expect(writesOf(github).slice(written)).toEqual([]);
  }
  return { github, repo, app, settleTwice };
}

describe("signed webhooks", () => {
  it("take an issue to a pull request, a merge and a revert", async () => {
    const { repo, settleTwice } = await start();
    const issue = report(repo);
    await settleTwice();
    const pull = repo.pulls[0]!;
    expect(pull.labels).toEqual(["gate:keep", "risk:low", "eval:none"]);
    expect(repo.latestChecks(pull.head)).toMatchObject([{ name: "skillmend/gate", conclusion: "success" }]);

    repo.mergePull(pull.number, "squash");
    await settleTwice();
    expect(repo.readFile("main", COMMITS)).toContain("references/areas.md");
    expect(repo.thread(issue).state).toBe("closed");

    repo.comment(pull.number, "maintainer", "/skillmend revert");
    await settleTwice();
    repo.mergePull(repo.pulls[1]!.number);
    await settleTwice();
    expect(repo.readFile("main", COMMITS)).toBe(SKILLS[COMMITS]);
    expect(repo.pulls).toHaveLength(2);
    expect(repo.comments(issue).map(({ body }) => body)).toEqual([expect.stringContaining("Reverted")]);
  });

  it("turn a closed pull request into a veto", async () => {
    const { repo, settleTwice } = await start();
    report(repo);
    await settleTwice();
    repo.closePull(repo.pulls[0]!.number);
    await settleTwice();
    expect(repo.pulls[0]?.labels).toContain("gate:reject");

    const again = report(repo, { ...DEAD_LINK, title: "Still a dead link in commit-messages" });
    await settleTwice();
    expect(repo.comments(again)).toHaveLength(1);
    expect(repo.pulls).toHaveLength(1);
  });

  it("follow a renamed repository", async () => {
    const { github, repo, app } = await start();
    repo.rename("playbooks");
    await github.createRepository("acme/skills", { "README.md": "Another repository takes the name.\n" });
    report(repo);
    await app.settle();
    expect(github.repositories.map(({ pulls }) => pulls.length)).toEqual([1, 0]);
  });
});

describe("secrets", () => {
  it("a wrong signature is refused, and neither it nor a good one puts a token or the issue's text in the log or on disk", async () => {
    const { github, repo, app } = await start({ LOG_LEVEL: "trace", ...(await startModel()) });
    report(repo, { ...MIGRATION, body: `${MIGRATION.body} Seen on the zeppelin project.` });
    github.requests = [];
    expect(await app.deliver(github.events[0]!, "development")).toBe(400);
    expect(await app.countTasks()).toBe(0);
    expect(github.requests).toEqual([]);

    const token = `${github.tokens.app}.${repo.installation}`;
    github.intercept = ({ method, path }) => {
      if (method !== "POST" || !path.endsWith("/pulls")) return undefined;
      github.intercept = undefined;
      return { status: 502, body: { message: `A proxy echoes: Bearer ${token}` } };
    };
    await app.settle();
    expect(repo.pulls).toHaveLength(1);
    expect(app.log.map(({ msg }) => msg)).toEqual(expect.arrayContaining(["Webhook refused", "Task failed"]));
    const files = readdirSync(app.cache, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    expect(files.length).toBeGreaterThan(0);
    const kept = JSON.stringify(app.log) + files.map((file) => readFileSync(join(file.parentPath, file.name))).join();
    for (const secret of [github.tokens.app, btoa(`x-access-token:${token}`), "zeppelin", "PRIVATE KEY"]) {
      expect(kept).not.toContain(secret);
    }
  });

  it("a token that GitHub stops accepting is replaced", async () => {
    const { github, repo, app } = await start();
    github.intercept = ({ path }) => {
      if (!path.endsWith("/access_tokens")) return { status: 401 };
      github.intercept = undefined;
    };
    report(repo);
    await app.settle();
    expect(repo.pulls).toHaveLength(1);
  });
});

describe("starting and stopping", () => {
  it.each([
    ["serve", { WEBHOOK_SECRET: undefined }, /WEBHOOK_SECRET/],
    ["serve", { WEBHOOK_SECRET: " " }, /WEBHOOK_SECRET/],
    ["serve", { WEBHOOK_SECRET: "development" }, /WEBHOOK_SECRET/],
    ["serve", { APP_ID: "" }, /APP_ID/],
    ["serve", { PRIVATE_KEY: "not a key" }, /private key/],
    ["serve", { PRIVATE_KEY: "", PRIVATE_KEY_PATH: "missing.pem" }, /private key/],
    ["serve", { SKILLMEND_WORK_SLOTS: "0" }, /at least 1/],
    ["worker", {}, /DATABASE_URL/],
  ] as const)("%s refuses %o before any request", async (role, env, message) => {
    const github = await openGitHub();
    await expect(startService(role, appEnvironment(github, env), () => undefined)).rejects.toThrow(message);
    expect(github.requests).toEqual([]);
  });

  it("speaks only to the Enterprise Server that GHE_HOST names", async () => {
    const github = await openGitHub();
    github.server.prependListener("request", (request) => {
      request.url = /^\/api\/v3(\/.*)/.exec(request.url ?? "")?.[1] ?? request.url?.replace(/^\/(app|repos)/, "/wrong");
    });
    const repo = await github.createRepository("acme/skills", CONFIGURED);
    report(repo);
    await (await startApp(github, { GHE_HOST: new URL(github.url).host, GHE_PROTOCOL: "http" })).idle();
    expect(repo.pulls).toHaveLength(1);
  });

  it("finishes the running job on SIGTERM, and a restart goes on from its result", async () => {
    const github = await openGitHub();
    const repo = await github.createRepository("acme/skills", CONFIGURED);
    report(repo, MIGRATION);
    let calls = 0;
    const model = await startModel(async () => {
      calls++;
      server.child.kill("SIGTERM");
      await until(() => server.output.includes("Stopping"));
    });
    const server = spawnCommand("serve", appEnvironment(github, model));
    expect(await server.exit).toBe(0);
    expect(JSON.parse(server.output.trim().split("\n").at(-1)!)).toMatchObject({ level: "info", msg: "Stopped" });

    await (await startApp(github, model)).idle();
    expect(repo.pulls).toHaveLength(1);
    expect(calls).toBe(1);
  });
});
