import { expect, it } from "vitest";
import { asText } from "../../src/git/tree.ts";
import { criticise } from "../../src/propose/review/assess.ts";
import { reviewEdit } from "../../src/propose/review/critic.ts";
import { fingerprintOf } from "../../src/propose/review/fingerprint.ts";
import { findDistinctSkills } from "../../src/propose/touched.ts";
import { approval } from "../support/script.ts";
import { scriptedModel, textOf } from "../support/scripted-model.ts";
import { changesTo, SHIP, shipIn, skillText } from "./memory-skills.ts";

const [COPY, TAG, SCRIPT] = ["a/ship/SKILL.md", "skills/tag/SKILL.md", "skills/ship/run.py"];
const TEXT = skillText("ship", "Write the notes.");
const OTHER = skillText("tag", "Never move a tag.");
const LONGER = `${TEXT}\nKeep them short.\n`;
const skillAt = shipIn({
  [COPY]: TEXT,
  [SHIP]: TEXT,
  [TAG]: OTHER,
  [SCRIPT]: "if a:\nb()\n",
  "skills/tag/more.md": "Sign it.",
  "skills/tag/evals/a.md": "Quokka",
  "README.md": "Hello.",
});

async function critique(texts: Record<string, string | null>, vetoes = new Map<string, string>(), at = skillAt) {
  const changes = await changesTo(at, texts);
  return criticise(at, { changes, vetoes, maxChangedLines: 120, wellSupported: true, claimed: {} });
}

it("counts a copy once, and knows its veto under either name", async () => {
  const [alone, both] = [await critique({ [SHIP]: LONGER }), await critique({ [COPY]: LONGER, [SHIP]: LONGER })];
  const changes = (await changesTo(skillAt, { [SHIP]: LONGER })).map(asText);
  expect(alone.findings.fingerprint).toBe(fingerprintOf("skills/ship", changes));
  expect(both).toEqual({
    ...alone,
    findings: { ...alone.findings, targets: [COPY, SHIP], skills: ["skills/ship", "a/ship"] },
  });
  for (const skill of both.findings.skills!) {
    const vetoes = new Map([[fingerprintOf(skill, changes), "earlier"]]);
    expect((await critique({ [COPY]: LONGER, [SHIP]: LONGER }, vetoes)).ranking.reasoning).toContain("earlier");
  }
});

it.each([
  ["\nSay so.\n", { findings: { risk_level: "low", skills: ["skills/ship", "skills/tag"] }, changedLines: 4 }],
  ["\nYou may move a tag.\n", { findings: { risk_reasons: ["waives a boundary"] } }],
  ["\n[It](gone.md)\n", { ranking: { recommendation: "reject" } }],
  [`\n${"Say so. ".repeat(100)}\n`, { ranking: { growth: { added: 802, allowed: 600 } } }],
])("weighs what another skill gains: %#", async (added, expected) => {
  expect(await critique({ [SHIP]: LONGER, [TAG]: OTHER + added })).toMatchObject(expected);
});

it.each<[Record<string, string | null>, boolean]>([
  [{ [SCRIPT]: "if a:\n  b()\n" }, true],
  [{ [SCRIPT]: null }, true],
  [{ "skills/tag/new.sh": "ls" }, true],
  [{ "README.md": "Bye." }, false],
  [{ "skills/tag/evals/a.md": "Easy" }, false],
])("takes %j for high risk", async (texts, edits_scripts) => {
  expect(await critique(texts)).toMatchObject({
    findings: { risk_level: "high", edits_scripts, mechanical: false },
    ranking: { recommendation: "hold" },
  });
});

it("takes a template in Markdown for a script, and measures its growth once", async () => {
  const built = TEXT.replace("Write", "<!-- Generated from src/ship.md. Do not edit. -->\nWrite");
  const at = shipIn({ [SHIP]: built, "src/ship.md": TEXT });
  expect(
    await critique({ "src/ship.md": LONGER, [SHIP]: `${built}\nKeep them short.\n` }, new Map(), at),
  ).toMatchObject({
    findings: { risk_reasons: ["edits a script or a template"], edits_scripts: true, skills: ["skills/ship"] },
    ranking: { growth: { added: 18 } },
  });
});

it("shows the critic each touched skill and script, and a copy once", async () => {
  const changes = await changesTo(skillAt, {
    [COPY]: LONGER,
    [SHIP]: LONGER,
    [TAG]: `${OTHER}Say so.`,
    [SCRIPT]: "c()",
  });
  const model = scriptedModel({ critic: approval });
  const { review } = await reviewEdit(model, skillAt, changes, ["Notes are long."]);
  const times = (text: string) => model.requests.map(textOf).join().split(text).length - 1;
  expect([TEXT, "Keep them short.", OTHER, "Sign it.", "if a:\nb()", "Quokka"].map(times)).toEqual([1, 1, 1, 1, 1, 0]);
  expect(review).toMatchObject({ lines: 5, unread: [] });
  expect((await findDistinctSkills(skillAt, changes)).map(({ path }) => path)).toEqual(["skills/ship", "skills/tag"]);
});

it.each([
  ["when_to_use: On Fridays.", true],
  ["disable-model-invocation: true", true],
  ["compatibility: Linux", false],
])("takes %j for a change to when the skill loads: %s", async (field, expected) => {
  const { findings } = await critique({ [SHIP]: TEXT.replace("name: ship", `name: ship\n${field}`) });
  expect(findings.description_changed).toBe(expected);
});
