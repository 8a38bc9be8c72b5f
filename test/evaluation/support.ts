import { stringify } from "yaml";
import { parseCaseFile } from "../../src/evaluation/cases/load.ts";
import type { Lab, Version } from "../../src/evaluation/lab.ts";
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

export function labOf(overrides: Partial<Lab>): Lab {
  const stored = new Map<string, boolean>();
  return {
    model: null,
    agent: null,
    budget: new Budget([]),
    results: {
      get: (...key) => stored.get(key.join()),
      set: (arm, caseKey, repeat, passed) => void stored.set([arm, caseKey, repeat].join(), passed),
    },
    concurrency: 4,
    timeoutSeconds: 20,
    onProgress() {},
    ...overrides,
  };
}
