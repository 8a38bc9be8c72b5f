import { recordReading } from "../../plan/intake.ts";
import type { Job, Plan } from "../../plan/steps.ts";
import { findSkillAt, type Context } from "../read/facts.ts";
import { routeReport } from "../read/routing.ts";
import { evaluateSlimming } from "./evaluate-slimming.ts";
import { evaluate } from "./evaluate.ts";
import { runPaid } from "./paid.ts";
import { propose } from "./propose.ts";
import { review } from "./review.ts";
import { critique, revise } from "./revise.ts";
import { slim } from "./slim.ts";
import { runTrialStep } from "./trials.ts";
import { watch } from "./watch.ts";

/** Does a job's work, and returns the plan that records it. */
export function runJob(context: Context, job: Job) {
  const viewOf = (id: string) => context.candidates.get(id)!;
  return runPaid(context, job, async (tools): Promise<Plan> => {
    switch (job.kind) {
      case "route": {
        const report = context.reports.find(({ key }) => key === job.report)!;
        return [recordReading(context, report, (await routeReport(context, report, tools.model)).evidence)];
      }
      case "propose":
        return propose(context, [job.assignment], tools);
      case "critique":
        return critique(context, viewOf(job.candidate), tools.model!);
      case "evaluate": {
        const view = viewOf(job.candidate);
        return (view.candidate.slimming ? evaluateSlimming : evaluate)(context, view, tools);
      }
      case "slim":
        return slim(context, job, tools);
      case "revise":
        return revise(context, viewOf(job.candidate), job.command, tools);
      case "review":
        return review(context, job, tools);
      case "watch":
        return watch(context, findSkillAt(context, job.skill)!, job.version, tools);
      case "trial":
        return runTrialStep(context, job, tools);
    }
  });
}
