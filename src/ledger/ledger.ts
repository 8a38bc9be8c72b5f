import * as z from "zod";
import { getOrAdd } from "../base/collections.ts";
import { messageOf } from "../base/errors.ts";
import { blobId } from "../git/blobs.ts";
import type { BranchUpdate, Repository } from "../git/repository.ts";
import { asDataCommit } from "./data-commit.ts";
import { FORMAT_VERSION, KINDS, LEDGER_BRANCH, envelopeSchema } from "./kinds.ts";
import type { Content, Envelope, Kind, Stored } from "./kinds.ts";
import { MARKER, extendListing, pathOf, readListing, rememberListing, unreadable } from "./listing.ts";
import type { Listing, RecordFile } from "./listing.ts";

/** A record that has no number yet. `follows` is how many of its subject there were when it was made. */
interface Draft<K extends Kind = Kind> {
  kind: K;
  subject: string;
  tag: string;
  follows: number;
  record: Envelope;
}

interface Staged extends RecordFile {
  record: Envelope;
  bytes: Buffer;
}

/** Sums and caches, where two writers' records do not contradict each other. */
export const isAdditive = (kind: Kind) => kind === "spend" || kind === "runs";
/** More would not fit the cache, and the processes saved no longer count. */
const PRELOAD_LIMIT = 2000;

/** Records never change, and passes share a listing for as long as nobody else writes. */
const parsed = new WeakMap<RecordFile, Promise<unknown>>();

/** What the names of the ledger's files tell, at the cost of no read. */
export type LedgerIndex = Pick<Ledger, "subjects" | "count" | "tag" | "tags">;
export type RecordOptions = Partial<Envelope> & { tag?: string };

/**
 * The records on the ledger branch at one commit, and the records and branch moves staged on top of them.
 * Reads see what is staged. `publish` writes all of it at once, or nothing.
 */
export class Ledger {
  readonly #runId: string;
  #staged = new Map<string, Staged[]>();
  #moves = new Map<string, BranchUpdate>();

  private constructor(
    private readonly repository: Repository,
    private head: string | null,
    private listing: Listing,
    private readonly anchor: string,
    readonly now: () => Date,
  ) {
    const digits = now().toISOString().replace(/\D/g, "");
    this.#runId = `run-${digits.slice(0, 8)}-${digits.slice(8, 14)}`;
  }

  /** `anchor` is the default branch's commit. */
  static async read(repository: Repository, branches: ReadonlyMap<string, string>, anchor: string, now: () => Date) {
    const head = branches.get(LEDGER_BRANCH) ?? null;
    return new Ledger(repository, head, await readListing(repository, head), anchor, now);
  }

  get hasStaged(): boolean {
    return this.#staged.size > 0 || this.#moves.size > 0;
  }

