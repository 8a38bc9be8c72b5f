import { getOrAdd } from "../base/collections.ts";
import { code } from "../base/text/markdown.ts";
import { wordsOf } from "../base/text/words.ts";
import type { ToolEvent } from "../evaluation/run-record.ts";
import type { Kind } from "../evidence/problem.ts";
import { follows, splitCommands } from "./commands.ts";
import type { Episode, Step } from "./episodes.ts";
import type { KnownSkill } from "./known-skills.ts";

/** What a report says. It never holds a transcript's words. */
export interface Complaint {
  kind: Kind;
  summary: string;
  observed: string;
  /** A signal has none. Without a model, an expectation becomes a line of the skill as it stands. */
  expected?: string;
}

/** Trouble that shows in an episode's structure, whatever was said. Repeats have the same summary. */
export interface Signal extends Complaint {
  /** The steps that show it. */
  steps: Step[];
}

/** The operating system's words, and those of the programs' own tools. */
const NOT_THERE = /No such file|ENOENT|not found|does not exist|Cannot find/i;

/** As in "Please redo that with…". A task takes more. */
const WORDS_TO_ASK = 3;

export function findSignals({ skill, before, steps }: Episode): Signal[] {
  const signals = findLateLoad(skill, before, steps);
  let [request, isLatest] = [steps.slice(0, 1), true];
  for (const [at, step] of steps.entries()) {
    if (step.type === "user") request = [step];
    else if (step.type === "skill") isLatest = step.name === skill.names[0];
    else if (step.type === "stopped" && isLatest) {
      const reply = steps.slice(at).find(({ type }) => type === "user");
      const shown = new Set([...request, ...steps.slice(Math.max(0, at - 1), at + 1), ...(reply ? [reply] : [])]);
      signals.push({ ...describeStop(skill, steps[at - 1]), steps: [...shown] });
    } else if (step.type === "tool" && isFailure(step) && !passesLater(step, steps.slice(at))) {
      const complaint = findMissingFile(skill, step) ?? findFailedCommand(skill, step);
      if (complaint) signals.push({ ...complaint, steps: [...request, step] });
    }
  }
  return signals;
}

/** A silent 1 is how `grep`, `test` and `diff -q` say no, and a negative code is a command that was killed. */
export function isFailure({ kind, exitCode, output }: ToolEvent): boolean {
  return exitCode !== null && exitCode > 0 && (kind !== "command" || exitCode > 1 || output.trim() !== "");
}

/** Then the command was right, and the work was not yet, as with a test that is written first. */
function passesLater({ input }: ToolEvent, later: Step[]): boolean {
  return later.some((step) => step.type === "tool" && step.exitCode === 0 && step.input === input);
}

function findMissingFile(skill: KnownSkill, { kind, input, output }: ToolEvent): Complaint | undefined {
  if (kind !== "read" && kind !== "command") return undefined;
  const errors = output.split("\n").filter((line) => NOT_THERE.test(line));
  if (errors.length === 0) return undefined;
  const words = (kind === "read" ? input : errors.join(" ")).replaceAll("\\", "/").split(/[\s"'`:,()]+/);
  const path = skill.paths.find((one) => words.some((word) => word === one || word.endsWith(`/${one}`)));
  // If the skill has it, it was added since, or the agent looked in the wrong place.
  if (!path || skill.files.some((file) => `/${file}`.endsWith(`/${path}`))) return undefined;
  return {
    kind: "task_failure",
    summary: `The file ${code(path)}, which the skill names, is missing`,
    observed: `The agent looked for ${code(path)}, and it was not there.`,
  };
}

const prescriptions = new WeakMap<KnownSkill, { text: string; words: string[] }[]>();

function findPrescribed(skill: KnownSkill, script: string): string | undefined {
  // The longest first, since it says most of what was run.
  const prescribed = getOrAdd(prescriptions, skill, () =>
    skill.commands
      .flatMap((text) => splitCommands(text).map((words) => ({ text, words })))
      .sort((a, b) => b.words.length - a.words.length),
  );
  const ran = splitCommands(script);
  return prescribed.find(({ words }) => ran.some((command) => follows(command, words)))?.text;
}

function findFailedCommand(skill: KnownSkill, { kind, input, exitCode }: ToolEvent): Complaint | undefined {
  if (kind !== "command") return undefined;
  const isScript = (path: string) => /(?:^|\/)scripts\//.test(path) && input.includes(path);
  const command = findPrescribed(skill, input) ?? skill.paths.find(isScript);
  if (!command) return undefined;
  return {
    kind: "tool_friction",
    summary: `The command ${code(command.slice(0, 120))}, which the skill prescribes, fails`,
    observed: `The agent ran it as the skill says, and it exited with ${exitCode}.`,
  };
}

function describeStop(skill: KnownSkill, last: Step | undefined): Complaint {
  const tool = last?.type === "tool" ? last : null;
  const command = tool?.kind === "command" && findPrescribed(skill, tool.input);
  const action = { command: "at a command", write: "at a change to a file", read: "at work", other: "at work" };
  return {
    kind: "user_correction",
    summary: `The user stopped the agent ${command ? `at ${code(command.slice(0, 120))}` : action[tool?.kind ?? "other"]}`,
    observed: "The agent was following the skill, and the user interrupted it or refused one of its actions.",
  };
}

/** The user named the skill, right after a request that was meant for it had been answered without it. */
function findLateLoad({ names, subject }: KnownSkill, before: Step[], [asked]: Step[]): Signal[] {
  const [request, answer] = [before[0], before.at(-1)];
  if (request?.type !== "user" || !answer || answer === request || asked?.type !== "user") return [];
  const said = asked.text.toLowerCase();
  const isNamed = (name: string) =>
    [`/${name}`, `$${name}`, `\`${name}\``].some((form) => said.includes(form)) ||
    (said.includes(name) && (name.includes("-") || /skill|技能/.test(said)));
  if (subject.size === 0 || !names.some(isNamed)) return [];
  const rest = names.reduce((text, name) => text.replaceAll(name, " "), said).replace(/skill|技能/g, " ");
  const isOnSubject = wordsOf(request.text).some((word) => subject.has(word));
  if (!isOnSubject && bringsTask(rest, request.text, subject)) return [];
  return [
    {
      kind: "scope_error",
      summary: "The skill was not loaded until the user asked for it by name",
      observed: "The agent answered a request without the skill. The user then had to name it.",
      steps: [request, answer, asked],
    },
  ];
}

/** Whether a message, less the skill's name, has a task of its own. If not, it can only mean the request before it. */
function bringsTask(message: string, request: string, subject: Set<string>): boolean {
  const [words, known] = [wordsOf(message), new Set(wordsOf(request))];
  const fresh = words.filter((word) => !known.has(word));
  // `/name` is a task by itself, unless the request is repeated after it.
  if (/^\s*[/$]/.test(message)) return fresh.length * 2 >= words.length;
  // Chinese comes as overlapping pairs of characters, about two to a word.
  const count = fresh.reduce((sum, word) => sum + (/\p{sc=Han}/u.test(word) ? 0.5 : 1), 0);
  const hasObject = /\w[./]\w/.test(message) || fresh.some((word) => /\d/.test(word));
  return count > WORDS_TO_ASK || hasObject || fresh.filter((word) => subject.has(word)).length > 1;
}
