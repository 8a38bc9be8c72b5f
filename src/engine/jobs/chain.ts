import { idOf } from "../../base/ids.ts";
import type { Job } from "../../plan/steps.ts";
import type { PassRequest, PassResult } from "../pass.ts";
import { runJob } from "./run.ts";
import type { Unpublished } from "./unpublished.ts";

interface Chain {
  unpublished: Unpublished;
  /** Makes the pass after a job. */
  look: (request: PassRequest) => Promise<PassResult>;
  chooseNext: (jobs: Job[]) => Job | undefined;
  onJobDone?: (job: Job, outcome: Awaited<ReturnType<typeof runJob>>) => void;
}

/**
 * Runs a job, and those that carry on its work, with one push after the last: a proposal, its review and its
 * evaluation, or a trial's conversations and their analysis. Returns the pass that published them.
 */
export async function runChain(first: PassResult, firstJob: Job, chain: Chain): Promise<PassResult> {
  const { unpublished, look, chooseNext, onJobDone } = chain;
  for (let pass = first, job: Job | undefined = firstJob; ;) {
    if (!job || unpublished.isStopped) return pass;
    const done: Job = job;
    const context = { ...pass, unpublished };
    const outcome = await runJob(context, done);
    onJobDone?.(done, outcome);
    if (unpublished.isStopped) return pass;
    // A pass must find an open pull request's branch where the forge shows it.
    const shown = new Set(pass.overview.pulls.map(({ branch }) => branch));
    if (outcome.plan.some((step) => step.do === "move" && shown.has(step.branch))) await unpublished.publish();
    // If its branch was refused last time, that must show before more is spent on it.
    const mayWait = pass.hosted && pass.ledger.count("failures", idOf(done.key)) === 0;
    job = undefined;
    pass = await look({
      unpublished,
      goesOn(jobs) {
        const next = mayWait && unpublished.canWait ? chooseNext(jobs) : undefined;
        job = next && carriesOn(done, next) ? next : undefined;
        return job !== undefined;
      },
    });
  }
}

function carriesOn(done: Job, next: Job): boolean {
  const subjectOf = (job: Job) => (job.kind === "trial" ? job.trial : job.payer);
  return done.kind === "route" || subjectOf(done) === subjectOf(next);
}
