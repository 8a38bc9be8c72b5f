import { expect, it } from "vitest";
import { parseCaseFile } from "../../src/evaluation/cases/load.ts";
import { describeMissingCoverage } from "../../src/evaluation/coverage.ts";
import { copiesCase } from "../../src/evaluation/held-out.ts";
import type { Problem } from "../../src/records/problem.ts";
import { draftCases } from "../../src/roles/examiner.ts";
import { scriptedModel, textOf } from "../support/scripted-model.ts";
import { ENTRY, skillText, versionOf } from "./support.ts";

const text = "I removed the billing webhook handler and got no BREAKING CHANGE footer.";
const problem: Problem = {
  summary: text,
  text,
  expected: null,
  observed: null,
  skillHint: null,
  fileHint: null,
  kind: "task_failure",
  severity: "medium",
  changes: [],
};
const GOOD = [
  {
    type: "normal",
    critical: true,
    prompt: "Drop v1: #now\n- yes",
    rubric: "Has a footer",
    must_contain: "BREAKING CHANGE",
  },
  { type: "boundary", critical: false, prompt: "Rename a flag", rubric: "Has a footer", must_contain: "made up" },
  { type: "neighbor", critical: false, prompt: "Mend a typo", rubric: "Has no footer", must_contain: "footer" },
];

async function draft(cases: object[], trigger = false) {
  const model = scriptedModel({ examiner: () => ({ cases }) });
  const version = versionOf({ [ENTRY]: skillText("Be brief.") });
  const yaml = await draftCases(model, { ...version, problem, focus: "the footer", trigger, idPrefix: "ab" });
  return { cases: parseCaseFile("ab.cases.yaml", yaml), shown: textOf(model.requests[0]!) };
}

it("drafts a file that loads, covers every type and demands only terms from the report", async () => {
  const { cases, shown } = await draft(GOOD);
  expect(cases[0]).toMatchObject({ id: "ab-1", prompt: GOOD[0]!.prompt, critical: true, modelWritten: true });
  expect(cases.map(({ checks }) => checks.length)).toEqual([2, 1, 1]);
  expect(describeMissingCoverage(cases)).toBeNull();
  expect(shown).toMatch(/Be brief[^]*billing[^]*<problem>\nthe footer/);
});

it("drafts triggering cases with a near miss", async () => {
  expect((await draft(GOOD, true)).cases.map(({ trigger }) => trigger)).toEqual([true, true, false]);
});

it.each([
  [/copies the report/, { prompt: "I removed the billing webhook handler" }],
  [/type "normal"/, { type: "boundary" }],
  [/critical/, { critical: false }],
  [/repeats/, { prompt: "Mend a typo" }],
  [/no rubric/, { rubric: "..." }],
])("refuses a draft: %s", async (fault, change) => {
  await expect(draft([{ ...GOOD[0], ...change }, ...GOOD.slice(1)])).rejects.toThrow(fault);
});

it("does not call it copying when a drafted rubric and a fix both take the report's words", async () => {
  const [each] = (await draft([{ ...GOOD[0], rubric: "no BREAKING CHANGE footer" }, ...GOOD.slice(1)])).cases;
  const rewrite = { before: "", after: "Never leave it with no BREAKING CHANGE footer." };
  expect([copiesCase(rewrite, each!, text), copiesCase(rewrite, each!, "")]).toEqual([false, true]);
});
