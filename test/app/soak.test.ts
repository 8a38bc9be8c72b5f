import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, it, onTestFinished, type TestContext } from "vitest";
import type { Environment } from "../../src/engine/projects/operator.ts";
import { appEnvironment, openGitHub, startApp, until } from "../support/app.ts";
import type { LoopbackGitHub, WebhookEvent } from "../support/github/github.ts";
import type { LoopbackRepository } from "../support/github/repository.ts";
import { MIGRATION } from "../support/script.ts";
import { SKILLS } from "../support/skills.ts";
import { ONBOARDING, report, scratchDatabase, spawnCommand, startModel } from "./support.ts";

const REPOSITORIES = Number(process.env.SKILLMEND_SOAK_REPOSITORIES || 4);
const TIMEOUT = 120_000 + REPOSITORIES * 15_000;

/** Seeded numbers from 0 to 1. */
function dice(): () => number {
  const rolls = fc.sample(fc.noBias(fc.nat(999)), 10_007);
  let index = 0;
  return () => rolls[index++ % rolls.length]! / 1000;
}

/** Until it is stopped: drops a fifth of the webhooks, repeats a fifth, shuffles them, and fails one request in twenty. */
function misbehave(github: LoopbackGitHub, deliver: (event: WebhookEvent) => Promise<unknown>) {
  const [requestDice, webhookDice] = [dice(), dice()];
  const tally = { webhooks: 0, dropped: 0, repeated: 0, failed: 0, failedAfterEffect: 0 };
  github.intercept = () => {
    const roll = requestDice();
    if (roll >= 0.05) return undefined;
    tally[roll < 0.025 ? "failedAfterEffect" : "failed"]++;
    return { status: 502, afterEffect: roll < 0.025 };
  };
  const deliveries = (async () => {
    for (; github.intercept; await sleep(200)) {
      const copies = github.events.splice(0).flatMap((event) => {
        const roll = webhookDice();
        tally.webhooks++;
        if (roll < 0.4) tally[roll < 0.2 ? "dropped" : "repeated"]++;
        return roll < 0.2 ? [] : roll < 0.4 ? [event, event] : [event];
      });
      const shuffled = copies.map((event) => ({ event, place: webhookDice() })).sort((a, b) => a.place - b.place);
      for (const { event } of shuffled) await deliver(event);
    }
  })();
  const stop = () => ((github.intercept = undefined), deliveries);
  onTestFinished(stop);
  return { tally, stop };
}

async function soak({ annotate }: TestContext, github: LoopbackGitHub, env: Environment) {
  const app = await startApp(github, { ...env, SKILLMEND_SWEEP_MINUTES: String(REPOSITORIES / 200) });
  const reported: { repo: LoopbackRepository; issues: number[] }[] = [];
  for (let index = 0; index < REPOSITORIES; index++) {
    const repo = await github.createRepository(`owner-${index % 5}/repository-${index}`, SKILLS);
    reported.push({ repo, issues: [report(repo), ...(index % 3 === 0 ? [report(repo, MIGRATION)] : [])] });
  }
  const started = Date.now();
  const faults = misbehave(github, app.deliver);

  const outcomeOf = ({ repo, issues }: (typeof reported)[number]) => ({
    onboarding: repo.pulls.filter(({ branch }) => branch === ONBOARDING).length,
    pulls: repo.pulls
      .filter(({ branch }) => branch !== ONBOARDING)
      .map(({ state, labels, head }) => [state, ...labels, repo.latestChecks(head)[0]?.conclusion].join(" "))
      .sort(),
    comments: issues.map((issue) =>
      repo.comments(issue).map(({ body }) => {
        const named = repo.pulls.filter(({ number }) => new RegExp(`#${number}\\b`).test(body));
        return named.map((pull) => pull.body.includes(`#${issue}`));
      }),
    ),
  });
  const wanted = reported.map(({ issues }) => ({
    onboarding: 1,
    pulls: ["none", "passed"]
      .slice(0, issues.length)
      .map((verdict) => `open gate:keep risk:low eval:${verdict} success`),
    comments: issues.map(() => [[true]]),
  }));
  await expect
    .poll(() => reported.map(outcomeOf), { timeout: TIMEOUT - 60_000, interval: REPOSITORIES * 20 })
    .toEqual(wanted);
  const figures = { ...faults.tally, requests: github.requests.length, seconds: (Date.now() - started) / 1000 };

  // Nothing that is still queued, nor a fresh start, may add to it.
  await faults.stop();
  await app.stop();
  await (await startApp(github, env)).idle();
  expect(reported.map(outcomeOf)).toEqual(wanted);
  expect(Math.min(figures.dropped, figures.repeated, figures.failed, figures.failedAfterEffect)).toBeGreaterThan(0);
  const issues = reported.flatMap((one) => one.issues).length;
  const deletedComments = github.requests.filter(({ method }) => method === "DELETE").length;
  await annotate(JSON.stringify({ repositories: REPOSITORIES, issues, ...figures, deletedComments }));
}

it("under faults, every issue ends with its pull request and one comment", { timeout: TIMEOUT }, async (context) => {
  await soak(context, await openGitHub(), await startModel());
});

it("so it does with three workers on PostgreSQL, of which one is killed", { timeout: TIMEOUT }, async (context) => {
  const DATABASE_URL = await scratchDatabase(context);
  const github = await openGitHub("git");
  // Each worker has a model of its own, so that the first to call one can be killed while it holds a job.
  let victim: number | undefined;
  const killIfFirst = async (index: number) => {
    if ((victim ??= index) !== index) return;
    workers[index]?.child.kill("SIGKILL");
    await workers[index]?.exit;
  };
  const models = await Promise.all([0, 1, 2].map((index) => startModel(() => killIfFirst(index))));
  const shared = appEnvironment(github, { DATABASE_URL, SKILLMEND_PASS_SLOTS: "3", SKILLMEND_WORK_SLOTS: "2" });
  const workers = models.map((own) => spawnCommand("worker", { ...shared, ...own }));
  await until(() => workers.every(({ output }) => output.includes("Started")));

  await soak(context, github, { DATABASE_URL, SKILLMEND_PASS_SLOTS: "0", SKILLMEND_WORK_SLOTS: "0" });
  expect(workers.flatMap(({ child }) => child.signalCode ?? [])).toEqual(["SIGKILL"]);
  for (const { output } of workers) expect(output).not.toContain(github.tokens.app);
});
