import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type { RunStore } from "../evaluation/lab.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { idOf } from "../records/ids.ts";

/**
 * The results of single runs of one skill. Each goes to a journal on disk as it ends, so that a killed job pays
 * nothing twice, and to the ledger when the job ends, so that other machines and later candidates reuse it.
 */
export class KeptRuns implements RunStore {
  readonly #ledger: Ledger;
  readonly #subject: string;
  readonly #journal: string;
  readonly #results = new Map<string, string[]>();
  readonly #unpublished = new Set<string>();

  private constructor(ledger: Ledger, gitDirectory: string, skill: string | null) {
    this.#ledger = ledger;
    this.#subject = idOf(skill);
    this.#journal = join(gitDirectory, "skillmend", "runs", this.#subject);
  }

  static async read(ledger: Ledger, gitDirectory: string, skill: string | null): Promise<KeptRuns> {
    const store = new KeptRuns(ledger, gitDirectory, skill);
    for (const { results } of await ledger.all("runs", store.#subject)) {
      for (const [key, marks] of Object.entries(results))
        [...marks].forEach((mark, repeat) => store.#keep(key, repeat, mark));
    }
    store.#unpublished.clear();
    const journal = existsSync(store.#journal) ? readFileSync(store.#journal, "utf8") : "";
    for (const [, key = "", repeat, mark = ""] of journal.matchAll(/^(\w+) (\d+) ([01])$/gm))
      store.#keep(key, Number(repeat), mark);
    return store;
  }

  get(arm: string, caseKey: string, repeat: number): boolean | undefined {
    const mark = this.#results.get(keyOf(arm, caseKey))?.[repeat];
    return mark === undefined ? undefined : mark === "1";
  }

  set(arm: string, caseKey: string, repeat: number, passed: boolean): void {
    const [key, mark] = [keyOf(arm, caseKey), passed ? "1" : "0"];
    this.#keep(key, repeat, mark);
    mkdirSync(dirname(this.#journal), { recursive: true });
    appendFileSync(this.#journal, `\n${key} ${repeat} ${mark}\n`);
  }

  stage(): void {
    const marksOf = (key: string) => Array.from(this.#results.get(key) ?? [], (mark?: string) => mark ?? ".").join("");
    const results = Object.fromEntries([...this.#unpublished].map((key) => [key, marksOf(key)]));
    if (this.#unpublished.size > 0) this.#ledger.add("runs", this.#subject, { results });
  }

  /** Once what was staged is published. */
  dropJournal(): void {
    rmSync(this.#journal, { force: true });
  }

  /** The first result of a run stands. */
  #keep(key: string, repeat: number, mark: string): void {
    const marks = this.#results.get(key) ?? [];
    if (mark === "." || marks[repeat] !== undefined) return;
    marks[repeat] = mark;
    this.#results.set(key, marks);
    this.#unpublished.add(key);
  }
}

function keyOf(arm: string, caseKey: string): string {
  return idOf(arm) + idOf(caseKey);
}
