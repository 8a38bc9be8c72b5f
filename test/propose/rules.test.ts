import { expect, test } from "vitest";
import { parseReport } from "../../src/evidence/report.ts";
import type { Problem } from "../../src/evidence/problem.ts";
import { routeProblem } from "../../src/evidence/route.ts";
import { findSkills } from "../../src/skills/catalog.ts";
import { applyEdits } from "../../src/skills/edits.ts";
import { memoryFiles } from "../support/memory-files.ts";
import { proposeByRules, proposeExactly } from "../../src/propose/rules/propose.ts";
import { changesOf, edit, ENTRY, HEAD, repository, SAMPLE, type Contents } from "../skills/sample.ts";

function taskFor(report: Partial<Problem>, entry = SAMPLE, others: Contents = {}) {
  const problem: Problem = {
    summary: "It went badly",
    expected: null,
    observed: null,
    text: "",
    skillHint: null,
    fileHint: null,
    kind: "user_correction",
    severity: "medium",
    changes: [],
    ...report,
  };
  return { problem, ...repository(entry, others), file: ENTRY };
}

/** The changed file, or the answer where there is no edit. */
async function resultOf(report: Partial<Problem>, entry = SAMPLE, others: Contents = {}) {
  const answer = await proposeByRules(taskFor(report, entry, others));
  if (answer.outcome !== "proposed") return answer;
  return (await changesOf(entry, answer.suggestions[0]?.edits ?? [], others))[0]?.after;
}

const ASKS = { outcome: "needs_detail", note: expect.stringContaining(`See ${ENTRY}:6 (`) as string };

const change = (current: string, suggested: string, file: string | null = null) => ({
  changes: [{ file, current, suggested }],
});

test.each([
  ["80 columns", "72 columns", "80", "72"],
  ["explain why the change", "say why it", "explain\nwhy the change", "say why it"],
  ["* Never push to main.  \r\n", "* Never push to main.\r\n* Sign it.\r\n", "main.\n", "main.\n* Sign it.\n"],
  ["## Body\n\nWrap the body", "## Body\n\nFold the body", "Wrap", "Fold"],
  ["* Never push to main.", "", "* Never push to main.\n", ""],
  ["## Body", "", "## Body\n\n", ""],
  ["1. Read the staged diff.\n2. Draft the message.", "2. Draft the message.", "1. Read the staged diff.\n", ""],
  ["", "Wrap footers like the body.", "made.\n", "made.\n\nWrap footers like the body.\n"],
])("applies the change from %j to %j", async (current, suggested, old, fresh) => {
  const crlf = (text: string) => text.replaceAll("\n", "\r\n");
  expect(await resultOf(change(current, suggested), crlf(SAMPLE))).toBe(crlf(SAMPLE.replace(old, fresh)));
});

test("context keeps the file's own spacing, in whichever file it stands", async () => {
  const others = { "skills/commit/references/a.md": "- top\n  - one  \n  - two\n" };
  expect(await resultOf(change("- one\n- two", "- one\n- new\n- two"), SAMPLE, others)).toBe(
    "- top\n  - one  \n  - new\n  - two\n",
  );
});

test.each([
  [change("at 100 columns", "at 80 columns"), { lines: { file: ENTRY, from: 26, to: 26 } }],
  [change("## Rules", "## Rules\n\n* Never push to main."), { outcome: "already_fixed" }],
  [change("the", "a thing"), { outcome: "needs_detail" }],
  [change("0 columns", "5 columns"), { outcome: "needs_detail" }],
  [{ expected: "It should not push to main" }, { lines: { from: 20, to: 20 } }],
  [{ expected: "wrap the body at 80 columns" }, { outcome: "already_fixed" }],
  [{ expected: "It should work better." }, { outcome: "needs_detail" }],
  [{ expected: "Add three templates for releases." }, { outcome: "needs_detail" }],
  [{ expected: "Save drafts in /home/maria/drafts." }, { outcome: "needs_detail" }],
  [{ expected: "标题不要超过五十个字符。" }, { outcome: "needs_detail" }],
  [{ text: "The frontmatter does not parse." }, { outcome: "already_fixed" }],
  [{}, { outcome: "needs_detail" }],
])("answers %j without an edit", async (report, answer) => {
  expect(await resultOf(report)).toMatchObject(answer);
});

