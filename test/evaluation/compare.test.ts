import { describe, expect, it } from "vitest";
import { compareVersions, findFailures, findRegression } from "../../src/evaluation/compare.ts";
import type { EvaluationContext } from "../../src/evaluation/context.ts";
import { Budget } from "../../src/models/budget.ts";
import type { ModelRequest } from "../../src/models/model.ts";
import { SkillmendError } from "../../src/records/errors.ts";
import { scriptedModel, textOf, useTool } from "../support/scripted-model.ts";
import { ENTRY, casesOf, contextOf, skillText, versionOf } from "./support.ts";

const FIX = "Add a BREAKING CHANGE footer.";
const RUBRIC = "The footer explains how callers migrate their existing code";
const before = versionOf({ [ENTRY]: skillText("Be brief.") });
const edited = (line: string) => versionOf({ [ENTRY]: skillText(`Be brief.\n${line}`) });
const NORMAL = {
  id: "drop",
  prompt: "We drop the legacy export endpoint",
  critical: true,
  expect: [{ contains: "BREAKING CHANGE" }],
};
const BOUNDARY = {
  id: "flag",
  type: "boundary",
  prompt: "We drop one rarely used flag",
  expect: [{ contains: "BREAKING CHANGE" }],
};
const NEIGHBOR = { id: "typo", type: "neighbor", prompt: "Mend a typo", expect: [{ not_contains: "BREAKING" }] };
const SUITE = [NORMAL, BOUNDARY, NEIGHBOR];

function agent(request: ModelRequest): string {
  const breaks = request.messages[0]!.content.includes("drop") || request.system.includes("Always");
  return request.system.includes("BREAKING") && breaks ? "feat: x\n\nBREAKING CHANGE: y" : "feat: x";
}

function compare(context: EvaluationContext, overrides: Partial<Parameters<typeof compareVersions>[1]> = {}) {
  return compareVersions(context, {
    before,
    after: edited(FIX),
    cases: casesOf(...SUITE),
    unreadable: [],
    aimed: new Set(["drop", "flag"]),
    seenByProposer: "",
    usedCases: new Set(),
    ...overrides,
  });
}

const scriptedContext = () => contextOf({ model: scriptedModel({ agent }) });

describe("comparing versions", () => {
  it("passes a fix that names its term, having run the candidate's own bytes", async () => {
    const model = scriptedModel({ agent });
    const result = await compare(contextOf({ model }));
    expect(result).toMatchObject({ verdict: "passed", runs: model.requests.length, supplied: false });
    expect(result.reason).toMatch(/on 2 of 2 cases aimed at the problem .* scripted\/model/);
    expect(JSON.stringify({ ...result, example: null })).not.toContain("legacy");
    expect(result.example).toMatchObject({ before: { passed: false }, after: { passed: true } });
    expect(model.requests.some(({ system }) => system.includes(skillText(`Be brief.\n${FIX}`)))).toBe(true);
  });

  it.each([
    ["Be kind.", /No better/],
    [`Always do this: ${FIX}`, /Case typo .* got worse/],
  ])("fails the edit %s", async (line, reason) => {
    const result = await compare(scriptedContext(), { after: edited(line) });
    expect(result.verdict).toBe("failed");
    expect(result.reason).toMatch(reason);
  });

  it.each([
    [/same files/, { after: versionOf({ [ENTRY]: skillText("Be brief."), "skills/commit/evals/b.cases.yaml": "" }) }],
    [/cannot be read: x.json/, { unreadable: ["x.json"] }],
    [/Add a neighbor/, { cases: casesOf(NORMAL, BOUNDARY, { ...NORMAL, type: "neighbor", id: "copy" }) }],
    [/Add a normal .* Not held out/, { seenByProposer: `I typed "${NORMAL.prompt}" and got no footer.` }],
    [/Add a boundary/, { usedCases: new Set(["flag"]) }],
    [
      /critical case js cannot/,
      { cases: casesOf(...SUITE, { id: "js", critical: true, prompt: "p", expect: [{ javascript: "1" }] }) },
    ],
    [/description changed/, { after: versionOf({ [ENTRY]: skillText(FIX, "Other.") }) }],
    [
      /edit quotes them: 1/,
      { after: edited(`${RUBRIC}.`), cases: casesOf({ ...NORMAL, expect: [{ rubric: RUBRIC }] }, BOUNDARY, NEIGHBOR) },
    ],
  ])("spends nothing where no run could prove the edit: %s", async (reason, overrides) => {
    const result = await compare(contextOf({ model: scriptedModel({}) }), overrides);
    expect(result).toMatchObject({ verdict: "inconclusive", runs: 0 });
    expect(result.reason).toMatch(reason);
  });

  it("lets a case that the proposer saw still count against the edit", async () => {
    const other = { id: "other", type: "neighbor", prompt: "Tidy", expect: [{ contains: "feat" }] };
    const input = { after: edited(`Always: ${FIX}`), cases: casesOf(...SUITE, other), usedCases: new Set(["typo"]) };
    const result = await compare(scriptedContext(), input);
    expect(result.verdict).toBe("failed");
    expect(result.cases[2]).toMatchObject({ id: "typo", held_out: false });
  });

  it("lists what it cannot run, and skips triggering while the description stands", async () => {
    const extra = [
      { id: "py", prompt: "p", expect: [{ python: "x" }] },
      { id: "t", prompt: "p", should_trigger: true },
    ];
    const result = await compare(scriptedContext(), { cases: casesOf(...SUITE, ...extra) });
    expect(result).toMatchObject({ verdict: "passed", not_run: ['py: it has a check of type "python"'] });
    expect(result.cases).toHaveLength(3);
  });

  it("resumes after an outage without paying again, and pays anew only for a changed skill", async () => {
    let calls = 0;
    const model = scriptedModel({
      async agent(request) {
        if (++calls === 3) throw new SkillmendError("model_unavailable", "Down.", "Wait.");
        await new Promise((resolve) => setTimeout(resolve, 1));
        return agent(request);
      },
    });
    const context = contextOf({ model });
    const stopped = await compare(context);
    expect(stopped).toMatchObject({ verdict: "error", runs: calls - 1 });
    const resumed = await compare(context);
    expect(resumed.cases).toEqual((await compare(scriptedContext())).cases);
    expect(calls).toBe(resumed.runs + 1);
    model.requests.length = 0;
    await compare(context, { after: edited(`${FIX} Please.`) });
    expect(model.requests.length).toBeGreaterThan(0);
    expect(model.requests.every(({ system }) => system.includes("Please."))).toBe(true);
  });

  it("stops at a cap, but not because concurrent calls merely reserved it", async () => {
    const capped = (calls: number, tokens: number) =>
      new Budget([{ calls, tokens, setting: "budget" }]).meter(scriptedModel({ agent }));
    const result = await compare(contextOf({ model: capped(5, 1e9) }));
    expect(result).toMatchObject({ verdict: "inconclusive", runs: 5 });
    expect(result.reason).toContain("budget.calls");
    expect((await compare(contextOf({ model: capped(100, 8000) }))).verdict).toBe("passed");
  });

  it("stops a runaway pattern", async () => {
    const model = scriptedModel({ agent: () => `${"a".repeat(60)}!` });
    const cases = casesOf({ ...NORMAL, expect: [{ matches: "^(a+)+$" }] }, BOUNDARY, NEIGHBOR);
    const result = await compare(contextOf({ model, concurrency: 1 }), { cases });
    expect(result.verdict).toBe("inconclusive");
    expect(result.reason).toContain("A pattern took over");
  });
});

