import assert from "node:assert/strict";
import type { LoggedRequest } from "../../test/support/github/github.ts";
import { startModelServer } from "../../test/support/model-server.ts";
import { HELPFUL, MIGRATION } from "../../test/support/script.ts";
import { ANALYSIS, FORM, SCRIPT } from "../../test/trials/support.ts";
import { using } from "../entry-points/entry-point.ts";
import { openAction, openApp, type Hosted } from "../entry-points/hosted.ts";
import { until } from "../entry-points/server.ts";
import { reportOn, type Report } from "../inputs/feedback.ts";
import { SMALL } from "../inputs/repository.ts";
import { outcome, section, times } from "../markdown.ts";
import { quantile } from "../measure.ts";
import { renderCapacity } from "./capacity.ts";

/** code-suggester 5, for a labelled pull request of one file. It was counted once, outside this run. */
const PEER_WRITES = 6;
const SWEEPS = 3;

export async function requests(): Promise<string> {
  const model = await startModelServer(HELPFUL);
  const byRules = (entryPoint: Hosted) => countPull(entryPoint, reportOn(1), "none");
  const byModel = (entryPoint: Hosted) => countPull(entryPoint, MIGRATION, "passed");
  const pulls = {
    "App, by the rules": await using(openApp(SMALL), byRules),
    "App, evaluated": await using(openApp(SMALL, model.env), byModel),
    "Action, by the rules": await using(openAction(SMALL), byRules),
    "Action, evaluated": await using(openAction(SMALL, model.env), byModel),
  };
  const trialModel = await startModelServer({ ...SCRIPT, analyst: () => ({ ...ANALYSIS, findings: [] }) });
  const trials = {
    App: await using(openApp(SMALL, trialModel.env), countTrial),
    Action: await using(openAction(SMALL, trialModel.env), countTrial),
  };
  const sweeps = { App: await countAppSweep(model), Action: await countActionSweep(model) };

  const pullTable = section(
    "Writes for one pull request",
    `From a new issue to the last word of the gate, in a repository that has its labels and dashboard. "Own" is every API
    write but the dashboard's and the issue comment's. The ratio is to code-suggester's ${PEER_WRITES} writes, which were counted
    outside this run, and which include making the commit and the branch; skillmend does that with a push.`,
    ["Through", "Own", "Ratio", "Target", "Dashboard", "Comment writes", "Comments", "Pushes", "API reads (304s)"],
    Object.entries(pulls).map(([name, pull]) => [
      name,
      pull.own,
      times(pull.own / PEER_WRITES),
      outcome("at most 3", pull.own <= 3),
      pull.dashboard,
      pull.commentWrites,
      outcome(`${pull.comments} of 1`, pull.comments === 1),
      outcome(`${pull.pushes} of at most 3`, pull.pushes <= 3),
      `${pull.reads} (${pull.unchanged})`,
    ]),
  );
  const trialTable = section(
    "Pushes for one trial",
    "Each step answers one act of a person. The first conversation is due at approval, and `/skillmend run now` holds the other two.",
    ["Through", "Request to plan", "Approval to conversation", "The rest, to the report", "All"],
    Object.entries(trials).map(([name, steps]) => [name, ...steps, steps.reduce((sum, pushes) => sum + pushes)]),
  );
  const sweepTable = section(
    "A sweep of an idle repository",
    "It has one evaluated pull request open, and a model is set. The Action's scheduled run starts with no cache.",
    ["Through", "Writes", "Pushes", "Model calls", "Target", "API requests", "Conditional", "Target", "Git requests"],
    Object.entries(sweeps).map(([name, { writes, pushes, calls, reads, conditional, git }]) => [
      name,
      writes,
      pushes,
      calls,
      outcome("none", writes + pushes + calls === 0),
      reads,
      conditional,
      name === "App"
        ? outcome("at most 3, all conditional", reads <= 3 && conditional === reads)
        : outcome("at most 4", reads <= 4),
      git,
    ]),
  );
  return [pullTable, trialTable, sweepTable, renderCapacity(sweeps.App, pulls["App, evaluated"])].join("\n\n");
}