test.each([
  ["I expected it to keep the footer short", "branch.\n", "* Keep the footer short.\n"],
  ["Read a file before editing it.", "branch.\n", "* Read a file before editing it.\n"],
  ["Bot accounts are left out of the author list.", "branch.\n", "* Bot accounts are left out of the author list.\n"],
  ["It should not amend merges", "branch.\n", "* Do not amend merges.\n"],
  ["If a hook fails, stop the work.", "branch.\n", "* If a hook fails, stop the work.\n"],
  ["Name the ticket in the body.", "made.\n", "\nName the ticket in the body.\n"],
])("places the expectation %j", async (expected, after, added) => {
  expect(await resultOf({ expected })).toBe(SAMPLE.replace(after, after + added));
});

test.each([
  ["Sign every tag. Tell the team about the tags.", "says several things"],
  ["- Sign every tag\n- Date every tag", "says several things"],
  ["Push to main.", `${ENTRY}:20 (“Never push to main.”). The skill speaks of this already`],
  ["Wrap the body at 72 columns.", "Should that line be replaced?"],
  ["Keep the subject short.", `${ENTRY}:21 (`],
  ["treat it as minor until play is found.", "leans on the rest"],
  ["Use that name, or both.", "leans on the rest"],
  ["They read the notes before starting.", "leans on the rest"],
  ["Talk the idea through with me first.", "leans on the rest"],
  ["Referenced files not found.", "names a result"],
  ["A short message, like the ones upstream.", "names a result"],
  ["worktree is set up between the design and the plan.", "names a result"],
  ["references/, assets/ and scripts/ folders", "names a result"],
  ["Claude finishes the plan.", "names a result"],
  ["Clean exit after the last task.", "names a result"],
  ["问题数量少一些，体验会好很多", "names a result"],
  ["Tests pass on Windows.", "names a result"],
  ["The skill should mention signing.", "without giving its words"],
  ["Add a script that checks quotas", "without giving its words"],
  ["Tell @maria about every tag.", "general rule"],
])("the expectation %j is not added, since it %s", async (expected, note) => {
  expect(await resultOf({ expected })).toEqual({
    outcome: "needs_detail",
    note: expect.stringContaining(note) as string,
  });
});

test("an instruction stays out of a section that would turn it round", async () => {
  const entry = `${HEAD}# Commit\n\nHello.\n\n## Common mistakes\n\n- Rebasing\n`;
  expect(await resultOf({ expected: "Sign every tag." }, entry)).toBe(
    entry.replace("Hello.", "Hello.\n\nSign every tag."),
  );
});

test("what is stored never quotes the report", async () => {
  const answer = await proposeByRules(
    taskFor({ summary: "zebra", text: "zebra", expected: "Mention the zebra crossing." }),
  );
  expect(answer.outcome).toBe("proposed");
  expect(JSON.stringify(answer, (key, value: unknown) => (key === "edits" ? null : value))).not.toContain("zebra");
});

test.each([
  [["references/guide.md"], `${HEAD}Read [it](references/guide.md#top).\n`],
  [["a/guide.md", "b/guide.md"], ASKS],
  [[], ASKS],
  [["guide.md"], { outcome: "already_fixed", lines: { file: ENTRY, from: 6, to: 6 } }],
])("a reported link, where the skill has %j", async (paths, expected) => {
  const others = Object.fromEntries(paths.map((path) => [`skills/commit/${path}`, "# Guide\n"]));
  const report = { text: "The link to guide.md is broken." };
  expect(await resultOf(report, `${HEAD}Read [it](guide.md#top).\n`, others)).toEqual(expected);
});

