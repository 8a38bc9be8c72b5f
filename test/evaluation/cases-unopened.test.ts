import { describe, expect, it, vi } from "vitest";
import { compareChange } from "../../src/evaluation/compare.ts";
import type { Runner } from "../../src/evaluation/context.ts";
import { findFirstFailure } from "../../src/evaluation/find-failures.ts";
import { findOpened } from "../../src/evaluation/opened-files.ts";
import type { Run, ToolEvent } from "../../src/evaluation/run-record.ts";
import { RunStore, type History } from "../../src/evaluation/run-store.ts";
import { readSkillSet } from "../../src/evaluation/skill-set.ts";
import type { ModelRequest } from "../../src/models/model.ts";
import { scriptedModel, taking, useTool } from "../support/scripted-model.ts";
import { ENTRY, casesOf, commandAgent, contextOf, skillText, versionOf } from "./support.ts";

const PATH = ".agents/skills/commit/references/scopes.md";
const LINE = "The scope of a change to the parser is core.";
const version = (reference: string, body = "See the references.") =>
  versionOf({ [ENTRY]: skillText(body), "skills/commit/references/scopes.md": reference });
const asking = (id: string, more = {}) => ({ id, prompt: id, expect: [{ contains: "core" }], ...more });

/** Of the first case, on the old text. */
function remembering(history: History): RunStore {
  const store = new RunStore();
  vi.spyOn(store, "historyOf").mockReturnValueOnce(history);
  return store;
}

/** The agent reads the reference only where it is asked for a scope. */
async function compare(cases: object[], { after = version("It is misc."), runs = new RunStore(), says = "core" } = {}) {
  const agent = (request: ModelRequest) =>
    request.messages[0]!.content === "scope" ? taking(useTool("read_file", { path: PATH }))(request) : says;
  const context = contextOf({ model: scriptedModel({ agent }), runs });
  const result = await compareChange(context, {
    before: version(LINE),
    after,
    cases: casesOf(...cases),
    unreadable: [],
  });
  return {
    ...result,
    counts: Object.fromEntries(result.cases.map((one) => [one.id, one.before.runs + one.after.runs])),
  };
}

describe("an edit to a reference", () => {
  it("stops running a case that does not open it, and still finds the one that it breaks", async () => {
    const { result, counts, reason } = await compare([asking("scope"), asking("a"), asking("b")]);
    expect([result, counts.a, counts.b]).toEqual(["worse", 2, 2]);
    expect(reason).toContain("open no changed file: 2 cases");
  });

  it("runs no case that earlier runs show not to open it, and says that it is untested", async () => {
    const { runs, reason } = await compare([asking("a")], {
      runs: remembering({ passes: 2, runs: 2, opened: [[], []] }),
    });
    expect([runs, reason]).toEqual([0, expect.stringContaining("none tests the change")]);
  });

  it.each([
    ["one run is recorded", { passes: 1, runs: 1, opened: [[]] }],
    ["what they opened is not recorded", { passes: 9, runs: 9, opened: [] }],
    ["one of them opened it", { passes: 3, runs: 3, opened: [[], [], ["references/scopes.md"]] }],
    ["one may have opened anything", { passes: 2, runs: 2, opened: [[], ["*"]] }],
    ["none passed", { passes: 0, runs: 2, opened: [[], []] }],
  ])("runs the case where %s", async (_, history) => {
    expect((await compare([asking("scope")], { runs: remembering(history) })).result).toBe("worse");
  });

  it("runs every case if the entry changes too, and a critical one always", async () => {
    const runs = () => remembering({ passes: 2, runs: 2, opened: [[], []] });
    expect((await compare([asking("a")], { after: version("x", "New."), runs: runs() })).runs).toBeGreaterThan(2);
    expect((await compare([asking("a", { critical: true })], { runs: runs() })).runs).toBeGreaterThan(2);
  });

  it("goes on with a case that fails after the edit, though no run was seen to open the file", async () => {
    const answers = ["core"];
    const context = contextOf({ model: scriptedModel({ agent: () => answers.pop() ?? "misc" }), concurrency: 1 });
    const input = { before: version(LINE), after: version("x"), cases: casesOf(asking("a")), unreadable: [] };
    expect((await compareChange(context, input)).runs).toBeGreaterThan(2);
  });

  it("does not take an agent that fails everything for one that is unaffected", async () => {
    expect((await compare([asking("a"), asking("b")], { says: "Out of order." })).result).toBe("unclear");
  });
});

describe("what a run opened", () => {
  const program = (showsActions: boolean) => ({ id: "", program: { ...commandAgent("true")!.program, showsActions } });
  async function opened(
    event: Partial<ToolEvent>,
    { agent = null as Runner["agent"], body = "Text.", more = {} } = {},
  ) {
    const events = [
      { type: "tool", name: "", kind: "command", input: "git status", output: "", exitCode: 0, ...event },
    ];
    const skills = await readSkillSet(version(LINE, body), []);
    return findOpened(contextOf({ agent }), skills, casesOf(asking("a", more))[0]!, {
      events,
      changes: [] as Run["changes"],
    } as Run);
  }

  it.each<[Partial<ToolEvent>, string[]]>([
    [{}, []],
    [{ kind: "read", input: "src/app.js" }, []],
    [{ kind: "read", input: ".agents/skills/commit/SKILL.md" }, []],
    [{ kind: "read", input: "references/scopes.md" }, ["references/scopes.md"]],
    [{ kind: "read", input: ".claude/skills/commit/references" }, ["*"]],
    [{ input: "python .agents/skills/commit/scripts/lint.py" }, ["*"]],
    [{ input: "cat .a*/*/*/*/*", output: LINE }, ["*"]],
    [{ input: "grep -r core .", output: `${PATH}:core` }, ["*"]],
    [{ kind: "other", name: "Task" }, ["*"]],
  ])("after %j is %j", async (event, expected) => {
    expect(await opened(event)).toEqual(expected);
  });

  it.each([
    { agent: program(false) },
    { agent: program(true), body: "Follow @references/scopes.md" },
    { agent: program(true), body: "Now: !`cat references/*`" },
    { more: { files: { "build.sh": ". .agents/skills/commit/lib.sh" } } },
    { more: { expect: [{ command: "sh .agents/skills/commit/check.sh" }] } },
  ])("is anything where events would not show it: %#", async (setting) => {
    expect(await opened({}, setting)).toEqual(["*"]);
  });
});

it.each([
  [["FF", "FF", "FF"], "0", 2],
  [["PPP", "PPFPPF", "FF"], "1", 11],
  [["PPP", "FPPPPP", "PPP"], undefined, 12],
])("among cases that go %j, improve learns from %s after %i runs", async (results, id, runs) => {
  const left = results.map((letters) => [...letters]);
  const model = scriptedModel({
    agent: ({ messages }) => (left[Number(messages[0]!.content)]!.shift() === "P" ? "core" : "no"),
  });
  const cases = casesOf(...results.map((_, at) => asking(String(at))));
  const found = await findFirstFailure(contextOf({ model }), version(LINE), cases);
  expect([found?.failure.case.id, model.requests.length]).toEqual([id, runs]);
});
