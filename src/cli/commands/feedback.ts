import { SkillmendError } from "../../base/errors.ts";
import type { Spend } from "../../base/spend.ts";
import { drive } from "../../engine/drive.ts";
import { reconcile, type PassResult } from "../../engine/pass.ts";
import { describeEstimate } from "../../evaluation/estimate.ts";
import { renderFeedback, type Feedback } from "../../evidence/render.ts";
import { activeIds } from "../../ledger/candidates.ts";
import { describeCap, describeRemedy, type Shortfall } from "../../models/budget.ts";
import { reportKey } from "../../plan/intake.ts";
import { addFollowUp, draftIssues, fileIssues, findHarvested, isHarvested } from "../filing.ts";
import { failIfStalled, reportPass } from "../report.ts";
import { commandBy, openProject, readInput, readPerson, type Globals } from "../session.ts";
import { printProgress } from "../terminal.ts";

export async function run(files: string[], options: Globals & { dryRun?: boolean; add?: string }): Promise<void> {
  const { dryRun = false, add } = options;
  if (add !== undefined && (files.length !== 1 || !isHarvested(files[0]!)))
    throw new SkillmendError("usage", "--add takes one harvested report.", "Name it as harvest:ID, or edit the file.");
  const askedAt = new Date().toISOString();
  const texts = files.flatMap((source) => (isHarvested(source) ? [] : { source, text: readInput(source, options) }));
  const project = await openProject(options, process.env, dryRun);
  const harvested = await findHarvested(project, files.filter(isHarvested));
  if (add !== undefined) await addFollowUp(project, harvested[0]!, add);
  const person = await readPerson(project);
  const filed = await fileIssues(project, await draftIssues(project, options.C, texts, person), dryRun);
  const issues = [...harvested, ...filed];
  const commands = issues.map(({ number }) => commandBy(person, "propose", { thread: number }));
  const pass = await drive(project, { commands, askedAt, dryRun, sweep: true, unfiled: issues });
  const reported = files.length > 0 ? issues : pass.reports.map(({ issue }) => issue);
  const ids = files.length > 0 ? [] : activeIds(pass.ledger);
  const estimate = dryRun ? await estimateRun(pass) : undefined;
  const reports = reported.map(({ number }) => reportKey(number));
  await reportPass(pass, options, { reports, ids, fields: { estimate } });
  if (estimate) printPlan(pass, estimate);
  else failIfStalled(pass);
}

export async function record(files: string[], options: Globals & Feedback & { reporter?: string }): Promise<void> {
  const askedAt = new Date().toISOString();
  // With files, the options fill in what the files do not say.
  const form = renderFeedback(options);
  const given = files.map((source) => ({ source, text: `${readInput(source, options)}\n\n${form}` }));
  const texts = files.length > 0 ? given : [{ source: "-", text: form }];
  const project = await openProject(options);
  const reporter = options.reporter ?? (await readPerson(project));
  const issues = await fileIssues(project, await draftIssues(project, options.C, texts, reporter));
  const pass = await drive(project, { recordOnly: true, askedAt }, ({ kind }) => kind === "route");
  await reportPass(pass, options, { reports: issues.map(({ number }) => reportKey(number)) });
}

/** What closing its issue does on GitHub. */
export async function withdraw(typed: string, options: Globals): Promise<void> {
  const project = await openProject(options);
  const { reports } = await reconcile(project, { recordOnly: true });
  const named = reports.filter((one) => one.issue.url === typed || one.record?.evidence.some(({ id }) => id === typed));
  if (named.length === 0) {
    throw new SkillmendError("no_report", `No open report is named ${typed}.`, "Give its source or its evidence id.");
  }
  for (const { issue } of named) await project.forge.updateIssue(issue.number, { state: "closed" });
  const pass = await reconcile(project, { recordOnly: true });
  printProgress(`Withdrew ${typed}.`);
  if (options.json || pass.touched.size > 0) await reportPass(pass, options, {});
}

type Estimate = Spend & { caps: Shortfall[] };

async function estimateRun(pass: PassResult): Promise<Estimate> {
  if (pass.jobs.length === 0) return { calls: 0, tokens: 0, caps: [] };
  const { cost, caps } = await (await import("../../engine/jobs/forecast.ts")).forecast(pass, pass.jobs);
  return { ...cost, caps };
}

function printPlan({ ledger, jobs }: PassResult, estimate: Estimate): void {
  const moves = ledger.stagedMoves.map(({ branch, from }) => `${from ? "move" : "create"} the branch ${branch}`);
  const steps = [
    ...moves,
    ...jobs.map(({ description }) => `start a job: ${description}`),
    ...(estimate.calls > 0 ? [`${estimate.caps.length > 0 ? "need" : "spend"} ${describeEstimate(estimate)}`] : []),
    ...estimate.caps.map((one) => {
      const when = one.spent >= one.cap ? "at once" : "early, by that estimate,";
      return `be stopped ${when} by the ${describeCap(one)}. ${describeRemedy(one)}`;
    }),
  ];
  const heading = `Dry run: nothing was written.${steps.length > 0 ? " A real run would:" : ""}`;
  printProgress(["", heading, ...steps.map((step) => `  ${step}`)].join("\n"));
}
