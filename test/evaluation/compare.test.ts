import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { SkillmendError } from "../../src/base/errors.ts";
import { hashOf } from "../../src/base/ids.ts";
import { findRegression } from "../../src/evaluation/compare.ts";
import type { EvaluationContext } from "../../src/evaluation/context.ts";
import { findBroken } from "../../src/evaluation/find-failures.ts";
import { proveEdit } from "../../src/evaluation/prove-edit.ts";
import { Budget } from "../../src/models/budget.ts";
import type { ModelRequest } from "../../src/models/model.ts";
import { scratchFolder } from "../support/scene.ts";
import { Reply, bash, scriptedModel, taking, textOf, useTool } from "../support/scripted-model.ts";
import { ENTRY, casesOf, commandAgent, contextOf, skillText, versionOf } from "./support.ts";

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

/** An examiner with an endless supply of cases, of which the first may be replaced. */
function drafting(...first: object[]) {
  let made = 0;
  const fresh = () =>
    first[made++] ?? { id: `draft-${made}`, prompt: `We drop feature ${made}`, expect: BOUNDARY.expect };
  return (count: number | null) =>
    Promise.resolve(
      casesOf(...Array.from({ length: count ?? 6 }, fresh)).map((each) => ({ ...each, modelWritten: true })),
    );
}

function agent(request: ModelRequest): string {
  const breaks = request.messages[0]!.content.includes("drop") || request.system.includes("Always");
  return request.system.includes("BREAKING") && breaks ? "feat: x\n\nBREAKING CHANGE: y" : "feat: x";
}

