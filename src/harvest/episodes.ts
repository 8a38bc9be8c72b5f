import type { ToolEvent } from "../evaluation/run-record.ts";
import { shorten } from "../evaluation/transcript.ts";
import type { KnownSkill } from "./known-skills.ts";
import type { Step } from "./transcripts/format.ts";
import type { Listener } from "./transcripts/read.ts";

export type { Step };

/** A few turns of a conversation in which one skill was in use. */
export interface Episode {
  /** The same for a transcript that was moved, copied or forked. */
  conversation: string;
  transcript: string;
  skill: KnownSkill;
  /** What the user said before. It is never shown, but may tell that a word is a secret. */
  earlier: Step[];
  /** The turn before the skill was first loaded. */
  before: Step[];
  /** The turns, and then the user's next message. */
  steps: Step[];
}

/** No transcript says when a skill stops mattering. */
const TURNS_IN_USE = 8;
const TURNS_PER_EPISODE = 4;
const STEPS_PER_TURN = 30;
const REQUESTS_REMEMBERED = 20;
/** Characters kept of a text. Redaction needs more of it than is shown. */
const ROOM = { message: 4000, input: 1500, failure: 2000, output: 800 };

/** `/name` opens a message, and `$name` may stand anywhere in it. */
const INVOCATION = /(?:^\/|(?<![\w$])\$)([\p{L}\p{N}_:-]+)/gu;
const ENTRY = /([^\s/\\"']{1,100})[/\\]SKILL\.md/g;

interface Use extends Pick<Episode, "skill" | "before" | "steps"> {
  turnsLeft: number;
  turns: number;
}

/** Cuts a conversation into episodes as it is read, and holds no more than a few turns. */
export function followSkills(
  transcript: string,
  skills: ReadonlyMap<string, KnownSkill>,
  onEpisode: (episode: Episode) => void,
): Listener {
  let conversation = transcript;
  const requests: Step[] = [];
  const uses = new Map<KnownSkill, Use>();
  const everLoaded = new Set<KnownSkill>();
  let [previous, turn]: [Step[], Step[]] = [[], []];
  // A plugin's skill is called `plugin:name`.
  const find = (name: string) => skills.get(name.slice(name.lastIndexOf(":") + 1).toLowerCase());
  const findAll = (text: string, pattern: RegExp) =>
    [...text.matchAll(pattern)].flatMap(([, name]) => find(name!) ?? []);

  function load(skill: KnownSkill): void {
    if (turn.some((step) => step.type === "skill" && step.name === skill.names[0])) return;
    turn.push({ type: "skill", name: skill.names[0]! });
    const before = everLoaded.has(skill) ? [] : previous;
    const use = uses.get(skill) ?? { skill, before, steps: [], turns: 0 };
    uses.set(skill, { ...use, turnsLeft: TURNS_IN_USE });
    everLoaded.add(skill);
  }

  function endTurn(next: Step[]): void {
    for (const use of uses.values()) {
      const { skill, before, steps } = use;
      steps.push(...turn);
      const isOver = --use.turnsLeft === 0 || next.length === 0;
      if (++use.turns < TURNS_PER_EPISODE && !isOver) continue;
      onEpisode({ conversation, transcript, skill, earlier: [...requests], before, steps: [...steps, ...next] });
      if (isOver) uses.delete(skill);
      else Object.assign(use, { before: [], steps: [], turns: 0 });
    }
    [previous, turn] = [turn, next];
    if (requests.push(...next) > REQUESTS_REMEMBERED) requests.shift();
  }

  function add(step: Step): void {
    turn.push(step);
    if (turn.length <= STEPS_PER_TURN) return;
    // What went well in the middle of a long turn says least.
    const dull = turn.findIndex(
      (one, at) => at > 2 && (one.type === "assistant" || (one.type === "tool" && one.exitCode === 0)),
    );
    const isRecent = dull < 0 || dull > STEPS_PER_TURN - 5;
    turn.splice(isRecent ? STEPS_PER_TURN / 2 : dull, 1);
  }

  function takeTool(event: ToolEvent): void {
    const entries =
      event.exitCode === 0 && event.input.includes("SKILL.md") ? findAll(event.input.slice(0, ROOM.input), ENTRY) : [];
    // Whoever edits a skill has read it as a file, and not to follow it.
    if (event.kind === "write") for (const skill of entries) uses.delete(skill);
    // A listing names the file too, but does not print its frontmatter.
    else if (entries.length > 0 && (event.kind === "read" || event.output.includes("description:")))
      return entries.forEach(load);
    const output = event.exitCode
      ? shorten(event.output, ROOM.failure)
      : event.kind === "command"
        ? shorten(event.output, ROOM.output)
        : "";
    add({ ...event, input: shorten(event.input, ROOM.input), output });
  }

  return {
    identify: (id) => void (conversation = id),
    take(event) {
      if (event.type === "tool") takeTool(event);
      else if (event.type === "skill") {
        const skill = find(event.name);
        if (skill) load(skill);
        else add(event);
      } else if (event.type === "stopped") {
        if (turn.at(-1)?.type !== "stopped") add(event);
      } else if (event.text.trim()) {
        const step = { type: event.type, text: shorten(event.text, ROOM.message) };
        if (step.type === "assistant") return add(step);
        endTurn([step]);
        findAll(step.text, INVOCATION).forEach(load);
      }
    },
    end: () => endTurn([]),
  };
}
