/* eslint-disable @typescript-eslint/require-await -- The interface is asynchronous for GitHub's sake. */
import { join } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { hashOf } from "../../base/ids.ts";
import { withoutExcerpt } from "../excerpt.ts";
import type { Check, Forge, Issue, NewIssue, Overview, Pull, ThreadChange } from "../forge.ts";
import { lasting } from "../forge.ts";
import { findMergeCommit, mergeLocally, planLanding } from "./merge.ts";
import { Store, type StoredThread } from "./store.ts";

const SELF = "local";

/**
 * Issues and pull requests kept inside `.git/`. Whoever can run the command can write. Numbers are derived from
 * content, so recording the same thing twice, or from two processes, makes one thread.
 */
export class LocalForge implements Forge {
  readonly #store: Store;

  constructor(private readonly repository: Repository) {
    this.#store = new Store(join(repository.directory, "skillmend", "forge"), repository.readOnly);
  }

  async readSelf() {
    return SELF;
  }

  async readOverview(): Promise<Overview> {
    const branches = await this.repository.readBranches();
    const defaultBranch = this.repository.defaultAmong(branches);
    const threads = this.#store.readOpen();
    await this.#followBranches(threads, branches, defaultBranch);
    const open = threads.filter(({ state }) => state === "open");
    const [issues, pulls] = [open.flatMap((one) => asIssue(one) ?? []), open.flatMap((one) => asPull(one) ?? [])];
    return { defaultBranch, readOnly: false, issues, pulls, commands: [], branches };
  }

