import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { LRUCache } from "lru-cache";
import { SkillmendError, messageOf } from "../base/errors.ts";
import { Blobs, blobId } from "./blobs.ts";
import { git, lostRace } from "./command.ts";
import { importCommits, type NewCommit } from "./fast-import.ts";
import { readNewPath } from "./former-names.ts";
import { readRevisions, type Revision } from "./history.ts";
import { readOperations, type Operation } from "./operations.ts";
import { Tree } from "./tree.ts";

/** Moves a branch only if it is still at `from`. `null` is a branch that does not exist. */
export interface BranchUpdate {
  branch: string;
  from: string | null;
  to: string | null;
}

const TREES_KEPT = 3;

/** A git repository on this machine. It reads and writes objects and branches, and never a working tree. */
export class Repository {
  readonly blobs: Blobs;
  readonly #trees = new LRUCache<string, Tree>({ max: TREES_KEPT });
  #branches = new Map<string, string>();
  #worktrees = new Map<string, string>();
  #operations: Operation[] = [];
  #preferredBranches: string[] = [];

  constructor(
    /** The `.git` folder. */
    readonly directory: string,
    /** Nothing is written: new commits get their true ids, but only their blobs are kept, in memory. */
    readonly readOnly = false,
    private readonly mainWorktree?: string,
  ) {
    this.blobs = new Blobs(directory, (ids) => this.downloadBlobs(ids));
  }

  static async open(folder: string, { readOnly = false }: { readOnly?: boolean } = {}): Promise<Repository> {
    try {
      if (!existsSync(folder)) throw new Error("no such folder");
      const asked = ["--git-common-dir", "--git-dir", "--is-inside-work-tree", "--show-cdup"];
      const answer = await git(folder, ["rev-parse", "--path-format=absolute", ...asked]);
      const [directory = "", own, isInside, up = ""] = answer.split("\n");
      const isMain = own === directory && isInside === "true";
      return new Repository(directory, readOnly, isMain ? resolve(realpathSync(folder), up) : undefined);
    } catch (error) {
      const cause = `git cannot open a repository at ${folder} (${messageOf(error).split("\n")[0]}).`;
      throw new SkillmendError("no_repository", cause, "Run skillmend inside one, or name it with -C DIR.");
    }
  }

  async readBranches(): Promise<Map<string, string>> {
    const format = "--format=%(refname)%00%(objectname)%00%(symref)%00%(HEAD)%00%(worktreepath)";
    const listing = await this.git(["for-each-ref", format, "refs/heads", "refs/remotes/origin/HEAD"]);
    const branches = new Map<string, string>();
    this.#worktrees = new Map();
    this.#preferredBranches = ["main", "master"];
    for (const line of listing.split("\n").filter(Boolean)) {
      const [ref = "", commit = "", target = "", current, worktree] = line.split("\0");
      if (!ref.startsWith("refs/heads/")) {
        this.#preferredBranches.unshift(target.replace("refs/remotes/origin/", ""));
        continue;
      }
      const branch = ref.slice("refs/heads/".length);
      branches.set(branch, commit);
      if (worktree) this.#worktrees.set(branch, worktree);
      if (current === "*" && !branch.startsWith("skillmend")) this.#preferredBranches.push(branch);
    }
    this.#operations = readOperations(this.directory);
    for (const { worktree, branches: held } of this.#operations) {
      for (const branch of held.filter((name) => branches.has(name))) {
        this.#worktrees.set(branch, worktree);
        if (!branch.startsWith("skillmend")) this.#preferredBranches.push(branch);
      }
    }
    this.#branches = new Map(branches);
    return branches;
  }

  /** Where this process last read or put a branch. */
  lastSeenAt(branch: string): string | undefined {
    return this.#branches.get(branch);
  }

  /** The branch that `origin` calls its default, else main or master, else the one checked out. */
  defaultAmong(branches: ReadonlyMap<string, string>): string {
    return this.#preferredBranches.find((branch) => branches.has(branch)) ?? "main";
  }

  /** Where a branch was checked out, rebased or bisected at the last `readBranches`. Moving its ref would upset that. */
  worktreeOf(branch: string): string | undefined {
    const worktree = this.#worktrees.get(branch);
    // Git names the `.git` folder itself if it is bare, or lies apart from its worktree as a submodule's does.
    return worktree === this.directory ? this.mainWorktree : worktree;
  }

  /** The git command, such as `rebase`, that was under way in that worktree. */
  operationOn(branch: string): string | undefined {
    return this.#operations.find(({ worktree }) => worktree === this.#worktrees.get(branch))?.command;
  }

  async readTree(commit: string): Promise<Tree> {
    let tree = this.#trees.get(commit);
    if (!tree) {
      await this.downloadCommit(commit);
      const listing = await this.git(["ls-tree", "-r", "-z", commit]);
      tree = Tree.parse(commit, this.blobs, listing, (path) => readNewPath(this, commit, path));
      this.#trees.set(commit, tree);
    }
    return tree;
  }

