import { stripVTControlCharacters } from "node:util";
import { redactTogether } from "../base/text/redact.ts";
import { visibleText } from "../base/text/visible.ts";
import type { Episode, Step } from "./episodes.ts";

/** Characters of one message, and of a tool's input or output. */
export interface Room {
  message: number;
  tool: number;
}

export const FOR_PEOPLE: Room = { message: 300, tool: 200 };
export const FOR_A_MODEL: Room = { message: 1500, tool: 500 };

/** Where a long text was shortened: on reading, by Codex, or by Claude Code. */
const CUT =
  /\n\(\d+ characters left out\)\n|…\d+ (?:tokens|chars) truncated…|\n*\.\.\. \[\d+ characters truncated\] \.\.\.\n*/;
/** No quoted secret is longer. */
const MARGIN = 200;
/** The rest of a line, and the lines that continue it. What marks them as a secret may be lost in the cut. */
const AFTER_A_CUT = /^.*(?:\n(?:[ \t]|(?<=[\\:]\n)).*){0,2}/;
/** The lines of a key, which are not recognised without its first. */
const ENCODED = /(?<![A-Za-z\d+/])(?:[A-Za-z\d+/]{60,}=*|[A-Za-z\d+/]+=*(?=(?:\s|\\n){1,20}-----END ))/g;

/**
 * One redacted line for each step. Every text of a transcript that is shown or sent goes through here. What is a secret
 * anywhere in the episode is one in these steps.
 */
export async function renderSteps(steps: readonly Step[], room: Room, episode?: Episode): Promise<string[]> {
  const around = episode ? [...episode.earlier, ...episode.before, ...episode.steps] : [];
  const all = [...around, ...steps];
  const texts = [...new Set([...all.flatMap(textsOf), ...answersIn(all)])];
  // A transcript is not Markdown, so a comment in it hides nothing.
  const redacted = await redactTogether(
    texts.map((text) => visibleText(stripVTControlCharacters(text).replaceAll("<!--", "<!-"))),
  );
  const safe = new Map(texts.map((text, at) => [text, redacted[at]!]));
  return steps.map((step) => renderStep(step, room, (text, length) => asLine(safe.get(text)!, length)));
}

export function textsOf(step: Step): string[] {
  if (step.type === "tool") return [step.name, step.input, step.output];
  return step.type === "stopped" ? [] : [step.type === "skill" ? step.name : step.text];
}

/** A one-word answer as the value of its question, since only the question tells that it is a password. */
function answersIn(steps: Step[]): string[] {
  return steps.flatMap((step, at) => {
    const asked = steps[at - 1];
    if (step.type !== "user" || asked?.type !== "assistant" || !/^\S+$/.test(step.text.trim())) return [];
    return `${asked.text.slice(-MARGIN).replace(/[\s?？.。:：]+$/, "")}: ${step.text.trim()}`;
  });
}

function renderStep(step: Step, room: Room, line: (text: string, length: number) => string): string {
  if (step.type === "stopped") return "(the user stopped the agent)";
  if (step.type === "skill") return `(loaded the skill ${line(step.name, room.tool)})`;
  if (step.type !== "tool") return `${step.type === "user" ? "User" : "Agent"}: ${line(step.text, room.message)}`;
  const { kind, name, input, output, exitCode } = step;
  const verb = { command: "$", read: "read", write: "wrote", other: line(name, room.tool) }[kind];
  const printed = line(output, exitCode ? room.tool : room.tool / 2);
  const status = exitCode ? (kind === "command" ? ` (exit ${exitCode})` : " (failed)") : "";
  return `${verb} ${line(input, room.tool)}${status}${printed && ` → ${printed}`}`;
}

function asLine(redacted: string, length: number): string {
  const whole = clearCuts(redacted)
    .replace(ENCODED, "[…]")
    .replace(/\[…\](?:(?:\s|\\n)*\[…\])+/g, "[…]")
    .trim()
    .replace(/\s+/g, (space) => (space.includes("\n") ? " ⏎ " : " "));
  if (whole.length <= length) return whole.toWellFormed();
  return `${whole.slice(0, length * 0.6)} […] ${whole.slice(-length * 0.4)}`.toWellFormed();
}

/** Half a secret is not recognised, so what stands on either side of a cut goes too. */
function clearCuts(text: string): string {
  const parts = text.split(CUT).map((part, at, all) => {
    const rest = at === 0 ? part : part.replace(AFTER_A_CUT, "");
    if (at === all.length - 1) return rest;
    return rest.slice(0, Math.max(rest.lastIndexOf("\n") + 1, rest.length - MARGIN)).replace(/(?<![!-~])[!-~]+$/, "");
  });
  return parts.join(" […] ");
}
