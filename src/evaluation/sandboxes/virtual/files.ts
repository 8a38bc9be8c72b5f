import { InMemoryFs, MountableFs, type IFileSystem } from "just-bash";
import { LIMITS } from "../../../records/limits.ts";
import { isWithin, WRITABLE } from "../paths.ts";
import type { Changes, Entry, Tree } from "./job.ts";

const WRITES = "writeFile appendFile mkdir createExclusive rm cp mv chmod symlink link utimes".split(" ");

export async function fileSystemOf(tree: Tree): Promise<InMemoryFs> {
  const fs = new InMemoryFs({}, { maxTotalBytes: LIMITS.sandboxDiskBytes });
  for (const [path, entry] of tree) {
    if (entry.type === "folder") fs.mkdirSync(path, { recursive: true });
    else if (entry.type === "link") await fs.symlink(entry.target, path);
    else fs.writeFileSync(path, entry.bytes, undefined, entry);
  }
  return fs;
}

export function readOnly(fs: InMemoryFs): IFileSystem {
  const refuse = () => Promise.reject(new Error("EROFS: read-only file system"));
  return Object.assign(fs, Object.fromEntries(WRITES.map((method) => [method, refuse])));
}

/**
 * just-bash has no `command_not_found_handle`. But when it has searched PATH for a program to run, and only then,
 * its next question is whether /usr/bin exists.
 */
export class ShellFileSystem extends MountableFs {
  onMissingProgram: (name: string) => void = () => {};
  #missed: string | null = null;

  override async exists(path: string): Promise<boolean> {
    if (path === "/usr/bin" && this.#missed) this.onMissingProgram(this.#missed);
    const exists = await super.exists(path);
    this.#missed = exists ? null : (/^(?:\/usr)?\/bin\/([^/]+)$/.exec(path)?.[1] ?? null);
    return exists;
  }

  override stat(path: string) {
    this.#missed = null;
    return super.stat(path);
  }
}

/** Null where there are too many files to keep. */
export async function changesOf(fs: InMemoryFs, before: Tree): Promise<Changes | null> {
  const paths = new Set(fs.getAllPaths().filter((path) => WRITABLE.some((folder) => isWithin(folder, path))));
  if (paths.size > LIMITS.sandboxFiles) return null;
  const changes: Changes = new Map();
  for (const path of before.keys()) if (!paths.has(path)) changes.set(path, null);
  for (const path of paths) {
    const entry = await entryAt(fs, path);
    if (!isSame(before.get(path), entry)) changes.set(path, entry);
  }
  return changes;
}

async function entryAt(fs: InMemoryFs, path: string): Promise<Entry | null> {
  // just-bash lets a command write below a link or a file, where nothing can find it again.
  const stats = await fs.lstat(path).catch(() => null);
  if (!stats) return null;
  if (stats.isDirectory) return { type: "folder" };
  if (stats.isSymbolicLink)
    return fs.readlink(path).then(
      (target) => ({ type: "link", target }),
      () => null,
    );
  return { type: "file", bytes: await fs.readFileBuffer(path), mode: stats.mode, mtime: stats.mtime };
}

function isSame(old: Entry | undefined, now: Entry | null): boolean {
  if (old?.type === "file" && now?.type === "file") return old.mode === now.mode && old.bytes === now.bytes;
  if (old?.type === "link" && now?.type === "link") return old.target === now.target;
  return old?.type === now?.type;
}
