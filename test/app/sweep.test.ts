import { describe, expect, it } from "vitest";
import { LABELS } from "../../src/plan/render/labels.ts";
import { openGitHub, startApp, until } from "../support/app.ts";
import type { LoopbackGitHub } from "../support/github/github.ts";
import { SKILLS } from "../support/skills.ts";
import { CONFIGURED, ONBOARDING, report, writesOf } from "./support.ts";

const OFTEN = { SKILLMEND_SWEEP_MINUTES: "0.005", LOG_LEVEL: "debug" };
type App = Awaited<ReturnType<typeof startApp>>;

/** Waits until each repository has been swept so many times more. */
async function sweeps({ log }: App, github: LoopbackGitHub, count: number): Promise<void> {
  const from = log.length;
  const passesOf = (name: string) => log.slice(from).filter(({ repository }) => repository === name).length;
  await until(() => github.repositories.every(({ fullName }) => passesOf(fullName) >= count));
}

function requestsTo(github: LoopbackGitHub, name: string) {
  return github.requests.filter(({ path }) => path.includes(`/${name}`));
}

describe("the sweep", () => {
  it("makes good a lost webhook", async () => {
    const github = await openGitHub("git");
    const repo = await github.createRepository("acme/skills", CONFIGURED);
    await sweeps(await startApp(github, OFTEN), github, 1);
    const issue = report(repo);
    await until(() => repo.comments(issue).length > 0);
    expect(repo.pulls).toHaveLength(1);
  });

  it("opens no idle repository that the cache has no room for, and still sees a change in one", async () => {
    const github = await openGitHub("git");
    for (const name of ["one", "two", "three"]) await github.createRepository(`acme/${name}`, CONFIGURED);
    const app = await startApp(github, { ...OFTEN, SKILLMEND_CACHE_REPOSITORIES: "1", SKILLMEND_PASS_SLOTS: "1" });
    await sweeps(app, github, 3);
    github.requests = [];
    await sweeps(app, github, 2);
    const unopened = github.repositories.filter(({ fullName }) => !requestsTo(github, fullName).some(({ git }) => git));
    expect(unopened).toHaveLength(2);
    expect(requestsTo(github, "repos/").filter(({ status }) => status !== 304 && status !== 0)).toEqual([]);

    const [reported, pushed] = unopened;
    const issue = report(reported!);
    pushed!.push("main", { ".github/skillmend.yml": "dashbord: false\n" });
    await until(() => reported!.comments(issue).length > 0 && pushed!.issues.length > 0);
    expect(pushed!.issues[0]?.body).toContain("dashbord");
  });

  it("logs an empty, a misconfigured and a vanished repository once, and skips an archived one", async () => {
    const github = await openGitHub("git");
    await github.createRepository("acme/archived", CONFIGURED, { archived: true });
    await github.createRepository("acme/empty", {});
    await github.createRepository("acme/misconfigured", { ...SKILLS, ".github/skillmend.yml": "nonsense: 1\n" });
    await github.createRepository("acme/vanished", CONFIGURED);
    github.intercept = ({ path }) => (path.includes("/vanished") ? { status: 404 } : undefined);
    const app = await startApp(github, OFTEN);
    await until(() => requestsTo(github, "acme/misconfigured.git/info").length > 6);
    await app.stop();
    const failures = app.log.filter(({ msg }) => msg === "Task failed");
    expect(failures.map(({ code }) => code).sort()).toEqual(["config", "dormant", "repository_gone"]);
    expect(requestsTo(github, "archived")).toEqual([]);
  });
});

describe("onboarding", () => {
  it("opens one pull request and creates the labels, and feedback does not wait for it", async () => {
    const github = await openGitHub("git");
    const app = await startApp(github);
    const form = ".github/ISSUE_TEMPLATE/skill-trial.yml";
    const repo = await github.createRepository("acme/skills", { ...SKILLS, [form]: "name: Our own\n" });
    const repositories = [{ id: repo.id, full_name: repo.fullName }];
    const payload = { action: "created", installation: { id: repo.installation }, repositories };
    await Promise.all(["1", "2"].map((id) => app.deliver({ id, name: "installation", payload })));
    await app.settle();
    expect(repo.pulls).toMatchObject([{ branch: ONBOARDING }]);
    expect(repo.latestChecks(repo.pulls[0]!.head)).toHaveLength(1);
    expect(repo.bare.git("diff", "--name-only", "main", ONBOARDING).split("\n")).toEqual([
      ".github/ISSUE_TEMPLATE/skill-feedback.yml",
      ".github/skillmend.yml",
    ]);
    expect([...repo.labels.keys()]).toEqual(["skill-feedback", "skill-trial", ...LABELS.map(({ name }) => name)]);

    report(repo);
    await app.settle();
    expect(repo.pulls.map(({ state }) => state)).toEqual(["open", "open"]);
  });

  it("comes without the webhook, costs an idle sweep nothing, and never comes again once closed", async () => {
    const github = await openGitHub("git");
    const repo = await github.createRepository("acme/skills", SKILLS);
    const others = [
      await github.createRepository("acme/configured", CONFIGURED),
      await github.createRepository("acme/no-skills", { "README.md": "None here.\n" }),
    ];
    github.intercept = ({ method, path }) => {
      if (method !== "POST" || !path.endsWith("/pulls")) return undefined;
      github.intercept = undefined;
      return { status: 502, afterEffect: true };
    };
    const first = await startApp(github);
    await first.idle();
    await first.stop();
    expect([repo, ...others].map(({ pulls }) => pulls.length)).toEqual([1, 0, 0]);
    expect(others.map(({ labels }) => labels.size > 0)).toEqual([true, false]);

    repo.closePull(repo.pulls[0]!.number);
    repo.deleteBranch(ONBOARDING);
    github.requests = [];
    const second = await startApp(github, OFTEN);
    await sweeps(second, github, 2);
    expect(writesOf(github)).toEqual([]);
    github.requests = [];
    await sweeps(second, github, 2);
    const asked = requestsTo(github, "repos/").map(({ path }) => path.replace(/^(\/[^/?]+){3}|\?.*/g, ""));
    expect(new Set(asked)).toEqual(new Set(["", "/issues", "/issues/comments"]));
  });
});
