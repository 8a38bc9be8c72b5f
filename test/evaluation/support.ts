import { stringify } from "yaml";
import { parseCaseFile } from "../../src/evaluation/cases/load.ts";
import { openProgram } from "../../src/evaluation/agents/program.ts";
import type { EvaluationContext, Runner, Version } from "../../src/evaluation/context.ts";
import { RunStore } from "../../src/evaluation/run-store.ts";
import { Budget } from "../../src/models/budget.ts";
import { findSkills } from "../../src/skills/catalog.ts";
import { memoryFiles } from "../support/memory-files.ts";

export const ENTRY = "skills/commit/SKILL.md";

export function skillText(body: string, description = "Writes commit messages."): string {
  return `---\nname: commit\ndescription: ${description}\n---\n${body}\n`;
}

export function versionOf(contents: Parameters<typeof memoryFiles>[0], path = "skills/commit"): Version {
  const files = memoryFiles(contents);
  return { files, skill: findSkills(files).get(path)! };
}

export function casesOf(...cases: object[]) {
  return parseCaseFile("skills/commit/evals/a.cases.yaml", stringify({ cases }));
}

export function contextOf(overrides: Partial<EvaluationContext>): EvaluationContext {
  return {
    ...{ model: null, agent: null, sandbox: "auto", concurrency: 4, timeoutSeconds: 20 },
    ...{ budget: new Budget([]), runs: new RunStore(), caseGlobs: [], onProgress() {} },
    ...overrides,
  };
}

export function commandAgent(command: string): Runner["agent"] {
  return { program: openProgram(command, {}), id: command };
}
