import pLimit from "p-limit";
import { groupBy } from "../base/collections.ts";
import { hasCode } from "../base/errors.ts";
import type { Model } from "../models/model.ts";
import { askAnalyst } from "./analyst.ts";
import { standingIdOf, type Draft } from "./drafts.ts";
import type { Episode, Step } from "./episodes.ts";
import { FOR_A_MODEL, renderSteps } from "./excerpt.ts";
import type { KnownSkill } from "./known-skills.ts";
import { signalIdOf, type Memory } from "./memory.ts";
import { inOwnWords } from "./own-words.ts";
import { episodeIdOf } from "./scan.ts";
import { findSignals } from "./signals.ts";

const EXCERPTS_PER_CALL = 8;
const CHARACTERS_PER_CALL = 40_000;
const LINES_SHOWN = 6;

export interface Analysis {
  drafts: Draft[];
  /** What showed no fault, or only one that was offered before. */
  settled: string[];
  /** What the model did not get to judge, and why. */
  unread: Episode[];
  failure: string | null;
}

interface Excerpt {
  episode: Episode;
  steps: Step[];
  lines: string[];
}

/** Has a model judge episodes, several of one skill to a call. A skill's calls go in turn, so that repeats are grouped. */
export async function analyse(
  model: Model,
  episodes: Episode[],
  memory: Memory,
  concurrency: number,
): Promise<Analysis> {
  const analysis: Analysis = { drafts: [], settled: [], unread: [], failure: null };
  let isUnavailable = false;
  // Redaction makes many copies of an episode's text.
  const oneAtATime = pLimit(1);
  async function analyseSkill([skill, own]: [KnownSkill, Episode[]]): Promise<void> {
    const earlier = memory.problemsOf(skill);
    for (const batch of inBatches(await oneAtATime.map(own, excerptOf))) {
      try {
        if (isUnavailable) analysis.unread.push(...batch.map(({ episode }) => episode));
        else await judge(model, { skill, earlier, batch }, analysis);
      } catch (error) {
        if (!hasCode(error, "bad_reply", "budget", "model_unavailable")) throw error;
        isUnavailable ||= error.code !== "bad_reply";
        analysis.failure = error.message;
        analysis.unread.push(...batch.map(({ episode }) => episode));
      }
    }
  }
  await pLimit(concurrency).map([...groupBy(episodes, ({ skill }) => skill)], analyseSkill);
  return analysis;
}

async function excerptOf(episode: Episode): Promise<Excerpt> {
  // Of the turn before, the request and its outcome are enough.
  const steps = [...episode.before.filter((_, at, all) => at === 0 || at >= all.length - 4), ...episode.steps];
  return { episode, steps, lines: await renderSteps(steps, FOR_A_MODEL, episode) };
}

function inBatches(excerpts: Excerpt[]): Excerpt[][] {
  const batches: Excerpt[][] = [];
  let room = 0;
  for (const excerpt of excerpts) {
    const size = excerpt.lines.join("\n").length;
    if (size > room || batches.at(-1)!.length === EXCERPTS_PER_CALL) {
      batches.push([]);
      room = CHARACTERS_PER_CALL;
    }
    batches.at(-1)!.push(excerpt);
    room -= size;
  }
  return batches;
}

async function judge(
  model: Model,
  asked: { skill: KnownSkill; earlier: string[]; batch: Excerpt[] },
  analysis: Analysis,
) {
  const { skill, earlier, batch } = asked;
  const drafts = new Map(
    analysis.drafts.filter((draft) => draft.skill === skill).map((draft, at) => [`open-${at + 1}`, draft]),
  );
  const known = new Map(earlier.map((summary, at) => [`old-${at + 1}`, summary]));
  for (const [key, { summary }] of drafts) known.set(key, summary);
  const excerpts = batch.map(({ lines }) => lines);
  const { verdicts, problems } = await askAnalyst(model, skill, excerpts, known);

  for (const [index, { episode, steps }] of batch.entries()) {
    const { conversation } = episode;
    const signals = findSignals(episode);
    const ids = [episodeIdOf(episode), ...signals.map(({ summary }) => signalIdOf(conversation, skill, summary))];
    const isNews = (key: string) => key !== "" && (drafts.has(key) || !known.has(key));
    const faults = verdicts.filter(({ excerpt, problem }) => excerpt === index + 1 && isNews(problem));
    if (faults.length === 0) analysis.settled.push(...ids);
    for (const { problem: key, lines } of faults) {
      const chosen = steps.filter((_, at) => lines.includes(at + 1));
      const shown = (chosen.length > 0 ? chosen : episode.steps).slice(-LINES_SHOWN);
      if (!drafts.has(key)) {
        const described = await inOwnWords(
          problems.find((one) => one.key === key)!,
          excerpts.flat().join("\n"),
          skill,
        );
        drafts.set(key, { ...described, skill, episode, steps: shown, conversations: new Map(), ids: new Set() });
        analysis.drafts.push(drafts.get(key)!);
      }
      const covered = signals.filter((signal) =>
        signal.steps.some((step) => step.type !== "user" && shown.includes(step)),
      );
      const draft = drafts.get(key)!;
      draft.conversations.set(conversation, episode.transcript);
      for (const id of [...ids, ...covered.map((signal) => standingIdOf(skill, signal))]) draft.ids.add(id);
    }
  }
}