function compare(context: EvaluationContext, overrides: Partial<Parameters<typeof proveEdit>[1]> = {}) {
  return proveEdit(context, {
    before,
    after: edited(FIX),
    cases: casesOf(...SUITE),
    unreadable: [],
    draft: drafting(),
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
    expect(result.reason).toMatch(/Better on (\d) of the \1 cases run on both versions.* scripted\/model/);
    expect(JSON.stringify({ ...result, example: null, guards: [] })).not.toContain("legacy");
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
    const result = await compare(contextOf({ model: scriptedModel({}) }), { draft: undefined, ...overrides });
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

  it.each([
    ["v=2", true],
    ["v=1", false],
  ])("takes one prompt on v=1 and on %s as two pieces of evidence: %s", async (content, isDistinct) => {
    const first = { ...NORMAL, files: { "a.txt": "v=1" } };
    const second = { ...first, id: "twin", files: { "a.txt": content }, expect: [{ contains: "BREAKING" }] };
    const result = await compare(scriptedContext(), { cases: casesOf(first, second), draft: undefined });
    expect(result.cases.map(({ held_out }) => held_out)).toEqual([true, isDistinct]);
  });

  it("does not claim from too few cases that nothing got worse", async () => {
    const { verdict, reason } = await compare(scriptedContext(), { draft: undefined });
    expect(verdict).toBe("inconclusive");
    expect(reason).toMatch(/^It fixed drop, flag .*, and no regression was confirmed, but so few cases/);
  });

  it("lists what it cannot run, and skips triggering while the description stands", async () => {
    const extra = [
      { id: "py", prompt: "p", expect: [{ python: "x" }] },
      { id: "t", prompt: "p", should_trigger: true },
    ];
    const result = await compare(scriptedContext(), { cases: casesOf(...SUITE, ...extra) });
    expect(result).toMatchObject({ verdict: "passed", not_run: ['py: it has a check of type "python"'] });
    expect(result.cases.map(({ id }) => id)).not.toContain("t");
  });

  it("resumes after an outage without paying again", async () => {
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
    const result = await compare(contextOf({ model, concurrency: 1 }), { cases, draft: undefined });
    expect(result.verdict).toBe("inconclusive");
    expect(result.reason).toContain("A pattern took over");
  });
});

describe("evidence", () => {
  it("says which cases were fixed, and that luck is not ruled out, where none can be drafted", async () => {
    const result = await compare(scriptedContext(), { draft: undefined });
    expect(result.verdict).toBe("inconclusive");
    expect(result.reason).toMatch(/fixed drop, flag .* luck/);
  });

  it("does not pass a meaningless edit for an agent that is a fixed function of the skill and the prompt", async () => {
    const model = scriptedModel({
      agent: (request) => (parseInt(hashOf(textOf(request)).slice(0, 4), 16) % 2 ? "BREAKING CHANGE" : "x"),
    });
    const results = await Promise.all(
      Array.from({ length: 40 }, (_, n) => compare(contextOf({ model }), { after: edited(`Penguin ${n}.`) })),
    );
    expect(results.filter(({ verdict }) => verdict === "passed").length).toBeLessThanOrEqual(2);
  });

  it("drafts for an edit without a report that the suite does not cover", async () => {
    const cases = casesOf(
      ...SUITE.map((each) => ({
        ...each,
        critical: false,
        expect: [{ contains: each === BOUNDARY ? "never" : "feat" }],
      })),
    );
    expect((await compare(scriptedContext(), { suiteFirst: true, cases })).verdict).toBe("passed");
  });

  it("vetoes nothing on drafts that were never seen to pass, and looks at the suite", async () => {
    const hopeless = () =>
      drafting(...Array.from({ length: 20 }, (_, n) => ({ prompt: `Odd ${n}`, expect: [{ contains: "never" }] })));
    expect((await compare(scriptedContext(), { draft: hopeless() })).reason).toMatch(/fixed drop, flag/);
    expect(
      await compare(scriptedContext(), {
        draft: hopeless(),
        cases: casesOf(NEIGHBOR, { ...NEIGHBOR, id: "b", prompt: "b", type: "boundary" }),
      }),
    ).toMatchObject({ verdict: "failed", no_veto: true });
  });

  it("counts one request once, however many checks repeat it", async () => {
    const copies = [1, 2, 3, 4, 5, 6].map((n) => ({
      ...BOUNDARY,
      id: `copy-${n}`,
      expect: [...BOUNDARY.expect, { min_chars: n }],
    }));
    expect((await compare(scriptedContext(), { cases: casesOf(...SUITE, ...copies), draft: undefined })).verdict).toBe(
      "inconclusive",
    );
  });

  it("neither trusts nor keeps a drafted critical case that nothing passes", async () => {
    const impossible = { id: "impossible", critical: true, prompt: "We drop it all", expect: [{ contains: "never" }] };
    const { verdict, guards } = await compare(scriptedContext(), { draft: drafting(impossible) });
    expect([verdict, guards.map(({ id }) => id)]).toEqual(["passed", ["draft-2", "draft-3"]]);
  });

  it("drafts for an edit without a report only if the suite is too small", async () => {
    const many = [1, 2, 3, 4, 5, 6].map((n) => ({ ...BOUNDARY, id: `own-${n}`, prompt: `We drop option ${n}` }));
    const drafted = async (cases: object[]) => {
      const result = await compare(scriptedContext(), { suiteFirst: true, cases: casesOf(...cases) });
      return [result.verdict, result.cases.some(({ aimed }) => aimed)];
    };
    expect([await drafted(SUITE), await drafted([...SUITE, ...many])]).toEqual([
      ["passed", true],
      ["passed", false],
    ]);
  });
});

describe("trouble", () => {
  const REFUSAL = new Reply({ refused: true });
  const LOOP = useTool("browse", {});
  const troubled = (reply: unknown, when: (isEdited: boolean, call: number) => boolean) => {
    let calls = 0;
    const model = scriptedModel({
      agent: (request) => (when(request.system.includes(FIX), ++calls) ? reply : agent(request)),
    });
    return compare(contextOf({ model, concurrency: 1 }));
  };

  it.each([
    ["a refusal of the old text alone", REFUSAL, (isEdited: boolean) => !isEdited, "error"],
    ["empty replies to the old text alone", "", (isEdited: boolean) => !isEdited, "error"],
    ["cut-off replies to both", new Reply({ cutOff: true, text: "feat" }), () => true, "error"],
    ["a refusal of the edit alone", REFUSAL, (isEdited: boolean) => isEdited, "inconclusive"],
    ["a loop with the edit alone", LOOP, (isEdited: boolean) => isEdited, "failed"],
    ["one refusal", REFUSAL, (_: boolean, call: number) => call === 2, "passed"],
  ])("takes %s", async (_, reply, when, verdict) => {
    expect((await troubled(reply, when)).verdict).toBe(verdict);
  });

  it("holds an edit that goes wrong every other time, which making runs again would hide", async () => {
    let tries = 0;
    const { verdict, reason } = await troubled(REFUSAL, (isEdited) => isEdited && tries++ % 2 === 0);
    expect([verdict, reason]).toEqual(["inconclusive", expect.stringMatching(/runs crashed.* against 0 of/)]);
  });

  it.each([
    ["grep -q BREAKING .agents/skills/*/SKILL.md && exit 3; echo feat", "failed"],
    ["true", "error"],
    ["echo Try again tomorrow", "error"],
  ])("takes the command %s", async (command, verdict) => {
    const cases = casesOf(NORMAL, BOUNDARY, { ...NEIGHBOR, expect: [{ contains: "feat" }] });
    expect((await compare(contextOf({ agent: commandAgent(command) }), { cases, draft: undefined })).verdict).toBe(
      verdict,
    );
  });

  it("takes back the runs of a command that starts printing its outage halfway, and goes on later", async () => {
    const counter = join(scratchFolder(), "calls");
    const works = "grep -q BREAKING .agents/skills/*/SKILL.md && grep -q drop && echo BREAKING CHANGE || echo feat";
    const agent = commandAgent(
      `echo >> ${counter}; [ $(wc -l < ${counter}) -gt 4 ] && [ ! -e ${counter}.up ] && echo "529, request $$" || { ${works}; }`,
    );
    const context = contextOf({ agent, concurrency: 1 });
    expect((await compare(context)).reason).toContain("has stopped passing");
    writeFileSync(`${counter}.up`, "");
    expect((await compare(context)).verdict).toBe("passed");
  });

  it("remembers an edit's trouble when its evaluation is taken up again", async () => {
    let tries = 0;
    const model = scriptedModel({
      agent: (request) => (request.system.includes(FIX) && tries++ % 2 === 0 ? REFUSAL : agent(request)),
    });
    const context = contextOf({ model, concurrency: 1 });
    await compare(context);
    expect((await compare(context)).verdict).toBe("inconclusive");
  });

  it("does not excuse an edit that makes a passing case need a missing program", async () => {
    const model = scriptedModel({
      agent(request) {
        const strays = request.system.includes(FIX) && textOf(request).includes("typo");
        return strays ? taking(bash("frobnicate"), "BREAKING")(request) : agent(request);
      },
    });
    const { verdict, reason } = await compare(contextOf({ model }));
    expect([verdict, reason]).toEqual(["inconclusive", expect.stringMatching(/typo passes before .*frobnicate/)]);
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
    ...[1, 2, 3, 4, 5, 6].map((n) => ({ prompt: `squash ${n} commits`, should_trigger: true })),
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
    const input = {
      before: described("Writes commit messages."),
      after: described(description),
      cases,
      draft: undefined,
    };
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
    expect(await findBroken(context, before, cases)).toMatchObject(expected);
    expect(await findBroken(context, before, cases)).toMatchObject(expected);
  });
});
