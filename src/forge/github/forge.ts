import type { Octokit } from "@octokit/rest";
import type {
  ChangeRequest,
  Check,
  CheckState,
  Comment,
  Forge,
  Issue,
  MergeObstacle,
  NewIssue,
  Overview,
  Pull,
  Signer,
  ThreadChange,
} from "../forge.ts";
import { Api } from "./api.ts";
import { Checks, type Self } from "./checks.ts";
import { Comments } from "./comments.ts";
import { isBot } from "./conventions.ts";
import { hasStatus, nullOn } from "./failures.ts";
import { changeLabels, ensureLabels, hasLabel, type Label } from "./labels.ts";
import { readLastEdit } from "./last-edit.ts";
import { BEHIND, merge, readMergeObstacle } from "./merging.ts";
import { CommentReply, Ignored, IssueReply, PullReply, type Repository, type Row } from "./replies.ts";
import { requestReviewers } from "./reviewers.ts";
import { readChangeRequests } from "./reviews.ts";
import { shortenBody, shortenLine } from "./shorten.ts";
import { Signing } from "./signing.ts";
import { readSurvey } from "./survey.ts";
import { Sync } from "./sync.ts";
import { Threads, isOpen } from "./threads.ts";

interface Options {
  client: Octokit;
  owner: string;
  repo: string;
  self: Self;
  /** The workflow run that skillmend is part of, which a merge must not wait for. */
  ownRunId?: number | string;
  /** For a process that ends after one run, and so never gains by conditional requests. */
  surveys?: boolean;
}

/** One repository on GitHub. Keep the instance between passes: what it remembers makes them cheap. */
export class GitHubForge implements Forge {
  private readonly api: Api;
  private readonly checks: Checks;
  private readonly threads: Threads;
  private readonly comments: Comments;
  private readonly sync: Sync;
  private readonly signing: Signing;
  private readonly behind = new Map<number, { head: string; tip: string; isBehind: boolean }>();
  private surveyedLabels: string[] = [];

  constructor(private readonly options: Options) {
    this.api = new Api(options.client, options.owner, options.repo);
    this.checks = new Checks(this.api, options.self);
    // Whoever else changed the pull request may be another worker, which writes the check too.
    this.threads = new Threads(this.api, (pull) => this.checks.forget(pull.head));
    this.comments = new Comments(this.api, this.threads);
    this.signing = new Signing(this.api);
    this.sync = new Sync(
      this.api,
      this.threads,
      this.comments,
      options.surveys ? (rows) => this.survey(rows) : undefined,
    );
  }

  /** Always asks. */
  readRepository(): Promise<Repository> {
    return this.api.readRepository();
  }

  readCloneUrl(): Promise<string> {
    return this.sync.readCloneUrl();
  }

  readSelf(): Promise<string> {
    return Promise.resolve(this.options.self.login);
  }

  async readOverview(): Promise<Overview> {
    const { defaultBranch, readOnly } = await this.sync.refresh();
    const open = this.threads.where(({ row }) => isOpen(row));
    return {
      defaultBranch,
      readOnly,
      issues: open.flatMap(({ row }) => (row.isPull ? [] : [row.issue])),
      pulls: open.flatMap(({ pull }) => pull ?? []),
      commands: this.comments.commands,
    };
  }

  async readIssue(number: number): Promise<Issue | null> {
    await this.sync.ensureLoaded();
    const entry = await this.threads.readEntry(number);
    return entry && !entry.row.isPull ? entry.row.issue : null;
  }

  async readPull(number: number): Promise<Pull | null> {
    await this.sync.ensureLoaded();
    return this.threads.readPull(number);
  }

  async findPull(branch: string): Promise<Pull | null> {
    await this.sync.ensureLoaded();
    return this.threads.findPull(branch);
  }

  async findIssue(marker: string): Promise<Issue | null> {
    await this.sync.ensureLoaded();
    return this.threads.findIssue(this.options.self.login, marker);
  }

  async readComments(number: number): Promise<Comment[]> {
    await this.sync.ensureLoaded();
    return this.comments.read(number);
  }

  async readLastEdit(number: number): Promise<string | null> {
    const time = await readLastEdit(this.api, number);
    if (time !== undefined) return time;
    return (await this.threads.fetchRow(number))?.issue.updatedAt ?? new Date().toISOString();
  }

  async readChangeRequests(number: number): Promise<ChangeRequest[]> {
    await this.sync.ensureLoaded();
    const entry = await this.threads.readEntry(number);
    return entry?.row.isPull ? (entry.changeRequests ??= await readChangeRequests(this.api, number)) : [];
  }

  async canWrite(login: string): Promise<boolean> {
    await this.sync.ensureLoaded();
    return this.sync.canWrite(login);
  }

  readCheck(commit: string): Promise<CheckState | null> {
    return this.checks.read(commit);
  }

  async readMergeObstacle(pull: Pull): Promise<MergeObstacle | null> {
    const obstacle = await readMergeObstacle(this.api, pull, this.options.ownRunId);
    // "blocked" or "draft" can hide "behind", and protection can be turned on later.
    if (obstacle === BEHIND) this.behind.delete(pull.number);
    return obstacle;
  }

