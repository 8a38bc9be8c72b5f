import { execFileSync, spawnSync } from "node:child_process";
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  renameSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { inflateSync } from "node:zlib";

/** Contents by path. `null` deletes. */
export type Files = Record<string, string | null>;
export type MergeMethod = "merge" | "squash" | "rebase";

export const GIT_ENV = {
  PATH: process.env.PATH,
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_AUTHOR_NAME: "GitHub",
  GIT_AUTHOR_EMAIL: "noreply@github.invalid",
  GIT_COMMITTER_NAME: "GitHub",
  GIT_COMMITTER_EMAIL: "noreply@github.invalid",
};

const CONFIG = `[uploadpack]
  allowFilter = true
  allowAnySHA1InWant = true
[receive]
  hideRefs = refs/pull
  autogc = false
[core]
  bare = true
  fsync = none
`;

/** From git's files, since starting processes is most of what the tests cost. */
export function readHeads(dir: string): Map<string, string> {
  const [packed, loose] = [join(dir, "packed-refs"), join(dir, "refs", "heads")];
  const lines = existsSync(packed) ? readFileSync(packed, "utf8").matchAll(/^(\w+) refs\/heads\/(.+)$/gm) : [];
  const heads = new Map([...lines].map(([, commit = "", name = ""]) => [name, commit]));
  try {
    for (const name of readdirSync(loose, { recursive: true, encoding: "utf8" })) {
      const path = join(loose, name);
      if (!name.endsWith(".lock") && statSync(path).isFile()) heads.set(name, readFileSync(path, "utf8").trim());
    }
  } catch (error) {
    // A push that is under way has deleted a branch.
    if ((error as NodeJS.ErrnoException).code !== "ENOENT" || !existsSync(loose)) throw error;
    return readHeads(dir);
  }
  return new Map([...heads].sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** A real bare repository. Every call is synchronous, so that each change to it is atomic for the server. */
export class Bare {
  readonly dir: string;
  private readonly mergedTrees = new Map<string, string | null>();

  constructor(dir: string, start: { branch: string } | { from: string }) {
    this.dir = dir;
    if ("from" in start) {
      execFileSync("git", ["clone", "--quiet", "--bare", "--template=", start.from, dir], {
        env: GIT_ENV,
        stdio: "pipe",
      });
    } else {
      for (const folder of ["objects", "refs/heads"]) mkdirSync(join(dir, folder), { recursive: true });
      this.setRef("HEAD", `ref: refs/heads/${start.branch}`);
    }
    appendFileSync(join(dir, "config"), CONFIG);
  }

  git(...args: string[]): string {
    return execFileSync("git", args, { cwd: this.dir, env: GIT_ENV, encoding: "utf8", stdio: "pipe" }).trim();
  }

  /** With input, and an index of its own. */
  plumb(args: string[], input: string | Buffer = ""): string {
    const env = { ...GIT_ENV, GIT_INDEX_FILE: join(this.dir, "api-index") };
    return execFileSync("git", args, { cwd: this.dir, env, encoding: "utf8", input, stdio: "pipe" }).trim();
  }

  /** `null` where git refuses. */
  attempt(...args: string[]): string | null {
    const result = spawnSync("git", args, { cwd: this.dir, env: GIT_ENV, encoding: "utf8", maxBuffer: 2 ** 26 });
    return result.status === 0 ? result.stdout : null;
  }

  heads(): Map<string, string> {
    return readHeads(this.dir);
  }

  setRef(ref: string, value: string): void {
    const path = join(this.dir, ref);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(`${path}.lock`, `${value}\n`, { flag: "wx" });
    renameSync(`${path}.lock`, path);
  }

  /** Git is asked only where the history leads into a pack. */
  contains(tip: string, commit: string): boolean {
    const history = new Set([tip]);
    for (const id of history) {
      if (id === commit) return true;
      const path = join(this.dir, "objects", id.slice(0, 2), id.slice(2));
      if (!existsSync(path)) return this.attempt("merge-base", "--is-ancestor", commit, tip) !== null;
      const [header = ""] = String(inflateSync(readFileSync(path))).split("\n\n");
      for (const parent of header.match(/(?<=^parent )\w+/gm) ?? []) history.add(parent);
    }
    return false;
  }

  commit(ref: string, parent: string | undefined, files: Files, author: string, message: string): string {
    const data = (text: string) => `data ${Buffer.byteLength(text)}\n${text}\n`;
    const input = [
      `commit ${ref}\nmark :1\ncommitter ${author} <${author}@example.com> now\n${data(message)}`,
      parent ? `from ${parent}\n` : "",
      ...Object.entries(files).map(([path, text]) =>
        text === null ? `D ${JSON.stringify(path)}\n` : `M 100644 inline ${JSON.stringify(path)}\n${data(text)}`,
      ),
      "\nget-mark :1\n",
    ].join("");
    const args = ["fast-import", "--quiet", "--force", "--date-format=now"];
    return execFileSync("git", args, { cwd: this.dir, env: GIT_ENV, encoding: "utf8", input }).trim();
  }

  canMerge(base: string, head: string): boolean {
    return this.contains(head, base) || this.mergedTree(base, head) !== null;
  }

  /** The new tip of the base, or `null` on a conflict. No ref moves. */
  merge(base: string, head: string, method: MergeMethod, message: string): string | null {
    if (method === "rebase") return this.rebase(base, head);
    const tree = this.mergedTree(base, head);
    return (
      tree && this.git("commit-tree", tree, "-m", message, "-p", base, ...(method === "merge" ? ["-p", head] : []))
    );
  }

  /** What `git revert -m 1` would commit on `tip`, or `null` on a conflict. No ref moves. */
  revert(tip: string, commit: string): string | null {
    const [id = "", parent = "", merged] = this.git("rev-list", "--parents", "-1", commit).split(" ");
    // Two children of the commit, one with the tip's tree and one with its parent's, turn a merge into a revert.
    const child = (of: string) => this.git("commit-tree", `${of}^{tree}`, "-p", id, "-m", "child");
    const tree = this.mergedTree(child(tip), child(parent));
    const subject = `Revert "${this.git("log", "-1", "--format=%s", id)}"`;
    const body = `This reverts commit ${id}${merged ? `, reversing\nchanges made to ${parent}` : ""}.`;
    return tree && this.git("commit-tree", tree, "-p", tip, "-m", subject, "-m", body);
  }

  /** Of two commits' ids. `null` on a conflict. */
  private mergedTree(base: string, head: string): string | null {
    const key = `${base} ${head}`;
    if (!this.mergedTrees.has(key))
      this.mergedTrees.set(key, this.attempt("merge-tree", "--write-tree", base, head)?.trim() ?? null);
    return this.mergedTrees.get(key) ?? null;
  }

  private rebase(base: string, head: string): string | null {
    let tip = base;
    for (const commit of this.git("rev-list", "--reverse", "--no-merges", `${base}..${head}`).split("\n")) {
      // A sibling of the commit that holds the tip's tree turns a merge into a cherry-pick.
      const sibling = this.git("commit-tree", `${tip}^{tree}`, "-p", `${commit}^`, "-m", "sibling");
      const tree = this.mergedTree(sibling, commit);
      if (tree === null) return null;
      tip = this.git("commit-tree", tree, "-p", tip, "-m", this.git("log", "-1", "--format=%B", commit));
    }
    return tip;
  }
}