test("unreadable frontmatter is quoted", async () => {
  const broken = SAMPLE.replace("Writes commit", 'Use when: "writing"');
  expect(await resultOf({ text: "The skill fails to load." }, broken)).toBe(
    SAMPLE.replace("Writes commit messages.", '"Use when: \\"writing\\" messages."'),
  );
});

test("only what needs no judgement is answered ahead of a model", async () => {
  expect(await proposeExactly(taskFor(change("80", "72")))).toMatchObject({ outcome: "proposed" });
  expect(await proposeExactly(taskFor(change("absent", "still absent")))).toBeNull();
  expect(await proposeExactly(taskFor({ expected: "Sign every tag." }))).toBeNull();
});

const LINKED = `${HEAD}## Rules\n\n- Never commit before [the checklist](safety.md).\n`;
const MOVED = { "skills/commit/references/safety.md": "# Safety\n" };
const QUICK = { "skills/commit/references/quick.md": "# Quick\n" };

async function reported(body: string, entry = LINKED, others: Contents = MOVED) {
  const [problem] = await parseReport({ title: "", body, followUps: [] });
  return taskFor(problem!, entry, others);
}

test.each([
  ["safety.md is missing. Please add the file, do not remove the link.", "needs_detail"],
  ["The link to safety.md is dead. Do not point it to references/quick.md.", "needs_detail"],
  ["The link to safety.md is dead. Perhaps references/quick.md?", "needs_detail"],
  ["The link is dead: `safety.md` → `references/quick.md`", "proposed"],
])("where no file is evidently meant, %j is %s", async (body, outcome) => {
  expect(await proposeByRules(await reported(body, LINKED, QUICK))).toMatchObject({ outcome });
});

test.each([
  "# commit has a dead link\n\nThe link to `safety.md` is dead. It now lives under `references/`. Thanks!",
  "The link to safety.md is broken.\n\nExpected: It should point to the right file.",
  "safety.md 的链接失效了，请修复。",
])("a repair is the whole answer to %j", async (body) => {
  const task = await reported(body);
  expect(await proposeExactly(task)).toEqual({ outcome: "proposed", suggestions: [expect.anything()] });
  expect(await proposeByRules(task)).toEqual(await proposeExactly(task));
});

test("an expectation beside a dead link gets an edit of its own, or a model", async () => {
  const task = await reported("The link to safety.md is dead.\n\nExpected: Sign every tag with the release key.");
  expect(await proposeByRules(task)).toEqual({
    outcome: "proposed",
    suggestions: ["references/safety.md", "Sign every tag"].map(
      (text) =>
        expect.objectContaining({
          edits: [expect.objectContaining({ text: expect.stringContaining(text) as string })],
        }) as unknown,
    ),
  });
  expect(await proposeExactly(task)).toBeNull();
});

test.each([
  ["The link to safety.md is dead. Also, it pushes on Fridays.", LINKED, "the rest has not been answered"],
  ["The link to safety.md is dead and it forgets to sign release tags.", LINKED, "the rest has not been answered"],
  ["The skill fails to load. It also pushes on Fridays.", SAMPLE.replace("Writes", "Use: x"), "the rest has not"],
  ["The links are dead.", `${LINKED}- Read [this](gone.md).\n`, `See ${ENTRY}:9 (`],
])("the reporter is told what a repair leaves of %j", async (body, entry, note) => {
  const task = await reported(body, entry);
  expect(await proposeByRules(task)).toMatchObject({
    note: expect.stringContaining(note) as string,
    suggestions: [{ summary: expect.stringContaining("only part of the report") as string }],
  });
  expect(await proposeExactly(task)).toBeNull();
});

test("dead links are found in the page that a report names", async () => {
  const page = "skills/commit/MORE.md";
  const task = await reported("The links in MORE.md are broken.", SAMPLE, { ...MOVED, [page]: "[a](safety.md)\n" });
  expect(await proposeByRules({ ...task, file: page })).toMatchObject({
    suggestions: [{ edits: [{ file: page, text: "[a](references/safety.md)" }] }],
  });
});

