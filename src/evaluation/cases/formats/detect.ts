import type { Entry } from "../case.ts";
import type { Source } from "../document.ts";
import { parseEvalsJson } from "./evals-json.ts";
import { parseEvaluationFile } from "./evaluation-file.ts";
import { parseOwn } from "./own.ts";
import { parsePromptfoo } from "./promptfoo.ts";
import { parseTaskSuite } from "./task-suite.ts";
import { parseTriggerSet } from "./trigger-set.ts";

const LIST_KEYS = ["cases", "evals", "tasks", "tests", "queries"];

/** One entry for each item of the list at `keys`; or why the file is none of the known formats. */
type Parsed = { entries: Entry[]; keys: string[] } | { unsupported: string };

/** Formats are told apart by their content, since only skillmend's own has a name to rely on. */
export function parseAnyFormat({ data, validate }: Source, path: string, skillName: string): Parsed {
  const top = Object(data) as Record<string, unknown>;
  const key = LIST_KEYS.find((each) => each in top);
  const keys = key ? [key] : [];
  const list = key ? top[key] : data;
  const items: unknown[] = Array.isArray(list) ? list : [];
  const has = (...fields: string[]) => items.some((item) => fields.some((field) => field in Object(item)));
  const parseWith = (parse: (list: unknown) => Entry[]) => ({ entries: validate(keys, () => parse(list)), keys });

  if (/\.cases\.ya?ml$/i.test(path) || (key === "cases" && has("expect"))) {
    return { entries: validate([], () => parseOwn(data)), keys };
  }
  if (has("check") && has("case_type", "baseline_pass")) return parseWith(parseEvaluationFile);
  if (has("query") && has("should_trigger")) return parseWith(parseTriggerSet);
  if (has("judge")) return parseWith(parseTaskSuite);
  if (has("vars", "assert")) return parseWith(() => parsePromptfoo(list, data, path, skillName));
  if (has("prompt") && (key === "evals" || has("assertions", "expectations", "expected_output"))) {
    return parseWith(parseEvalsJson);
  }
  if ("stimuli" in top) return { unsupported: "Vally evaluations (stimuli and graders) are not supported." };
  if (key === "tests" && "prompts" in top) {
    return { unsupported: "promptfoo's file:// tests are not followed. Name those files in a configured glob." };
  }
  return { unsupported: "It holds no cases in a format that skillmend knows." };
}
