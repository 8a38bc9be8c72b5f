import pLimit from "p-limit";
import { groupBy } from "../base/collections.ts";
import { hasCode } from "../base/errors.ts";
import type { Model } from "../models/model.ts";
import { askAnalyst } from "./analyst.ts";
import { standingIdOf, type Draft } from "./drafts.ts";
import type { Episode, Step } from "./episodes.ts";
import { FOR_A_MODEL, renderSteps } from "./excerpt.ts";
import { incidentIdsIn } from "./incidents.ts";
import type { KnownSkill } from "./known-skills.ts";
import { signalIdOf, type Finding, type Memory } from "./memory.ts";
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
  lines: string[];
}

interface Progress {
  /** The drafts so far, which repeats join. */
  drafts?: Draft[];
  /** Called after each batch, even one that failed, with what is new. */
  onJudged?: (findings: Finding[], settled: string[]) => void;
}

/** The drafts that an earlier run paid for, and got no answer to. */
export function restoreDrafts(judged: ReadonlyMap<string, Episode>, memory: Memory): Draft[] {
  const drafts: Draft[] = [];
  for (const finding of memory.findings) {
    const episode = judged.get(finding.episode);
    if (episode) addToDrafts(drafts, episode, finding);
  }
  return drafts;
}

/** Has a model judge episodes, several of one skill to a call. A skill's calls go in turn, so that repeats are grouped. */
export async function analyse(
  model: Model,
  episodes: Episode[],
  memory: Memory,
  concurrency: number,
  { drafts = [], onJudged }: Progress = {},
): Promise<Analysis> {
  const analysis: Analysis = { drafts: [...drafts], settled: [], unread: [], failure: null };
  let isUnavailable = false;
  // Redaction makes many copies of an episode's text.
  const oneAtATime = pLimit(1);
  async function analyseSkill([skill, own]: [KnownSkill, Episode[]]): Promise<void> {
    for (const batch of inBatches(await oneAtATime.map(own, excerptOf))) {
      try {
        if (isUnavailable) analysis.unread.push(...batch.map(({ episode }) => episode));
        else {
          const { findings, settled } = await judge(model, { skill, memory, batch }, analysis.drafts);
          analysis.settled.push(...settled);
          onJudged?.(findings, settled);
        }
      } catch (error) {
        onJudged?.([], []);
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

/** Of the turn before, the request and its outcome are enough. */
function stepsOf({ before, steps }: Episode): Step[] {
  return [...before.filter((_, at, all) => at === 0 || at >= all.length - 4), ...steps];
}

async function excerptOf(episode: Episode): Promise<Excerpt> {
  return { episode, lines: await renderSteps(stepsOf(episode), FOR_A_MODEL, episode) };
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

async function judge(model: Model, asked: { skill: KnownSkill; memory: Memory; batch: Excerpt[] }, drafts: Draft[]) {
  const { skill, memory, batch } = asked;
  const old = new Map(memory.problemsOf(skill).map((summary, at) => [`old-${at + 1}`, summary]));
  const accounts = new Map<string, Finding["account"]>(
    drafts.filter((draft) => draft.skill === skill).map((draft, at) => [`open-${at + 1}`, accountOf(draft)]),
  );
  const known = new Map([...old, ...[...accounts].map(([key, { summary }]) => [key, summary] as const)]);
  const excerpts = batch.map(({ lines }) => lines);
  const { verdicts, problems } = await askAnalyst(model, skill, excerpts, known);

  // The model's words for an incident differ from a signal's, and from its own of another day. The steps do not.
  const repeats = verdicts.filter(({ excerpt, lines }) => {
    const { episode } = batch[excerpt - 1]!;
    return incidentIdsIn(episode, shownOf(episode, lines)).some((id) => memory.has(id));
  });
  const news = verdicts.filter((one) => one.problem !== "" && !old.has(one.problem) && !repeats.includes(one));
  const [findings, settled]: [Finding[], string[]] = [[], []];
  for (const [index, { episode }] of batch.entries()) {
    const faults = news.filter(({ excerpt }) => excerpt === index + 1);
    if (faults.length === 0) settled.push(...idsOf(episode));
    for (const { problem: key, lines } of faults) {
      const described = problems.find((one) => one.key === key)!;
      const account = accounts.get(key) ?? (await inOwnWords(described, excerpts.flat().join("\n"), skill));
      accounts.set(key, account);
      findings.push({ episode: episodeIdOf(episode), skill: skill.path, lines, account });
      addToDrafts(drafts, episode, findings.at(-1)!);
    }
  }
  return { findings, settled };
}

/** A draft holds a transcript's steps too, which must not be kept. */
function accountOf({ kind, summary, observed, expected, case: reported }: Draft): Finding["account"] {
  return { kind, summary, observed, expected, case: reported };
}

function shownOf(episode: Episode, lines: number[]): Step[] {
  const chosen = stepsOf(episode).filter((_, at) => lines.includes(at + 1));
  return (chosen.length > 0 ? chosen : episode.steps).slice(-LINES_SHOWN);
}

function idsOf(episode: Episode): string[] {
  const { conversation, skill } = episode;
  return [episodeIdOf(episode), ...findSignals(episode).map(({ summary }) => signalIdOf(conversation, skill, summary))];
}

function addToDrafts(drafts: Draft[], episode: Episode, { account, lines }: Finding): void {
  const { skill, conversation, transcript } = episode;
  const shown = shownOf(episode, lines);
  let draft = drafts.find(
    (one) => one.skill === skill && one.summary === account.summary && one.observed === account.observed,
  );
  if (!draft)
    drafts.push((draft = { ...account, skill, episode, steps: shown, conversations: new Map(), ids: new Set() }));
  const covered = findSignals(episode).filter(({ steps }) =>
    steps.some((step) => step.type !== "user" && shown.includes(step)),
  );
  const standing = covered.map((signal) => standingIdOf(skill, signal));
  draft.conversations.set(conversation, transcript);
  for (const id of [...idsOf(episode), ...standing, ...incidentIdsIn(episode, shown)]) draft.ids.add(id);
}
