import type { Job, Pass, PassOptions, Project } from "../reconcile/pass.ts";
import { reconcile } from "../reconcile/reconcile.ts";
import { runJob } from "./run.ts";

/** Takes a project as far as it can go, for a door that can wait: a pass, then one job, until no job is left. */
export async function drive(
  project: Project,
  options: PassOptions,
  isWanted: (job: Job) => boolean = () => true,
): Promise<Pass> {
  const later = { ...options, orders: [], stage: undefined };
  let pass = await reconcile(project, options);
  const { answers, touched } = pass;
  const tried = new Set<string>();
  for (;;) {
    const job = options.dryRun ? undefined : pass.jobs.find((one) => !tried.has(one.key) && isWanted(one));
    const { deadline } = project.operator;
    if (!job || (deadline && project.now() >= deadline)) return { ...pass, answers, touched };
    tried.add(job.key);
    await runJob(pass, job);
    pass = await reconcile(project, later);
    for (const id of pass.touched) touched.add(id);
  }
}
