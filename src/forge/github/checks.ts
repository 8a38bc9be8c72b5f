import { LRUCache } from "lru-cache";
import * as z from "zod";
import { CHECK_NAME, CONCLUSIONS, type Check, type CheckState } from "../forge.ts";
import type { Api } from "./api.ts";
import { nullOn } from "./failures.ts";
import { Ignored, Text } from "./replies.ts";
import { shortenBody, shortenLine } from "./shorten.ts";

export interface Self {
  login: string;
  /** `false` for a personal token, which cannot write check runs and uses commit statuses. */
  checks: boolean;
}

interface Known {
  state: CheckState | null;
  runId?: number;
}

const ANNOTATIONS_PER_WRITE = 50;
const REMEMBERED_COMMITS = 5000;
/** A status has fewer states than a check run. The fragment of its link keeps the difference. */
const NEAREST_STATUS: Partial<Record<Check["conclusion"], string>> = { neutral: "success", action_required: "pending" };

const Conclusion = z.enum(CONCLUSIONS).catch("failure");
const RunReply = z.object({
  id: z.number(),
  name: z.string(),
  status: z.string(),
  conclusion: Text,
  details_url: Text,
  output: z.object({ title: Text }).nullish(),
  app: z.object({ slug: z.string().optional() }).nullish(),
});
const StatusReply = z.object({
  context: z.string(),
  state: z.string(),
  description: Text,
  target_url: Text,
  creator: z.object({ login: z.string() }).nullish(),
});
const StatusesReply = z.array(StatusReply);
export const RunsReply = z.object({ check_runs: z.array(RunReply) }).transform((reply) => reply.check_runs);
export const CombinedStatusReply = z.object({ statuses: StatusesReply }).transform((reply) => reply.statuses);

/** The gate's check on each commit, as a check run or a commit status. */
export class Checks {
  /** With `max`, it would take all its memory at once, for each repository. */
  private readonly known = new LRUCache<string, Known>({ maxSize: REMEMBERED_COMMITS, sizeCalculation: () => 1 });

  constructor(
    private readonly api: Api,
    private readonly self: Self,
  ) {}

  async read(commit: string): Promise<CheckState | null> {
    let known = this.known.get(commit);
    if (!known) {
      const reading = this.self.checks ? this.readRun(commit) : this.readStatus(commit);
      known = (await reading.catch(nullOn(404, 422))) ?? { state: null };
      this.known.set(commit, known);
    }
    return known.state;
  }

  async write(commit: string, check: Check): Promise<void> {
    const state = { conclusion: check.conclusion, title: shortenLine(check.title, 140) };
    const before = this.known.get(commit);
    this.forget(commit);
    if (this.self.checks) {
      const unfinished = before?.state?.conclusion === "pending" ? before.runId : undefined;
      this.known.set(commit, { state, runId: await this.writeRun(commit, { ...check, ...state }, unfinished) });
    } else {
      await this.writeStatus(commit, state);
      this.known.set(commit, { state });
    }
  }

  remember(commit: string, state: CheckState): void {
    this.known.set(commit, { state });
  }

  forget(commit: string): void {
    this.known.delete(commit);
  }

  private async readRun(ref: string): Promise<Known | null> {
    const params = { ref, check_name: CHECK_NAME, filter: "all" };
    const [run] = (await this.api.readAll("/commits/{ref}/check-runs", params, RunsReply))
      .filter(({ name, app }) => name === CHECK_NAME && (!app?.slug || `${app.slug}[bot]` === this.self.login))
      .sort((a, b) => b.id - a.id);
    if (!run) return null;
    const conclusion = Conclusion.parse(run.status === "completed" ? run.conclusion : "pending");
    return { state: { conclusion, title: run.output?.title ?? "" }, runId: run.id };
  }

  private async readStatus(ref: string): Promise<Known | null> {
    const isOwn = ({ context, creator }: z.output<typeof StatusReply>) =>
      context === CHECK_NAME && creator?.login === this.self.login;
    const status = (await this.api.readAll("/commits/{ref}/statuses", { ref }, StatusesReply, isOwn)).find(isOwn);
    if (!status) return null;
    const conclusion = Conclusion.parse(status.target_url.split("#")[1] ?? status.state);
    return { state: { conclusion, title: status.description } };
  }

  /** A run in progress is continued, so that it does not spin for ever. A finished one cannot be reopened. */
  private async writeRun(commit: string, check: Check, unfinished?: number): Promise<number> {
    const { conclusion, title, summary } = check;
    // Each write adds to a run's annotations, so only the last has them.
    const annotations = (conclusion === "pending" ? [] : (check.annotations ?? []))
      .toSorted((a, b) => a.severity.localeCompare(b.severity))
      .slice(0, ANNOTATIONS_PER_WRITE)
      .map(({ file: path, line, severity, message }) => {
        const annotation_level = severity === "error" ? "failure" : "warning";
        return { path, start_line: line, end_line: line, annotation_level, message: shortenLine(message, 1000) };
      });
    const run = {
      name: CHECK_NAME,
      output: { title, summary: shortenBody(summary), ...(annotations.length > 0 && { annotations }) },
      ...(conclusion === "pending" ? { status: "in_progress" } : { status: "completed", conclusion }),
    };
    const { id } = await (unfinished === undefined
      ? this.api.write("post", "/check-runs", { ...run, head_sha: commit }, RunReply)
      : this.api.write("patch", "/check-runs/{check_run_id}", { ...run, check_run_id: unfinished }, RunReply));
    return id;
  }

  private async writeStatus(sha: string, { conclusion, title }: CheckState): Promise<void> {
    const state = NEAREST_STATUS[conclusion] ?? conclusion;
    const link = state !== conclusion && {
      target_url: `${await this.api.readUrl()}/commit/${sha}#${conclusion}`,
    };
    // GitHub refuses characters above U+FFFF here.
    const description = title.replace(/[\u{10000}-\u{10FFFF}]/gu, "\uFFFD");
    await this.api.write("post", "/statuses/{sha}", { sha, context: CHECK_NAME, state, description, ...link }, Ignored);
  }
}
