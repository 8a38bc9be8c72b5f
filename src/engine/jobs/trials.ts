import { SkillmendError, hasCode } from "../../base/errors.ts";
import { plain } from "../../base/text/markdown.ts";
import { redact } from "../../base/text/redact.ts";
import { asDataCommit } from "../../ledger/data-commit.ts";
import { transcriptSchema, type Ending, type Trial } from "../../ledger/records/trial.ts";
import type { Model } from "../../models/model.ts";
import type { Command } from "../../plan/command.ts";
import { renderAnswers } from "../../plan/render/replies.ts";
import { done, moveBranch, record, refuse, type Job, type Plan, type Step } from "../../plan/steps.ts";
import { cancelTrial, recordTrial } from "../../plan/trials.ts";
import { resolveSkill } from "../../skills/catalog.ts";
import { analyse } from "../../trials/analyst.ts";
import { converse } from "../../trials/converse.ts";
import { redactRequest } from "../../trials/form.ts";
import { OUTBOX, planBranch, transcriptBranch, transcriptName } from "../../trials/places.ts";
import type { TrialRequest } from "../../trials/plan-file.ts";
import { readExcerpt, rewritePlan, writePlan } from "../../trials/planner.ts";
import { renderTranscript } from "../../trials/render/conversation.ts";
import { renderFinding, renderReport } from "../../trials/render/report.ts";
import { decideTurns, scheduleOf } from "../../trials/schedule.ts";
import { writePullCommit } from "../commits.ts";
import type { Context } from "../read/facts.ts";
import { readPlan, readProposedPlan, readTrialFiles } from "../read/trials.ts";
import { DAILY_CAP } from "./caps.ts";
import type { JobTools } from "./paid.ts";

type TextFile = { path: string; text: string };

export async function runTrialStep(context: Context, job: Job & { kind: "trial" }, tools: JobTools): Promise<Plan> {
  const { trial: id, step } = job;
  const { trial, request } = context.trials.find((view) => view.trial.id === id)!;
  if (step === "converse") return holdConversation(context, trial, tools);
  if (step === "analyse") return report(context, trial, tools.model!);
  if (step !== "plan") return revise(context, trial, step, tools.model!);
  const asked = await redactRequest((request as { value: TrialRequest }).value);
  const text = await writePlan(tools.model!, context.tree, asked);
  const head = await commitPlan(context, context.tree.commit, `Plan trial ${id}`, { path: trial.file, text });
  const move = moveBranch(context, planBranch(id), head);
  return [move, recordTrial({ ...trial, skill: asked.skill, state: "pending_approval", branch: { head } })];
}

/** Revises the plan as its branch has it, in a commit on top, so that a person's own edits are built on. */
async function revise(context: Context, trial: Trial, command: Command, model: Model): Promise<Plan> {
  const { id, file } = trial;
  const [from, parsed] = [context.branches.get(planBranch(id)), await readProposedPlan(context, trial)];
  if (!from || !parsed) return refuse(command, "The plan's branch is gone.");
  if ("faults" in parsed)
    return refuse(command, `Mend the file on the branch first: ${plain(parsed.faults[0] ?? "")}.`);
  const tree = await context.project.repository.readTree(from);
  const { text, answers } = await rewritePlan(model, tree, file, parsed.value, command.points ?? [command.argument]);
  if (text === null) return refuse(command, renderAnswers("Nothing was changed.", answers));
  const head = await commitPlan(context, from, `Revise the plan of trial ${id}`, { path: file, text });
  const move = moveBranch(context, planBranch(id), head);
  const branch = { head: from === trial.branch?.head ? head : null };
  const reply = done(command, renderAnswers("The plan is revised, and waits for approval.", answers));
  return [move, recordTrial({ ...trial, state: "pending_approval", branch }), ...reply];
}