describe("the judge", () => {
  const checks = [{ contains: "BREAKING" }, { rubric: RUBRIC }, { rubric: "Is polite" }];
  const cases = casesOf({ ...NORMAL, expect: checks }, BOUNDARY, NEIGHBOR);

  it("gets all rubrics at once, only answers that passed the other checks, and nothing of the skill", async () => {
    const model = scriptedModel({ agent, judge: () => ({ results: [1, 2].map(() => ({ reason: "", pass: true })) }) });
    expect((await compare(contextOf({ model }), { cases })).verdict).toBe("passed");
    const shown = [...new Set(model.requests.filter(({ role }) => role === "judge").map(textOf))];
    expect(shown).toEqual([expect.stringMatching(/BREAKING CHANGE: y[^]*migrate[^]*polite/)]);
    expect(shown[0]).not.toContain("Be brief");
  });

  it("gives an error, not a loss, when its reply is unusable", async () => {
    const model = scriptedModel({ agent, judge: () => ({ results: [] }) });
    expect((await compare(contextOf({ model }), { cases })).verdict).toBe("error");
  });
});

describe("a changed description", () => {
  const siblings = Object.fromEntries(
    Array.from({ length: 40 }, (_, n) => [`skills/s${n}/SKILL.md`, skillText("", `Topic ${n}.`)]),
  );
  const described = (description: string) =>
    versionOf({
      ...siblings,
      "skills/zlog/SKILL.md": skillText("", "Writes release messages."),
      [ENTRY]: skillText("", description),
    });
  const cases = casesOf(
    { id: "drop", prompt: "squash these", should_trigger: true, critical: true },
    { id: "flag", type: "boundary", prompt: "squash, if you would", should_trigger: true },
    { id: "miss", prompt: "release notes", should_trigger: false },
  );

  it.each([
    ["Writes commit and squash messages.", "passed"],
    ["Writes squash and release messages.", "failed"],
  ])("is judged among its likeliest rivals: %s", async (description, verdict) => {
    const model = scriptedModel({
      agent({ system, messages }) {
        const name = new RegExp(`^- (\\w+): .*${/\w+/.exec(messages[0]!.content)![0]}`, "m").exec(system)?.[1];
        return name && messages.length === 1 ? useTool("skill", { name }) : "Done.";
      },
    });
    const input = { before: described("Writes commit messages."), after: described(description), cases };
    expect((await compare(contextOf({ model }), input)).verdict).toBe(verdict);
    expect(textOf(model.requests[0]!)).toContain("- zlog:");
    expect(textOf(model.requests[0]!).match(/^- /gm)).toHaveLength(42);
  });
});

describe("watching and learning", () => {
  const cases = casesOf(...SUITE);

  it("names a confirmed regression, and passes an unchanged skill for free", async () => {
    const worse = await findRegression(scriptedContext(), { before, after: edited(`Always: ${FIX}`), cases });
    expect(worse).toMatchObject({ verdict: "failed", regressed: { id: "typo" } });
    expect(await findRegression(scriptedContext(), { before, after: edited(FIX), cases })).toMatchObject({
      verdict: "passed",
      regressed: null,
    });
    expect(await findRegression(scriptedContext(), { before, after: before, cases })).toMatchObject({
      verdict: "passed",
      runs: 0,
    });
  });

  it("finds the cases that fail twice, with a run even when the failures were stored", async () => {
    let flaky = 0;
    const context = contextOf({
      model: scriptedModel({
        agent: (request) => (textOf(request).includes("typo") && !flaky++ ? "BREAKING" : "feat: x"),
      }),
    });
    const expected = ["drop", "flag"].map((id) => ({
      case: { id },
      run: { passed: false, events: [{}, {}, { text: "feat: x" }] },
    }));
    expect(await findFailures(context, before, cases)).toMatchObject(expected);
    expect(await findFailures(context, before, cases)).toMatchObject(expected);
  });
});
