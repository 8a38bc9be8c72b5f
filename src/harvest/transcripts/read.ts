import { closeSync, openSync, readSync } from "node:fs";
import { hashOf } from "../../base/ids.ts";
import { LIMITS } from "../../base/limits.ts";
import { claude } from "./claude.ts";
import { codex } from "./codex.ts";
import { copilot } from "./copilot.ts";
import type { ConversationEvent, Line, LineReader, Step } from "./format.ts";
import { gemini } from "./gemini.ts";
import { readJsonDocument, readJsonLines, type Take } from "./json-lines.ts";
import { opencode } from "./opencode.ts";
import type { Source } from "./places.ts";

const FORMATS = [claude, codex, copilot, gemini, opencode];

export interface Counts {
  conversations: number;
  /** Lines that are not JSON: half-written, damaged or too long. */
  unreadableLines: number;
  /** The programs' bookkeeping, and lines of an unknown kind or version. */
  otherLines: number;
}

export interface Listener {
  /** Comes before the first request, with what copies and forks have in common, if the transcript says. */
  identify?(conversation: string): void;
  take(step: Step): void;
  end(): void;
}

/** Reads one file, of whichever program. It throws why, if the file holds nothing that can be read. */
export async function readSource(source: Source, counts: Counts, listen: (transcript: string) => Listener) {
  if (source.path.endsWith(".zst")) throw new Error('it is compressed; unpack it with "zstd -d"');
  const head = readHead(source.path);
  if (head.startsWith("SQLite format 3\0")) {
    const { readDatabase } = await import("./database.ts");
    return readDatabase(source, (id, feed) => {
      const conversation = openConversation(source, counts, listen(`${source.path}#${id}`));
      feed(conversation.take);
      conversation.end();
    });
  }
  if (head.includes("\0")) throw new Error("it is not UTF-8 text; if it is UTF-16, save it as UTF-8");
  const isDocument = /^\s*\{\s*\n/.test(head);
  if (isDocument && source.bytes > LIMITS.transcriptDocumentBytes)
    throw new Error(`it is one JSON document of more than ${LIMITS.transcriptDocumentBytes} bytes`);
  const conversation = openConversation(source, counts, listen(source.path));
  await (isDocument ? readJsonDocument : readJsonLines)(source.path, conversation.take);
  if (!conversation.end()) throw new Error("it is empty, or of an unknown format");
}

function readHead(path: string): string {
  const [file, bytes] = [openSync(path, "r"), Buffer.alloc(16)];
  try {
    return bytes.toString("utf8", 0, readSync(file, bytes));
  } finally {
    closeSync(file);
  }
}

/** Takes one conversation's lines, and passes on its events. A subagent's, or another repository's, is left at once. */
export function openConversation({ isWanted }: Pick<Source, "isWanted">, counts: Counts, listener: Listener) {
  let reader: LineReader | undefined;
  let isOurs = isWanted ? null : true;
  let hasTurn = false;
  let origin: unknown;
  function emit(event: ConversationEvent): void {
    if (event.type === "origin") return void (origin = event.mark);
    if (event.type === "subagent") return void (isOurs = false);
    isOurs ??= event.type === "folder" && isWanted!(event.path);
    if (!isOurs || event.type === "folder") return;
    if (!hasTurn && event.type === "user" && origin) listener.identify?.(hashOf(origin, event.text));
    hasTurn ||= event.type === "user";
    listener.take(event);
  }
  const take: Take = (value) => {
    if (typeof value !== "object" || value === null) return Boolean(++counts.unreadableLines);
    const line = value as Line;
    reader ??= FORMATS.find((format) => format.recognises(line))?.open(emit);
    if (!reader?.read(line)) counts.otherLines++;
    // A document holds its messages in a list.
    if (reader && Array.isArray(line.messages)) line.messages.every(take);
    return isOurs !== false;
  };
  /** Whether it was understood. */
  function end(): boolean {
    reader?.end?.();
    listener.end();
    if (hasTurn) counts.conversations++;
    return hasTurn || isOurs === false;
  }
  return { take, end };
}
