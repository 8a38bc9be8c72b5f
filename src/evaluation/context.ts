import type { Budget } from "../models/budget.ts";
import type { Model } from "../models/model.ts";
import type { Files, Skill } from "../records/files.ts";
import type { Program } from "./agents/program.ts";
import type { RunStore } from "./run-store.ts";
import type { SandboxSetting } from "./sandboxes/open.ts";

/** What the operator chose to run cases with. */
export interface Runner {
  /** The built-in agent and the judge. */
  model: Model | null;
  /** SKILLMEND_AGENT, which runs cases in place of the built-in agent. `id` changes whenever the program does. */
  agent: { program: Program; id: string } | null;
  sandbox: SandboxSetting;
  concurrency: number;
  /** For one turn of an agent. */
  timeoutSeconds: number;
}

/** All that running cases needs. Its model is already metered. */
export interface EvaluationContext extends Runner {
  budget: Budget;
  runs: RunStore;
  /** The configured globs of case files, which no agent may see. */
  caseGlobs: readonly string[];
  /** The folders of the repository on this machine, which no sandbox may show. */
  hide?: readonly string[];
  onProgress(message: string): void;
}

export interface Version {
  files: Files;
  skill: Skill;
}
