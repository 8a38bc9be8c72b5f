import { sumSpend, type Spend } from "../../base/spend.ts";
import { Budget, findShortfall, type Shortfall } from "../../models/budget.ts";
import type { Job } from "../../plan/steps.ts";
import { estimateJob } from "../estimate.ts";
import { findSkillAt, type Context } from "../read/facts.ts";
import { readAllowances } from "./caps.ts";
import { readSuite } from "./evaluate.ts";

/** For a job whose cost only its own plan can tell. */
const LEAST = { calls: 1, tokens: 1 };

/** What these jobs may cost, and the caps that this would pass. */
export async function forecast(context: Context, jobs: Job[]): Promise<{ cost: Spend; caps: Shortfall[] }> {
  const costs = await Promise.all(jobs.map((job) => estimateJob(context, job)));
  const ofPayers = jobs.map(async (job, at) => {
    const [left] = await readAllowances(context, context.config, job.payer);
    const skillAt = findSkillAt(context, (job.kind === "propose" ? job.assignment.skill : job.skill) ?? "");
    if (skillAt) new Budget([left]).allowFor((await readSuite(skillAt)).cases.length);
    return findShortfall(left, costs[at] ?? LEAST);
  });
  const [, today] = await readAllowances(context, context.config, null);
  const ofDay = findShortfall(today, sumSpend(costs.map((cost) => cost ?? LEAST)));
  const caps = [ofDay, ...(await Promise.all(ofPayers))].filter((one) => one !== null);
  return {
    cost: sumSpend(costs.filter((cost) => cost !== null)),
    caps: [...new Map(caps.map((one) => [JSON.stringify(one), one])).values()],
  };
}
