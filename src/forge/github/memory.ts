import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import type { Overview, Pull } from "../forge.ts";
import type { Api } from "./api.ts";
import { Comments } from "./comments.ts";
import { nullOn } from "./failures.ts";
import { IssuesReply, type Repository } from "./replies.ts";
import { ThreadReader } from "./thread-reader.ts";
import { ThreadSync } from "./thread-sync.ts";
import { isOpen, Threads } from "./threads.ts";

const PERMISSION_MILLISECONDS = 3_600_000;
const PermissionReply = z.object({ permission: z.string() });

/** What is known of a repository between passes. Three conditional requests tell whether it still holds. */
export class Memory {
  readonly threads: Threads;
  readonly reader: ThreadReader;
  readonly comments: Comments;
  private readonly api: Api;
  private readonly sync: ThreadSync;
  private readonly writers = new Map<string, { canWrite: Promise<boolean>; until: number }>();
  /** What the probes showed last. Without it, nothing is trusted. */
  private seen: { repository: Repository; lists: unknown } | undefined;
  private refreshing: Promise<Repository> | undefined;
  private time = 0;

  constructor(api: Api, onForeignChange: (pull: Pull) => void) {
    this.api = api;
    this.threads = new Threads(onForeignChange);
    this.reader = new ThreadReader(api, this.threads);
    this.comments = new Comments(api, this.threads, this.reader);
    this.sync = new ThreadSync(api, this.threads, this.reader);
  }

  async readOverview(): Promise<Overview> {
    const { defaultBranch, readOnly } = await this.refresh();
    const open = this.threads.where(({ row }) => isOpen(row));
    return {
      defaultBranch,
      readOnly,
      issues: open.flatMap(({ row }) => (row.isPull ? [] : [row.issue])),
      pulls: open.flatMap(({ pull }) => pull ?? []),
      commands: this.comments.commands,
    };
  }

  /** Comes before any read from memory. It asks GitHub only if there is no memory to trust. */
  async ensureLoaded(): Promise<Repository> {
    return this.seen?.repository ?? this.refresh();
  }

  /** A write that failed may have taken effect all the same, so nothing from before it is trusted. */
  noteFailedWrite(): void {
    this.seen = undefined;
    this.threads.writeFailed = true;
  }

  /** Questions about one login that are asked together share one request. */
  canWrite(username: string): Promise<boolean> {
    const known = this.writers.get(username);
    if (known && this.time < known.until) return known.canWrite;
    const canWrite = this.api
      .read("/collaborators/{username}/permission", { username }, PermissionReply)
      .catch(nullOn(404))
      .then((reply) => ["admin", "maintain", "write"].includes(reply?.permission ?? "none"));
    this.writers.set(username, { canWrite, until: this.time + PERMISSION_MILLISECONDS });
    canWrite.catch(() => this.writers.delete(username));
    return canWrite;
  }

  private refresh(): Promise<Repository> {
    return (this.refreshing ??= this.probe().finally(() => (this.refreshing = undefined)));
  }

  private async probe(): Promise<Repository> {
    const repository = await this.api.readRepository();
    const [threads, comments] = await Promise.all([
      this.api.readPage("/issues", { state: "all", sort: "updated", direction: "desc" }, IssuesReply, true),
      this.comments.readRecent(),
    ]);
    const [before, now] = [this.seen, { repository, lists: [threads.items, comments.items] }];
    const changed = !isDeepStrictEqual(before, now);
    this.time = threads.time;
    if (!changed && this.sync.settled && this.comments.settled) return repository;

    // An update that fails half-way must leave nothing trusted.
    this.seen = undefined;
    if (changed) this.writers.clear();
    // A rename changes every link, and a new default branch every base, without touching the threads.
    if (before?.repository.url !== repository.url || before.repository.defaultBranch !== repository.defaultBranch) {
      this.sync.reset();
      this.comments.reset();
    }
    await this.sync.update(threads, repository.openThreads);
    await this.comments.update(comments);
    this.seen = now;
    return repository;
  }
}
