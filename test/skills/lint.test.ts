import { posix } from "node:path";
import { expect, test } from "vitest";
import type { Skill } from "../../src/base/files.ts";
import { findSkills } from "../../src/skills/catalog.ts";
import { findOrigin } from "../../src/skills/generated.ts";
import { compareFaults, lintSkill } from "../../src/skills/lint.ts";
import { memoryFiles } from "../support/memory-files.ts";
import { ENTRY, HEAD, repository, SAMPLE } from "./sample.ts";

test.each([
  [SAMPLE, []],
  [`\uFEFF${SAMPLE.replaceAll("\n", "\r\n")}`, []],
  ["# No frontmatter\n", ["1 error frontmatter"]],
  ["---\nname: commit\ndescription: Use when: asked\n---\n", ["3 error frontmatter"]],
  ["---\nname: commit\nname: commit\ndescription: x\n---\n", ["1 error frontmatter"]],
  [
    "---\nname: Commit\nversion: 2\n---\n",
    ["1 error description", "2 error name", "2 error name", "3 warning extra-key"],
  ],
  [`---\nname: commit\ndescription: ${"x".repeat(1025)}\n---\n`, ["3 error description"]],
  [`${HEAD}[a](gone.md) and \`scripts/gone.sh\`\n`, ["6 error dead-link", "6 warning missing-file"]],
  [`${HEAD}[a]: gone.md\n`, ["6 error dead-link"]],
  [`${HEAD}[a](references/a%20b.md#top) [b](references/) [c](https://x.test/y) [d](#e) [f]({url}.md)\n`, []],
  [`${HEAD}\`[a](gone.md)\`\n\n\`\`\`\n[a](gone.md)\n\`\`\`\n<!-- [a](gone.md) -->\n`, []],
  [`${HEAD}\`\`\`\`\ncode\n\`\`\`\n`, ["6 error unclosed-fence"]],
  [HEAD + ">".repeat(100), ["1 error unreadable"]],
])("lints %j", async (text, expected) => {
  const { files, skill } = repository(text, { "skills/commit/references/a b.md": "# A\n" });
  expect((await lintSkill(files, skill)).map(({ line, severity, rule }) => `${line} ${severity} ${rule}`)).toEqual(
    expected,
  );
});

test.each([
  ["[a](references/Forms.md)", ["letter-case"]],
  ["Read `references/FORMS.md`.", ["letter-case"]],
  ["Read references/FORMS.md, not the user's README.md or Notes.md.", ["letter-case"]],
  ["Keep scripts small, e.g. `scripts/rotate.py`. Run `scripts/gone.py`.", ["missing-file"]],
  ["- **Good**: `scripts/helper.py`", []],
  ["For example:\n\n- `references/a.md`\n- `references/b.md`", []],
  ["[a](path/to/file.md)", []],
  ["See the tags skill's\n`references/style.md`.", []],
  ["See `references/style.md`.", ["missing-file"]],
])("the paths in %j have the faults %j", async (text, rules) => {
  const others = ["commit/references/forms.md", "commit/readme.md", "tags/SKILL.md", "tags/references/style.md"];
  const { files, skill } = repository(HEAD + text, Object.fromEntries(others.map((path) => [`skills/${path}`, ""])));
  expect((await lintSkill(files, skill)).map(({ rule }) => rule)).toEqual(rules);
});

test("the entry file has one spelling", async () => {
  const files = memoryFiles({ "commit/skill.md": HEAD });
  expect(await lintSkill(files, findSkills(files).get("commit") as Skill)).toMatchObject([{ rule: "file-name" }]);
});

test("an instruction file needs no frontmatter", async () => {
  const files = memoryFiles({ "AGENTS.md": "# Rules\n\nGive a skill `references/index.md`.\n" });
  expect(await lintSkill(files, findSkills(files).get("AGENTS.md") as Skill)).toEqual([]);
});