  async readIssue(number: number) {
    return asIssue(this.#store.readThread(number));
  }

  async readPull(number: number) {
    return asPull(this.#store.readThread(number));
  }

  findPull(branch: string) {
    return this.readPull(numberOf(branch));
  }

  findIssue(marker: string) {
    return this.readIssue(numberOf(marker));
  }

  async readComments(number: number) {
    return this.#store.readThread(number)?.comments ?? [];
  }

  async readLastEdit() {
    return null;
  }

  async mustBeUpdated() {
    return false;
  }

  async readChangeRequests() {
    return [];
  }

  async canWrite() {
    return true;
  }

  async readCheck(commit: string) {
    return this.#store.readCheck(commit);
  }

  async readMergeObstacle(pull: Pull) {
    const landing = await planLanding(this.repository, pull);
    return "reason" in landing ? landing : null;
  }

  /** The number that an issue has, or would get. */
  numberFor({ title, body, source }: NewIssue): number {
    const marker = source === undefined ? /^<!--.*?-->/.exec(body)?.[0] : undefined;
    let number = marker ? numberOf(marker) : numberOf(source, title, body);
    // Feedback that comes again after it was dealt with is a new report.
    while (!marker && this.#store.readThread(number)?.state === "closed") number = numberOf(number);
    return number;
  }

  async createIssue(issue: NewIssue) {
    const { title, body, labels, source: url = title } = issue;
    return asIssue(this.#open({ number: this.numberFor(issue), url, title, body, labels, pull: null })) as Issue;
  }

  async createPull({ branch, base, title, body }: Parameters<Forge["createPull"]>[0]) {
    const head = this.repository.lastSeenAt(branch) ?? (await this.repository.readBranches()).get(branch) ?? "";
    const pull = { branch, base, head, mergeCommit: null };
    return asPull(this.#open({ number: numberOf(branch), url: branch, title, body, labels: [], pull })) as Pull;
  }

  async updateIssue(number: number, change: ThreadChange) {
    // A report that is closed has no more use for a transcript's words.
    this.#change(number, ({ body }) =>
      change.state === "closed" ? { ...change, body: withoutExcerpt(change.body ?? body) } : change,
    );
  }

  updatePull(number: number, change: ThreadChange) {
    return this.updateIssue(number, change);
  }

  async changeLabels(number: number, { add, remove }: { add: string[]; remove: string[] }) {
    this.#change(number, ({ labels }) => ({
      labels: [...new Set([...labels.filter((label) => !remove.includes(label)), ...add])],
    }));
  }

  async createComment(number: number, body: string) {
    this.#change(number, ({ comments }) => {
      const id = (comments.at(-1)?.id ?? 0) + 1;
      return { comments: [...comments, { id, thread: number, author: SELF, body, ...newTimes() }] };
    });
  }

  async updateComment(number: number, id: number, body: string) {
    this.#change(number, ({ comments }) => ({
      comments: comments.map((old) => (old.id === id ? { ...old, body, updatedAt: timestamp() } : old)),
    }));
  }

  async deleteComment(number: number, id: number) {
    this.#change(number, ({ comments }) => ({ comments: comments.filter((comment) => comment.id !== id) }));
  }

  async writeCheck(commit: string, check: Check) {
    this.#store.writeCheck(commit, check);
  }

  async merge(pull: Pull) {
    const head = pull.branch && (await this.repository.readBranches()).get(pull.branch);
    if (head !== pull.head) return lasting("its branch has moved");
    const obstacle = await mergeLocally(this.repository, pull, new Date());
    if (!obstacle) await this.readOverview();
    return obstacle;
  }

  /** As on GitHub, a pull request follows its branch, is merged once the base holds it, and closes without it. */
  async #followBranches(threads: StoredThread[], branches: Map<string, string>, base: string): Promise<void> {
    const tip = branches.get(base);
    const heads = threads.flatMap(({ pull }) => (pull ? (branches.get(pull.branch) ?? pull.head) : []));
    if (!tip || heads.length === 0) return;
    const range = `${heads.join("\n")}\n^${tip}\n`;
    const listed = await this.repository.git(["rev-list", "--ignore-missing", "--boundary", "--stdin"], range);
    const ahead = new Set(listed.split("\n"));
    for (const thread of threads) {
      if (!thread.pull) continue;
      const { branch, head: seen } = thread.pull;
      const head = branches.get(branch) ?? seen;
      const isMerged = !ahead.has(head) && (await this.#exists(head));
      thread.state = isMerged ? "merged" : branches.has(branch) ? "open" : "closed";
      const mergeCommit = isMerged ? await findMergeCommit(this.repository, head, tip) : null;
      thread.pull = { branch, base, head, mergeCommit };
      if (thread.state !== "open" || head !== seen) this.#change(thread.number, () => thread);
    }
  }

  #exists(commit: string): Promise<boolean> {
    return this.repository.blobs.read(commit).then(Boolean, () => false);
  }

  #open(thread: Pick<StoredThread, "number" | "url" | "title" | "body" | "labels" | "pull">): StoredThread {
    const known = this.#store.readThread(thread.number);
    if (known?.state === "open") return known;
    const opened = { ...thread, ...newTimes(), author: SELF, state: "open" as const, comments: known?.comments ?? [] };
    this.#store.writeThread(opened);
    return opened;
  }

  #change(number: number, change: (thread: StoredThread) => Partial<StoredThread>): void {
    const thread = this.#store.readThread(number);
    if (thread) this.#store.writeThread({ ...thread, ...change(thread), updatedAt: timestamp() });
  }
}

function numberOf(...identity: unknown[]): number {
  return parseInt(hashOf(...identity).slice(0, 12), 16);
}

function timestamp(): string {
  return new Date().toISOString();
}

function newTimes() {
  const time = timestamp();
  return { createdAt: time, updatedAt: time };
}

function asIssue(thread: StoredThread | null): Issue | null {
  if (!thread || thread.pull) return null;
  const { comments, pull, state, ...issue } = thread;
  return { ...issue, state: state === "open" ? "open" : "closed" };
}

function asPull(thread: StoredThread | null): Pull | null {
  if (!thread?.pull) return null;
  const { comments, pull, ...rest } = thread;
  return { ...rest, ...pull };
}