test("an LFS pointer is left to a person, and does not stop edits to other files", async () => {
  const file = "skills/commit/references/big.md";
  const others = { [file]: `version https://git-lfs.github.com/spec/v1\noid sha256:${"0".repeat(64)}\nsize 9\n` };
  const task = taskFor({ expected: "Sign every tag." }, SAMPLE, others);
  await expect(proposeByRules({ ...task, file })).rejects.toMatchObject({ code: "unsupported" });
  await expect(changesOf(SAMPLE, [edit("add_to_section", "", "More.", file)], others)).rejects.toThrow("Git LFS");
  expect(await proposeByRules(task)).toMatchObject({ outcome: "proposed" });
});

const skillOf = (name: string, description: string, ...rules: string[]) =>
  `---\nname: ${name}\ndescription: ${description}\n---\n\n# ${name}\n\n## Rules\n\n${rules.map((rule) => `- ${rule}\n`).join("")}`;
const [FERRY, TIDES, KNOTS] = ["ferry-times", "tide-table", "knot-guide"].map((name) => `skills/${name}/SKILL.md`) as [
  string,
  string,
  string,
];
const HARBOUR = {
  [FERRY]: skillOf(
    "ferry-times",
    "Lists crossings.",
    "Fetch sailings with `port list --today`.",
    "Cache them in `data/port/`.",
    "Show three crossings at most.",
  ),
  [TIDES]: skillOf("tide-table", "Gives tides.", "Read `data/port/tides.csv`.", "Round heights to metres."),
  [KNOTS]: skillOf("knot-guide", "Teaches knots.", "Start with the bowline."),
};
const fence = (text: string, language = "") => `\`\`\`${language}\n${text}\n\`\`\``;

/** From a report to the lines that each suggestion adds, by way of routing. */
async function answerTo(body: string, contents: Contents = HARBOUR) {
  const files = memoryFiles(contents);
  const [problem] = await parseReport({ title: "", body, followUps: [] });
  const route = await routeProblem({ problem: problem!, files, readFormerNames: () => Promise.resolve(new Map()) });
  if (route.outcome !== "routed") return { note: undefined, ...route, added: [], isExact: false };
  const task = { problem: problem!, files, skill: findSkills(files).get(route.skill)!, file: route.file };
  const answer = await proposeByRules(task);
  const added = (answer.outcome === "proposed" ? answer.suggestions : []).map(async ({ edits }) =>
    (await applyEdits(files, task.skill, edits)).flatMap(({ before, after }) =>
      after!.split("\n").filter((line) => !before!.split("\n").includes(line)),
    ),
  );
  return {
    note: undefined,
    ...answer,
    added: await Promise.all(added),
    isExact: (await proposeExactly(task)) !== null,
  };
}

const [OLD, NEW] = ["port list --today", "port list --date now"];
const FIXED = `- Fetch sailings with \`${NEW}\`.`;
const LAYOUTS: [string, boolean][] = [
  [`\`${OLD}\` → \`${NEW}\``, true],
  [`## Change\n\n- \`${OLD}\` becomes \`${NEW}\``, true],
  [`Please change "${OLD}" to "${NEW}".`, true],
  [`Use \`${NEW}\` instead of \`${OLD}\`.`, true],
  [`把「${OLD}」改成「${NEW}」`, true],
  [`| Line | Old | New |\n|-|-|-|\n| 10 | \`${OLD}\` | \`${NEW}\` |`, true],
  [`| Should be | Current |\n|-|-|\n| ${NEW} | ${OLD} |`, true],
  [`Current: \`${OLD}\` (line 10)\nProposed: \`${NEW}\``, true],
  [`**Before**\n${fence(OLD)}\n**After**\n${fence(NEW)}`, true],
  [`> Fetch sailings with \`${OLD}\`\n\n${fence(FIXED, "suggestion")}`, true],
  [`| Wrong | Right |\n|-|-|\n| \`${OLD}\` | \`${NEW}\` |`, false],
  [`\`${OLD}\` was renamed to \`${NEW}\`.`, false],
  [`\`${OLD}\` no longer exists; it is now \`${NEW}\`.`, false],
  [`Today:\n${fence(OLD)}\nBetter:\n${fence(NEW)}`, false],
];

