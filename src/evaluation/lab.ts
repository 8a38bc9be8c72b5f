import type { Budget } from "../models/budget.ts";
import type { Model } from "../models/model.ts";
import type { Files, Skill } from "../records/files.ts";

/** Results by content hash, so that they outlive a candidate and a restart. */
export interface RunStore {
  get(arm: string, caseKey: string, repeat: number): boolean | undefined;
  set(arm: string, caseKey: string, repeat: number, passed: boolean): void;
}

/** All that running cases needs. */
export interface Lab {
  /** Already metered. */
  model: Model | null;
  /** SKILLMEND_AGENT. Where it is set, it answers cases in place of the model. */
  agent: string | null;
  /** Pays one call for each run of the agent command. */
  budget: Budget;
  results: RunStore;
  concurrency: number;
  timeoutSeconds: number;
  onProgress(message: string): void;
}

export interface Version {
  files: Files;
  skill: Skill;
}