  async mustBeUpdated({ number, head }: Pull, tip: string): Promise<boolean> {
    const known = this.behind.get(number);
    if (known?.head === head && known.tip === tip) return known.isBehind;
    const { pull, mergeState } = await this.api.readPull(number);
    if (pull.head !== head || ["", "unknown"].includes(mergeState)) return false;
    this.behind.set(number, { head, tip, isBehind: mergeState === "behind" });
    return mergeState === "behind";
  }

  async ensureLabels(labels: Label[]): Promise<void> {
    if (!labels.every(({ name }) => hasLabel(this.surveyedLabels, name))) await ensureLabels(this.api, labels);
  }

  async createIssue({ title, body, labels }: NewIssue): Promise<Issue> {
    const row = await this.write("post", "/issues", { ...fit({ title, body }), labels }, IssueReply);
    this.threads.wrote(row.issue.number);
    return this.threads.accept(row).row.issue;
  }

  async updateIssue(number: number, change: ThreadChange): Promise<void> {
    const params = { issue_number: number, ...fit(change) };
    const row = await this.write("patch", "/issues/{issue_number}", params, IssueReply);
    this.threads.wrote(number);
    if (row.issue.number === number) this.threads.accept(row);
  }

  async createPull({ branch, base, title, body }: Parameters<Forge["createPull"]>[0]): Promise<Pull> {
    try {
      const params = { head: branch, base, ...fit({ title, body }) };
      const details = await this.write("post", "/pulls", params, PullReply);
      this.threads.wrote(details.pull.number);
      return this.threads.acceptPull(details);
    } catch (error) {
      if (!hasStatus(error, 422) || !/already exists/i.test(error.detail)) throw error;
      const { pulls } = await this.readOverview();
      const existing = pulls.find((pull) => pull.branch === branch && pull.base === base);
      if (!existing) throw error;
      return existing;
    }
  }

  async updatePull(number: number, change: ThreadChange): Promise<void> {
    const params = { pull_number: number, ...fit(change) };
    const details = await this.write("patch", "/pulls/{pull_number}", params, PullReply);
    this.threads.wrote(number);
    this.threads.acceptPull(details);
  }

  async changeLabels(number: number, change: { add: string[]; remove: string[] }): Promise<void> {
    const readCurrent = async () => (await this.threads.fetchRow(number))?.issue.labels ?? [];
    const labels = await this.settle(changeLabels(this.api, number, change, readCurrent));
    if (labels) this.threads.wrote(number, { labels });
  }

  async createComment(number: number, body: string): Promise<void> {
    const params = { issue_number: number, body: shortenBody(body) };
    const comment = await this.write("post", "/issues/{issue_number}/comments", params, CommentReply);
    this.threads.wrote(number, {}, 1);
    this.comments.wrote(number, comment.id, comment);
  }

  async updateComment(number: number, id: number, body: string): Promise<void> {
    const params = { comment_id: id, body: shortenBody(body) };
    const comment = await this.write("patch", "/issues/comments/{comment_id}", params, CommentReply);
    this.comments.wrote(number, id, comment);
  }

  async deleteComment(number: number, id: number): Promise<void> {
    const deletion = this.api.write("delete", "/issues/comments/{comment_id}", { comment_id: id }, Ignored);
    const deleted = (await this.settle(deletion.catch(nullOn(404, 410)))) !== null;
    this.threads.wrote(number, {}, deleted ? -1 : 0);
    this.comments.wrote(number, id, null);
  }

  writeCheck(commit: string, check: Check): Promise<void> {
    return this.checks.write(commit, check);
  }

  async merge(pull: Pull, subjectPrefix?: string, trailers?: string): Promise<MergeObstacle | null> {
    const obstacle = await this.settle(merge(this.api, pull, subjectPrefix, trailers));
    if (!obstacle) this.threads.wrote(pull.number, { state: "closed" });
    return obstacle;
  }

  requestReviewers(number: number, names: readonly string[]): Promise<string[]> {
    return requestReviewers(this.api, number, names);
  }

  /** GitHub does not sign what a person's token makes. */
  async findSigner(branch: string): Promise<Signer | null> {
    return isBot(this.options.self.login) && (await this.signing.isRequired(branch)) ? this.signing : null;
  }

  private async survey(rows: Row[]): Promise<void> {
    const survey = rows.length > 0 && (await readSurvey(this.api, this.options.self.login, rows));
    if (!survey) return;
    this.surveyedLabels = survey.labels;
    for (const [login, canWrite] of survey.canWrite) this.sync.notePermission(login, canWrite);
    for (const { row, branch, pull, isUnreviewed, check } of survey.pulls) {
      const known = { branch, ...(pull && { pull }), ...(isUnreviewed && { changeRequests: [] }) };
      Object.assign(this.threads.accept(row), known);
      if (pull && check) this.checks.remember(pull.head, check);
    }
  }

  private readonly write: Api["write"] = (...request) => this.settle(this.api.write(...request));

  private settle<T>(write: Promise<T>): Promise<T> {
    write.catch(() => this.sync.noteFailedWrite());
    return write;
  }
}

function fit({ title, body, state }: ThreadChange): ThreadChange {
  return { title: title && shortenLine(title, 256), body: body && shortenBody(body), state };
}