/** One that is interrupted keeps its turns, and goes on from there. */
async function holdConversation(context: Context, trial: Trial, tools: JobTools): Promise<Plan> {
  const conversations = context.ledger.all("conversations", trial.id);
  const [{ file, version }, held] = await Promise.all([readApproved(context, trial), conversations]);
  const session = scheduleOf(file.plan)[held.length]!;
  const number = held.length + 1;
  const name = transcriptName(number);
  const [{ turns = [] } = {}] = await readTrialFiles(context, trial, [name], transcriptSchema);
  let ending: Ending | null = null;
  tools.readProgress = async () => {
    if (turns.length === 0) return [];
    const [persona, goal] = [await redact(session.persona.name), await redact(session.goal)];
    const transcript = { number, persona, goal, turns: [...turns], ending };
    const ended = ending ? [record("conversations", trial.id, { turns: turns.length, ending })] : [];
    return [await store(context, trial, name, transcript, renderTranscript(transcript)), ...ended];
  };
  try {
    const limit = decideTurns(file.plan, session, held);
    ending = (await converse(tools, { file, version, session }, turns, limit.turns)) ?? limit.ending;
    return [];
  } catch (error) {
    // Waiting clears the daily cap, but neither the trial's own nor a model that has lost the thread.
    const isSpent = hasCode(error, "budget") && tools.budget.reached !== DAILY_CAP;
    if (!isSpent && (!hasCode(error, "bad_reply") || turns.length === 0)) throw error;
    ending = "cut_short";
    const reason = `The conversations ended at the ${tools.budget.reached} cap.`;
    return isSpent ? [recordTrial({ ...trial, reason })] : [];
  }
}

/** Has the analyst read the conversations. The scores go to the ledger, and the words wait to be posted. */
async function report(context: Context, trial: Trial, model: Model): Promise<Plan> {
  const names = trial.due.map((_, index) => transcriptName(index + 1));
  const transcripts = await readTrialFiles(context, trial, names, transcriptSchema);
  if (transcripts.length === 0)
    return [cancelTrial(trial, `There is no conversation to report on. ${trial.reason ?? "Their branch is gone."}`)];
  const { file, version } = await readApproved(context, trial);
  const analysis = await analyse(model, file, await readExcerpt(version.files, file.skill), transcripts);
  const findings = analysis.findings.map((finding) => renderFinding(file.skill, finding));
  return [
    await store(context, trial, OUTBOX, { report: renderReport(trial, file, analysis, transcripts), findings }),
    record("analyses", trial.id, { ...analysis, findings: findings.length }),
    recordTrial({ ...trial, state: "completed" }),
  ];
}

/** The plan and the skill as they were approved, whatever has become of them since. */
async function readApproved({ project }: Context, trial: Trial) {
  const files = await project.repository.readTree(trial.approval?.commit ?? "");
  const parsed = await readPlan(files, trial.file);
  if ("faults" in parsed)
    throw new SkillmendError("limit", `${trial.file} can no longer be run: ${parsed.faults[0]}.`, "Cancel the trial.");
  return { file: parsed.value, version: { files, skill: resolveSkill(files, parsed.value.skill) } };
}

/** `page` is the same for people to read. */
async function store(context: Context, { id }: Trial, name: string, content: unknown, page?: string): Promise<Step> {
  const branch = transcriptBranch(id);
  const json = { path: `${name}.json`, text: `${JSON.stringify(content, null, 2)}\n` };
  const files = page ? [json, { path: `${name}.md`, text: page }] : [json];
  const data = asDataCommit(commitOf(context, context.branches.get(branch), `Keep ${name} of trial ${id}`, files));
  const [head = ""] = await context.project.repository.writeCommits([data]);
  return moveBranch(context, branch, head);
}

function commitPlan(seen: Context, parent: string, message: string, file: TextFile): Promise<string> {
  return writePullCommit(seen, commitOf(seen, parent, message, [file]));
}

function commitOf({ now }: Context, parent: string | undefined, message: string, texts: TextFile[]) {
  const files = texts.map(({ path, text }) => ({ path, mode: "100644", after: Buffer.from(text) }));
  return { parents: parent ? [parent] : [], message, time: now, files };
}
