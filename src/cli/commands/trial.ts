import { SkillmendError } from "../../base/errors.ts";
import { redact } from "../../base/text/redact.ts";
import { visibleText } from "../../base/text/visible.ts";
import { drive } from "../../engine/drive.ts";
import { runJob } from "../../engine/jobs/run.ts";
import { reconcile, type PassResult } from "../../engine/pass.ts";
import { findPull, readFacts, type Reading } from "../../engine/read/facts.ts";
import { readPlan, readProposedPlan } from "../../engine/read/trials.ts";
import type { Trial } from "../../ledger/records/trial.ts";
import type { Command } from "../../plan/command.ts";
import type { Job } from "../../plan/steps.ts";
import { describeTooLate, findRevisionObstacle, findTrialFailure, revisionJob } from "../../plan/trials.ts";
import { resolveSkill } from "../../skills/catalog.ts";
import { parseRequest } from "../../trials/form.ts";
import { planBranch } from "../../trials/places.ts";
import { isOver, isUnderReview, listTrials, readActiveTrials, readTrial } from "../../trials/records.ts";
import { renderPlan, renderRequest, renderTrialTitle } from "../../trials/render/plan.ts";
import { TRIAL_LABEL } from "../../trials/request.ts";
import { findRefusal, refusalOf, unescaped } from "../report.ts";
import { commandBy, openProject, readPerson, type Globals } from "../session.ts";
import { printProgress } from "../terminal.ts";
import { printTrials, readTrialReports, resolveTrial } from "./trial-show.ts";

type Request = Record<"goal" | "intent" | "role" | "hours", string> & { seed: string[] };

export async function plan(typed: string, options: Globals & Request): Promise<void> {
  const seen = await readFacts(await openProject(options));
  const { project, tree, overview } = seen;
  const { goal, seed: seeds, intent, role: role_description, hours: time_window_hours } = options;
  const skill = resolveSkill(tree, typed).path;
  const form = renderRequest({ skill, goal, seeds, intent, role_description, time_window_hours });
  const body = await redact(visibleText(form));
  const parsed = parseRequest(body, tree);
  if ("faults" in parsed) throw new SkillmendError("bad_request", `${parsed.faults.join(". ")}.`, "Nothing was filed.");
  requireModel(seen);
  const draft = { title: renderTrialTitle({ skill, file: "" }), body, labels: [TRIAL_LABEL] };
  const { number } = overview.issues.find((open) => open.body === body) ?? (await project.forge.createIssue(draft));
  const { ledger } = await reconcile(project);
  const ids = listTrials(ledger).flatMap(({ id, issue }) => (issue === number ? id : []));
  if (ids.length === 0)
    throw new SkillmendError("refused", `No trial came of issue ${number}.`, "Use a token with write permission.");
  await advance(seen, ids, [], options);
}

export async function revise(typed: string, options: Globals & { feedback: string }): Promise<void> {
  const { pass, trial } = await prepare(typed, options);
  const command = await commandOn(pass, trial, "revise", options.feedback);
  const obstacle = findRevisionObstacle(pass, trial, command);
  if (obstacle) throw refusalOf(obstacle);
  const { plan, stoppedBy } = await runJob(pass, revisionJob(trial, command));
  if (stoppedBy) throw stoppedBy;
  const { result, reply } = plan.find((step) => step.do === "reply")!;
  if (result !== "done") throw refusalOf(reply);
  printProgress(unescaped(reply));
  await show(await reconcile(pass.project), [trial.id], options);
}

export async function approve(typed: string, options: Globals): Promise<void> {
  const { pass, trial } = await prepare(typed, options);
  const { forge, hosted } = pass.project;
  // Committing a hand-written plan has approved it.
  if (trial.state === "running" && !trial.branch) return show(pass, [trial.id], options);
  if (trial.approval?.faults.length) throw unusable(trial, trial.approval.faults);
  const pull = await findPull(pass, planBranch(trial.id));
  if (!pull || !isUnderReview(trial)) throw refusalOf(describeTooLate(trial));
  const parsed = await readPlan(await pass.project.repository.readTree(pull.head), trial.file);
  if ("faults" in parsed) throw unusable(trial, parsed.faults);
  const obstacle = (hosted && (await forge.readMergeObstacle(pull))) || (await forge.merge(pull));
  if (obstacle)
    throw new SkillmendError("not_merged", `It is not merged: ${obstacle.reason}.`, "Clear that, and run this again.");
  await show(await reconcile(pass.project), [trial.id], options);
}

