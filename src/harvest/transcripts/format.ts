import * as z from "zod";
import { parseEach } from "../../evaluation/agents/events/tool.ts";
import type { TranscriptEvent } from "../../evaluation/run-record.ts";

/** The events of a run, and what only a conversation with a person has. */
export type ConversationEvent =
  | Exclude<TranscriptEvent, { type: "stub" }>
  /** The user interrupted the agent, or refused a call. */
  | { type: "stopped" }
  /** Where the program was started. */
  | { type: "folder"; path: string };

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
