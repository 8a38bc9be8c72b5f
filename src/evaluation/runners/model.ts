import { isUtf8 } from "node:buffer";
import { posix } from "node:path";
import { asData } from "../../models/ask.ts";
import type { Message, Model } from "../../models/model.ts";
import { SkillmendError } from "../../records/errors.ts";
import { LIMITS } from "../../records/limits.ts";
import type { InputFile } from "../cases/case.ts";
import type { Version } from "../lab.ts";
import { nameInside, readContents, readEntry, type Contents } from "./contents.ts";

const MAX_ANSWER_TOKENS = 4096;
const MAX_LISTED_FILES = 200;

export async function answerByModel(
  model: Model,
  version: Version,
  messages: Message[],
  inputs: InputFile[],
): Promise<string> {
  const [entry, others] = await Promise.all([readEntry(version), readContents(version)]);
  // Cutting it short could hide the very edit under test.
  if (entry.length > LIMITS.promptSkillCharacters) {
    const cause = `${version.skill.entry} is over ${LIMITS.promptSkillCharacters} characters.`;
    throw new SkillmendError("too_large", cause, "Move parts of it to reference files, or set SKILLMEND_AGENT.");
  }
  others.delete(nameInside(version, version.skill.entry));
  const listed = [...others.keys()].slice(0, MAX_LISTED_FILES).join("\n");
  const system = [
    "You are an assistant. Follow this skill as you answer the user.",
    asData("skill", entry),
    ...(listed ? [`Where the skill refers to one of these files, read it with the read_file tool:\n${listed}`] : []),
  ].join("\n\n");
  const reply = await model.complete({
    role: "agent",
    system,
    messages: messages.map((each, turn) =>
      turn === 0 ? { ...each, content: withInputs(each.content, inputs) } : each,
    ),
    maxOutputTokens: MAX_ANSWER_TOKENS,
    readFile: listed ? (path) => readOther(version, others, path) : undefined,
  });
  const answer = reply.text.replace(/^\s*<think>.*?(?:<\/think>|$)/s, "");
  if (reply.cutOff && !answer.trim()) {
    throw new SkillmendError(
      "bad_reply",
      "The model ran out of tokens before it answered.",
      "Set another SKILLMEND_MODEL.",
    );
  }
  return answer;
}

/** A prompt with its input files, for a reader who has no disk. */
export function withInputs(prompt: string, inputs: InputFile[]): string {
  const shown = inputs.map(
    ({ name, bytes }) => `${name}:\n${asData("file", isUtf8(bytes) ? String(bytes) : "(binary)")}`,
  );
  return [prompt, ...shown].join("\n\n");
}

async function readOther(version: Version, others: Contents, asked: string): Promise<string> {
  const name = posix.normalize(asked.trim().split("#")[0]!);
  const path = others.get(name) ?? others.get(nameInside(version, name));
  if (path === undefined) return "The skill has no such file.";
  const bytes = await version.files.readBytes(path);
  if (!isUtf8(bytes)) return "That file is not text.";
  const text = String(bytes);
  const limit = LIMITS.promptSkillCharacters;
  return text.length > limit ? `${text.slice(0, limit)}\n(The file is cut short here.)` : text;
}
