import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { localRepository } from "../support/local.ts";

const REPORTS = ["dead-link", "breaking-changes", "drop-the-name"].map((name) => `feedback/${name}.md`);
const SKILLS = ["commit-messages/SKILL.md", "commit-messages/references/areas.md", "release-notes/SKILL.md"];

it("answers the example's reports in full with no model, as the demo says", async () => {
  const paths = [...REPORTS, ...SKILLS.map((path) => `skills/${path}`)];
  const local = localRepository(
    Object.fromEntries(paths.map((path) => [path, readFileSync(`fixtures/example/${path}`)])),
  );
  const { evidence, candidates } = await local.json("run", ...REPORTS);
  const answers = evidence.map(({ id, source, note }) => {
    return [source, [candidates.find((candidate) => candidate.evidence.includes(id))?.decision, note]] as const;
  });
  expect(Object.fromEntries(answers)).toEqual({
    "feedback/dead-link.md": ["keep", null],
    "feedback/breaking-changes.md": ["pending_promote", null],
    "feedback/drop-the-name.md": ["reject", null],
  });
});
