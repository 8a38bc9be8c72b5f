import type { Files, Skill } from "../base/files.ts";
import type { Budget } from "../models/budget.ts";
import type { Model } from "../models/model.ts";
import type { Program } from "./agents/program.ts";
import type { RunStore } from "./run-store.ts";
import type { SandboxSetting } from "./sandboxes/open.ts";

/** What the operator chose to run cases with. */
export interface Runner {
  /** It plays every role, and is the built-in agent and the judge unless those have their own. */
  model: Model | null;
  runModel?: Model;
  judgeModel?: Model;
  /** SKILLMEND_AGENT, which runs cases in place of the built-in agent. `id` changes whenever the program does. */
  agent: { program: Program; id: string } | null;
  sandbox: SandboxSetting;
  concurrency: number;
  /** For one turn of an agent. */
  timeoutSeconds: number;
}

/** All that running cases needs. Its models are already metered. */
export interface EvaluationContext extends Runner {
  budget: Budget;
  runs: RunStore;
  /** The configured globs of case files, which no agent may see. */
  caseGlobs: readonly string[];
  /** The folders of the repository on this machine, which no sandbox may show. */
  hide?: readonly string[];
  onProgress(message: string): void;
}

export function modelsOf({ model, runModel, judgeModel }: Runner): Record<"run" | "judge", Model | null> {
  return { run: runModel ?? model, judge: judgeModel ?? model };
}

/** What a verdict says that its cases were run with. */
export function runnerNameOf(runner: Runner): string {
  return runner.agent?.program.name ?? modelsOf(runner).run?.id ?? "";
}

/** The same runner, with every call of a model paid from the budget. */
export function metered<Given extends Runner>(runner: Given, budget: Budget): Given {
  const meter = <Some extends Model | null | undefined>(model: Some) => model && budget.meter(model);
  const { model, runModel, judgeModel } = runner;
  return { ...runner, model: meter(model), runModel: meter(runModel), judgeModel: meter(judgeModel) };
}

export interface Version {
  files: Files;
  skill: Skill;
}
