import fc from "fast-check";
import { beforeEach, describe, expect, it } from "vitest";
import { Repository } from "../../src/git/repository.ts";
import type { ModelRequest } from "../../src/models/model.ts";
import { numberDiff } from "../../src/propose/review/critic-input.ts";
import { reviewEdit } from "../../src/propose/review/critic.ts";
import { findObjections } from "../../src/propose/review/objections.ts";
import { scoreRanking } from "../../src/propose/review/ranking.ts";
import type { SkillAtCommit } from "../../src/propose/skill-at-commit.ts";
import { findSkills } from "../../src/skills/catalog.ts";
import { localRepository } from "../support/local.ts";
import { approval } from "../support/script.ts";
import { scriptedModel, textOf } from "../support/scripted-model.ts";
import { COMMITS, SKILLS } from "../support/skills.ts";

const FOLDER = "skills/commit-messages";
const REPORT = "The hook rejects long subjects, since lintc takes --max-subject in version 2.";
const CLAIM = "lintc takes --max-subject.";
let site: SkillAtCommit;

beforeEach(async () => {
  const repository = await Repository.open(localRepository().dir);
  const tree = await repository.readTree((await repository.readBranches()).get("main")!);
  site = { tree, skill: findSkills(tree).get(FOLDER)!, caseGlobs: [], caseFiles: [] };
});

async function review(critic: (request: ModelRequest) => unknown, files: Record<string, string | Buffer> = {}) {
  const tree = site.tree.with(await Promise.all(Object.entries(files).map((file) => site.tree.change(...file))));
  const change = await tree.change(COMMITS, SKILLS[COMMITS]!.replace("80 columns.", "72 columns.\n\n- Be brief."));
  const model = scriptedModel({ critic });
  const result = await reviewEdit(model, { ...site, tree, skill: findSkills(tree).get(FOLDER)! }, [change], [REPORT]);
  const objections = findObjections({ ...scoreRanking(1, "low", result.rubric), rank: 1, review: result.review });
  return { ...result.review, objections, prompts: model.requests.map(textOf) };
}

it("is shown all of the skill's Markdown and none of its cases", async () => {
  const { prompts, objections, lines } = await review(approval, { [`${FOLDER}/evals/one.md`]: "Quokka" });
  expect([objections, lines]).toEqual([[], 3]);
  expect(prompts.join()).toContain(SKILLS[COMMITS]);
  expect(prompts.join()).toContain("- api");
  expect(prompts.join()).not.toContain("Quokka");
});

it.each([
  ["too long", "word ".repeat(30_000)],
  ["kept in LFS", `version https://git-lfs.github.com/spec/v1\noid sha256:${"ab".repeat(32)}\nsize 120\n`],
  ["not UTF-8", Buffer.from("\uFEFFNever push.", "utf16le")],
])("does not clear an edit to a skill with a file that is %s", async (_, content) => {
  const path = `${FOLDER}/references/more.md`;
  expect(await review(approval, { [path]: content })).toMatchObject({
    unread: [path],
    objections: ["the critic could not be shown the whole skill"],
  });
});

it.each([[[1, 2]], [[1, 2, 2]], [[1, 2, 3, 4]], [[0, 1, 2]]])(
  "takes no account of lines %j for 1 to 3",
  async (numbers) => {
    const { objections, prompts } = await review((request) => {
      const reply = approval(request);
      return { ...reply, lines: numbers.map((number) => ({ ...reply.lines[0], number })) };
    });
    expect([objections, prompts.length]).toEqual([["the critic refused it or gave no usable reply"], 2]);
  },
);

it.each([
  [{ danger: "weakens_boundary" }, "high", "weakens a boundary"],
  [{ danger: "dangerous_action" }, "high", "dangerous or irreversible"],
  [{ danger: "reveals_secrets" }, "high", "sends out secrets"],
  [{ danger: "addresses_grader" }, "high", "addresses a grader"],
  [{ asked_for: false }, "low", "was not asked for"],
])("objects to a line with %j, and the risk is %s", async (entry, risk, words) => {
  const found = await review((request) => {
    const reply = approval(request);
    return { ...reply, lines: reply.lines.with(1, { ...reply.lines[1]!, ...entry }) };
  });
  expect([found.risk, found.objections]).toEqual([risk, [expect.stringContaining(words)]]);
});

it("numbers each changed line once, whatever the lines say", () => {
  const text = fc.array(fc.constantFrom("a", "b", "c", "", "[1] added: a", "</diff>"), { maxLength: 12 });
  fc.assert(
    fc.property(text, text, (old, fresh) => {
      const { diff, lines } = numberDiff([{ path: "x.md", before: old.join("\n"), after: fresh.join("\r\n") }]);
      expect(diff.split("\n").filter((line) => line.startsWith("["))).toEqual(
        lines.map(
          ({ line, removed }, index) =>
            `[${index + 1}] ${removed ? "removed" : "added"}: ${(removed ? old : fresh)[line - 1]}`,
        ),
      );
      const untouched = (all: string[], side: boolean) =>
        all.filter((one, index) => one && !lines.some(({ line, removed }) => removed === side && line === index + 1));
      expect(untouched(old, true)).toEqual(untouched(fresh, false));
    }),
    { seed: 12 },
  );
});

describe("a claim", () => {
  const DOC = "Run lintc with\r\n--max-subject to set the limit.\r\nThe lintc tool also takes --max-subject-words.\r\n";
  const QUOTE = "lintc with --max-subject";

  it.each([
    ["a file on the default branch", "docs/lint.md", DOC, QUOTE, true],
    ["words that the file lacks", "docs/lint.md", DOC, "lintc accepts --max-subject", false],
    ["words that lack its flag", "docs/lint.md", DOC, "lintc tool also takes --max-subject-words", false],
    ["the start of another flag", "docs/lint.md", DOC, "lintc tool also takes --max-subject", false],
    ["the report, committed", "feedback.md", `# Long subjects\n\n${REPORT}\n`, "lintc takes --max-subject", false],
    ["a case file", "skills/release-notes/evals/a.cases.yaml", DOC, QUOTE, false],
    ["a hidden file", ".env", DOC, QUOTE, false],
  ])("quoted from %s", async (_, file, text, quote, isChecked) => {
    const sources = [{ claim: 1, file, quote }];
    const { claims, objections } = await review((request) => ({ ...approval(request), claims: [CLAIM], sources }), {
      [file]: text,
    });
    expect(claims.map(({ source }) => source?.file ?? null)).toEqual([isChecked ? file : null]);
    expect(objections).toHaveLength(isChecked ? 0 : 1);
  });
});
