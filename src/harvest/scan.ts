import { messageOf } from "../base/errors.ts";
import { hashOf } from "../base/ids.ts";
import { LIMITS } from "../base/limits.ts";
import { SignalDrafts } from "./drafts.ts";
import { followSkills, type Episode } from "./episodes.ts";
import { textsOf } from "./excerpt.ts";
import type { KnownSkill } from "./known-skills.ts";
import type { Memory } from "./memory.ts";
import { isFailure } from "./signals.ts";
import type { Source } from "./transcripts/places.ts";
import { readSource, type Counts, type Listener } from "./transcripts/read.ts";

/** Such as `/quit`, which says nothing of the work. */
const BARE_COMMAND = /^\/[\w:-]+\s*$/;

/** Reads every source once. With a model, episodes are kept for it; with none, only their signals are. */
export async function scan(
  sources: Source[],
  skills: ReadonlyMap<string, KnownSkill>,
  memory: Memory,
  hasModel: boolean,
) {
  const counts: Counts = { conversations: 0, unreadableLines: 0, otherLines: 0 };
  const skipped: { path: string; reason: string }[] = [];
  const signals = new SignalDrafts(memory);
  const episodes = new Map<string, Episode>();
  const unanswered = new Set(memory.findings.map(({ episode }) => episode));
  const judged = new Map<string, Episode>();
  let [waiting, characters] = [0, 0];
  function keep(episode: Episode): void {
    const id = (hasModel || unanswered.size > 0) && mayShowTrouble(episode) && episodeIdOf(episode);
    if (id && unanswered.has(id)) return void judged.set(id, episode);
    if (!hasModel) return signals.add(episode);
    if (!id || memory.has(id) || episodes.has(id)) return;
    if (episodes.size >= LIMITS.excerptsPerHarvest || characters >= LIMITS.excerptCharactersPerHarvest) waiting++;
    else {
      episodes.set(id, episode);
      const steps = new Set([...episode.earlier, ...episode.before, ...episode.steps]);
      characters += [...steps].flatMap(textsOf).reduce((sum, { length }) => sum + length, 0);
    }
  }
  const conversations = new Set<string>();
  function listen(transcript: string): Listener {
    const listener = followSkills(transcript, skills, keep);
    return {
      ...listener,
      identify(conversation) {
        // A copy or a fork is no further conversation.
        if (conversations.has(conversation)) counts.conversations--;
        conversations.add(conversation);
        listener.identify?.(conversation);
      },
    };
  }
  for (const source of sources) {
    await readSource(source, counts, listen).catch((error: unknown) =>
      skipped.push({ path: source.path, reason: messageOf(error) }),
    );
  }
  return { counts, skipped, signals, episodes: [...episodes.values()], judged, waiting };
}

export type Scan = Awaited<ReturnType<typeof scan>>;

/** An episode that has grown is another, and is read again. */
export function episodeIdOf({ conversation, skill, steps }: Episode): string {
  return hashOf(conversation, skill.path, steps).slice(0, 12);
}

/** A lone turn in which nothing failed and nobody spoke again is not worth a model's time, or its user's privacy. */
function mayShowTrouble({ before, steps }: Episode): boolean {
  const isTelling = steps.some(
    (step, at) =>
      (step.type === "user" && at > 0 && !BARE_COMMAND.test(step.text)) ||
      step.type === "stopped" ||
      (step.type === "tool" && isFailure(step)),
  );
  return isTelling || before.length > 0;
}
