import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { getOrAdd } from "../../base/collections.ts";
import { idOf } from "../../base/ids.ts";
import { redact } from "../../base/text/redact.ts";
import { ANY_FILE } from "../../evaluation/opened-files.ts";
import { redactRun } from "../../evaluation/redact-run.ts";
import type { Example, KeptRun } from "../../evaluation/run-record.ts";
import { RunStore, type History } from "../../evaluation/run-store.ts";
import { blobId } from "../../git/blobs.ts";
import { asDataCommit } from "../../ledger/data-commit.ts";
import { TRANSCRIPT_FILES, parseKept, readKept } from "../../ledger/transcripts.ts";
import { moveBranch, record, type JobHeader, type Plan } from "../../plan/steps.ts";
import { transcriptBranchFor } from "../../plan/transcripts.ts";
import type { Reading } from "../read/facts.ts";

/** Pass rates drift, so older runs say little even as a guide. */
const HISTORY_MILLISECONDS = 30 * 86_400_000;

type CaseKey = Pick<KeptRun, "version" | "case">;

/**
 * The runs of one job. Each goes, redacted, to a journal on disk as it ends, so that a killed job pays for nothing
 * twice; and to a branch with no history at a checkpoint and when the job ends, for other machines and for people to read.
 */
export class TranscriptStore extends RunStore {
  /** The texts of the batches of cases that were drafted for it, in order. */
  readonly drafts: string[] = [];
  onAdded?: () => void;
  readonly #branch: string;
  readonly #journal: string;
  /** The skill's recent runs. They say where to look for regressions, and which cases an edit cannot reach. */
  readonly #history = new Map<string, History>();
  readonly #published = new Set<KeptRun>();
  #example: Buffer | null = null;
  /** The commit that an evaluation's record names. */
  #head: string | undefined;
  #isClosed = false;

  private constructor(
    private readonly seen: Reading,
    private readonly job: JobHeader,
  ) {
    super();
    this.#branch = transcriptBranchFor(idOf(job.key), seen.branches.keys(), seen.now);
    this.#journal = join(seen.project.repository.directory, "skillmend", "journals", idOf(job.key));
  }

  static async read(seen: Reading, job: JobHeader): Promise<TranscriptStore> {
    const store = new TranscriptStore(seen, job);
    const published = await readKept(seen.project.repository, seen.branches.get(store.#branch));
    const journal = parseKept(existsSync(store.#journal) ? readFileSync(store.#journal, "utf8") : "");
    for (const kept of [...published.runs, ...journal.runs]) store.remember(kept);
    for (const kept of published.runs) store.#published.add(kept);
    store.drafts.push(...new Set([...published.drafts, ...journal.drafts]));
    for (const { results, opened, timestamp } of await seen.ledger.all("runs", idOf(job.skill ?? null))) {
      if (Date.parse(timestamp) < +seen.now - HISTORY_MILLISECONDS) continue;
      for (const [key, marks] of Object.entries(results)) {
        const history = getOrAdd(store.#history, key, () => ({ passes: 0, runs: 0, opened: [] }));
        for (const mark of marks.replaceAll(".", "")) {
          history.runs++;
          history.passes += Number(mark);
          if (opened?.[key]) history.opened.push(opened[key]);
        }
      }
    }
    return store;
  }

  override historyOf(key: CaseKey): History {
    return this.#history.get(keyOf(key)) ?? super.historyOf(key);
  }

  override async add(given: KeptRun): Promise<void> {
    const kept = { ...given, id: await redact(given.id), run: await redactRun(given.run, redact) };
    this.remember(kept);
    this.#append(kept);
    this.onAdded?.();
  }

  addDraft(draft: string): void {
    this.drafts.push(draft);
    this.#append({ draft });
  }

  /** Returns what an evaluation's record needs to find its runs and its example again. */
  async keepExample(example: Example | null) {
    if (example) {
      const [before, after] = [await redactRun(example.before, redact), await redactRun(example.after, redact)];
      this.#example = Buffer.from(JSON.stringify({ case: await redact(example.case), before, after }, null, 2));
    }
    const head = (this.#head = await this.#commit());
    return head ? { branch: this.#branch, head, example: this.#example && blobId(this.#example, head) } : null;
  }

  /** Its branch, and the marks of the runs that are new. */
  async plan(isJobDone: boolean): Promise<Plan> {
    // A reproduction's runs serve only to take it up again, so they leave no marks, and go when it is done.
    const areProbes = "kind" in this.job && this.job.kind === "propose";
    if (areProbes && isJobDone)
      return this.seen.branches.has(this.#branch) ? [moveBranch(this.seen, this.#branch, null)] : [];
    const fresh = this.all.filter((one) => !areProbes && !this.#published.has(one) && one.run.end === "done");
    const head = await this.#commit();
    const results: Record<string, string> = {};
    const opened: Record<string, string[]> = {};
    for (const kept of fresh) {
      this.#published.add(kept);
      const key = keyOf(kept);
      results[key] = (results[key] ?? "") + Number(kept.run.passed);
      opened[key] = [...new Set([...(opened[key] ?? []), ...(kept.opened ?? [ANY_FILE])])];
    }
    const marks =
      Object.keys(results).length > 0 ? [record("runs", idOf(this.job.skill ?? null), { results, opened })] : [];
    return head ? [...marks, moveBranch(this.seen, this.#branch, head)] : [];
  }

  /** Once its last plan is kept. A run that ends later was cut short by the stop, and counts for nothing. */
  close(): void {
    this.#isClosed = true;
    rmSync(this.#journal, { force: true });
  }

  /** It writes only if there is anything to keep. */
  async #commit(): Promise<string | undefined> {
    if (this.#head || (!existsSync(this.#journal) && !this.#example)) return this.#head;
    const lines = [...this.drafts.map((draft) => ({ draft })), ...this.all].map((kept) => `${JSON.stringify(kept)}\n`);
    const files = [
      { path: TRANSCRIPT_FILES.runs, mode: "100644", after: Buffer.from(lines.join("")) },
      { path: TRANSCRIPT_FILES.example, mode: "100644", after: this.#example },
    ];
    const commit = asDataCommit({ parents: [], message: "Keep runs", time: this.seen.now, files });
    return (await this.seen.project.repository.writeCommits([commit]))[0];
  }

  #append(line: object): void {
    if (this.#isClosed) return;
    mkdirSync(dirname(this.#journal), { recursive: true });
    appendFileSync(this.#journal, `\n${JSON.stringify(line)}\n`);
  }
}

function keyOf(key: CaseKey): string {
  return idOf(key.version) + idOf(key.case);
}
