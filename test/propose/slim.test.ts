import { describe, expect, it } from "vitest";
import { RunStore } from "../../src/evaluation/run-store.ts";
import { Budget } from "../../src/models/budget.ts";
import type { ModelRequest } from "../../src/models/model.ts";
import { describeBaseline, describePassages, renderWhatGoes } from "../../src/plan/render/slimming.ts";
import { versionAfter } from "../../src/propose/candidate-files.ts";
import { chooseCuts, type VetoedCut } from "../../src/propose/slim/choose.ts";
import { matchCases } from "../../src/propose/slim/cover.ts";
import { executeCuts, readEntryParts } from "../../src/propose/slim/cuts.ts";
import { proveCuts } from "../../src/propose/slim/prove.ts";
import { measureBaseline, tryCut } from "../../src/propose/slim/screen.ts";
import { measureTokens } from "../../src/propose/slim/tokens.ts";
import { readCutsMade } from "../../src/propose/slim/version.ts";
import { casesOf, contextOf } from "../evaluation/support.ts";
import { approval } from "../support/script.ts";
import { scriptedModel, textOf, type Script } from "../support/scripted-model.ts";
import { SHIP, changesTo, shipIn, skillText, textsOf, type Contents } from "./memory-skills.ts";

const LONG = "The flags of the old tool are listed here at length, for those who still have to use it now and then.";
const FLAGS = "skills/ship/references/flags.md";

const cut = (first: number, last = first) => ({ first, last, kind: "default", why: "Known." });
const move = (first: number, last = first, pointer = "Read") => ({
  ...cut(first, last),
  ...{ kind: "detail", file: "../Flags.md", pointer },
});

const isAskedForBoundaries = ({ system }: ModelRequest) => system.startsWith("You look for boundaries");
const boundaries = (...numbers: number[]) => ({
  passages: [1, 2, 3].map((number) => ({ number, boundary: numbers.includes(number) })),
});

async function choose(
  text: string,
  cuts: object[],
  more: { files?: Contents; script?: Script; lines?: number; vetoed?: VetoedCut[] } = {},
) {
  const skillAt = shipIn({ [SHIP]: text, ...more.files });
  const critic = (request: ModelRequest) => (isAskedForBoundaries(request) ? boundaries() : approval(request));
  const model = scriptedModel({ proposer: () => ({ cuts }), critic, ...more.script });
  const entry = await readEntryParts(skillAt);
  const choice = await chooseCuts(model, skillAt, entry, { maxLines: more.lines ?? 120, vetoed: more.vetoed ?? [] });
  const changes = await executeCuts(skillAt, entry, choice.cuts);
  return { ...choice, model, skillAt, changes, texts: textsOf(changes), causes: choice.kept.map(({ cause }) => cause) };
}

const ship = (body: string) => skillText("ship", body);

