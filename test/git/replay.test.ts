import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { Blobs } from "../../src/git/blobs.ts";
import { readFormerNames } from "../../src/git/former-names.ts";
import { inverse, replay } from "../../src/git/replay.ts";
import { Repository } from "../../src/git/repository.ts";
import { Tree } from "../../src/git/tree.ts";
import { localRepository } from "../support/local.ts";

const change = (before: string, after: string) => [
  { path: "f", mode: "100644", before: Buffer.from(before), after: Buffer.from(after) },
];
const holding = (text: string) =>
  new Tree("0".repeat(40), new Blobs(".", () => Promise.resolve()), new Map()).with(change("", text));

async function merged(changes: ReturnType<typeof inverse>, onto: string): Promise<string | null> {
  const result = await replay(changes, holding(onto));
  return "conflict" in result ? null : (result.changes[0]?.after?.toString() ?? onto);
}

describe("replaying a change", () => {
  it.each([
    ["a\n", "a\nb\n", "a\nc\n", "a\nc\nb\n"],
    ["a\r\nb\r\n", "a\r\nB\r\n", "A\r\nb\r\n", "A\r\nB\r\n"],
    ["a\n", "a\nb\n", "z\na\nb\n", "z\na\nb\n"],
    ["a\nb\n", "a\nB\n", "a\nbb\n", null],
    ["a\nb\nc\n", "a\nb\nnew\nc\n", "a\n", null],
  ])("%j to %j, onto %j, gives %j", async (before, after, onto, result) => {
    expect(await merged(change(before, after), onto)).toBe(result);
  });

  it("keeps both sides' lines, and its inverse restores the bytes", async () => {
    const place = fc.nat(8);
    const property = fc.asyncProperty(place, place, fc.constantFrom("\n", "\r\n"), async (ours, theirs, end) => {
      const base = Array.from({ length: 8 }, (_, index) => `行 ${index}${end}`);
      const edit = change(base.join(""), base.toSpliced(ours, 0, `ours${end}`).join(""));
      const onto = base.toSpliced(theirs, 0, `theirs${end}`).join("");
      const both = (await merged(edit, onto)) ?? "";
      expect(both.replace(`ours${end}`, "")).toBe(onto);
      expect(both).not.toBe(onto);
      expect(await merged(inverse(edit), both)).toBe(onto);
    });
    await fc.assert(property);
  });
});

it("follows a skill through its renames", async () => {
  const local = localRepository();
  for (const [from, to] of [
    ["release-notes", "changes"],
    ["changes", "news"],
  ]) {
    local.git("mv", `skills/${from}`, `skills/${to}`);
    local.commit({ [`skills/${to}/SKILL.md`]: `---\nname: ${to}\n---\n` });
  }
  const renames = await readFormerNames(await Repository.open(local.dir), "main");
  expect(Object.fromEntries(renames)).toEqual({
    "skills/changes": "skills/news",
    "skills/release-notes": "skills/news",
  });
});
