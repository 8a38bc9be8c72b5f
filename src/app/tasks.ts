import pLimit, { type LimitFunction } from "p-limit";
import { SkillmendError, hasCode, messageOf } from "../base/errors.ts";
import { idOf } from "../base/ids.ts";
import { runChain } from "../engine/jobs/chain.ts";
import { Unpublished } from "../engine/jobs/unpublished.ts";
import { reconcile } from "../engine/pass.ts";
import type { Operator } from "../engine/project.ts";
import { openGitHubProject, type GitHubProject } from "../engine/projects/github.ts";
import { RateLimited } from "../forge/rate-limited.ts";
import type { Cache } from "./cache.ts";
import type { GitHubApp } from "./github-app.ts";
import { fieldsOf, type Log } from "./log.ts";
import { Onboarding } from "./onboarding.ts";
import type { Target, Task } from "./queue/queue.ts";
import { QuietRepositories } from "./quiet.ts";
import { decideRetries, isLasting } from "./setbacks.ts";

/** A repository that is open in this process. */
export interface Resident {
  project: GitHubProject;
  onboarding: Onboarding;
  /** A pass and the dry run before a job share the forge's memory, so they take turns. */
  inTurn: LimitFunction;
  lastJob?: string;
}

interface Parts {
  app: GitHubApp;
  cache: Cache<Resident>;
  operator: Operator;
  log: Log;
}

/** Before a job that left no result is tried a third time. */
const FRUITLESS_MILLISECONDS = 60_000;

/** Runs the two tasks, for either queue. */
export class Tasks {
  /** What last stopped each repository, until a task of it succeeds. */
  readonly #setbacks = new Map<number, unknown>();
  readonly #quiet = new QuietRepositories();

  /** Of the work tasks that are running. */
  readonly #unpublished = new Set<Unpublished>();
  #isDraining = false;

  constructor(private readonly parts: Parts) {}

  /** Running tasks start no further job. */
  drain(): void {
    this.#isDraining = true;
  }