export async function run(typed: string | undefined, options: Globals & { now?: boolean }): Promise<void> {
  const pass = await reconcile(await openProject(options));
  const trials = typed ? [await resolveTrial(pass.ledger, typed)] : await readActiveTrials(pass.ledger);
  const ready = trials.filter((trial) => !isOver(trial) && !isUnderReview(trial) && !trial.approval?.faults.length);
  if (ready.length > 0) requireModel(pass);
  // A command is recorded, so one is given only to hurry, or to be told why the named trial cannot run.
  const commanded =
    typed && ready.length === 0 ? trials.filter(({ state }) => state !== "completed") : options.now ? ready : [];
  const commands = await Promise.all(commanded.map((trial) => commandOn(pass, trial, "run", "now")));
  const ids = trials.map(({ id }) => id);
  await advance(pass, ids, commands, options);
  const broken = trials.find((trial) => !isOver(trial) && trial.approval?.faults.length);
  if (broken) throw unusable(broken, broken.approval?.faults ?? []);
}

export async function cancel(typed: string, options: Globals): Promise<void> {
  const { pass, trial } = await prepare(typed, options);
  const commands = [await commandOn(pass, trial, "cancel")];
  await show(await reconcile(pass.project, { commands }), [trial.id], options);
}

/** Catches up with the forge first, since the trial may have moved on. */
async function prepare(typed: string, options: Globals): Promise<{ pass: PassResult; trial: Trial }> {
  const pass = await reconcile(await openProject(options));
  return { pass, trial: await resolveTrial(pass.ledger, typed) };
}

async function commandOn({ project }: PassResult, { issue }: Trial, verb: string, argument = ""): Promise<Command> {
  return commandBy(await readPerson(project), verb, { thread: issue, argument });
}

/** Runs these trials' jobs and no others, and fails if one could not finish. */
async function advance({ project }: Reading, ids: string[], commands: Command[], options: Globals): Promise<void> {
  const isOwn = (job: Job) => job.kind === "trial" && ids.includes(job.trial);
  const pass = await drive(project, { commands, askedAt: project.now().toISOString() }, isOwn);
  await show(pass, ids, options);
  const failure = findTrialFailure(pass.stalled, ids);
  if (failure)
    throw new SkillmendError(
      "stalled",
      failure,
      '"skillmend trial run" goes on, and repeats what was left unfinished.',
    );
}

/** Prints each trial with its plan or its report, then fails if a command was refused. */
async function show(pass: PassResult, ids: string[], options: Globals): Promise<void> {
  const trials = await Promise.all(ids.map((id) => readTrial(pass.ledger, id)));
  const texts = await readTrialReports(pass.project, trials);
  for (const trial of trials.filter(isUnderReview)) {
    const parsed = await readProposedPlan(pass, trial);
    if (parsed && "value" in parsed)
      texts.set(trial.id, renderPlan(parsed.value, pass.config.budget.perCandidate).join("\n\n"));
  }
  await printTrials(pass.ledger, ids, options, texts);
  const refusal = findRefusal(pass);
  if (refusal) throw refusal;
}

function requireModel({ project }: Reading): void {
  if (!project.operator.model)
    throw new SkillmendError("no_model", "A trial's planner, users and analyst need a model.", "Set SKILLMEND_MODEL.");
}

function unusable({ file }: Trial, faults: string[]): SkillmendError {
  return new SkillmendError("bad_plan", `${file} cannot be run: ${faults.join("; ")}.`, "Mend it, and commit it.");
}
