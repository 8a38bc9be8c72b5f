import * as z from "zod";
import { SkillmendError } from "../base/errors.ts";
import { asStoredText } from "../base/text/stored.ts";
import type { EvaluationContext } from "../evaluation/context.ts";
import type { Run } from "../evaluation/run-record.ts";
import { ROOM_TO_THINK, asData, ask } from "../models/ask.ts";
import type { Model } from "../models/model.ts";
import type { Edit, ProposerAnswer } from "../skills/edit.ts";
import { DIFF_CHARACTERS, consult, type Investigation } from "./investigate/consult.ts";
import { startConversation } from "./investigate/conversation.ts";
import { renderOverview } from "./investigate/overview.ts";
import {
  AFTER_FAILURES,
  AFTER_LAST_TRY,
  AFTER_REPRODUCTION,
  REPRODUCE_FIRST,
  revisingSystem,
} from "./investigate/prompts.ts";
import { draftEditSchema, type DraftCandidate } from "./investigate/reply.ts";
import { settle } from "./investigate/settle.ts";
import { createTools, type ReadHistory } from "./investigate/tools.ts";
import { tryEdits } from "./investigate/try-edits.ts";
import { asPublicText } from "./public-text.ts";
import { accountFor, summarise, type Reproduction } from "./reproduce/account.ts";
import { renderAttempts, reproduceEach } from "./reproduce/attempts.ts";
import { renderRuns } from "./reproduce/render-runs.ts";
import type { Progress } from "./reproduce/reproduce.ts";
import type { SkillAtCommit } from "./skill-at-commit.ts";

const WHAT_WOULD_HELP = "What exactly did you ask, and of which agent and model?";

export interface FixRequest {
  /** The skill and the file that the feedback was routed to. */
  skillAt: SkillAtCommit;
  file: string;
  /** Each reporter's words, redacted. */
  feedback: string[];
  /** One line for each earlier edit that must not come back. */
  vetoes: string[];
  /** For a further try: the one problem to answer. */
  focus: string | null;
  readHistory: ReadHistory;
  /** Whether cases that are drafted from this feedback may be given to the agent. */
  mayRun: boolean;
  /** Runs that have shown the fault already. Their cases can no longer prove a gain. */
  failures?: Run[];
  /** An edit that failed its evaluation, with failing runs of it. Their cases can no longer prove a gain. */
  lastTry?: { diff: string; reason: string; runs: Run[] };
  progress?: Progress;
}

/** Finds the cause of a reported fault, reproduces it if it is one of behaviour, and gives edits that apply. */
export async function proposeFix(
  context: EvaluationContext,
  request: FixRequest,
): Promise<ProposerAnswer & { reproduction?: Reproduction }> {
  const { skillAt, focus, failures = [], lastTry } = request;
  const model = modelOf(context);
  const report = request.feedback.join("\n\n");
  const proposer = startConversation(model, createTools(context, skillAt, request.readHistory));
  const investigation: Investigation = { proposer, skillAt, report };
  const reproducesFirst = request.mayRun && failures.length === 0 && !lastTry;
  const select = (drafts: DraftCandidate[]) => drafts.slice(0, focus ? 1 : undefined);

  const overview = await renderOverview(skillAt, [request.file], report);
  const prompt = [...overview, renderRequest(request), ...(reproducesFirst ? [REPRODUCE_FIRST] : [])].join("\n\n");
  const first = await consult(investigation, { prompt, reproducesFirst, select });
  const candidates = first.outcome === "edit" ? first.candidates : [];
  const attempts = await reproduceEach(context, model, investigation, candidates, request.progress);
  if (first.outcome !== "edit" || attempts.size === 0) return settle(investigation, first, select);

  const reproduction = await accountFor([...attempts.values()], report);
  const unseen = [...attempts].filter(([, { result }]) => result === "not_seen");
  const left = first.candidates.length - unseen.length;
  if (left === 0) {
    const note = ["Could not reproduce.", reproduction.summary, first.note, WHAT_WOULD_HELP].filter(Boolean).join(" ");
    return { outcome: "needs_detail", note, reproduction };
  }
  const selectLeft = (drafts: DraftCandidate[]) =>
    drafts.filter(({ problem }) => !unseen.some(([{ draft }]) => draft.problem === problem)).slice(0, left);
  const second = await consult(investigation, {
    prompt: [...renderAttempts(attempts), AFTER_REPRODUCTION].join("\n\n"),
    select: selectLeft,
  });
  const gaps = unseen.map(
    async ([{ draft }, attempt]) =>
      `Could not reproduce: ${await asPublicText(draft.problem, report, 200)} ${await summarise(attempt, report)}`,
  );
  return { ...(await settle(investigation, second, selectLeft, await Promise.all(gaps))), reproduction };
}

function renderRequest({ vetoes, feedback, failures = [], lastTry, focus }: FixRequest): string {
  const parts = [
    vetoes.length > 0 &&
      `These edits were turned down. Offer none of them again.\n${asData("vetoed_edits", vetoes.join("\n"))}`,
    ...feedback.map((text) => asData("feedback", text)),
    failures.length > 0 && `${AFTER_FAILURES}\n${renderRuns(failures)}`,
    lastTry &&
      [
        AFTER_LAST_TRY,
        asData("failed_edit", lastTry.diff.slice(0, DIFF_CHARACTERS).toWellFormed()),
        asData("verdict", lastTry.reason),
        renderRuns(lastTry.runs),
      ].join("\n"),
    focus && `Give one candidate, for:\n${asData("problem", focus)}`,
  ];
  return parts.filter(Boolean).join("\n\n");
}

/** `skillAt` holds the candidate's present version. It throws `unsupported` for an edit that only a person can make. */
export async function reviseWithModel(
  context: EvaluationContext,
  skillAt: SkillAtCommit,
  review: { diff: string; targets: string[]; points: string[]; readHistory: ReadHistory },
): Promise<{ edits: Edit[]; answers: string[] }> {
  const points = review.points.map((point, index) => `${index + 1}. ${point}`).join("\n");
  const overview = await renderOverview(skillAt, review.targets, points);
  const proposer = startConversation(modelOf(context), createTools(context, skillAt, review.readHistory));
  const { tried, answers } = await ask(proposer, {
    role: "proposer",
    system: revisingSystem(skillAt),
    prompt: [...overview, asData("pending_edit", review.diff), asData("points", points)].join("\n\n"),
    schema: z.object({ edits: z.array(draftEditSchema), answers: z.array(z.string()) }),
    maxOutputTokens: ROOM_TO_THINK,
    async accept({ edits, answers }) {
      if (answers.length !== review.points.length) throw new Error(`Give exactly ${review.points.length} answers.`);
      return { tried: edits.length > 0 ? await tryEdits(skillAt, edits) : { edits: [] }, answers };
    },
  });
  if ("refusal" in tried) throw tried.refusal;
  return { edits: tried.edits, answers: await Promise.all(answers.map((answer) => asStoredText(answer, 400))) };
}

function modelOf({ model }: EvaluationContext): Model {
  if (model) return model;
  throw new SkillmendError("no_model", "No model is set to write the edit.", "Set SKILLMEND_MODEL.");
}
