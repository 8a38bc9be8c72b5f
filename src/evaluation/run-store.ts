import type { Tally } from "../records/cases.ts";
import type { KeptRun, Run } from "../records/run.ts";

type RunKey = Pick<KeptRun, "version" | "case" | "repeat">;

/** The runs of one evaluation, in memory. */
export class RunStore {
  readonly #runs = new Map<string, KeptRun>();

  get all(): KeptRun[] {
    return [...this.#runs.values()];
  }

  get(key: RunKey): Run | undefined {
    return this.#runs.get(keyOf(key))?.run;
  }

  /** How a version did on a case in earlier evaluations. */
  historyOf(_key: Omit<RunKey, "repeat">): Tally {
    return { passes: 0, runs: 0 };
  }

  add(kept: KeptRun): Promise<void> {
    return Promise.resolve(this.remember(kept));
  }

  protected remember(kept: KeptRun): void {
    this.#runs.set(keyOf(kept), kept);
  }
}

function keyOf(key: RunKey): string {
  return `${key.version} ${key.case} ${key.repeat}`;
}