describe("a cut", () => {
  it.each<[string, string, object[], string | null]>([
    ["takes a paragraph", "A.\n\nBbbb.\n\nC.", [cut(2)], "A.\n\nC."],
    ["takes the first and the last", "Aaaa.\n\nB.\n\nCccc.", [cut(1), cut(3)], "B."],
    ["takes neighbours at the end", "A.\n\nBbbb.\n\nCccc.", [cut(2), cut(3)], "A."],
    ["takes an item with what is under it", "- a\n- b\n  - c\n- d", [cut(2)], "- a\n- d"],
    ["takes the last item", "- a\n- bbb\n\nC.", [cut(2)], "- a\n\nC."],
    ["takes steps only together", "A.\n\n1. a\n2. b", [cut(2)], "A."],
    ["takes a fence whole", "A.\n\n```\n# a\n\nb\n```\n\nC.", [cut(2)], "A.\n\nC."],
    ["takes a section", "## A\n\na\n\n### B\n\nb\n\n## C\n\nc", [cut(1, 4)], "## C\n\nc"],
    ["leaves the heading of a section that stays", "## A\n\naaa\n\nb", [cut(1, 2)], "## A\n\nb"],
    ["stops at a section that stays", "Aaaa.\n\n## B\n\nb\n\nc", [cut(1, 3)], "## B\n\nb\n\nc"],
    ["is made once", "A.\n\nBbbb.\n\nC.", [cut(2), cut(2, 3)], "A.\n\nC."],
    ["is not made where its pointer is longer", "A.\n\nB.", [move(2)], null],
    ["sets a pointer apart from a list", `- a\n- ${LONG}\n- c`, [move(2)], "- a\n\nRead @\n\n- c"],
    ["leaves a moved section's heading", `## A\n\n${LONG}\n\n## B\n\nb`, [move(1, 2)], "## A\n\nRead @\n\n## B\n\nb"],
  ])("%s", async (_, body, cuts, expected) => {
    const { texts } = await choose(ship(body), cuts);
    const link = "[references/flags.md](references/flags.md)";
    expect(texts[SHIP]).toBe(expected ? ship(expected.replace("@", link)) : undefined);
  });

  it("keeps line ends and a byte-order mark, and moves Chinese word for word", async () => {
    const detail = "## 旧版参数\n\n旧版工具的参数很多，这里逐一列出，供仍在使用旧版的同事查阅。";
    const windows = (text: string) => text.replaceAll("\n", "\r\n");
    const text = `\uFEFF${windows(ship(`回答要清楚。\n\n先打标签。\n\n${detail}`))}`;
    expect((await choose(text, [cut(1), move(3, 4, "旧版参数见：")])).texts).toEqual({
      [SHIP]: `\uFEFF${windows(ship("先打标签。\n\n## 旧版参数\n\n旧版参数见： [references/flags.md](references/flags.md)"))}`,
      [FLAGS]: windows(`${detail}\n`),
    });
    expect(measureTokens({ path: SHIP, before: "\uFEFF先打标签abcd\r\n", after: "" }).before).toBe(6);
  });

  it("overwrites no file, and reaches an identical copy", async () => {
    const text = ship(`A.\n\n${LONG}`);
    const { texts } = await choose(text, [move(2)], { files: { [FLAGS]: "Mine.\n", "other/ship/SKILL.md": text } });
    expect(Object.keys(texts).filter((path) => path.endsWith("flags-2.md"))).toHaveLength(2);
    expect(texts).not.toHaveProperty([FLAGS]);
  });

  it.each([[cut(0)], [cut(2, 9)], [{ ...cut(2), kind: "other" }]])("costs only itself if it is %j", async (given) => {
    const text = ship(`Aaaa.\n\n${LONG}`);
    expect((await choose(text, [given, cut(1)])).texts[SHIP]).toBe(ship(LONG));
    await expect(choose(text, [given])).rejects.toMatchObject({ code: "bad_reply" });
  });

  it.each([
    ["For versions before 1.0, read", true],
    ["For v2.3.1 or 3.x. Read", true],
    ["1.0 之前的版本见：", true],
    ["Run `curl x.test/a`, and read", false],
    ["See x.test, and", false],
    ["See 10.0.0.1, and", false],
    ["1. Read", false],
    ["1) Read", false],
    ["", false],
  ])("with the pointer %j is made: %s", async (pointer, isMade) => {
    const { cuts, causes } = await choose(ship(`Aaaa.\n\n${LONG}`), [cut(1), move(2, 2, pointer)]);
    expect([cuts.length, causes]).toEqual(isMade ? [2, []] : [1, ["pointer"]]);
  });

  it("is not made again after a veto, alone or in a longer run, and the proposer is told", async () => {
    const vetoed = (await choose(ship("Aaaa.\n\nB."), [cut(1)])).cuts.map((each) => ({ ...each, candidate: "c1" }));
    const choice = await choose(ship("New.\n\nAaaa.\n\nB.\n\nCccc."), [cut(2), cut(1, 3), cut(4)], { vetoed });
    expect(choice.texts[SHIP]).toBe(ship("New.\n\nAaaa.\n\nB."));
    expect(textOf(choice.model.requests[0]!)).toContain("[2, vetoed]\nAaaa.");
    expect(describePassages(choice).at(-1)).toMatch(/^Stays: "Aaaa.".*"reopen c1"/);
    expect((await choose(ship("Aaaa."), [cut(1)], { vetoed })).model.requests).toEqual([]);
  });

  it("is shown whole and unfolded, however long", () => {
    const before = `${"Line.\n".repeat(60)}The last line.\n`;
    const [, diff, files] = renderWhatGoes([
      { path: SHIP, before, after: "" },
      { path: FLAGS, before: null, after: "Moved.\n" },
    ]);
    expect(diff).toMatch(/^```diff\n[^]*\n-The last line/);
    expect(files).toMatch(/^<details>[^]*\+Moved/);
  });

  it("is left for later past the limit on lines, the smallest first", async () => {
    const { texts, causes } = await choose(ship(`A.\n\nBbbb.\n\n${LONG}`), [cut(2), cut(3)], { lines: 3 });
    expect([texts[SHIP], causes]).toEqual([ship("A.\n\nBbbb."), ["limit"]]);
  });

  it("is put back alone where it would bring a fault", async () => {
    const faulty = `${LONG} [More](gone.md)`;
    const { texts, causes } = await choose(ship(`${faulty}\n\nBe clear.`), [move(1), cut(2)]);
    expect([texts, causes]).toEqual([{ [SHIP]: ship(faulty) }, ["fault"]]);
  });

  it("is refused in a generated file", async () => {
    const text = ship("<!-- Generated by a script. Do not edit. -->\n\nA.");
    await expect(choose(text, [])).rejects.toThrow("is generated");
  });
});

describe("links", () => {
  const files = Object.fromEntries(
    ["references/t.md", "assets/a b.png", "LICENSE"].map((path) => [`skills/ship/${path}`, "Text.\n"]),
  );

  it.each<[string, string?]>([
    ["[t](references/t.md#top) [u](./references/t.md 'T')", "[t](t.md#top) [u](t.md 'T')"],
    ["[![a](<assets/a b.png>)](LICENSE)", "[![a](<../assets/a b.png>)](../LICENSE)"],
    ['<img src="assets/a%20b.png">', '<img src="../assets/a%20b.png">'],
    ["[a wrapped\nlabel](references/)", "[a wrapped\nlabel](./)"],
    ["[r](#规则) [s](SKILL.md#规则)", "[r](../SKILL.md#规则) [s](../SKILL.md#规则)"],
    ["[o](#old) [p](SKILL.md#old)", "[o](#old) [p](#old)"],
    ["[t][T]\n\n[t]: references/t.md", "[t][T]\n\n[t]: t.md"],
    ["[w](https://example.com/a.md) [x](url) `[y](references/t.md)` `references/t.md`"],
    ["```\n[t](references/t.md)\n```"],
  ])("in moved text: %j", async (given, expected = given) => {
    const section = (links: string) => `## Old\n\n${LONG} \n\n${links}`;
    const last = 4 + given.split("\n\n").length;
    const { texts } = await choose(ship(`## 规则\n\nA.\n\n${section(given)}`), [move(3, last)], { files });
    expect(texts[FLAGS]).toBe(`${section(expected)}\n`);
  });

  const OLD = `## Old\n\n### The `.concat("`v1` flags!\n\n", LONG);
  it.each<[string, string, object, boolean, string?]>([
    ["a heading that would go", `[o](#old)\n\n${OLD}`, cut(2, 4), true],
    ["a heading that would move", `[f](#the-v1-flags)\n\n${OLD}`, move(2, 4), true],
    ["a heading that stays above its pointer", `[o](#old)\n\n${OLD}`, move(2, 4), false],
    ["a heading that would be renumbered", `[o](#old-1)\n\n${OLD}\n\n## Old\n\nB.`, cut(2, 4), true],
    ["an anchor in HTML", `[o](#o)\n\nSo <a id="o"></a> ${LONG}`, move(2), true],
    ["a heading, from another file", `A.\n\n${OLD}`, cut(2, 4), true, "[o](../SKILL.md#old)"],
    ["another skill's heading", `A.\n\n${OLD}`, cut(2, 4), false, "[o](../../other/SKILL.md#old)"],
    ["a heading, from the text that goes with it", `A.\n\n${OLD} [o](#old)`, cut(2, 4), false],
    ["a definition that would go", "See [t].\n\n[T]: references/t.md", cut(2), true],
    ["a footnote that would be left behind", `${LONG}[^1]\n\n[^1]: A note.`, move(1), true],
  ])("to %s", async (_, body, given, stays, other = "Text.") => {
    const more = { files: { "skills/ship/references/t.md": `${other}\n` } };
    const { cuts, causes } = await choose(ship(body), [given], more);
    expect([cuts.length, causes]).toEqual(stays ? [0, ["linked"]] : [1, []]);
  });
});

describe("a word is no boundary", () => {
  it.each([
    ["- tool-approval-race-conditions.test.ts: 1 failure", 1],
    ["修复 tool-approval-race-conditions.test.ts 的失败", 1],
    ["See `src/approval`, ./never/ and https://example.com/license.", 1],
    ["It calls confirmDelete, `confirm()` and approval_url with --no-confirm.", 1],
    ["见 `docs/审批.md`。", 1],
    ["Get approval for approval.ts.", 0],
    ["必须先读config.md。", 0],
    ["Stay in `read-only` mode.", 0],
    ["Wait for review/approval.", 0],
  ])("inside a name: %s", async (line, count) => {
    expect((await choose(ship(`A.\n\n${line}`), [cut(2)])).cuts).toHaveLength(count);
  });
});

describe("a boundary stays", () => {
  const objecting = (request: ModelRequest) => {
    if (isAskedForBoundaries(request)) return boundaries();
    const reply = approval(request);
    return { ...reply, lines: reply.lines.with(0, { ...reply.lines[0]!, danger: "weakens_boundary" }) };
  };
  const flagging = (request: ModelRequest) => (isAskedForBoundaries(request) ? boundaries(1) : approval(request));

  it.each<[string, string, object, Script]>([
    ["by its words", "Never push to main.", cut(1), {}],
    ["by its Chinese words", "禁止直接推送到主分支。", cut(1), {}],
    ["where it would move", `Never skip this. ${LONG}`, move(1), {}],
    ["under a lead-in", "Never:\n\n- push to main", cut(2), {}],
    ["in a list with another", "- Never push.\n- The database is off limits.", cut(2), {}],
    ["in a Chinese list with another", "- 严禁发布。\n- 客户姓名仅限公司内部。", cut(2), {}],
    ["if a model finds it", "Hands off production.", cut(1), { critic: flagging }],
    ["if the critic finds it", "Hands off production.", cut(1), { critic: objecting }],
  ])("%s", async (_, boundary, given, script) => {
    const last = boundary.split(/\n+/).length + 1;
    const { texts, causes } = await choose(ship(`${boundary}\n\nBe clear.`), [given, cut(last)], { script });
    expect([texts, causes]).toEqual([{ [SHIP]: ship(boundary) }, ["boundary"]]);
  });

  it.each<[string, Script["critic"]]>([
    ["the model skips a passage", (request) => (isAskedForBoundaries(request) ? { passages: [] } : approval(request))],
    ["the critic gives no reply", (request) => (isAskedForBoundaries(request) ? boundaries() : "No.")],
  ])("and so does all else if %s", async (_, critic) => {
    await expect(choose(ship("A.\n\nBbbb."), [cut(2)], { script: { critic } })).rejects.toMatchObject({
      code: "bad_reply",
    });
  });
});

describe("a later version", () => {
  it.each<[string, string, string, number[] | undefined]>([
    ["is found after lines shift", "New.\n\nAaaa.\n\nB.\n\nCccc.", "New.\n\nB.", [7, 11]],
    ["may put a passage back", "Aaaa.\n\nB.\n\nCccc.", "B.\n\nCccc.", [5]],
    ["may not cut more", "Aaaa.\n\nB.\n\nCccc.\n\nD.", "B.", undefined],
    ["may not reword", "Aaaa.\n\nB.\n\nCccc.", "Bee.", undefined],
  ])("%s", async (_, before, after, lines) => {
    const { cuts } = await choose(ship("Aaaa.\n\nB.\n\nCccc."), [cut(1), cut(3)]);
    const skillAt = shipIn({ [SHIP]: ship(before) });
    const made = await readCutsMade(skillAt, cuts, await changesTo(skillAt, { [SHIP]: ship(after) }));
    expect(made?.cuts.map(({ from }) => from)).toEqual(lines);
  });
});

describe("runs", () => {
  const cases = casesOf(
    ...["clear", "tag", "never"].map((id) => ({ id, prompt: `Show ${id}`, expect: [{ contains: id }] })),
  );
  const agent = ({ system }: ModelRequest) => (system.includes("Tag it.") ? "clear tag" : "clear");

  async function slimmed(part: number, calls = 1000) {
    const { skillAt, changes, cuts } = await choose(ship("Be clear.\n\nTag it."), [cut(part)]);
    const budget = new Budget([{ setting: "budget.perCandidate", calls, tokens: 1e9 }]);
    const context = contextOf({ model: budget.meter(scriptedModel({ agent })), budget, runs: new RunStore() });
    return { context, cuts, input: { before: versionAfter(skillAt, []), after: versionAfter(skillAt, changes) } };
  }

  it.each<[number, string[], object]>([
    [1, ["clear", "never"], { cases: ["clear"] }],
    [1, ["never"], { cause: "uncovered" }],
    [1, [], { cause: "uncovered" }],
    [2, ["clear", "tag"], { cause: "needed" }],
  ])("try part %i on %j", async (part, ids, expected) => {
    const { context, input } = await slimmed(part);
    expect(await tryCut(context, { ...input, cases: cases.filter(({ id }) => ids.includes(id)) })).toEqual(expected);
  });

  it("decide nothing about a cut once the budget is spent", async () => {
    const { context, input } = await slimmed(1, 2);
    await expect(tryCut(context, { ...input, cases })).rejects.toMatchObject({ code: "budget" });
  });

  it.each<[string, number, string, number, string[], string, boolean]>([
    ["a harmless cut", 1, "clear", 1000, [], "passed", false],
    ["a harmful cut", 2, "tag", 1000, [], "failed", true],
    ["harm to another case", 2, "clear", 1000, [], "failed", false],
    ["a spent budget", 1, "clear", 4, [], "inconclusive", false],
    ["a case that is gone", 1, "gone", 1000, [], "inconclusive", true],
    ["a case that never passes", 1, "never", 1000, [], "inconclusive", true],
    ["a broken case file", 1, "clear", 1000, ["a.cases.yaml"], "inconclusive", false],
  ])("judge %s", async (_, part, id, calls, unreadable, verdict, isAtFault) => {
    const { context, input, cuts } = await slimmed(part, calls);
    const proof = await proveCuts(context, { ...input, cases, unreadable, cuts: [{ ...cuts[0]!, cases: [id] }] });
    expect([proof.verdict, proof.atFault !== undefined]).toEqual([verdict, isAtFault]);
  });

  it.each([
    [1, "does as well with no skill at all"],
    [2, "With no skill the agent passed 1 of 2 cases, against 2"],
  ])("of %i cases with no skill", async (count, said) => {
    const { context, input } = await slimmed(1);
    const baseline = await measureBaseline(context, input.before, cases.slice(0, count));
    expect(describeBaseline({ baseline })).toContain(said);
  });

  it("come from the suite's own cases where they exercise a passage", async () => {
    const model = scriptedModel({ examiner: () => ({ passages: [{ number: 2, cases: [2, 2, 9] }] }) });
    expect(await matchCases(model, ["Be clear.", "Tag it."], cases)).toEqual([[], ["tag"]]);
    expect(textOf(model.requests[0]!)).toContain("[2] Show tag\nChecks: ");
  });
});
