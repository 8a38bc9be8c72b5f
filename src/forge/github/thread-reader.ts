import type { Issue, Pull } from "../forge.ts";
import type { Api } from "./api.ts";
import { nullOn } from "./failures.ts";
import { IssueReply, IssuesReply, PullReply, PullsReply, type Row } from "./replies.ts";
import { agree, type Threads } from "./threads.ts";

/** Reads single threads: from memory where it can, else from GitHub into memory. */
export class ThreadReader {
  private readonly api: Api;
  private readonly threads: Threads;

  constructor(api: Api, threads: Threads) {
    this.api = api;
    this.threads = threads;
  }

  async readEntry(number: number) {
    if (!this.threads.entries.has(number) && !this.threads.missing.has(number)) await this.fetchRow(number);
    return this.threads.entries.get(number);
  }

  async readPull(number: number): Promise<Pull | null> {
    const entry = this.threads.entries.get(number);
    if (entry?.pull) return entry.pull;
    if (this.threads.missing.has(number) || entry?.row.isPull === false) return null;
    const details = await this.api
      .read("/pulls/{pull_number}", { pull_number: number }, PullReply)
      .catch(nullOn(404, 410));
    if (details) return this.threads.acceptPull(details);
    await this.fetchRow(number);
    return null;
  }

  async findPull(branch: string): Promise<Pull | null> {
    const { threads } = this;
    const key = `branch ${branch}`;
    const knowsAll = threads.complete && !threads.where((entry) => entry.row.isPull && entry.branch === undefined)[0];
    if (!knowsAll && !threads.searched.has(key)) {
      const params = { head: `${this.api.owner}:${branch}`, state: "all", sort: "created", direction: "desc" };
      const matches = ({ pull }: { pull: Pull }) => pull.branch === branch;
      const newest = (await this.api.readAll("/pulls", params, PullsReply, matches)).find(matches);
      const known = newest && threads.entries.get(newest.pull.number);
      if (known && !agree(known.row, newest.row)) await this.readPull(newest.pull.number);
      else if (newest) threads.acceptPull(newest);
      threads.searched.add(key);
    }
    const entry = threads.where((other) => other.branch === branch).at(-1);
    return entry ? this.readPull(entry.row.issue.number) : null;
  }

  /** By listing, since the search index lags and may leave things out. */
  async findIssue(author: string, marker: string): Promise<Issue | null> {
    const { threads } = this;
    const key = `marker ${marker}`;
    const matches = ({ issue, isPull }: Row) => !isPull && issue.author === author && issue.body.startsWith(marker);
    if (!threads.complete && !threads.searched.has(key)) {
      const params = { creator: author, state: "all", sort: "created", direction: "asc" };
      for (const row of (await this.api.readAll("/issues", params, IssuesReply, matches)).filter(matches)) {
        if (!threads.unconfirmed.has(row.issue.number)) threads.accept(row);
      }
      threads.searched.add(key);
    }
    return threads.where(({ row }) => matches(row))[0]?.row.issue ?? null;
  }

  /** Always asks. Unlike the lists, a single thread is never behind. */
  async fetchRow(number: number): Promise<Row | null> {
    const params = { issue_number: number };
    const row = await this.api.read("/issues/{issue_number}", params, IssueReply).catch(nullOn(404, 410));
    // A transferred issue and a renamed repository both redirect, and a missing issue and a missing repository are
    // both 404. The repository itself tells them apart.
    const isHere = (found: { repository: string }) => ["", this.api.fullName].includes(found.repository);
    if (!row || !isHere(row)) await this.api.readRepository();
    if (row && isHere(row)) return this.threads.accept(row).row;
    this.threads.unconfirmed.delete(number);
    if (this.threads.entries.delete(number)) this.threads.searched.clear();
    this.threads.missing.add(number);
    return null;
  }
}