test.each([
  ["New line.\n\n[a](a.md)", 0, 0],
  ["[a](a.md) [a](a.md)", 1, 0],
  ["[a](b.md)", 1, 0],
  ["a", 0, 0],
])("a dead link that becomes %j brings %i faults and mends %i", async (text, brought, mended) => {
  const { files, skill } = repository(`${HEAD}[a](a.md)`);
  const result = await compareFaults(files, repository(HEAD + text).files, skill, [ENTRY]);
  expect([result.brought.length, result.mended.length]).toEqual([brought, mended]);
});

async function mendedBy(before: string, after: string, paths: string[]) {
  const others = Object.fromEntries(paths.map((path) => [posix.join("skills/commit", path), "# Text\n"]));
  const { files, skill } = repository(HEAD + before, others);
  return (await compareFaults(files, repository(HEAD + after, others).files, skill, [ENTRY])).mended.length;
}

test.each([
  ["guide.md", ["references/guide.md"], 1],
  ["docs/guide.md", ["references/guide.md"], 1],
  ["references/Guide.md", ["references/guide.md", "assets/guide.md"], 1],
  ["references/style_guide.md", ["references/style-guides.md"], 1],
  ["references/cheklist.md", ["references/checklist.md"], 1],
  ["references/chekclist.md", ["references/checklist.md"], 1],
  ["../tags/SKILL.md", ["../git/tags/SKILL.md"], 1],
  ["../CONTRIBUTING.md", ["../../CONTRIBUTING.md"], 1],
  ["references/safety.md", ["references/quick.md"], 0],
  ["guide.md", ["a/guide.md", "b/guide.md"], 0],
  ["aws/setup.md", ["gcp/setup.md"], 0],
  ["README.md", ["scripts/README.md"], 0],
  ["references/safe-mode.md", ["references/unsafe-mode.md"], 0],
  ["references/release-v1.md", ["references/release-v12.md"], 0],
  ["references/option.md", ["references/option-b.md"], 0],
  ["references/deploy.md", ["references/deploy.sh"], 0],
  ["references/guide.md", ["../tags/references/guide.md"], 0],
  ["../tags/references/guide.md", ["references/guide.md"], 0],
])("pointing %s to the first of %j mends %i", async (target, paths, mended) => {
  expect(await mendedBy(`Never skip [it](${target}).`, `Never skip [it](${paths[0]}).`, paths)).toBe(mended);
});

test("two dead links that trade their files are not mended", async () => {
  const text = (allowed: string, forbidden: string) => `Do [this](${allowed}.md), never [that](${forbidden}.md).`;
  const paths = ["r/good.md", "r/bad.md"];
  expect(await mendedBy(text("good", "bad"), text("r/good", "r/bad"), paths)).toBe(2);
  expect(await mendedBy(text("good", "bad"), text("r/bad", "r/good"), paths)).toBe(0);
});

const isGenerated = async (...args: Parameters<typeof findOrigin>) => (await findOrigin(...args)) !== null;

test.each([
  ["<!-- AUTO-GENERATED from SKILL.md.tmpl — do not edit directly -->", true],
  ["> This file is generated by the build. Do not edit.", true],
  ["<!-- 本文件由脚本自动生成，请勿手动修改。 -->", true],
  ["Do not edit generated files.", false],
  ["- The client is generated. Do not edit it.", false],
  ["Auto-generated README for this skill.", false],
])("%j is a banner: %s", async (banner, expected) => {
  expect(await isGenerated(repository(HEAD + banner).files, ENTRY)).toBe(expected);
});

test("the nearest .gitattributes says what is generated", async () => {
  const root = { ".gitattributes": "*.md linguist-generated\n" };
  const nested = { ...root, "skills/.gitattributes": "/commit/** -linguist-generated\r\n" };
  expect(await isGenerated(repository(SAMPLE, root).files, ENTRY)).toBe(true);
  expect(await isGenerated(repository(SAMPLE, nested).files, ENTRY)).toBe(false);
});
