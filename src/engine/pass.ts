import { configSchema, readConfig } from "../base/config.ts";
import { hasCode } from "../base/errors.ts";
import { CONCLUSIONS, type Issue } from "../forge/forge.ts";
import { renderConfigNotice } from "../plan/render/replies.ts";
import { syncReviews } from "../plan/reviews.ts";
import type { PassOptions } from "../plan/snapshot.ts";
import type { Job, Plan, Step } from "../plan/steps.ts";
import { write } from "./apply.ts";
import type { Unpublished } from "./jobs/unpublished.ts";
import type { Project } from "./project.ts";
import { assumeFiled, readFacts, type Context, type Observation } from "./read/facts.ts";
import { prefetchBlobs } from "./read/prefetch.ts";
import { readPersonsPulls } from "./read/pulls.ts";
import { readSnapshot, type Scope } from "./read/snapshot.ts";
import { Round } from "./round.ts";

export interface PassRequest extends PassOptions, Omit<Scope, "jobKeys"> {
  /** Plan everything, and write nothing. */
  dryRun?: boolean;
  /** Feedback that a dry run on GitHub reads as if it had been filed. */
  unfiled?: Issue[];
  /** The caller's own steps, which come before any rule's. */
  steps?: Plan;
  /** Runs before anything is written. */
  prepare?: (seen: Observation) => Promise<void>;
  /** The results of jobs, which go out with this pass's push. */
  unpublished?: Unpublished;
  /** Asked if the pass has decided nothing. If the caller goes on with one of these jobs, nothing is written yet. */
  goesOn?: (jobs: Job[]) => boolean;
  /** Push, and leave the forge to a later pass. */
  gitOnly?: boolean;
}

/** The last snapshot of a pass, and what came of it. */
export interface PassResult extends Context {
  /** Those whose results are missing. */
  jobs: Job[];
  /** The errors of jobs that are not due again yet, by key. */
  stalled: Map<string, string>;
  replies: (Step & { do: "reply" })[];
  /** Why a merge that was wanted did not happen. */
  obstacles: string[];
  /** The candidates whose receipt or state changed. */
  touched: Set<string>;
}

const MAX_ROUNDS = 12;

/**
 * Reads the forge and git, plans what should exist, and applies the difference. It never waits for a model: its
 * result names the jobs that do. Calling it again changes nothing.
 */
export async function reconcile(project: Project, given: PassRequest = {}): Promise<PassResult> {
  const whole = { replies: [] as PassResult["replies"], obstacles: [] as string[], touched: new Set<string>() };
  let [request, mayMergeAlone] = [given, true];
  const refused = new Set<string>();
  for (let count = 1; ; count++) {
    let seen: Observation | undefined;
    try {
      seen = await observe(project, request);
      const confirm = request.unpublished?.stageOn(seen);
      const round = new Round({ ...seen, immovable: new Set([...seen.immovable, ...refused]) }, request);
      const { jobs, stalled } = await round.plan();
      const { ledger } = round.seen;
      for (const id of [...ledger.stagedSubjects("receipts"), ...ledger.stagedSubjects("states")])
        whole.touched.add(id);
      const writes = !request.dryRun && (round.hasDecided || !request.goesOn?.(jobs));
      if (writes) await ledger.publish().then(confirm);
      // What was asked for is now in the ledger, and must not be carried out by a further round.
      whole.replies.push(...round.replies);
      request = { ...request, commands: [], steps: [], goesOn: undefined };
      if (writes && !request.gitOnly) await round.sync({ stalled, hasJobs: jobs.length > 0, mayMergeAlone });
      whole.obstacles = [...round.obstacles, ...(project.hosted ? [] : whole.obstacles)];
      mayMergeAlone &&= !round.hasMerged;
      if (!writes || !round.isStale || count >= MAX_ROUNDS) return { ...(await round.read()), ...whole, jobs, stalled };
    } catch (error) {
      // The jobs' results go first, and alone, since it may be they that are refused.
      if (hasCode(error, "push_refused") && request.unpublished?.isEmpty === false) {
        await request.unpublished.publish();
        continue;
      }
      // Rules may forbid forced pushes or deletions. Such branches stay as they are, so that all else can go on.
      const moves = (hasCode(error, "push_refused") && seen?.ledger.stagedMoves) || [];
      const stuck = moves.filter(({ branch, from }) => from !== null && !refused.has(branch));
      for (const { branch } of stuck) refused.add(branch);
      if ((stuck.length === 0 && !hasCode(error, "lost_race")) || count >= MAX_ROUNDS) throw error;
    }
  }
}

async function observe(project: Project, request: PassRequest): Promise<Observation> {
  const facts = await readFacts(project, request);
  assumeFiled(facts, request.unfiled ?? []);
  if (project.hosted) await prefetchBlobs(facts);
  const config = await readConfig(facts.tree).catch(async (error: unknown) => {
    if (!hasCode(error, "config") || !project.hosted || request.dryRun) throw error;
    await write(facts, { do: "notice", kind: "config", text: renderConfigNotice(error.message) });
    // The pull request that mends the file must be able to pass a required check.
    const lenient = { ...facts, config: configSchema.parse({ review: false }) };
    const rest = await readSnapshot(lenient, { candidatesOnly: true, jobKeys: [] });
    const snapshot = { ...rest, candidates: new Map(), personsPulls: await readPersonsPulls(lenient, []) };
    for (const step of syncReviews(snapshot, { stalled: new Map(), examples: new Map() }))
      if (step.do === "check") await write(facts, { ...step, unless: CONCLUSIONS }).catch(() => null);
    throw error;
  });
  await request.prepare?.({ ...facts, config });
  return { ...facts, config };
}
