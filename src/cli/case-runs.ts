import { relative, resolve } from "node:path";
import { config as configureZod } from "zod";
import { readConfig } from "../base/config.ts";
import { SkillmendError } from "../base/errors.ts";
import { sumSpend } from "../base/spend.ts";
import { counted } from "../base/text/markdown.ts";
import { maskCredentials } from "../base/text/redact.ts";
import { readOperator } from "../engine/projects/operator.ts";
import { readEntry } from "../evaluation/contents.ts";
import { metered, modelsOf, type EvaluationContext } from "../evaluation/context.ts";
import { describeEstimate, estimateSpend } from "../evaluation/estimate.ts";
import { redactRun } from "../evaluation/redact-run.ts";
import type { Run } from "../evaluation/run-record.ts";
import { RunStore } from "../evaluation/run-store.ts";
import type { Suite } from "../evaluation/test-suite.ts";
import { Repository } from "../git/repository.ts";
import { readWorkingFiles } from "../git/working-files.ts";
import { Budget } from "../models/budget.ts";
import { selectSkills } from "../skills/catalog.ts";
import type { Globals } from "./session.ts";
import { printProgress } from "./terminal.ts";

/** From here on a run takes long enough for someone to want to stop it. */
const CALLS_WORTH_AN_ESTIMATE = 20;

/** The working tree, and the skills that were named in it, or else all. */
export async function openWorkingTree(wanted: string[], { C: folder, github }: Globals) {
  if (github)
    throw new SkillmendError("usage", "This command works on a working tree.", "Run it in a clone, without --github.");
  configureZod({ jitless: true });
  const [repository, files] = [await Repository.open(folder), await readWorkingFiles(folder)];
  const skills = selectSkills(files, wanted, (typed) => relative(files.root, resolve(folder, typed)) || ".");
  return { repository, files, skills, config: await readConfig(files) };
}

/** The person at the keyboard is the only cap, and nothing is stored. */
export async function openContext(caseGlobs: readonly string[], env = process.env): Promise<EvaluationContext> {
  const operator = await readOperator(env);
  const budget = new Budget([]);
  return { ...metered(operator, budget), budget, runs: new RunStore(), caseGlobs, onProgress: printProgress };
}

export async function printEstimate(context: EvaluationContext, suites: Suite[], runsPerCase: number, caveat = "") {
  if (!modelsOf(context).run && !context.agent) return;
  const costs = suites.map(async ({ version, cases }) =>
    estimateSpend(context, (await readEntry(version)).length, cases, runsPerCase),
  );
  const total = sumSpend(await Promise.all(costs));
  if (total.calls < CALLS_WORTH_AN_ESTIMATE) return;
  const runs = counted(runsPerCase * suites.reduce((sum, { cases }) => sum + cases.length, 0), "run");
  printProgress(`Estimate: ${runs}, ${describeEstimate(total)}${caveat}. Ctrl-C stops it.`);
}

/** Reports end up in CI logs, and an agent on the host can print its own key. */
export function maskRun(run: Run): Promise<Run> {
  return redactRun(run, maskCredentials);
}
