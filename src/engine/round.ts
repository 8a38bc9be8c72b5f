import { hasCode } from "../base/errors.ts";
import { idOf } from "../base/ids.ts";
import type { Pull } from "../forge/forge.ts";
import { hasStatus } from "../forge/github/failures.ts";
import { RateLimited } from "../forge/rate-limited.ts";
import type { Command } from "../plan/command.ts";
import { planRefusedReopening } from "../plan/follow.ts";
import { planRefusedMerge } from "../plan/merging.ts";
import { CANDIDATE_RULES, FORGE_RULES, RULES } from "../plan/rules.ts";
import type { Details } from "../plan/snapshot.ts";
import type { Plan, Step } from "../plan/steps.ts";
import { findExpiredRuns } from "../plan/transcripts.ts";
import { merge, stage, write } from "./apply.ts";
import { readDetails } from "./read/details.ts";
import type { Context, Observation } from "./read/facts.ts";
import { readSnapshot, type Scope } from "./read/snapshot.ts";

/** Far past what any backlog of commands needs. A rule that is never content is a bug, and must not hang. */
const MAX_TURNS = 5000;

/** One look at a project: plan, push, then make the forge show it. It holds all that changes on the way. */
export class Round {
  readonly replies: (Step & { do: "reply" })[] = [];
  readonly obstacles: string[] = [];
  /** Something has changed that only a further look can take in. */
  isStale = false;
  hasMerged = false;
  /** The plan has more than receipts, which any later pass would work out again. */
  hasDecided = false;
  readonly #jobKeys = new Set<string>();
  #snapshot: Context | null = null;

  constructor(
    readonly seen: Observation,
    private readonly request: Omit<Scope, "jobKeys"> & { steps?: Plan; dryRun?: boolean },
  ) {}

  async read(): Promise<Context> {
    const isOpen = (given: Command) =>
      !this.replies.some(({ command }) => command.at === given.at && command.thread === given.thread);
    const commands = this.request.commands?.filter(isOpen);
    return (this.#snapshot ??= await readSnapshot(this.seen, { ...this.request, commands, jobKeys: this.#jobKeys }));
  }

  /** Folds each rule's plan into the snapshot, and asks again until none adds anything. So a pass is one push. */
  async plan() {
    await this.#fold(this.request.steps ?? []);
    for (let turn = 0; turn < MAX_TURNS; turn++) {
      const snapshot = await this.read();
      const waiting: Plan = [];
      for (const rule of this.request.candidatesOnly ? CANDIDATE_RULES : RULES) {
        const plan = rule(snapshot);
        if (!this.#learnOfFailures(plan)) await this.#fold(plan);
        if (!this.#snapshot) break;
        waiting.push(...plan);
      }
      if (!this.#snapshot) continue;
      const stalls = waiting.flatMap((step) => (step.do === "stall" ? [[step.job.key, step.failure] as const] : []));
      return { jobs: waiting.flatMap((step) => (step.do === "start" ? step.job : [])), stalled: new Map(stalls) };
    }
    throw new Error("A rule keeps adding to the plan.");
  }

  /** The writes for one thread may fail, as on a locked issue, without holding up the others. */
  async sync(outcome: Pick<Details, "stalled" | "hasJobs" | "mayMergeAlone">): Promise<void> {
    const details = { ...(await readDetails(await this.read())), ...outcome };
    const [errors, failed] = [[] as unknown[], new Set<string | undefined>()];
    for (const rule of FORGE_RULES) {
      for (const step of rule(await this.read(), details)) {
        if (failed.has(step.about?.[0])) continue;
        await this.#fold([step]).catch((error: unknown) => {
          if (error instanceof RateLimited) throw error;
          errors.push(error);
          for (const subject of step.about ?? []) failed.add(subject);
        });
      }
    }
    await this.seen.ledger.publish();
    // Apart from the ledger's push, so that a rule against deleting branches holds up nothing else.
    const expired = findExpiredRuns(await this.read());
    if (expired.length > 0)
      await this.seen.project.repository.updateBranches(expired).catch((error: unknown) => {
        if (!hasCode(error, "push_refused", "lost_race")) throw error;
      });
    if (errors.length > 0) throw errors[0];
  }

  /** Failures are read only for the jobs that a rule names, which is then asked again. */
  #learnOfFailures(plan: Plan): boolean {
    const keys = plan.flatMap((step) => (step.do === "start" ? step.job.key : []));
    const unread = keys.filter((key) => !this.#jobKeys.has(key) && this.seen.ledger.count("failures", idOf(key)) > 0);
    for (const key of unread) this.#jobKeys.add(key);
    if (unread.length > 0) this.#snapshot = null;
    return unread.length > 0;
  }

  async #fold(plan: Plan): Promise<void> {
    for (const step of plan) {
      if (step.do === "start" || step.do === "stall") continue;
      if (step.do === "build") {
        this.isStale ||= step.build.kind === "rebase";
        const context = { ...(await this.read()), isPreview: this.request.dryRun };
        await this.#fold(await (await import("./jobs/build.ts")).runBuild(context, step.build));
      } else if (step.do === "merge") await this.#merge(step);
      else if (step.do === "record" || step.do === "move" || step.do === "reply") {
        if (step.do === "reply") this.replies.push(step);
        this.hasDecided ||= step.do !== "record" || step.kind !== "receipts";
        stage(this.seen, step);
        this.#snapshot = null;
      } else if (step.do === "pull" && step.isOpen && step.pull?.state === "closed")
        await this.#reopen(step, step.pull);
      else {
        this.isStale = (await write(this.seen, step)) || this.isStale;
        if (step.do === "pull" && !step.pull) this.#snapshot = null;
      }
    }
  }

  async #reopen(step: Step & { do: "pull" }, pull: Pull): Promise<void> {
    try {
      await write(this.seen, step);
    } catch (error) {
      if (!hasStatus(error, 422)) throw error;
      await this.#fold(planRefusedReopening(await this.read(), pull, error.detail));
    }
    this.isStale = true;
  }

  async #merge(step: Step & { do: "merge" }): Promise<void> {
    if (this.hasMerged) return;
    const refusal = await merge(this.seen, step);
    if (!refusal) return void (this.isStale = this.hasMerged = true);
    this.obstacles.push(refusal.reason);
    const snapshot = await this.read();
    const view = snapshot.candidates.get(step.candidate)!;
    if (refusal.mark !== null)
      await this.#fold(planRefusedMerge(snapshot, view, step.pull, refusal.reason, refusal.mark));
    this.isStale ||= !snapshot.hosted;
  }
}
