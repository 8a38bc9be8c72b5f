import { existsSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import * as z from "zod";
import { hasCode, type SkillmendError } from "../../base/errors.ts";
import { idOf } from "../../base/ids.ts";
import { maskCredentials } from "../../base/text/redact.ts";
import { writePrivateJson } from "../../base/write-json.ts";
import { KINDS, envelopeSchema, type Kind } from "../../ledger/kinds.ts";
import { Ledger, isAdditive } from "../../ledger/ledger.ts";
import { record, type JobHeader, type Plan, type Step } from "../../plan/steps.ts";
import { isRunsBranch } from "../../plan/transcripts.ts";
import { stage } from "../apply.ts";
import type { Project } from "../project.ts";
import type { Reading } from "../read/facts.ts";
import { SpendJournal } from "./spend-journal.ts";

/** The most paid work that is lost with a machine, besides what is in flight. */
export const CHECKPOINT_MILLISECONDS = 10 * 60_000;
/** Git may prune a commit that no branch holds after two weeks. */
const COMMITS_LAST_MILLISECONDS = 7 * 86_400_000;
const PUBLISH_TRIES = 8;

const resultSchema = z.object({
  job: z.string(),
  defaultBranch: z.string(),
  records: z.array(
    z.object({
      kind: z.enum(Object.keys(KINDS) as Kind[]),
      subject: z.string(),
      tag: z.string(),
      follows: z.int(),
      record: envelopeSchema.loose(),
    }),
  ),
  moves: z.array(z.object({ branch: z.string(), from: z.string().nullable(), to: z.string().nullable() })),
});
type Result = z.infer<typeof resultSchema>;

/**
 * What jobs have paid for, until a push takes it. Each pass lays it over the latest ledger, so that several jobs and
 * what follows from them need one push. A copy on disk outlives a killed process, and a push that fails.
 */
export class Unpublished {
  /** Has the running job add what it has so far. */
  interruptJob: (() => Promise<void>) | null = null;
  isStopped = false;
  hasRecovered = false;
  #results: Result[] = [];
  #publishedAt: number;
  #isLate = false;
  readonly #file: string;
  readonly #inTurn = pLimit(1);

  private constructor(private readonly project: Project) {
    this.#file = join(project.repository.directory, "skillmend", "unpublished.json");
    this.#publishedAt = +project.now();
  }

  /** It first publishes what an earlier process left, so nothing more is spent while the ledger does not take that. */
  static async open(project: Project): Promise<Unpublished> {
    const opened = new Unpublished(project);
    const journals = opened.#readLeft();
    if (opened.isEmpty && journals.length === 0) return opened;
    if (journals.length > 0) opened.#save();
    for (const file of journals) rmSync(file, { force: true });
    await opened.publish();
    opened.hasRecovered = true;
    return opened;
  }

  /** For a dry run, which counts what an earlier process left, and leaves it there. */
  static preview(project: Project): Unpublished {
    const opened = new Unpublished(project);
    opened.#readLeft();
    return opened;
  }

  get isEmpty(): boolean {
    return this.#results.length === 0;
  }

  get isOverdue(): boolean {
    return +this.project.now() - this.#publishedAt >= CHECKPOINT_MILLISECONDS;
  }

  /** Once a result has come too late, so would every one that was added after it. */
  get canWait(): boolean {
    return !this.isEmpty && !this.isOverdue && !this.#isLate;
  }

  add(seen: Reading, job: JobHeader, plan: Plan): void {
    const result = resultOf(seen, job, plan);
    if (result.records.length + result.moves.length === 0) return;
    for (const move of result.moves) if (move.to) seen.branches.set(move.branch, move.to);
    this.#results.push(result);
    this.#save();
  }

  /**
   * Where another writer has meanwhile recorded the same thing or moved the same branch, theirs stands, and of that
   * job and the later ones only what they spent and learnt is kept. Call the result once the ledger is published.
   */
  stageOn(seen: Pick<Reading, "ledger" | "branches">): () => void {
    const { ledger, branches } = seen;
    const staged = new Set(this.#results);
    let isLate = false;
    for (const result of staged) {
      // The copy on disk can outlast the push, or be published by another process.
      const isTaken = result.records.some((draft) => ledger.isTaken(draft));
      if (isTaken && result.records.every((draft) => ledger.has(draft))) continue;
      const moved = result.moves.filter(({ branch, from }) => (branches.get(branch) ?? null) !== from);
      isLate ||= isTaken || moved.some(({ branch }) => !isRunsBranch(branch));
      const { records, moves } = isLate ? onlyAdditive(result) : result;
      for (const draft of records) ledger.addDraft(draft);
      for (const move of moves) if (!moved.includes(move)) stage(seen, { do: "move", ...move });
    }
    this.#isLate = isLate;
    return () => {
      this.#publishedAt = +this.project.now();
      this.#results = this.#results.filter((result) => !staged.has(result));
      if (staged.size > 0) this.#save();
    };
  }

  /** With git alone, and a few tries. Returns the refusal, if only the spend could be pushed. */
  publish(): Promise<SkillmendError | null> {
    return this.#inTurn(async () => {
      let refusal: SkillmendError | null = null;
      for (let attempt = 1; !this.isEmpty; attempt++) {
        try {
          await this.#push(refusal);
          break;
        } catch (error) {
          const moves = hasCode(error, "push_refused") ? this.#results.flatMap((result) => result.moves) : [];
          // A ruleset or push protection may refuse the transcripts, and the verdict does not need them.
          const ofRuns = moves.filter(({ branch }) => isRunsBranch(branch));
          // A rule against deleting a branch must not cost another its transcripts.
          const deletions = ofRuns.filter(({ to }) => to === null);
          const dropped = deletions.length > 0 ? deletions : ofRuns;
          if (dropped.length > 0)
            for (const result of this.#results) result.moves = result.moves.filter((move) => !dropped.includes(move));
          else if (moves.length > 0)
            [refusal, this.#results] = [error as SkillmendError, this.#results.map(onlyAdditive)];
          else if (attempt >= (hasCode(error, "lost_race") ? PUBLISH_TRIES : 3)) throw error;
        }
      }
      return refusal;
    });
  }

  /** For a process that must end now. It waits for no model. */
  async stop(): Promise<void> {
    this.isStopped = true;
    await this.interruptJob?.();
    await this.publish();
  }

  async #push(refusal: SkillmendError | null): Promise<void> {
    const { repository, now } = this.project;
    const branches = new Map(await repository.readBranches());
    const tip = branches.get(this.#results[0]?.defaultBranch ?? "");
    const ledger = await Ledger.read(repository, branches, tip ?? "", now);
    const jobs = new Set(this.#results.map(({ job }) => job));
    const confirm = this.stageOn({ ledger, branches });
    if (refusal) for (const key of jobs) stage({ ledger, branches }, failureOf(key, refusal));
    // Git sends the whole tree under a new branch, unless it has the commit that the default branch has moved to.
    if (tip && ledger.stagedMoves.some(({ branch }) => branch.startsWith("skillmend/")))
      await repository.downloadCommit(tip).catch(() => null);
    await ledger.publish();
    confirm();
  }

  /** Returns the journals of killed jobs that it has read. */
  #readLeft(): string[] {
    const left = readResults(this.#file);
    const writtenAt = statSync(this.#file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    const journals = SpendJournal.findAbandoned(this.project.repository);
    const isOld = Date.now() - writtenAt > COMMITS_LAST_MILLISECONDS;
    const spending = journals.flatMap(readResults).filter(({ records }) => records.length > 0);
    this.#results = [...(isOld ? left.map(onlyAdditive) : left), ...spending];
    return journals;
  }

  #save(): void {
    if (this.isEmpty) return rmSync(this.#file, { force: true });
    writePrivateJson(this.#file, this.#results);
  }
}

export function resultOf({ ledger, overview }: Reading, job: JobHeader, plan: Plan): Result {
  const records = plan.flatMap((step) =>
    step.do === "record" ? ledger.draft(step.kind, step.subject, step.content as never, step.envelope) : [],
  );
  const moves = plan.flatMap((step) =>
    step.do === "move" ? { branch: step.branch, from: step.from, to: step.to } : [],
  );
  return { job: job.key, defaultBranch: overview.defaultBranch, records, moves };
}

/** A power cut can leave a file empty that was just renamed. */
function readResults(file: string): Result[] {
  return z.array(resultSchema).parse(JSON.parse((existsSync(file) && readFileSync(file, "utf8")) || "[]"));
}

function onlyAdditive(result: Result): Result {
  return { ...result, records: result.records.filter(({ kind }) => isAdditive(kind)), moves: [] };
}

export function failureOf(key: string, { code, message }: SkillmendError): Step {
  return record("failures", idOf(key), { code, message: maskCredentials(message).slice(0, 600) }, { status: "failed" });
}