function tally(all: LoggedRequest[]) {
  const count = (test: (request: LoggedRequest) => boolean) => all.filter(test).length;
  return {
    reads: count(({ git, write }) => !git && !write),
    conditional: count(({ conditional }) => conditional),
    unchanged: count(({ status }) => status === 304),
    writes: count(({ git, write }) => !git && write),
    pushes: count(({ git, write }) => git && write),
    git: count(({ git }) => git),
  };
}

async function countPull({ github, repo, submit }: Hosted, report: Report, verdict: string) {
  await submit([reportOn(3)]);
  github.requests = [];
  const ms = await submit([report], verdict);
  const writesTo = (path: RegExp) => github.requests.filter((one) => one.write && path.test(one.path)).length;
  const issue = repo.issues.at(-1)?.number ?? NaN;
  const board = repo.issues.find(({ author }) => author?.endsWith("[bot]"));
  assert(board);
  const dashboard = writesTo(new RegExp(`/issues/${board.number}$`));
  const commentWrites = writesTo(new RegExp(`/issues/(${issue}/comments|comments/\\d+)$`));
  const counts = tally(github.requests);
  const own = counts.writes - dashboard - commentWrites;
  return { ...counts, ms, own, dashboard, commentWrites, comments: repo.comments(issue).length };
}

async function countTrial({ github, repo, answer }: Hosted): Promise<number[]> {
  async function countPushes(event: string): Promise<number> {
    github.requests = [];
    await answer(event);
    return tally(github.requests).pushes;
  }
  const { number } = repo.openIssue({ title: "A trial", body: FORM, author: "maintainer" });
  const planning = await countPushes("issues");
  repo.mergePull(repo.pulls[0]?.number ?? NaN, "squash");
  const approving = await countPushes("pull_request");
  repo.comment(number, "maintainer", "/skillmend run now");
  const holding = await countPushes("issue_comment");
  assert.match(
    repo
      .comments(number)
      .map(({ body }) => body)
      .join(),
    /3 of 3 conversations/,
  );
  return [planning, approving, holding];
}

type Model = Awaited<ReturnType<typeof startModelServer>>;

/** The dearest of several sweeps, after two that may still be learning ETags. */
function countAppSweep(model: Model) {
  const env = { ...model.env, SKILLMEND_SWEEP_MINUTES: "0.01", LOG_LEVEL: "debug" };
  return using(openApp(SMALL, env), async ({ github, server, submit }) => {
    await submit([MIGRATION], "passed");
    async function sweep() {
      const [start, calls] = [server.log.length, model.requests.length];
      github.requests = [];
      const find = () => server.log.slice(start).find(({ msg, sweep }) => msg === "Task done" && sweep);
      await until(find);
      // Listing the installation's repositories is paid once for every hundred of them.
      const own = github.requests.filter(({ path }) => path.includes("/acme/"));
      return { ...tally(own), calls: model.requests.length - calls, ms: find()?.ms ?? NaN };
    }
    await sweep();
    await sweep();
    const all = [];
    while (all.length < SWEEPS) all.push(await sweep());
    const dearest = all.reduce((a, b) => (b.reads + b.writes + b.calls > a.reads + a.writes + a.calls ? b : a));
    const ms = all.map((one) => one.ms);
    return { ...dearest, ms: quantile(ms, 0.5) };
  });
}

function countActionSweep(model: Model) {
  return using(openAction(SMALL, model.env), async ({ github, submit, answer }) => {
    await submit([MIGRATION], "passed");
    // The first one makes the labels.
    await answer("schedule");
    const calls = model.requests.length;
    github.requests = [];
    await answer("schedule");
    return { ...tally(github.requests), calls: model.requests.length - calls };
  });
}
