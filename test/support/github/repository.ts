import type { Bare, Files, MergeMethod } from "./bare.ts";
import { checkRunReply, commentReply, issueReply, pullReply, repositoryReply, reviewReply, user } from "./replies.ts";
import {
  Refusal,
  found,
  isPull,
  type Settings,
  type StoredCheck,
  type StoredPull,
  type StoredReview,
  type StoredWorkflowRun,
} from "./state.ts";
import { MAINTAINER, Tracker, type Subject } from "./tracker.ts";

interface Host {
  url: string;
  gitUrl: string;
  now?: () => Date;
  send(name: string, payload: Record<string, unknown>): void;
}

interface NewPull {
  author?: string;
  branch: string;
  /** `true` copies the branch's head to a fork. Files are committed in the fork alone, on top of the base. */
  fork?: boolean | Files;
  base?: string;
  title?: string;
  body?: string;
  draft?: boolean;
}

const NO_COMMIT = "0".repeat(40);

/** One repository. Its methods are what people do: they take effect at once, and are not requests. */
export class LoopbackRepository extends Tracker {
  readonly id: number;
  readonly installation: number;
  readonly host: Host;
  readonly bare: Bare;
  readonly settings: Settings;
  /** Anyone who is not named here can read. */
  readonly permissions: Record<string, "admin" | "write" | "read" | "none"> = { [MAINTAINER]: "write" };
  readonly formerNames: string[] = [];
  readonly workflowRuns: StoredWorkflowRun[] = [];
  readonly signedCommits = new Set<string>();
  fullName: string;
  pushedAt: string | undefined;
  private readonly allChecks: StoredCheck[] = [];
  private heads: Map<string, string>;
  private lastChange = 0;

  constructor(parts: Pick<LoopbackRepository, "id" | "installation" | "host" | "bare" | "settings" | "fullName">) {
    super();
    this.id = parts.id;
    this.installation = parts.installation;
    this.host = parts.host;
    this.bare = parts.bare;
    this.settings = parts.settings;
    this.fullName = parts.fullName;
    this.heads = this.bare.heads();
  }

  get dir(): string {
    return this.bare.dir;
  }

  get cloneUrl(): string {
    return `${this.host.gitUrl}/${this.fullName}.git`;
  }

  /** Without a clock from the test, every change takes a second, as if people were making them. */
  now(): Date {
    return this.host.now?.() ?? new Date(Math.max(Date.now(), this.lastChange + 1000));
  }

  branches(): string[] {
    return [...this.heads.keys()];
  }

  head(branch = this.settings.defaultBranch): string {
    return found(this.heads.get(branch));
  }

  readFile(ref: string, path: string): string | null {
    return this.bare.attempt("cat-file", "blob", `${ref}:${path}`);
  }

  pull(number: number): StoredPull {
    return found(this.pulls.find((pull) => pull.number === number));
  }

  /** Check runs and statuses, oldest first. */
  checks(commit: string): StoredCheck[] {
    return this.allChecks.filter((check) => check.commit === commit);
  }

  latestChecks(commit: string): StoredCheck[] {
    return [...new Map(this.checks(commit).map((check) => [`${check.kind} ${check.name}`, check])).values()];
  }

  /** Commits on top of `from`, else of the branch, else of the default branch. Returns the commit. */
  push(branch: string, files: Files, options: { from?: string; author?: string; message?: string } = {}): string {
    const { from, author = MAINTAINER, message = "Change files" } = options;
    const parent = from
      ? (this.heads.get(from) ?? this.bare.git("rev-parse", from))
      : (this.heads.get(branch) ?? this.heads.get(this.settings.defaultBranch));
    const commit = this.bare.commit(`refs/heads/${branch}`, parent, files, author, message);
    this.followRefs(author);
    return commit;
  }

  deleteBranch(branch: string): void {
    this.bare.git("update-ref", "-d", `refs/heads/${branch}`);
    this.followRefs(MAINTAINER);
  }

