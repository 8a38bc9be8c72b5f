import { PAGE_SIZE, type Api, type Page } from "./api.ts";
import { IssuesReply, PullsReply, type Row } from "./replies.ts";
import type { ThreadReader } from "./thread-reader.ts";
import { agree, isOpen, updatedAt, type Threads } from "./threads.ts";

const REMEMBERED_CLOSED_THREADS = 1000;
const UNLISTED_THREADS = 10;

/** Brings the memory of threads up to date, starting from the page of those most recently updated. */
export class ThreadSync {
  private readonly api: Api;
  private readonly threads: Threads;
  private readonly reader: ThreadReader;
  /** The latest update that the last page showed. */
  private newest = -Infinity;
  /** GitHub's count of open threads includes some that it hides, such as spam. */
  private hidden = { count: 0, certain: true };

  constructor(api: Api, threads: Threads, reader: ThreadReader) {
    this.api = api;
    this.threads = threads;
    this.reader = reader;
  }

  /** Whether an unchanged page would prove that nothing changed. */
  get settled(): boolean {
    const { unconfirmed, time, entries } = this.threads;
    return unconfirmed.size === 0 && this.newest < time && ![...entries.values()].some((entry) => entry.provisional);
  }

  reset(): void {
    this.newest = -Infinity;
    this.threads.entries.clear();
    this.threads.doubtSearches();
  }

  async update(recent: Page<Row>, openCount: number): Promise<void> {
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
    if (recent.more && !(showsEveryChange && countHolds)) await this.listOpen(openCount);
    if (threads.writeFailed) await this.readUnlisted();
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
      const actual = expected ? this.threads.accept(shown).row : await this.reader.fetchRow(number);
      if ((shown && actual && agree(shown, actual)) || Date.now() > deadline) this.threads.unconfirmed.delete(number);
    }
  }

  /** A failed write may have opened a thread that no list shows yet. Its number follows the highest known. */
  private async readUnlisted(): Promise<void> {
    const highest = this.threads.where(() => true).at(-1)?.row.issue.number ?? 0;
    for (let number = highest + 1; number <= highest + UNLISTED_THREADS; number++) {
      if (!(await this.reader.fetchRow(number))) break;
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
    for (const { row } of open) await this.reader.readPull(row.issue.number);
  }
}