  async readParents(commit: string): Promise<string[]> {
    await this.downloadCommit(commit);
    const [header = ""] = (await this.blobs.read(commit)).toString().split("\n\n");
    return header.match(/(?<=^parent )\w+/gm) ?? [];
  }

  async readMergeBase(one: string, other: string): Promise<string> {
    await this.downloadHistory([one, other]);
    return (await this.git(["merge-base", one, other])).trim();
  }

  /** The latest commit in the history of `tip` whose message holds one of these texts, each of one line. */
  async findMention(tip: string, texts: string[]): Promise<string | null> {
    await this.downloadHistory([tip]);
    const patterns = texts.map((text) => `--grep=${text}`);
    return (await this.git(["rev-list", "-1", "--fixed-strings", ...patterns, tip, "--"])).trim() || null;
  }

  async readSignoffs(commit: string): Promise<string> {
    await this.downloadCommit(commit);
    return this.git(["log", "-1", "--no-show-signature", "--format=%(trailers:key=Signed-off-by)", commit, "--"]);
  }

  /** The first commits after `start` that touch these paths. */
  async readCommitsAfter(start: string, tip: string, paths: string[]): Promise<string[]> {
    const pathspecs = paths.map((path) => `:(literal)${path}`);
    const log = await this.git(["rev-list", "--reverse", `${start}..${tip}`, "--", ...pathspecs]);
    return log.split("\n").filter(Boolean).slice(0, 50);
  }

  /** The last changes to one file, newest first. It does not follow renames. */
  readHistory(tip: string, path: string): Promise<Revision[]> {
    return readRevisions(this, tip, path);
  }

  /** Writes any number of commits with one process, and returns their ids. No branch moves. */
  async writeCommits(commits: readonly NewCommit[]): Promise<string[]> {
    if (commits.length === 0) return [];
    for (const parent of new Set(commits.flatMap(({ parents }) => parents))) await this.downloadCommit(parent);
    const ids = await importCommits(this.directory, commits, this.readOnly);
    for (const { after } of commits.flatMap(({ files }) => files)) {
      if (!after) continue;
      const id = blobId(after, ids[0] ?? "");
      if (this.readOnly) this.blobs.unsaved.set(id, after);
      else this.blobs.remember(id, after);
    }
    return ids;
  }

  /** A push of this process has been taken. */
  hasWritten = false;

  /** All or nothing. Throws `lost_race` if any branch is not where it was seen. */
  async updateBranches(updates: readonly BranchUpdate[]): Promise<void> {
    this.requireWritable();
    try {
      await this.moveBranches(updates);
      this.hasWritten = true;
    } catch (error) {
      const branches = await this.readBranches();
      const isAt = (side: "from" | "to") => updates.every((move) => (branches.get(move.branch) ?? null) === move[side]);
      // A push can take effect and still be answered with an error.
      if (isAt("to")) return;
      if (!isAt("from")) throw lostRace();
      const cause = `Git could not update skillmend's branches: ${messageOf(error)}\n`;
      // A push marks each ref that the server turned down with "!". Anything else may pass by itself.
      if (!/^!\t|\b403\b/m.test(messageOf(error))) throw new SkillmendError("git_failed", cause, "Run it again.");
      throw new SkillmendError("push_refused", cause, "Let skillmend write skillmend-ledger and skillmend/*.");
    }
  }

  requireWritable(): void {
    if (this.readOnly) throw new Error(`${this.directory} was opened read-only.`);
  }

  git(args: string[], input?: string): Promise<string> {
    return git(this.directory, args, { input });
  }

  /** A local repository has everything already; a mirror overrides these. */
  async downloadHistory(_commits: string[]): Promise<void> {}
  async downloadCommit(_commit: string, _withBlobs = false): Promise<void> {}
  /** One that the remote has made, and that none of its branches holds yet. */
  async downloadUnpushed(_commit: string): Promise<void> {}
  protected async downloadBlobs(_ids: string[]): Promise<void> {}

  protected async moveBranches(updates: readonly BranchUpdate[]): Promise<void> {
    const commands = updates.map(({ branch, from, to }) => {
      const ref = `refs/heads/${branch}`;
      if (to === null) return `delete ${ref} ${from}`;
      return from === null ? `create ${ref} ${to}` : `update ${ref} ${to} ${from}`;
    });
    // Without the closing `commit`, input that a crash cuts short changes nothing.
    await this.git(["update-ref", "--stdin"], ["start", ...commands, "commit", ""].join("\n"));
    for (const { branch, to } of updates) {
      if (to === null) this.#branches.delete(branch);
      else this.#branches.set(branch, to);
    }
  }
}