  get stagedMoves(): BranchUpdate[] {
    return [...this.#moves.values()];
  }

  stagedSubjects(kind: Kind): string[] {
    return [...this.#staged.values()].flatMap(([first]) => (first?.kind === kind ? first.subject : []));
  }

  subjects(kind: Kind): string[] {
    return [...new Set([...(this.listing.get(kind)?.keys() ?? []), ...this.stagedSubjects(kind)])];
  }

  count(kind: Kind, subject: string): number {
    return this.#entries(kind, subject).length;
  }

  /** Of the subject's latest record. It costs no read. */
  tag(kind: Kind, subject: string): string | undefined {
    return this.#entries(kind, subject).at(-1)?.tag;
  }

  tags(kind: Kind, subject: string): string[] {
    return this.#entries(kind, subject).map(({ tag }) => tag);
  }

  all<K extends Kind>(kind: K, subject: string): Promise<Stored<K>[]> {
    return Promise.all(this.#entries(kind, subject).map((entry) => this.#read(kind, entry)));
  }

  async latest<K extends Kind>(kind: K, subject: string): Promise<Stored<K> | null> {
    const entry = this.#entries(kind, subject).at(-1);
    return entry ? this.#read(kind, entry) : null;
  }

  /** Fetches every record of these kinds with one git process, for a reader that will want them one by one. */
  async preload(kinds: readonly Kind[]): Promise<void> {
    const entries = kinds.flatMap((kind) => [...(this.listing.get(kind)?.values() ?? [])].flat());
    if (entries.length <= PRELOAD_LIMIT) await Promise.all(entries.map(({ blob }) => this.repository.blobs.read(blob)));
  }

  add<K extends Kind>(kind: K, subject: string, content: Content<K>, options: RecordOptions = {}) {
    const draft = this.draft(kind, subject, content, options);
    this.addDraft(draft);
    return draft.record as Stored<K>;
  }

  /** It can be added to a later state of the ledger. */
  draft<K extends Kind>(kind: K, subject: string, content: Content<K>, options: RecordOptions = {}): Draft<K> {
    const { schema, stage, next_step } = KINDS[kind];
    const { tag = "", ...envelope } = options;
    const record = {
      version: FORMAT_VERSION,
      run_id: this.#runId,
      timestamp: this.now().toISOString(),
      stage,
      status: "success",
      truth_anchor: { commit: this.anchor, subject },
      next_step,
      next_owner: next_step === "none" ? "none" : "skillmend",
      ...envelope,
      // Parsing drops any field that the schema does not know, so nothing is stored by accident.
      ...schema.parse(content),
    } as Stored<K>;
    return { kind, subject, tag, follows: this.count(kind, subject), record };
  }

  /** Another writer has recorded the same thing since the draft was made. */
  isTaken({ kind, subject, follows }: Draft): boolean {
    return !isAdditive(kind) && this.count(kind, subject) > follows;
  }

  has({ kind, subject, record }: Draft): boolean {
    const blob = blobId(bytesOf(record), this.anchor);
    return this.#entries(kind, subject).some((entry) => entry.blob === blob);
  }

  addDraft({ kind, subject, tag, record }: Draft): void {
    const bytes = bytesOf(record);
    const place = { number: this.count(kind, subject) + 1, blob: blobId(bytes, this.anchor) };
    getOrAdd(this.#staged, `${kind}/${subject}`, () => []).push({ kind, subject, tag, record, bytes, ...place });
  }

  moveBranch(update: BranchUpdate): void {
    const { from } = this.#moves.get(update.branch) ?? update;
    if (from === update.to) this.#moves.delete(update.branch);
    else this.#moves.set(update.branch, { ...update, from });
  }

  /** Compare-and-swap: throws `lost_race` if the ledger or a staged branch has moved since it was read. */
  async publish(): Promise<void> {
    if (!this.hasStaged) return;
    const staged = [...this.#staged.values()].flat();
    const files = staged.map((entry) => ({ path: pathOf(entry), mode: "100644", after: entry.bytes }));
    if (!this.head) files.push({ path: MARKER.path, mode: "100644", after: Buffer.from(MARKER.text) });
    const message = `Record ${[...new Set(staged.map(({ kind }) => kind))].join(", ")}`;
    const commit = asDataCommit({ parents: this.head ? [this.head] : [], message, time: this.now(), files });
    const [head] = await this.repository.writeCommits(staged.length > 0 ? [commit] : []);
    const ledgerMove = head ? [{ branch: LEDGER_BRANCH, from: this.head, to: head }] : [];
    await this.repository.updateBranches([...ledgerMove, ...this.#moves.values()]);
    if (head) {
      const entries = staged.map(({ record, bytes, ...entry }) => entry);
      this.listing = rememberListing(this.repository, head, extendListing(this.listing, entries));
      this.head = head;
    }
    this.#staged = new Map();
    this.#moves = new Map();
  }

  #entries(kind: string, subject: string): readonly (RecordFile | Staged)[] {
    const published = this.listing.get(kind)?.get(subject) ?? [];
    const staged = this.#staged.size > 0 && this.#staged.get(`${kind}/${subject}`);
    return staged ? [...published, ...staged] : published;
  }

  /** A pass reads the same records many times over. */
  #read<K extends Kind>(kind: K, entry: RecordFile): Promise<Stored<K>> {
    return getOrAdd(parsed, entry, () => this.#load(kind, entry)) as Promise<Stored<K>>;
  }

  async #load<K extends Kind>(kind: K, entry: RecordFile | Staged): Promise<Stored<K>> {
    if ("record" in entry) return entry.record as Stored<K>;
    const bytes = await this.repository.blobs.read(entry.blob).catch((error: unknown) => {
      parsed.delete(entry);
      throw error;
    });
    try {
      const json: unknown = JSON.parse(bytes.toString());
      return { ...envelopeSchema.parse(json), ...KINDS[kind].schema.parse(json) } as Stored<K>;
    } catch (error) {
      const why = error instanceof z.ZodError ? z.prettifyError(error).replace(/\s+/g, " ") : messageOf(error);
      throw unreadable(`${pathOf(entry)} is not a version ${FORMAT_VERSION} record (${why.slice(0, 200)})`);
    }
  }
}

function bytesOf(record: Envelope): Buffer {
  return Buffer.from(`${JSON.stringify(record, null, 2)}\n`);
}