  openPull({ branch, fork = false, base = this.settings.defaultBranch, draft = false, ...text }: NewPull): StoredPull {
    const head =
      typeof fork === "object"
        ? this.bare.commit("refs/pull/fork", this.head(base), fork, text.author ?? MAINTAINER, "Change files")
        : this.heads.get(branch);
    if (!head || !this.heads.has(base)) throw new Refusal(422, "Validation Failed: head or base is invalid");
    if (!fork) this.refuseSecondPull(branch, base);
    if (this.bare.contains(this.head(base), head)) throw new Refusal(422, `No commits between ${base} and ${branch}`);
    const unmerged = { computing: false, mergeCommit: null, mergedBy: null, reviews: [] };
    const pull = { ...this.newThread(text), ...unmerged, branch, base, head, draft, fork: fork !== false };
    this.threads.push(pull);
    this.moveHead(pull, head);
    this.emit("pull_request", "opened", pull.author, { thread: pull });
    return pull;
  }

  /** Like an administrator, it passes over branch protection. Returns the base's new tip. */
  mergePull(number: number, method: MergeMethod = "merge", by = MAINTAINER, message?: string): string {
    const pull = this.pull(number);
    const before = this.head(pull.base);
    message ??= `${pull.title} (#${number})\n\n${pull.body}`;
    const commit = pull.state === "open" && this.bare.merge(before, pull.head, method, message);
    if (!commit) throw new Refusal(405, "Pull Request is not mergeable");
    this.bare.setRef(`refs/heads/${pull.base}`, commit);
    Object.assign(pull, { state: "merged", mergeCommit: commit, mergedBy: by });
    this.changed(pull, "closed", by);
    this.followRefs(by);
    const text = `${pull.body}\n${this.bare.git("log", "--format=%B", `${before}..${commit}`)}`;
    for (const [, closed] of text.matchAll(/\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #(\d+)/gi)) {
      if (this.issues.some((issue) => issue.number === Number(closed))) this.closeIssue(Number(closed), by);
    }
    return commit;
  }

  /** The "Update branch" button. Returns the new head. */
  updateBranch(number: number, by = MAINTAINER): string {
    const { branch, base, head } = this.pull(number);
    const message = `Merge branch '${base}' into ${branch}`;
    return this.moveBranch(branch, this.bare.merge(head, this.head(base), "merge", message), by);
  }

  /** `git revert -m 1` on the default branch. Returns its new tip. */
  revertCommit(commit: string, by = MAINTAINER): string {
    return this.moveBranch(this.settings.defaultBranch, this.bare.revert(this.head(), commit), by);
  }

  closePull(number: number, by = MAINTAINER): void {
    this.closeIssue(this.pull(number).number, by);
  }

  reopenPull(number: number, by = MAINTAINER): void {
    const pull = this.pull(number);
    if (pull.state === "open") return;
    const head = pull.fork ? pull.head : this.heads.get(pull.branch);
    if (!head || pull.state === "merged") throw new Refusal(422, "Validation Failed: state cannot be changed");
    if (!pull.fork && this.bare.git("rev-list", "-1", `${head}..${pull.head}`).trim())
      throw new Refusal(422, "Validation Failed: state cannot be changed. The branch was force-pushed or recreated.");
    if (!pull.fork) this.refuseSecondPull(pull.branch, pull.base);
    this.moveHead(pull, head);
    this.reopenIssue(number, by);
  }

  requestChanges(number: number, author: string, body: string, lineComments: StoredReview["lineComments"] = []) {
    const pull = this.pull(number);
    const createdAt = (pull.updatedAt = this.stamp());
    const review: StoredReview = {
      id: this.nextId(),
      author,
      body,
      state: "CHANGES_REQUESTED",
      lineComments,
      createdAt,
    };
    pull.reviews.push(review);
    this.emit("pull_request_review", "submitted", author, { thread: pull, extra: { review: reviewReply(review) } });
    return review;
  }

  addCheck(commit: string, name: string, conclusion: StoredCheck["conclusion"], more: Partial<StoredCheck> = {}) {
    const blank = { kind: "run", title: "", summary: "", author: "ci[bot]", url: null } as const;
    const check: StoredCheck = { id: this.nextId(), commit, name, conclusion, ...blank, ...more };
    this.allChecks.push(check);
    this.announceCheck(check);
    return check;
  }

  updateCheck(id: number, change: Partial<StoredCheck>): StoredCheck {
    const check = Object.assign(found(this.allChecks.find((other) => other.id === id)), change);
    this.announceCheck(check);
    return check;
  }

  renameDefaultBranch(name: string): void {
    const from = this.settings.defaultBranch;
    this.bare.git("branch", "--move", from, name);
    this.settings.defaultBranch = name;
    this.heads = this.bare.heads();
    for (const pull of this.pulls) if (pull.state === "open" && pull.base === from) pull.base = name;
    this.emit("repository", "edited", MAINTAINER, { extra: { changes: { default_branch: { from } } } });
  }

  /** To `name` or `owner/name`. The old name redirects. */
  rename(name: string): void {
    this.formerNames.push(this.fullName);
    this.fullName = name.includes("/") ? name : this.fullName.replace(/[^/]+$/, name);
    this.emit("repository", "renamed", MAINTAINER, {});
  }

  mergeableState(pull: StoredPull): "unknown" | "dirty" | "draft" | "behind" | "blocked" | "unstable" | "clean" {
    if (pull.computing || pull.state !== "open") return "unknown";
    if (!this.bare.canMerge(this.head(pull.base), pull.head)) return "dirty";
    if (pull.draft) return "draft";
    if (this.settings.requireUpToDate && !this.bare.contains(pull.head, this.head(pull.base))) return "behind";
    if (this.settings.requireSignatures || this.settings.rules.includes("required_signatures")) {
      const commits = this.bare.git("rev-list", `${this.head(pull.base)}..${pull.head}`).split("\n");
      if (commits.some((commit) => !this.signedCommits.has(commit))) return "blocked";
    }
    const checks = this.latestChecks(pull.head);
    const passed = checks.filter((check) => ["success", "neutral", "skipped"].includes(check.conclusion));
    if (this.settings.requiredChecks.some((name) => !passed.some((check) => check.name === name))) return "blocked";
    return passed.length < checks.length ? "unstable" : "clean";
  }

  /** After any change to the branches: sends `push`, and lets open pull requests follow. */
  followRefs(by: string): void {
    const old = this.heads;
    this.heads = this.bare.heads();
    for (const branch of new Set([...old.keys(), ...this.heads.keys()])) {
      const [before = NO_COMMIT, after = NO_COMMIT] = [old.get(branch), this.heads.get(branch)];
      if (before === after) continue;
      this.pushedAt = this.stamp();
      const [created, deleted] = [before === NO_COMMIT, after === NO_COMMIT];
      this.emit("push", undefined, by, { extra: { ref: `refs/heads/${branch}`, before, after, created, deleted } });
      for (const pull of this.pulls) {
        if (pull.state !== "open" || pull.fork || pull.branch !== branch) continue;
        if (!deleted) this.moveHead(pull, after);
        if (deleted || this.bare.contains(this.head(pull.base), after)) this.closePull(pull.number, by);
        else this.changed(pull, "synchronize", by, { before, after });
      }
    }
  }

  protected stamp(): string {
    const time = this.now();
    this.lastChange = time.getTime();
    return time.toISOString().replace(/\.\d+/, "");
  }

  protected emit(name: string, action: string | undefined, by: string | null, { thread, comment, extra }: Subject) {
    const asPull = thread && isPull(thread) && !comment;
    this.host.send(name, {
      ...(action && { action }),
      ...(asPull && { number: thread.number, pull_request: pullReply(this, thread) }),
      ...(thread && !asPull && { issue: issueReply(this, thread) }),
      ...(comment && { comment: commentReply(this, comment) }),
      ...extra,
      repository: repositoryReply(this),
      installation: { id: this.installation },
      sender: user(by ?? "ghost"),
    });
  }

  private announceCheck(check: StoredCheck): void {
    const { kind, author, commit, name, conclusion } = check;
    const action = conclusion === "pending" ? "created" : "completed";
    if (kind === "run") this.emit("check_run", action, author, { extra: { check_run: checkRunReply(check) } });
    else this.emit("status", undefined, author, { extra: { sha: commit, context: name, state: conclusion } });
  }

  private moveBranch(branch: string, commit: string | null, by: string): string {
    if (!commit) throw new Refusal(422, "Merge conflict");
    this.bare.setRef(`refs/heads/${branch}`, commit);
    this.followRefs(by);
    return commit;
  }

  private moveHead(pull: StoredPull, head: string): void {
    pull.head = head;
    this.bare.setRef(`refs/pull/${pull.number}/head`, head);
  }

  private refuseSecondPull(branch: string, base: string): void {
    if (
      this.pulls.some((pull) => pull.state === "open" && !pull.fork && pull.branch === branch && pull.base === base)
    ) {
      throw new Refusal(422, `A pull request already exists for ${branch}.`);
    }
  }
}
