import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import type { TestedCase } from "../../src/evaluation/test-suite.ts";
import { localRepository, runCli } from "../support/local.ts";
import { startModelServer } from "../support/model-server.ts";
import { writeDesignNote } from "../support/note-writer.ts";
import { NOTES, SKILLS } from "../support/skills.ts";

const HOSTILE = "</pre><script>alert(1)</script> ]]> & \u001b[31m";
const CASES = "skills/release-notes/evals/a.cases.yaml";
const MIXED = `cases:
  - { id: groups, prompt: Notes please, expect: [{ contains: Group entries }] }
  - { id: "<b>french", prompt: En français, expect: [{ contains: Bonjour }] }
  - { id: scripted, prompt: Notes, expect: [{ python: x }] }
`;
const READS_SKILL = { SKILLMEND_AGENT: "cat .agents/skills/release-notes/SKILL.md || echo none" };

describe("test", () => {
  it("runs the working tree's cases, shows what a failure did, writes reports as text, and leaves git alone", async () => {
    const { env } = await startModelServer({
      agent: ({ system }) => `${/Group entries/.exec(system)?.[0]} ${HOSTILE}`,
    });
    const local = localRepository({}, env);
    local.write(CASES, MIXED);
    const { code, stdout, stderr } = await local.cli(
      "test",
      "--baseline",
      "none",
      "--junit",
      "out/j.xml",
      "--html",
      "out/r.html",
    );
    expect(code).toBe(1);
    expect(stderr).toContain("[3/3]");
    expect(stdout).toMatch(/failed .*<b>french[^]*User: En français[^]*│ Answer: Group entries[^]*✗ .*lacks "Bonjour"/);
    expect(stdout).toContain("3 cases: 1 passed, 1 failed, 1 not run. Without the skill, 0 of 2 passed.");
    expect(local.read("out/j.xml")).toContain('tests="3" failures="1" errors="0" skipped="1"');
    expect(local.read("out/r.html")).toMatch(/Without the skill[^]*&#60;script&#62;/);
    for (const text of [local.read("out/j.xml"), local.read("out/r.html")])
      expect(text).not.toMatch(/<script|<b>french|]]>/);
    expect(stdout + local.read("out/j.xml")).not.toContain("\u001b");
    expect(local.git("for-each-ref", "--format=%(refname)")).toBe("refs/heads/main");
  });

  it("passes one named case, as often as it is asked to", async () => {
    const local = localRepository({ [CASES]: MIXED }, READS_SKILL);
    const { cases } = await local.json<{ cases: TestedCase[] }>(
      "test",
      "release-notes",
      "--case",
      "groups",
      "--runs",
      "2",
    );
    const passed = { passed: true, checks: [{ passed: true, why: 'The answer has "Group entries".' }] };
    expect(cases).toMatchObject([
      { skill: "skills/release-notes", id: "groups", status: "passed", runs: [passed, passed] },
    ]);
    expect((await local.cli("test", "--case", "nope")).stderr).toContain("There is no case nope");
  });

  it("lists cases with no model, and counts a file that it cannot read", async () => {
    const local = localRepository({ [CASES]: MIXED, "skills/commit-messages/evals/b.cases.yaml": "cases: [\n" });
    const { code, stdout } = await local.cli("test", "--list", "--json");
    const { cases } = JSON.parse(stdout) as { cases: TestedCase[] };
    expect([code, ...cases.map(({ status }) => status)]).toEqual([1, "not_run", "ready", "ready", "not_run"]);
  });

  it("calls an outage an error, after an estimate, and does not wait for it on every case", async () => {
    const { env, requests } = await startModelServer({});
    const cases = Array.from({ length: 40 }, (_, at) => ({ prompt: `Case ${at}`, expect: [{ contains: "x" }] }));
    const { code, stdout, stderr } = await localRepository({ [CASES]: JSON.stringify({ cases }) }, env).cli("test");
    expect([code, stderr]).toEqual([1, expect.stringMatching(/^Estimate: 40 runs, about 40 model calls/)]);
    expect(stdout).toContain("40 with an error");
    expect(requests.length).toBeLessThan(20);
  });
});

describe("compare", () => {
  type Document = { comparisons: { skill: string; result: string; runs: number }[] };

  it("shows a workspace before and after", async () => {
    const skill = "skills/design-notes/SKILL.md";
    const fixture = (path: string) => ({ [path]: readFileSync(`fixtures/example/${path}`, "utf8") });
    const { env } = await startModelServer({ agent: writeDesignNote });
    const local = localRepository({ ...fixture(skill), ...fixture("skills/design-notes/evals/notes.cases.yaml") }, env);
    local.write(skill, local.read(skill).replace("the note.", "the note on a new branch."));
    const { code, stdout } = await local.cli("compare", "--html", "r.html");
    expect([code, stdout]).toEqual([0, expect.stringMatching(/^better +skills\/design-notes/)]);
    expect(stdout).toMatch(/Before: failed[^]*\[main [^]*After: passed[^]*\$ git switch -c[^]*\[design-note /);
    expect(local.read("r.html")).toMatch(/<h3>main<\/h3>[^]*<h3>Working tree<\/h3>/);
    expect(local.git("for-each-ref", "--format=%(refname)")).toBe("refs/heads/main");
  });

  it.each([
    ["one line", "a line", "same", 0],
    ["Group entries", "List all", "worse", 1],
  ])("calls %s → %s %s", async (from, to, result, exit) => {
    const cases = ["a", "b", "c"].map((id) => ({ id, prompt: id, expect: [{ contains: "Group entries" }] }));
    const local = localRepository({ [CASES]: JSON.stringify({ cases }) }, READS_SKILL);
    local.write(NOTES, SKILLS[NOTES]!.replace(from, to));
    const { code, stdout } = await local.cli("compare", "--json");
    expect([code, (JSON.parse(stdout) as Document).comparisons]).toMatchObject([
      exit,
      [{ skill: "skills/release-notes", result }],
    ]);
  });

  it("gives no credit for quoting the cases, and names one that was removed", async () => {
    const cases = [1, 2, 3, 4, 5, 6, 7].map((n) => ({
      id: `c${n}`,
      prompt: `Summarise merged change ${n} for busy upgrading readers`,
      expect: [{ contains: "busy" }],
    }));
    const local = localRepository({ [CASES]: JSON.stringify({ cases }) }, READS_SKILL);
    local.write(CASES, JSON.stringify({ cases: cases.slice(1) }));
    local.write(NOTES, SKILLS[NOTES] + cases.map(({ prompt }) => prompt).join("\n"));
    expect((await local.cli("compare")).stdout).toMatch(/^same[^]*quotes 6 of the cases.* since main: 1 case \(c1\)/);
  });

  it("compares nothing that has not changed, unless the base is older", async () => {
    const local = localRepository({}, READS_SKILL);
    local.commit({ [NOTES]: `${SKILLS[NOTES]}- More.\n` });
    expect((await local.json<Document>("compare")).comparisons).toEqual([]);
    expect((await local.json<Document>("compare", "--base", "HEAD~")).comparisons).toMatchObject([
      { result: "unclear", runs: 0 },
    ]);
    expect((await runCli(["compare", "--base", "nope"], { cwd: local.dir })).stderr).toContain("no commit nope");
  });
});
