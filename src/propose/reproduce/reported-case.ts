import { stringify } from "yaml";
import * as z from "zod";
import { fenced } from "../../base/text/markdown.ts";
import { parseYaml } from "../../base/yaml.ts";
import { LIMITS } from "../../base/limits.ts";
import { parseCaseFile } from "../../evaluation/cases/load.ts";
import { toCase, type DraftedCase } from "../drafted-case.ts";
import { renderCases } from "../examiner.ts";

const LEAD_IN = "A case that should show it, with invented details:";
const BLOCK = new RegExp(`^${LEAD_IN}\\n+(\`{3,})yaml\\n([^]*?)\\n\\1$`, "m");

export const reportedCaseSchema = z.object({
  turns: z.array(z.string().trim().min(1)).min(1).max(LIMITS.turnsPerCase),
  files: z.record(z.string(), z.string()).optional(),
  setup: z.string().optional(),
  /** Without one, the case is about whether the agent chooses the skill. */
  rubric: z.string().optional(),
});
export type ReportedCase = z.infer<typeof reportedCaseSchema>;

export function renderReportedCase(reported: ReportedCase): string {
  return `${LEAD_IN}\n\n${fenced(stringify(reported, { lineWidth: 0 }), "yaml")}`;
}

/** The case that a report brings, if it has a sound one. Like any case that reproduces, it never counts for a verdict. */
export async function readReportedCase(claim: { report: string; taken: string[] }) {
  const parsed = parseYaml(BLOCK.exec(claim.report)?.[2] ?? "", reportedCaseSchema);
  if ("faults" in parsed) return [];
  const { turns, files = {}, setup = "", rubric } = parsed.value;
  const check = rubric ? { kind: "rubric" as const, value: rubric } : { kind: "skill_loaded" as const, value: "true" };
  const draft = {
    ...{ name: "as reported", type: "normal" as const, prompt: turns[0]!, later_turns: turns.slice(1) },
    files: Object.entries(files).map(([path, content]) => ({ path, content })),
    ...{ setup, stubs: [], checks: [{ ...check, path: "" }] },
  };
  return [await toCase(draft, claim.report, new Set(claim.taken))].filter(isSound);
}

function isSound(drafted: DraftedCase): boolean {
  try {
    return parseCaseFile("reported.cases.yaml", renderCases([drafted])).length > 0;
  } catch {
    return false;
  }
}