test.each(LAYOUTS)("the pair in %j is applied, and is found once it has been", async (layout, isExact) => {
  const body = `# ferry-times is out of date\n\n${layout}`;
  expect(await answerTo(body)).toMatchObject({ added: [[FIXED]], isExact, note: undefined });
  expect(await answerTo(body, { ...HARBOUR, [FERRY]: HARBOUR[FERRY]!.replace(OLD, NEW) })).toMatchObject({
    outcome: "already_fixed",
    lines: { file: FERRY, from: 10, to: 10 },
  });
});

test("a review's suggestion replaces the one line that is much like it", async () => {
  expect(await answerTo(`${FERRY}: ${fence(FIXED, "suggestion")}`)).toMatchObject({ added: [[FIXED]], isExact: true });
  expect(await answerTo(`${FERRY}: ${fence("- Be brief.", "suggestion")}`)).toMatchObject({ outcome: "needs_detail" });
});

test.each([
  `It says \`${OLD}\` but the agent ran \`${NEW}\`.`,
  `The agent used \`${NEW}\` instead of \`${OLD}\`.`,
  `Should I run \`${OLD}\` or \`${NEW}\`?`,
  `Both \`${OLD}\` and \`${NEW}\` hang.`,
  `Do not replace \`${OLD}\` with \`${NEW}\`.`,
  `\`${OLD}\` prints \`unknown flag\`.`,
  `\`${OLD}\` fails with \`port list: unknown flag --today\`.`,
  `\`${OLD}\` returns \`port list: no sailings today\`.`,
  `Expected:\n${fence(OLD)}\nActual:\n${fence(NEW)}`,
  `The skill says:\n${fence(OLD)}\nThe agent wrote:\n${fence(NEW)}`,
  `| Command | Output |\n|-|-|\n| \`${OLD}\` | \`port list: none today\` |`,
  `I changed \`${OLD}\` to \`${NEW}\` and it still hangs.`,
  "The flow is `port list` → `port sort` → `port list --today`.",
  "| Prompt | Before | After |\n|-|-|-|\n| go | three | nine |",
  "As a workaround, add this to your notes:\n\n> Show the fares.",
  "To see it, add this to settings.json:\n\n> Show the fares.",
  'Replace "three" with "five".\n'.repeat(21),
  "`sailings` should be `30`.",
  "When I add a stop, I get:\n\n> No route found.",
  "## Fix\n\nShow the fares as well.",
  "Please add this after the third paragraph:\n\n> Show the fares.",
])("nothing is certain in %j", async (text) => {
  expect(await answerTo(`# ferry-times is wrong\n\n${text}`)).toMatchObject({
    outcome: "needs_detail",
    isExact: false,
  });
});

test.each([
  "Please add:\n\n> Show the fares.",
  "Add this under Rules:\n\n> Show the fares.",
  'Add "Show the fares." after "Show three crossings at most."',
  "建议添加：\n\n> Show the fares.",
])("the text of %j is added", async (text) => {
  expect(await answerTo(`# ferry-times omits prices\n\n${text}`)).toMatchObject({ added: [["- Show the fares."]] });
});

test("skills that share a string share a suggestion, and separate changes do not", async () => {
  expect(await answerTo("In ferry-times and tide-table, replace `data/port/` with `cache/`.")).toMatchObject({
    added: [["- Cache them in `cache/`.", "- Read `cache/tides.csv`."]],
  });
  expect(
    await answerTo('# Two nits\n\n- ferry-times: "three" should be "five"\n- tide-table: "metres" should be "feet"'),
  ).toMatchObject({
    added: [["- Show five crossings at most."], ["- Round heights to feet."]],
    note: undefined,
  });
});