  /** Publishes what the running jobs have so far. */
  async interrupt(): Promise<void> {
    await Promise.allSettled([...this.#unpublished].map((one) => one.stop()));
  }

  async perform(task: Task): Promise<Task[]> {
    return (await this.#attempt(task)).map((next) => ({ ...next, follows: true }));
  }

  async #attempt(task: Task): Promise<Task[]> {
    const { log } = this.parts;
    const { kind, target, sweep } = task;
    const last = this.#setbacks.get(target.id);
    // Asking again before the time that GitHub named can prolong a rate limit.
    if (last instanceof RateLimited && last.retryAt > new Date()) return decideRetries(task, last, Date.now());
    const start = Date.now();
    try {
      const following = await (kind === "pass" ? this.#pass(task) : this.#use(target, (one) => this.#work(task, one)));
      this.#setbacks.delete(target.id);
      const fields = { task: kind, repository: target.fullName, sweep, ms: Date.now() - start };
      log(sweep && following.length === 0 ? "debug" : "info", "Task done", fields);
      return following;
    } catch (error) {
      await this.#recover(task, error);
      return decideRetries(task, error, Date.now());
    }
  }

  async #pass({ target, sweep }: Task): Promise<Task[]> {
    const { app, cache } = this.parts;
    const following: Task[] = [];
    const passOn = async ({ project, onboarding }: Resident) => {
      const pass = await reconcile(project, { sweep, prepare: (facts) => onboarding.ensureLabels(facts) });
      if (pass.jobs.length > 0) following.push({ kind: "work", target, sweep });
      // The new pull request needs its check, and the app's own webhooks are ignored.
      if (await onboarding.ensurePull(pass)) following.push({ kind: "pass", target, sweep });
      return pass;
    };
    const runPass = () => this.#use(target, (resident) => resident.inTurn(passOn, resident));
    const key = cacheKeyOf(target);
    if (!sweep || cache.hasRoomFor(key)) await runPass();
    else await this.#quiet.sweep(key, app.accessTo(target.installation).client, target.fullName, runPass);
    return following;
  }

  /** A queued job could be out of date by its turn, so a dry run names the one that is due now, in any process. */
  async #work({ target, sweep }: Task, resident: Resident): Promise<Task[]> {
    const next: Task = { kind: "pass", target, sweep };
    const { project, inTurn } = resident;
    const unpublished = await Unpublished.open(project);
    const pass = await inTurn(() => reconcile(project, { sweep, dryRun: true }));
    // A dry run's commits are not the real ones, so the job must not build on them.
    if (pass.ledger.hasStaged) return [next];
    const [first] = pass.jobs;
    // What an earlier process left may just have been published.
    if (!first) return unpublished.hasRecovered ? [next] : [];
    const tried = new Set<string>();
    let isRepeat = false;
    this.#unpublished.add(unpublished);
    try {
      await runChain(pass, first, {
        unpublished,
        // Only a pass task writes to the forge, since one may be running in another process.
        look: (request) => inTurn(() => reconcile(project, { ...request, sweep, gitOnly: true })),
        chooseNext: (jobs) => (this.#isDraining ? undefined : jobs.find(({ key }) => !tried.has(key))),
        onJobDone: ({ key }, { stoppedBy }) => {
          // Only the code, since a model's error can quote the feedback.
          if (stoppedBy) this.parts.log("warn", "Job stopped", { repository: target.fullName, code: stoppedBy.code });
          tried.add(key);
          if (key !== first.key) return;
          isRepeat = resident.lastJob === key;
          resident.lastJob = stoppedBy ? undefined : key;
        },
      });
    } finally {
      await unpublished.publish().finally(() => this.#unpublished.delete(unpublished));
    }
    return [isRepeat ? { ...next, notBefore: Date.now() + FRUITLESS_MILLISECONDS } : next];
  }

  #use<Result>(target: Target, work: (resident: Resident) => Promise<Result>): Promise<Result> {
    const open = (directory: string) => this.#open(target, directory);
    return this.parts.cache.use(cacheKeyOf(target), open, async (resident) => {
      try {
        return await work(resident);
      } catch (error) {
        // Git fails first, and in prose. If the token is refused or the repository is gone, the API says so by code.
        if (!(error instanceof SkillmendError)) await resident.project.forge.readRepository();
        throw error;
      }
    });
  }

  #open({ installation, fullName, cloneUrl }: Target, directory: string): Resident {
    const { app, operator, log } = this.parts;
    const [owner = "", repo = ""] = fullName.split("/");
    const project = openGitHubProject(
      { ...app.accessTo(installation), self: { login: app.login, checks: true }, owner, repo, directory, cloneUrl },
      // Progress quotes the feedback, which stays out of the log.
      { operator, now: () => new Date(), onProgress: () => undefined },
    );
    const onRefusal = (error: unknown) =>
      log("warn", "Onboarding refused", { repository: fullName, ...fieldsOf(error) });
    return { project, onboarding: new Onboarding(project, onRefusal), inTurn: pLimit(1) };
  }

  async #recover({ kind, target, failures = 0 }: Task, error: unknown): Promise<void> {
    const { app, cache, log } = this.parts;
    const isKnown = isLasting(error) && messageOf(this.#setbacks.get(target.id)) === messageOf(error);
    this.#setbacks.set(target.id, error);
    const fields = { task: kind, repository: target.fullName, failures, ...fieldsOf(error) };
    if (!isKnown) log(error instanceof SkillmendError ? "warn" : "error", "Task failed", fields);
    if (hasCode(error, "bad_token")) app.renewToken(target.installation);
    // An unexplained failure that keeps coming back may be a damaged mirror.
    const isSuspect = failures === 3 && (!(error instanceof SkillmendError) || error.code === "object_missing");
    if (!isSuspect && !hasCode(error, "repository_gone")) return;
    await cache.discard(cacheKeyOf(target)).catch((cause) => log("error", "A mirror was not deleted", fieldsOf(cause)));
  }
}

/** A renamed or transferred repository is opened anew, since another may take its old name. */
function cacheKeyOf({ installation, id, fullName }: Target): string {
  return `${id}-${idOf(installation, fullName)}`;
}
