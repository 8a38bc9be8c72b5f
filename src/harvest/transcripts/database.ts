import { constants, copyFileSync, existsSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { parseJson } from "../../base/json.ts";
import { LIMITS } from "../../base/limits.ts";
import { counted } from "../../base/text/markdown.ts";
import { makeScratch } from "../../evaluation/sandboxes/scratch.ts";
import type { Take } from "./json-lines.ts";
import type { Source } from "./places.ts";

const COPY_TRIES = 3;
/** A subagent's session has a parent, and its prompts are not the user's. */
const SESSIONS = "SELECT id, directory FROM session WHERE parent_id IS NULL ORDER BY time_updated DESC";
const TABLES = "SELECT name FROM sqlite_master WHERE type = 'table'";
const NEWER_SESSIONS = "SELECT * FROM session_v2";
const DATA = `iif(octet_length(data) > ${LIMITS.transcriptLineBytes}, '', data) AS data`;
const MESSAGES = `SELECT id, ${DATA} FROM message WHERE session_id = ? ORDER BY time_created, id`;
const PARTS = `SELECT ${DATA} FROM part WHERE message_id = ? ORDER BY id`;

/**
 * Gives each of opencode's sessions in the shape of an export. It opens a private copy: this SQLite does not share
 * opencode's locks, and would fold the write-ahead log into the file.
 */
export async function readDatabase(
  { path, isWanted }: Source,
  readSession: (id: string, feed: (take: Take) => void) => void,
) {
  const { default: sqlite } = await import("node-sqlite3-wasm");
  const scratch = makeScratch();
  try {
    const database = new sqlite.Database(copyAtRest(path, join(scratch.path, "copy.db")));
    const statements = [];
    try {
      // Without shared memory, a write-ahead log can be read in this mode only.
      database.exec("PRAGMA locking_mode = EXCLUSIVE");
      const tables = new Set(database.all(TABLES).map(({ name }) => name));
      const hasOlder = tables.has("message") || !tables.has("session_v2");
      for (const query of hasOlder ? [MESSAGES, PARTS] : []) statements.push(database.prepare(query));
      const [messages, parts] = statements;
      for (const { id, directory } of hasOlder ? database.all(SESSIONS) : []) {
        readSession(id as string, (take) => {
          if (!take({ info: { directory } })) return;
          for (const message of messages!.iterate(id)) {
            const rows = [message, ...parts!.all(message.id)];
            const [info, ...rest] = rows.map(({ data }) => parseJson(data as string));
            for (const part of rest) if (part === undefined) take(undefined);
            take(info && { info, parts: rest });
          }
        });
        // Lets Ctrl-C through.
        await setImmediate();
      }
      const newer = (tables.has("session_v2") ? database.all(NEWER_SESSIONS) : []).filter(
        ({ directory, parent_id: parent }) => !parent && (isWanted?.(directory as string) ?? true),
      );
      if (newer.length > 0)
        throw new Error(`it has ${counted(newer.length, "session")} of opencode 2, whose format is not read`);
    } finally {
      for (const statement of statements) statement.finalize();
      database.close();
    }
  } finally {
    scratch.remove();
  }
}

/** The file and its log belong together only if no checkpoint came between the two copies. */
function copyAtRest(path: string, copy: string): string {
  for (let attempt = 1; attempt <= COPY_TRIES; attempt++) {
    const { mtimeMs } = statSync(path);
    copyFileSync(path, copy, constants.COPYFILE_FICLONE);
    rmSync(`${copy}-wal`, { force: true });
    if (existsSync(`${path}-wal`)) copyFileSync(`${path}-wal`, `${copy}-wal`, constants.COPYFILE_FICLONE);
    if (statSync(path).mtimeMs === mtimeMs) return copy;
  }
  throw new Error("opencode keeps writing to it; try again when it is idle");
}
