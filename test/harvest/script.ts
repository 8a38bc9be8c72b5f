import type { ModelRequest } from "../../src/models/model.ts";

export const PROBLEM = {
  key: "upgrade",
  kind: "user_correction",
  summary: "Release notes do not say how to upgrade",
  observed: "The notes listed a removed option and had no Migration heading, as the skill asks for none.",
  expected: "Notes for a breaking change give the steps to upgrade.",
  turns: ["Announce version 9 of Lantern, which drops its XML export."],
  files: [],
  setup: "",
  rubric: "It has a Migration heading.",
};

/** An analyst that finds one problem, in each excerpt that has a line with the cue. It knows that problem again. */
export function finding(cue: string, problem: Partial<Record<keyof typeof PROBLEM, unknown>> = {}) {
  return ({ messages }: ModelRequest) => {
    const prompt = messages[0]!.content;
    const known = /^((?:old|open)-\d+): /m.exec(prompt)?.[1];
    const verdicts = prompt
      .split("<excerpt>")
      .slice(1)
      .map((excerpt, at) => {
        const line = excerpt.split("\n").findIndex((one) => one.includes(cue));
        return { excerpt: at + 1, why: "", problem: line < 0 ? "" : (known ?? PROBLEM.key), lines: [line - 1, line] };
      });
    return { verdicts, problems: known ? [] : [{ ...PROBLEM, ...problem }] };
  };
}
