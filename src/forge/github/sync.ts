import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { PAGE_SIZE, type Api, type Page } from "./api.ts";
import type { Comments } from "./comments.ts";
import { nullOn } from "./failures.ts";
import { IssuesReply, PullsReply, type Repository, type Row } from "./replies.ts";
import { agree, isOpen, updatedAt, type Threads } from "./threads.ts";

const PERMISSION_MILLISECONDS = 3_600_000;
const PermissionReply = z.object({ permission: z.string() });
const REMEMBERED_CLOSED_THREADS = 1000;
const UNLISTED_THREADS = 10;

/** Keeps what is known of a repository true between passes. Three conditional requests tell whether it still is. */
export class Sync {
  private readonly writers = new Map<string, { canWrite: Promise<boolean>; until: number }>();
  /** What the probes showed last. Without it, nothing is trusted. */
  private seen: { repository: Repository; lists: unknown } | undefined;
  private refreshing: Promise<Repository> | undefined;
  /** Read a moment before the first probe, which it serves too. */
  private early: Repository | undefined;
  private time = 0;
  /** The latest update that the last page showed. */
  private newest = -Infinity;
  /** GitHub's count of open threads includes some that it hides, such as spam. */
  private hidden = { count: 0, certain: true };

  constructor(
    private readonly api: Api,
    private readonly threads: Threads,
    private readonly comments: Comments,
    /** Comes before the first update reads any thread singly. */
    private onFirstListing?: (rows: Row[]) => Promise<void>,
  ) {}

  /** Comes before any read from memory. It asks GitHub only if there is no memory to trust. */
  async ensureLoaded(): Promise<Repository> {
    return this.seen?.repository ?? this.refresh();
  }

  async readCloneUrl(): Promise<string> {
    const known = this.seen?.repository ?? (await this.refreshing);
    return (known ?? (this.early = await this.api.readRepository())).cloneUrl;
  }