test.each([
  ['# ferry-times\n\n1. "three" should be "five".\n2. Night boats are ignored.', "the rest has not been answered"],
  ['# ferry-times\n\nReplace "three" with "five". It also ignores night boats.', "the rest has not been answered"],
  ['# ferry-times\n\n- "three" → "five"\n- "by bus" → "by train"', "old text of change 2"],
  ['# ferry-times and knot-guide are terse\n\nReplace "three" with "five".', "Nothing is changed in knot-guide"],
])("what is left of %j is said, or goes to a model", async (body, note) => {
  expect(await answerTo(body)).toMatchObject({
    added: [["- Show five crossings at most."]],
    note: expect.stringContaining(note) as string,
    isExact: false,
  });
});

const BROKEN = {
  ...HARBOUR,
  [TIDES]: skillOf("tide-table", "Gives: tides."),
  [KNOTS]: skillOf("knot-guide", "Ties: knots."),
};

test.each([
  ["Some skills fail to load with a YAML error", 2],
  [`# Invalid frontmatter\n\n${fence(`skip ${TIDES}\nskip ${KNOTS}`)}\n\n\`ferry-times\` loads well.`, 2],
  ["# Invalid frontmatter in two skills\n\n`ferry-times` loads well.", 2],
  ["knot-guide has invalid frontmatter", 1],
  ["knot-guide is missing from the list of the installer", 1],
  ["The crossings are wrong when sailings are cached as YAML", 0],
])("check shows which skills %j means", async (body, count) => {
  expect((await answerTo(body, BROKEN)).added).toHaveLength(count);
});

test("a name is repaired only with no model, and a file name in the wrong case at once", async () => {
  const contents = {
    [KNOTS]: skillOf("Knots", "Teaches knots.", "Read HITCHES.md first."),
    "skills/knot-guide/hitches.md": "",
  };
  expect(await answerTo("The name of knot-guide differs from its folder", contents)).toMatchObject({
    added: [["name: knot-guide"]],
    isExact: false,
  });
  expect(await answerTo("knot-guide: HITCHES.md is not found on Linux", contents)).toMatchObject({
    added: [["- Read hitches.md first."]],
    isExact: true,
  });
});

test("a brief gives the skill, its likeliest line and one question, and nothing of the report", async () => {
  const { note } = await answerTo("# Zebra\n\ntide-table gives heights in whole metres, which is too coarse.");
  expect(note).toBe(
    `This seems to be about tide-table. Most likely at fault: ${TIDES}:11 (“Round heights to metres.”). Does SKILL.md:11 settle it already? If not, what should it say? Quote the old and the new text. To delete a line, put it in a diff block with "-" in front.`,
  );
});

test("nothing is added to a skill that is only a guess", async () => {
  const only = { [KNOTS]: HARBOUR[KNOTS]! };
  expect(await answerTo("# Knots slip\n\nExpected: Test each knot.", only)).toMatchObject({ outcome: "proposed" });
  for (const wish of ["Expected: Confirm each refund.", "Please add:\n> Confirm each refund."]) {
    expect(await answerTo(`# refund-desk pays too much\n\n${wish}`, only)).toMatchObject({ outcome: "needs_detail" });
  }
});

const saying = (text: string) => expect.stringContaining(text) as string;
const DOCK = "skills/dock/SKILL.md";
const PORT = {
  ...HARBOUR,
  [DOCK]: `${skillOf("dock", "Moors boats.", "Never moor at night.", "Always ask for approval before refuelling.", "Sort the boats by length.")}
## Steps

1. Log to \`data/port/\`.
2. Read the [chart](chart.md), then run \`scripts/fee.sh\`.

   \`\`\`sh
   moor --berth 2
   \`\`\`
`,
  "skills/dock/references/chart.md": "# Chart\n",
  "skills/dock/scripts/fee.sh": "echo $((2 * $1)) # by length\n",
};

