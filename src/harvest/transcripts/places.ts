import { createHash } from "node:crypto";
import { existsSync, readFileSync, readdirSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve, sep } from "node:path";
import { uniqueBy } from "../../base/collections.ts";

/** A file that may hold conversations. */
export interface Source {
  path: string;
  bytes: number;
  changedAt: number;
  /** Whether a conversation that was held in a folder is to be read. Without it, all are. */
  isWanted?: (folder: string) => boolean;
}

const TRANSCRIPT_NAME = /\.(?:jsonl?|jsonl\.zst|ndjson|db)$/i;
/** Neither holds a user's transcripts, and both can be huge. */
const NOT_SEARCHED = [".git", "node_modules", "subagents"];
/** Claude Code cuts a longer name of a project's folder, and adds a hash. */
const CLAUDE_NAME_LENGTH = 200;

/** These files, and those in these folders. */
export function findNamed(paths: string[]): Source[] {
  return newestFirst(
    paths.flatMap((path) => (statSync(path).isDirectory() ? filesIn(path, TRANSCRIPT_NAME) : path)).map(sourceOf),
  );
}

/** What the five programs keep of conversations that were held in these checkouts. */
export function findUsual(checkouts: string[], env: NodeJS.ProcessEnv): Source[] {
  const home = env.HOME || homedir();
  const isWanted = (folder: string) => checkouts.some((root) => `${folder}${sep}`.startsWith(join(root, sep)));
  const claudeNames = checkouts.map((root) => root.replace(/[^a-zA-Z\d]/g, "-").slice(0, CLAUDE_NAME_LENGTH));
  const codex = env.CODEX_HOME || join(home, ".codex");
  const opencode = join(env.XDG_DATA_HOME || join(home, ".local", "share"), "opencode");
  // Each release channel has a database of its own.
  const databases = entriesOf(opencode).flatMap(({ name }) => (/^opencode(?:-.+)?\.db$/.test(name) ? name : []));
  if (env.OPENCODE_DB) databases.push(env.OPENCODE_DB);
  const namingTheirFolder = [
    ...foldersIn(join(env.CLAUDE_CONFIG_DIR || join(home, ".claude"), "projects"))
      .filter(({ name }) => claudeNames.some((start) => name.startsWith(start)))
      .flatMap(({ path }) => filesIn(path, /\.jsonl$/)),
    ...["sessions", "archived_sessions"].flatMap((name) => filesIn(join(codex, name), /^rollout-.*\.jsonl(?:\.zst)?$/)),
    ...filesIn(join(env.COPILOT_HOME || join(home, ".copilot"), "session-state"), /^events\.jsonl$/),
    ...databases.map((name) => resolve(opencode, name)).filter(existsSync),
  ];
  // Gemini names the project beside its transcripts, and used to name their folder by its hash.
  const hashes = checkouts.map((root) => createHash("sha256").update(root).digest("hex"));
  const gemini = foldersIn(join(env.GEMINI_CLI_HOME || home, ".gemini", "tmp")).filter(({ name, path }) => {
    const marker = join(path, ".project_root");
    return hashes.includes(name) || (existsSync(marker) && isWanted(readFileSync(marker, "utf8").trim()));
  });
  return newestFirst([
    ...namingTheirFolder.map((path) => ({ ...sourceOf(path), isWanted })),
    ...gemini.flatMap(({ path }) => filesIn(join(path, "chats"), /^session-.*\.jsonl?$/)).map(sourceOf),
  ]);
}

function sourceOf(path: string): Source {
  const { size, mtimeMs } = statSync(path);
  return { path: realpathSync(path), bytes: size, changedAt: mtimeMs };
}

function newestFirst(sources: Source[]): Source[] {
  return uniqueBy(sources, ({ path }) => path).sort((a, b) => b.changedAt - a.changedAt);
}

/** A folder that is not there, or is closed to this user, has none. */
function entriesOf(folder: string) {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

function foldersIn(folder: string): { name: string; path: string }[] {
  return entriesOf(folder).flatMap((entry) =>
    entry.isDirectory() ? { name: entry.name, path: join(folder, entry.name) } : [],
  );
}

function filesIn(folder: string, pattern: RegExp): string[] {
  return entriesOf(folder).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return NOT_SEARCHED.includes(entry.name) ? [] : filesIn(path, pattern);
    return entry.isFile() && pattern.test(entry.name) ? path : [];
  });
}