  notePermission(username: string, canWrite: boolean): void {
    this.writers.set(username, { canWrite: Promise.resolve(canWrite), until: this.time + PERMISSION_MILLISECONDS });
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

  refresh(): Promise<Repository> {
    return (this.refreshing ??= this.probe().finally(() => (this.refreshing = undefined)));
  }

  private async probe(): Promise<Repository> {
    const repository = this.early ?? (await this.api.readRepository());
    this.early = undefined;
    const [threads, comments] = await Promise.all([
      this.api.readPage("/issues", { state: "all", sort: "updated", direction: "desc" }, IssuesReply, true),
      this.comments.readRecent(),
    ]);
    const [before, now] = [this.seen, { repository, lists: [threads.items, comments.items] }];
    const changed = !isDeepStrictEqual(before, now);
    this.time = threads.time;
    if (!changed && this.settled && this.comments.settled) return repository;

    // An update that fails half-way must leave nothing trusted.
    this.seen = undefined;
    if (changed) this.writers.clear();
    // A rename changes every link, and a new default branch every base, without touching the threads.
    if (before?.repository.url !== repository.url || before.repository.defaultBranch !== repository.defaultBranch) {
      this.newest = -Infinity;
      this.threads.entries.clear();
      this.threads.doubtSearches();
      this.comments.reset();
    }
    await this.update(threads, repository.openThreads);
    await this.comments.update(comments);
    this.seen = now;
    return repository;
  }

  /** Whether an unchanged page would prove that nothing changed. */
  private get settled(): boolean {
    const { unconfirmed, time, entries } = this.threads;
    return unconfirmed.size === 0 && this.newest < time && ![...entries.values()].some((entry) => entry.provisional);
  }

  /** Starts from the page of the threads that were updated most recently. */
  private async update(recent: Page<Row>, openCount: number): Promise<void> {
    const { threads } = this;
    const oldest = recent.more ? Math.min(...recent.items.map(updatedAt)) : -Infinity;
    const showsEveryChange = !recent.more || oldest < this.newest;
    const listed = new Map(recent.items.map((row) => [row.issue.number, row]));
    const knownPulls = new Set(threads.where(({ row }) => row.isPull).map(({ row }) => row.issue.number));
    threads.time = recent.time;
    this.newest = Math.max(...recent.items.map(updatedAt));

    if (!showsEveryChange || threads.where(({ row }) => !isOpen(row)).length > REMEMBERED_CLOSED_THREADS) {
      threads.drop((row) => !isOpen(row));
      threads.doubtSearches();
    }
    // A thread that belongs on the page and is not there was deleted or transferred.
    threads.drop((row) => updatedAt(row) > oldest && !listed.has(row.issue.number));
    this.acceptListed(recent.items);
    await this.confirmWrites(listed);
    for (const { row } of threads.where((entry) => entry.provisional)) threads.renew(row);
    // A list that is shorter than the repository's own count is no proof that a pull request does not exist.
    threads.complete = !recent.more && this.countHidden(openCount) <= 0;

    const countHolds = this.hidden.certain && this.countHidden(openCount) === this.hidden.count;
    const showsAllOpen = recent.items.filter(isOpen).length === openCount && this.countHidden(openCount) === 0;
    if (recent.more && !(showsEveryChange && countHolds) && !showsAllOpen) await this.listOpen(openCount);
    if (threads.writeFailed) await this.readUnlisted();
    await this.onFirstListing?.(threads.where(() => true).map(({ row }) => row));
    this.onFirstListing = undefined;
    await this.readOpenPulls();
    // A pull request that came and went between two passes may be the newest of any branch.
    const strangers = threads.where(({ row, branch }) => row.isPull && branch === undefined);
    if (strangers.some(({ row }) => !knownPulls.has(row.issue.number))) threads.searched.clear();
  }

  private acceptListed(rows: Row[]): void {
    for (const row of rows) if (!this.threads.unconfirmed.has(row.issue.number)) this.threads.accept(row);
  }

  /** Where the list differs from what this forge wrote, either it lags or someone else wrote too: ask the thread. */
  private async confirmWrites(listed: Map<number, Row>): Promise<void> {
    for (const [number, deadline] of this.threads.unconfirmed) {
      const shown = listed.get(number);
      const written = this.threads.entries.get(number)?.row;
      const expected = shown && written && agree(shown, written);
      const actual = expected ? this.threads.accept(shown).row : await this.threads.fetchRow(number);
      if ((shown && actual && agree(shown, actual)) || Date.now() > deadline) this.threads.unconfirmed.delete(number);
    }
  }

  /** A failed write may have opened a thread that no list shows yet. Its number follows the highest known. */
  private async readUnlisted(): Promise<void> {
    const highest = this.threads.where(() => true).at(-1)?.row.issue.number ?? 0;
    for (let number = highest + 1; number <= highest + UNLISTED_THREADS; number++) {
      if (!(await this.threads.fetchRow(number))) break;
      this.threads.wrote(number);
    }
    this.threads.writeFailed = false;
  }

  private countHidden(openCount: number): number {
    return openCount - this.threads.where(({ row }) => isOpen(row)).length;
  }

  private async listOpen(openCount: number): Promise<void> {
    const rows = await this.api.readAll("/issues", { state: "open", sort: "created", direction: "asc" }, IssuesReply);
    const numbers = new Set(rows.map((row) => row.issue.number));
    this.threads.drop((row) => isOpen(row) && !numbers.has(row.issue.number));
    this.acceptListed(rows);
    // A change during the listing skews the count too, so a difference is believed only when it is seen twice.
    const count = this.countHidden(openCount);
    this.hidden = { count, certain: count === 0 || count === this.hidden.count };
  }

  private async readOpenPulls(): Promise<void> {
    const { threads } = this;
    const open = threads.where(({ row }) => row.isPull && isOpen(row));
    if (open.filter((entry) => !entry.pull).length > Math.ceil(open.length / PAGE_SIZE)) {
      const params = { state: "open", sort: "created", direction: "asc" };
      for (const details of await this.api.readAll("/pulls", params, PullsReply)) {
        const entry = threads.entries.get(details.pull.number);
        if (entry && agree(entry.row, details.row)) threads.acceptPull(details);
      }
    }
    for (const { row } of open) await this.threads.readPull(row.issue.number);
  }
}
