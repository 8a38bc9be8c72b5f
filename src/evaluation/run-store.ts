import type { Tally } from "./results.ts";
import type { KeptRun, Run } from "./run-record.ts";

type RunKey = Pick<KeptRun, "version" | "others" | "case" | "repeat">;

export interface History extends Tally {
  /** The files that each run opened, where that is known. */
  opened: string[][];
}

/** The runs of one evaluation, in memory. */
export class RunStore {
  readonly #runs = new Map<string, KeptRun>();
  #spare = 0;

  /** In the order in which they ended. */
  get all(): KeptRun[] {
    return [...this.#runs.values()];
  }

  get(key: RunKey): Run | undefined {
    return this.#runs.get(keyOf(key))?.run;
  }

  /** How a version did on a case in earlier evaluations. */
  historyOf(_key: Pick<RunKey, "version" | "case">): History {
    return { passes: 0, runs: 0, opened: [] };
  }

  add(kept: KeptRun): Promise<void> {
    return Promise.resolve(this.remember(kept));
  }

  /** A number that no run has, and that no verdict asks for. */
  takeSpareRepeat(): number {
    return --this.#spare;
  }

  protected remember(kept: KeptRun): void {
    this.#spare = Math.min(this.#spare, kept.repeat);
    this.#runs.delete(keyOf(kept));
    this.#runs.set(keyOf(kept), kept);
  }
}

function keyOf(key: RunKey): string {
  return `${key.version} ${key.others} ${key.case} ${key.repeat}`;
}
