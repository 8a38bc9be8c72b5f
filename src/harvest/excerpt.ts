import { stripVTControlCharacters } from "node:util";
import { redact } from "../base/text/redact.ts";
import { visibleText } from "../base/text/visible.ts";
import type { Step } from "./episodes.ts";

/** Characters of one message, and of a tool's input or output. */
export interface Room {
  message: number;
  tool: number;
}

export const FOR_PEOPLE: Room = { message: 300, tool: 200 };
export const FOR_A_MODEL: Room = { message: 1500, tool: 500 };

/** Where a long text was shortened on reading, with what is left of the words on either side. */
const CUT = /[!-~]{0,200}\n\(\d+ characters left out\)\n[!-~]{0,200}/;

/** One redacted line for each step. Every text of a transcript that is shown or sent goes through here. */
export function renderSteps(steps: readonly Step[], room: Room): Promise<string[]> {
  return Promise.all(steps.map((step) => renderStep(step, room)));
}

async function renderStep(step: Step, room: Room): Promise<string> {
  if (step.type === "stopped") return "(the user stopped the agent)";
  if (step.type === "skill") return `(loaded the skill ${await line(step.name, room.tool)})`;
  if (step.type !== "tool") return `${step.type === "user" ? "User" : "Agent"}: ${await line(step.text, room.message)}`;
  const { kind, name, input, output, exitCode } = step;
  const verb = { command: "$", read: "read", write: "wrote", other: await line(name, room.tool) }[kind];
  const printed = await line(output, exitCode ? room.tool : room.tool / 2);
  const status = exitCode ? (kind === "command" ? ` (exit ${exitCode})` : " (failed)") : "";
  return `${verb} ${await line(input, room.tool)}${status}${printed && ` → ${printed}`}`;
}

/** It is redacted before it is cut, since half a secret is not recognised. */
async function line(text: string, length: number): Promise<string> {
  // A transcript is not Markdown, so a comment in it hides nothing.
  const visible = visibleText(stripVTControlCharacters(text).replace(CUT, " […] ").replaceAll("<!--", "<!-"));
  const whole = (await redact(visible)).trim().replace(/\s+/g, (space) => (space.includes("\n") ? " ⏎ " : " "));
  if (whole.length <= length) return whole;
  return `${whole.slice(0, length * 0.6)} […] ${whole.slice(-length * 0.4)}`.toWellFormed();
}