test.each([
  'Please add after "Never moor at night.":\n\n> Never moor at low tide.',
  `## Fix\n\nPlease add after "Never moor at night.":\n\n${fence("Never moor at low tide.")}`,
  'After "Never moor at night.", add "Never moor at low tide."',
  "请在“Never moor at night.”后面添加：\n\n> Never moor at low tide.",
])("the line that %j quotes is the place, and not the text", async (text) => {
  expect(await answerTo(`Skill: dock\n\n${text}`, PORT)).toMatchObject({
    suggestions: [{ edits: [{ text: "- Never moor at night.\n- Never moor at low tide." }] }],
  });
});

test.each([
  [
    'Add "Wave to the pilot." after "Log to `data/port/`."',
    `${DOCK}:16 (“Log to data/port/.”). Text after that line would renumber`,
  ],
  ['Please add after "Log to data/port/":\n\n> Wave to the pilot.', `${DOCK}:16 (`],
  ['Please add after "Hoist the flag.":\n\n> Wave to the pilot.', `is not in ${DOCK}`],
  ['Please add next to "Never moor at night.":\n\n> Wave to the pilot.', "Where does the new text go?"],
  [`Please add:\n\n${fence("unmoor --all", "sh")}`, "about dock. Where does the new text go?"],
  ['Remove the line "Never moor at night."', "To delete a line"],
  ["Expected: Refuel the boats without asking.", `${DOCK}:11 (`],
  ["Expected: Moor at night when the pilot agrees.", `${DOCK}:10 (`],
  ["Expected: Sort the boats by owner.", `${DOCK}:12 (`],
  ["Replace `2 * $1` with `3 * $1`.", "Set a model"],
  ['In `scripts/fee.sh`, replace "by length" with "by weight".', "Set a model"],
  ['Replace "the bowline" with "the hitch".', "is not in dock, but stands in knot-guide"],
])("the brief for %j says %j", async (text, note) => {
  expect(await answerTo(`Skill: dock\n\n${text}`, PORT)).toMatchObject({ outcome: "needs_detail", note: saying(note) });
});

test.each([
  ["In the dock, tide-table and ferry-times skills, replace `data/port/` with `cache/`.", [3], undefined],
  ["In dock and ferry-times, replace `data/port/` with `cache/`.", [2], saying("still stands in tide-table.")],
  ["Replace `data/port/` with `cache/` everywhere.", [1], saying("The old text still stands in")],
  ['# Two\n\nIn dock, replace "night" with "dusk".\nIn tide-table, replace "metres" with "feet".', [1, 1], undefined],
  ["# dock\n\nThe link to the logbook is broken.", [1], saying("may not be the one meant")],
  ["# dock\n\nThe logbook link is broken.", [1], saying("may not be the one meant")],
  ["Skill: dock\n\nThe link to the chart is broken.", [1], undefined],
  ["Skill: dock\n\nThe link is broken.", [1], undefined],
])("%j changes %j lines, and says what is left", async (body, counts, note) => {
  const answer = await answerTo(body, PORT);
  expect(answer.added.map(({ length }) => length)).toEqual(counts);
  expect(answer.note).toEqual(note);
});

test("a longer file name or path is not renamed", async () => {
  const contents = {
    [KNOTS]: skillOf("knot-guide", "Knots.", "Write out/a.md.", "See out/a.md.bak.", "See old/out/a.md."),
  };
  expect(await answerTo("knot-guide: replace `out/a.md` with `dist/a.md`.", contents)).toMatchObject({
    added: [["- Write dist/a.md."]],
    note: saying(`See ${KNOTS}:12 (`),
  });
});

test("a copy that differs is named, and an identical one is not", async () => {
  const copies = { [`.claude/${FERRY}`]: HARBOUR[FERRY]!, [`.agents/${FERRY}`]: `${HARBOUR[FERRY]!}- Smile.\n` };
  expect(await answerTo('ferry-times: replace "three" with "five".', { ...HARBOUR, ...copies })).toMatchObject({
    note: saying(`left as it is: .agents/${FERRY}.`),
    isExact: true,
  });
});
