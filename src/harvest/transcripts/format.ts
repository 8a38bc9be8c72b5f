import * as z from "zod";
import { parseEach } from "../../evaluation/agents/events/tool.ts";
import type { ToolEvent, TranscriptEvent } from "../../evaluation/run-record.ts";

/** The events of a run, and what only a conversation with a person has. */
export type ConversationEvent =
  | Exclude<TranscriptEvent, { type: "stub" }>
  /** The user interrupted the agent, or refused a call. */
  | { type: "stopped" }
  /** Where the program was started. */
  | { type: "folder"; path: string }
  /** What a conversation shares with its copies and forks, and with no other: the program's id for it, or its start. */
  | { type: "origin"; mark: unknown }
  /** Its prompts come from an agent, and not from the user. */
  | { type: "subagent" };

export type Step = Exclude<ConversationEvent, { type: "folder" | "origin" | "subagent" }>;

export type Line = Record<string, unknown>;

export interface LineReader {
  /** False for a line that is no part of the conversation, or whose shape is unknown. */
  read(line: Line): boolean;
  end?(): void;
}

/** How one program stores a conversation. A reader holds only what is unfinished, so a file may have any size. */
export interface Format {
  recognises(line: Line): boolean;
  open(emit: (event: ConversationEvent) => void): LineReader;
}

export const STOPPED = { type: "stopped" } as const;
export const SUBAGENT = { type: "subagent" } as const;

export function originOf(mark: unknown): ConversationEvent {
  return { type: "origin", mark };
}

/** A call that the user refused, with what they typed in doing so. */
export function refusalOf(call: ToolEvent, reason: string | undefined): ConversationEvent[] {
  return [call, STOPPED, ...(reason?.trim() ? [{ type: "user" as const, text: reason.trim() }] : [])];
}

const partSchema = z.object({ text: z.string() });

/** Content is a text, or a list of parts of which some are text. */
export function textOf(content: unknown): string {
  if (!Array.isArray(content)) return typeof content === "string" ? content : "";
  return parseEach(partSchema, content)
    .map(({ text }) => text)
    .join("\n");
}

const MOST_UNFINISHED = 100;

/** Keeps a call until its result comes. One that never gets a result is forgotten in time. */
export function hold<Call>(calls: Map<string, Call>, id: string, call: Call): void {
  calls.set(id, call);
  if (calls.size > MOST_UNFINISHED) calls.delete(calls.keys().next().value!);
}
