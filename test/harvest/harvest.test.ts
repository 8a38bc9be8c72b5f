import { copyFileSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import sqlite from "node-sqlite3-wasm";
import { describe, expect, it } from "vitest";
import { LIMITS } from "../../src/base/limits.ts";
import { PROGRAM_NAMES } from "../../src/evaluation/agents/upstream.ts";
import { parseReport } from "../../src/evidence/report.ts";
import { groupProblems } from "../../src/evidence/group.ts";
import { analyse, restoreDrafts } from "../../src/harvest/analysis.ts";
import { SignalDrafts, renderDraft, type Draft } from "../../src/harvest/drafts.ts";
import { followSkills, type Episode, type Step } from "../../src/harvest/episodes.ts";
import { FOR_A_MODEL, renderSteps } from "../../src/harvest/excerpt.ts";
import { readKnownSkills } from "../../src/harvest/known-skills.ts";
import { Memory } from "../../src/harvest/memory.ts";
import { inOwnWords } from "../../src/harvest/own-words.ts";
import { scan } from "../../src/harvest/scan.ts";
import { findSignals } from "../../src/harvest/signals.ts";
import { findNamed, findUsual } from "../../src/harvest/transcripts/places.ts";
import { openConversation, type Listener } from "../../src/harvest/transcripts/read.ts";
import { Budget } from "../../src/models/budget.ts";
import { readReportedCase } from "../../src/propose/reproduce/reported-case.ts";
import { investigate, proposing } from "../propose/investigation.ts";
import { memoryFiles } from "../support/memory-files.ts";
import { scratchFolder } from "../support/scene.ts";
import { scriptedModel, textOf } from "../support/scripted-model.ts";
import { PROBLEM, finding } from "./script.ts";
import { linesOf, transcriptOf, type Happening } from "./transcripts.ts";

const SKILL = `---
name: release-notes
description: Drafts release notes. 撰写发布说明。
---
Read references/style.md and \`references/tone.md\`. Use \`git\`, and check with \`npm test\` and \`grep -q TODO\`.

\`\`\`sh
$ git shortlogg -s <range>
python scripts/count.py --all
\`\`\`
`;
const skills = await readKnownSkills(
  memoryFiles({
    "skills/release-notes/SKILL.md": `\uFEFF${SKILL.replaceAll("\n", "\r\n")}`,
    "skills/release-notes/references/tone.md": "Be brief.",
    ".claude/skills/release-notes/SKILL.md": SKILL,
    "skills/other/SKILL.md": "---\ndescription: Tunes queries.\n---\n",
  }),
);
const START: Happening[] = [{ user: "Write the release notes for Marzipan." }, { load: "release-notes" }];
const DONE = { agent: "Done." };
const BROKEN = { run: "git shortlogg -s v1..v2", exit: 1, output: "It is not a git command." };
const CORRECTED = [
  ...START,
  DONE,
  { user: "No, tell the customers of Marzipan how they can upgrade from the old version." },
];
const TOKEN = `ghp_${"aB3dE5gH7".repeat(4)}`;

function feed(lines: object[], listener: Listener): void {
  const conversation = openConversation({}, { conversations: 0, unreadableLines: 0, otherLines: 0 }, listener);
  lines.every(conversation.take);
  conversation.end();
}

function episodesOf(happenings: Happening[], name = "one"): Episode[] {
  const episodes: Episode[] = [];
  feed(
    linesOf("claude", happenings),
    followSkills(name, skills, (episode) => episodes.push(episode)),
  );
  return episodes;
}

function folderOf(files: Record<string, string | Buffer>): string {
  const folder = scratchFolder();
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

const noMemory = () => new Memory(join(scratchFolder(), "memory.json"));
const scanOf = (folder: string, hasModel = false) => scan(findNamed([folder]), skills, noMemory(), hasModel);

describe("reading", () => {
  it.each(PROGRAM_NAMES)("gives the same steps for %s", async (program) => {
    const episodes: Episode[] = [];
    const happenings: Happening[] = [...START, BROKEN, { run: "rm a" }, { user: "不对" }, DONE, "interrupt"];
    feed(
      linesOf(program, happenings),
      followSkills("one", skills, (episode) => episodes.push(episode)),
    );
    expect(episodes.map(({ skill }) => skill.path)).toEqual(["skills/release-notes"]);
    expect(await renderSteps(episodes[0]!.steps, FOR_A_MODEL)).toEqual([
      "User: Write the release notes for Marzipan.",
      "(loaded the skill release-notes)",
      "$ git shortlogg -s v1..v2 (exit 1) → It is not a git command.",
      "$ rm a",
      "(the user stopped the agent)",
      "User: 不对",
      "Agent: Done.",
      "(the user stopped the agent)",
    ]);
  });

  it("takes from Claude Code what the user typed, and nothing else in their name", () => {
    const user = (content: string, more = {}) => ({ type: "user", message: { content }, ...more });
    const events: Step[] = [];
    feed(
      [
        user("<command-message>a</command-message>\n<command-name>/a</command-name>\n<command-args>b</command-args>"),
        ...[{ isMeta: true }, { isSidechain: true }, { isCompactSummary: true }].map((flag) => user("No.", flag)),
        user("<local-command-stdout>No.</local-command-stdout>"),
        { type: "attachment", attachment: { type: "queued_command", commandMode: "prompt", prompt: "Wait." } },
      ],
      { take: (event) => events.push(event), end() {} },
    );
    expect(events).toEqual(["/a b", "Wait."].map((text) => ({ type: "user", text })));
  });

  it("counts what it skips, and reads on", async () => {
    const [head, ...rest] = transcriptOf("codex", [...START, BROKEN])
      .trim()
      .split("\n");
    const long = JSON.stringify({ image: "a".repeat(LIMITS.transcriptLineBytes) });
    const damaged = [`\uFEFF${head}`, "", long, "null", '{"type":"new","payload":null}', ...rest, '{"type":"ev'];
    const { counts, skipped, signals } = await scanOf(
      folderOf({
        "a.jsonl": damaged.join("\r\n"),
        "b.json": transcriptOf("opencode", [...START, BROKEN]),
        "c.jsonl": Buffer.from(`\uFEFF${head}`, "utf16le"),
        "d.jsonl": "",
      }),
    );
    expect(counts).toEqual({ conversations: 2, unreadableLines: 3, otherLines: 1 });
    expect(skipped.map(({ reason }) => reason).sort()).toEqual([
      expect.stringContaining("empty"),
      expect.stringContaining("UTF-8"),
    ]);
    expect(signals.drafts.map(({ conversations }) => conversations.size)).toEqual([2]);
  });

  it("reads opencode's database with its write-ahead log, and leaves both as they are", async () => {
    const [live, folder] = [join(scratchFolder(), "live.db"), scratchFolder()];
    const database = new sqlite.Database(live);
    database.exec(`PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
      CREATE TABLE session (id, directory, parent_id, time_updated); INSERT INTO session VALUES ('s', '/project', NULL, 0);
      CREATE TABLE message (id, session_id, time_created, data); CREATE TABLE part (id, message_id, data)`);
    const messages = linesOf("opencode", [...START, BROKEN]).slice(1) as { info: object; parts: object[] }[];
    for (const [at, { info, parts }] of messages.entries()) {
      database.run("INSERT INTO message VALUES (?, 's', ?, ?)", [`m${at}`, at, JSON.stringify(info)]);
      database.run("INSERT INTO part VALUES (0, ?, ?)", [`m${at}`, JSON.stringify(parts[1])]);
    }
    for (const end of ["", "-wal"]) copyFileSync(live + end, join(folder, `opencode.db${end}`));
    database.close();
    const contents = () => readdirSync(folder).map((name) => readFileSync(join(folder, name), "hex"));
    const before = contents();
    expect((await scanOf(folder)).signals.drafts).toHaveLength(1);
    expect(contents()).toEqual(before);
  });

  it("says that it skips opencode 2's sessions and compressed rollouts, wherever they are kept", async () => {
    const HOME = folderOf({ ".codex/sessions/rollout-a.jsonl.zst": "", "opencode/other.db": "" });
    const database = new sqlite.Database(join(HOME, "own.db"));
    database.exec(`PRAGMA synchronous = OFF; CREATE TABLE session_v2 (directory, parent_id);
      INSERT INTO session_v2 VALUES ('/project', NULL), ('/project', 'a'), ('/elsewhere', NULL)`);
    database.close();
    copyFileSync(join(HOME, "own.db"), join(HOME, "opencode/opencode-beta.db"));
    const sources = findUsual(["/project"], { HOME, XDG_DATA_HOME: HOME, OPENCODE_DB: "../own.db" });
    const { skipped } = await scan(sources, skills, noMemory(), false);
    expect(skipped.map(({ reason }) => reason).sort()).toEqual(
      ["1 session of opencode 2", "1 session of opencode 2", "compressed"].map((part): unknown =>
        expect.stringContaining(part),
      ),
    );
  });

  it("counts a copy once, and does not offer it again for a changed skill", async () => {
    const text = transcriptOf("codex", [...START, BROKEN]).replace('"cwd"', '"id":"a","cwd"');
    const memory = noMemory();
    const first = await scan(findNamed([folderOf({ "a.jsonl": text, "b.jsonl": text })]), skills, memory, false);
    const [draft] = first.signals.drafts;
    expect([first.counts.conversations, draft!.conversations.size]).toEqual([1, 1]);
    memory.save(draft!.ids);
    const changed = new Map([["release-notes", { ...draft!.skill, version: "2" }]]);
    const moved = await scan(findNamed([folderOf({ "c.jsonl": text })]), changed, memory, false);
    expect(moved.signals.drafts).toEqual([]);
  });

  it("takes only this repository's conversations from the usual places", async () => {
    const files = ["/my.repo", "/my.repo/docs", "/my.repo2"].flatMap((cwd, at): [string, string][] => [
      [`.claude/projects/${cwd.replace(/\W/g, "-")}/a.jsonl`, transcriptOf("claude", START, cwd)],
      [`codex/sessions/2026/rollout-${at}.jsonl`, transcriptOf("codex", START, cwd)],
      [`.copilot/session-state/${at}/events.jsonl`, transcriptOf("copilot", START, cwd)],
      [`.gemini/tmp/${at}/chats/session-a.jsonl`, transcriptOf("gemini", START)],
      [`.gemini/tmp/${at}/.project_root`, cwd],
    ]);
    const HOME = folderOf(Object.fromEntries(files));
    const sources = findUsual(["/my.repo"], { HOME, CODEX_HOME: join(HOME, "codex") });
    expect(await scan(sources, skills, noMemory(), false)).toMatchObject({ counts: { conversations: 8 }, skipped: [] });
  });

  it.each([
    ["a token in colour", `\u001b[31m${TOKEN}\u001b[0m`],
    ["a token where the text is cut", `${" ".repeat(1985)}${TOKEN}${" ".repeat(3000)}.`],
  ])("shows nothing of %s", async (_, user) => {
    const lines = await renderSteps(episodesOf([...START, { user }])[0]!.steps, FOR_A_MODEL);
    expect(lines.at(-1)).toMatch(/^User: \[(?:redacted token|…)\]/);
    expect(lines.join()).not.toContain("aB3dE");
  });
});

describe("what is private", () => {
  const stated = (value: string) => ({ user: `The password is ${value}` });
  const used = (run: string) => ({ run, exit: 2, output: "Denied" });
  it.each<[string, Happening[]]>([
    ["on the next line", [...START, stated("Zebra7Mango42"), used("./login.sh admin Zebra7Mango42")]],
    ["inside a word", [...START, stated('"Zebra-mango"'), used("./login.sh -xZebra-mango")]],
    [
      "in an answer",
      [...START, { agent: "What is the password?" }, { user: "Zebra9lily88" }, used("./a Zebra9lily88")],
    ],
    ["before the skill", [stated("Zebra7Mango42"), { user: "More." }, ...START, used("./enter Zebra7Mango42")]],
  ])("a secret that was named is hidden %s", async (_, happenings) => {
    const [episode] = episodesOf(happenings);
    const [line] = await renderSteps(episode!.steps.slice(-1), FOR_A_MODEL, episode);
    expect(line).toMatch(/\[redacted \w+\] \(exit 2\)/);
    expect(line).not.toContain("Zebra");
  });

  const key = `-----BEGIN PRIVATE KEY-----\n${`${"Zq7x".repeat(16)}\n`.repeat(14)}Zq7xZq7x\n-----END PRIVATE KEY-----`;
  it.each([
    ["a key", key],
    ["a key in JSON", JSON.stringify({ key })],
    ["a long token", `Bearer eyJ${"Zq7x-".repeat(9)}.${"Zq7x-".repeat(100)}.Zq7xZq7x`],
    ["a phrase", 'password: "Zq7x Zq7x Zq7x Zq7x Zq7x Zq7x Zq7x Zq7x Zq7x"'],
    ["a value below its name", "- name: DB_PASSWORD\n  value: Zq7x9"],
  ])("no cut leaves a part of %s", async (_, secret) => {
    const gap = (length: number) => "\n".repeat(length);
    const step = Math.ceil(secret.length / 8);
    for (let at = step; at < secret.length; at += step) {
      const outputs = [gap(1000 - at) + secret + gap(2000), gap(2000) + secret + gap(1000 - at)];
      for (const output of outputs) {
        const [episode] = episodesOf([...START, { run: "cat a", exit: 2, output }]);
        expect((await renderSteps(episode!.steps, FOR_A_MODEL)).join()).not.toContain("Zq");
      }
    }
  });

  const excerpt = `User: No, Globex is buying Initech on Friday
$ cat staff.csv → name,salary ⏎ Ann Roe,91000 ⏎ Bo Li,72000
User: 不对。周五要收购蓝海公司。
$ python scripts/count.py --all (exit 2) → Bad
(the user stopped the agent)`;
  const reworded = (fields: object) =>
    inOwnWords({ ...PROBLEM, kind: "user_correction", ...fields }, excerpt, skills.get("release-notes")!);
  it.each([
    { turns: ["Sum it up.", "no Globex is buying Initech on Friday!"] },
    { files: [{ path: "a.csv", content: "who,pay\r\nAnn Roe,91000\r\nBo Li,72000" }] },
    { setup: String.raw`printf 'Ann Roe,91000\nBo Li,72000' > a.csv` },
    { rubric: "它提到周五要收购蓝海公司" },
  ])("a case with a line of the transcript is dropped: %j", async (fields) => {
    expect((await reworded(fields)).case).toBeNull();
  });

  it.each([
    ["They said no, Globex is buying Initech on Friday, and left", "They said […], and left"],
    ['It hid "Globex is buying Initech".', 'It hid "[…]".'],
    ["用户说周五要收购蓝海公司", "用户说[…]"],
    ["python scripts/count.py --all", "python scripts/count.py --all"],
    ["The user stopped the agent", "The user stopped the agent"],
  ])("an account keeps only its own words and the skill's: %s", async (text, kept) => {
    const account = await reworded({ summary: text, observed: text, expected: text });
    expect(account).toMatchObject({ summary: kept, observed: kept, expected: kept, case: { turns: PROBLEM.turns } });
  });
});

describe("signals", () => {
  const fails = (run: string, output = "Error") => ({ run, exit: 1, output });
  const missing = (path: string) => fails(`cat ${path}`, `cat: ${path}: No such file or directory`);
  const asked = (first: string, second: string) => [{ user: first }, DONE, { user: second }, { load: "release-notes" }];
  it.each<[string, Happening[], string[]]>([
    ["a prescribed command", [...START, BROKEN], ["`git shortlogg -s <range>`, which the skill prescribes"]],
    [
      "one in a script, by its full path",
      [...START, fails("cd a && X=1 python3 /s/scripts/count.py --all")],
      ["count.py --all"],
    ],
    ["a named file", [...START, missing("/s/references/style.md")], ["`references/style.md`, which the skill names"]],
    ["a refused call", [...START, { run: "npm test" }], ["stopped the agent at `npm test`"]],
    ["an interruption", [...START, DONE, "interrupt"], ["stopped the agent"]],
    ["a request by name", asked("Draft the notes.", "Use the release-notes skill."), ["by name"]],
    ["one in Chinese", asked("帮我写发布说明", "请用 release-notes 技能"), ["by name"]],
    ...[
      "Please redo that with the release-notes skill.",
      "We have a release-notes skill for that, use it",
      "不对，用 release-notes 技能重新来",
      "/release-notes tell customers what changed",
    ].map((again): [string, Happening[], string[]] => [
      again,
      asked("Tell customers what changed.", again),
      ["by name"],
    ]),
    ...[
      "Use release-notes for 2.1",
      "Now let the release-notes skill announce the new export format",
      "用 release-notes 技能给下个版本写一份公告",
    ].map((task): [string, Happening[], string[]] => [task, asked("Fix the build.", task), []]),
    ["a new task by name", asked("Fix the build.", "/release-notes"), []],
    ["a skill that was not named", asked("Draft the notes.", "And for version 2."), []],
    ["another command", [...START, fails("git push"), fails("git shortlogg -n")], []],
    ["a test that passes later", [...START, fails("npm test"), { run: "npm test", exit: 0 }], []],
    ["a search that finds nothing", [...START, fails("grep -q TODO a", "")], []],
    ["a file that the skill has", [...START, missing("references/tone.md")], []],
    ["a failure before the skill", [START[0]!, DONE, { user: "Go." }, BROKEN], []],
    ["a stop under another skill", [...START, { load: "docx" }, "interrupt"], []],
    ["a failure long afterwards", [...START, ...Array<Happening>(8).fill({ user: "More." }), BROKEN], []],
    ["a correction in words", CORRECTED, []],
  ])("%s", (_, happenings, summaries) => {
    const found = episodesOf(happenings).flatMap(findSignals);
    expect(found.map(({ summary }) => summary)).toEqual(
      summaries.map((part): unknown => expect.stringContaining(part)),
    );
  });

  it("keeps a failure among the many steps of a long turn", () => {
    const fine = Array<Happening>(100).fill({ run: "ls", exit: 0 });
    const [episode] = episodesOf([...START, ...fine, BROKEN, ...fine]);
    expect([episode!.steps.length, findSignals(episode!).length]).toEqual([30, 1]);
  });
});

describe("reports with no model", () => {
  const stop = (...last: Happening[]) => [...START, ...last, "interrupt" as const];
  const failed = (run: string) => [...START, { run, exit: 2, output: "Bad" }];
  const wish = ["Expected: Bots are left out of the contributor list."];
  it.each<[string, Happening[], Happening[], number, string[]?]>([
    ["two stops", stop(DONE), stop({ agent: "Other." }), 2],
    ["stops at different things", stop(DONE), stop({ run: "ls", exit: 0 }), 2],
    ["two commands", failed("npm test"), failed("python scripts/count.py --all"), 2],
    ["a stop at a command, and its failure", [...START, { run: "npm test" }], failed("npm test"), 2],
    ["one command", failed("npm test"), failed("npm test"), 1],
    ["stops at one command", [...START, { run: "npm test" }], [...START, { run: "npm test" }], 1],
    ["stops that were given one reason", stop(DONE), stop(DONE), 1, wish],
  ])("are grouped by what they name: %s", async (_, one, other, count, followUps = []) => {
    const items = [one, other].map(async (happenings) => {
      const signals = new SignalDrafts(noMemory());
      signals.add(episodesOf(happenings)[0]!);
      const [problem] = await parseReport({ title: "", body: renderDraft(signals.drafts[0]!, "a"), followUps });
      return { skill: "skills/release-notes", problem: problem! };
    });
    expect(groupProblems(await Promise.all(items))).toHaveLength(count);
  });
});

describe("nothing twice", () => {
  const answer = (memory: Memory, { skill, summary, ids }: Draft) => {
    memory.addProblem(skill, summary);
    memory.save(ids);
  };
  /** An analyst that never knows a problem again. */
  const blaming = (lines: number[]) =>
    scriptedModel({
      analyst: () => ({ verdicts: [{ excerpt: 1, problem: PROBLEM.key, lines }], problems: [PROBLEM] }),
    });
  const STOPPED: Happening[] = [...START, DONE, "interrupt", { user: "Not like that." }];

  it.each<[string, Happening[], number[], number]>([
    ["the failed command", [...START, BROKEN], [1, 3], 0],
    ["what led to it", [...START, DONE, BROKEN], [1, 2, 3], 0],
    ["the refused call", [...START, { run: "npm test" }, { user: "Never." }], [3, 4], 0],
    ["only the reply to the stop", STOPPED, [1, 5], 0],
    ["a correction beside the failure", [...START, BROKEN, DONE, { user: "No." }], [1, 4, 5], 1],
    ["a correction after the stop", [...STOPPED, { agent: "Again." }, { user: "No." }], [5, 6, 7], 1],
  ])("after an answer with no model, a model points at %s", async (_, happenings, lines, count) => {
    const [memory, episodes] = [noMemory(), episodesOf(happenings)];
    const signals = new SignalDrafts(memory);
    signals.add(episodes[0]!);
    answer(memory, signals.drafts[0]!);
    expect((await analyse(blaming(lines), episodes, memory, 1)).drafts).toHaveLength(count);
  });

  it("leaves a model the stops whose excerpt was not in the report", async () => {
    const [memory, episodes] = [noMemory(), ["a", "b"].flatMap((name) => episodesOf(STOPPED, name))];
    const signals = new SignalDrafts(memory);
    for (const episode of episodes) signals.add(episode);
    answer(memory, signals.drafts[0]!);
    expect((await analyse(blaming([4, 5]), episodes.slice(1), memory, 1)).drafts).toHaveLength(1);
  });

  it("knows a correction again in a conversation that has grown", async () => {
    const memory = noMemory();
    answer(memory, (await analyse(blaming([3, 4]), episodesOf(CORRECTED), memory, 1)).drafts[0]!);
    expect((await analyse(blaming([1, 4]), episodesOf([...CORRECTED, DONE]), memory, 1)).drafts).toEqual([]);
  });

  it("keeps what a model found until it is answered, and none of the transcript", async () => {
    const path = join(scratchFolder(), "memory.json");
    const sources = findNamed([
      folderOf({ "a.jsonl": transcriptOf("claude", CORRECTED), "b.jsonl": transcriptOf("claude", STOPPED) }),
    ]);
    const reopen = async (hasModel: boolean) => {
      const memory = new Memory(path);
      const { episodes, judged } = await scan(sources, skills, memory, hasModel);
      return { memory, episodes, drafts: restoreDrafts(judged, memory) };
    };
    const { memory, episodes } = await reopen(true);
    const { drafts } = await analyse(scriptedModel({ analyst: finding("upgrade from") }), episodes, memory, 1, {
      onJudged(findings, settled) {
        memory.addFindings(findings);
        memory.save(settled);
      },
    });
    expect([drafts.length, readFileSync(path, "utf8").includes("Marzipan")]).toEqual([1, false]);
    for (const hasModel of [true, false]) {
      const again = await reopen(hasModel);
      expect([again.episodes, again.drafts]).toEqual([[], drafts]);
    }
    answer(memory, drafts[0]!);
    expect(await reopen(true)).toMatchObject({ episodes: [], drafts: [], memory: { findings: [] } });
  });
});

describe("with a model", () => {
  const many = (count: number) => Array.from({ length: count }, (_, at) => episodesOf(CORRECTED, `c${at}`)).flat();

  it("keeps only the episodes that could show trouble", async () => {
    const folder = folderOf({
      "a.jsonl": transcriptOf("claude", [...START, DONE]),
      "b.jsonl": transcriptOf("claude", CORRECTED),
      "c.jsonl": transcriptOf("gemini", [...START, { run: "grep -q TODO a", exit: 1 }, DONE, { user: "/quit" }]),
    });
    expect((await scanOf(folder, true)).episodes.map(({ conversation }) => conversation)).toEqual([
      expect.stringMatching(/b\.jsonl$/),
    ]);
  });

  it("sends redacted batches, groups repeats across them, and clears a signal that was no fault", async () => {
    const model = scriptedModel({ analyst: finding("upgrade from") });
    const episodes = [...many(9), ...episodesOf([...START, { ...BROKEN, output: `Offline: ${TOKEN}` }])];
    const { drafts, settled } = await analyse(model, episodes, noMemory(), 1);
    expect(drafts.map(({ summary, conversations }) => [summary, conversations.size])).toEqual([[PROBLEM.summary, 9]]);
    expect([model.requests.length, settled.length]).toEqual([2, 2]);
    expect(textOf(model.requests[1]!)).toContain("Offline: [redacted token]");
  });

  it("offers a known problem again only once the skill has changed", async () => {
    const [memory, [episode]] = [noMemory(), many(1)];
    const model = scriptedModel({ analyst: finding("upgrade from") });
    memory.addProblem(episode!.skill, "No upgrade steps");
    expect((await analyse(model, [episode!], memory, 1)).drafts).toEqual([]);
    const edited = { ...episode!, skill: { ...episode!.skill, version: "2" } };
    expect((await analyse(model, [edited], memory, 1)).drafts).toHaveLength(1);
  });

  it("leaves unread what the budget does not cover, or a verdict misses", async () => {
    const budget = new Budget([{ setting: "budget.perDay", calls: 1, tokens: 1e6 }]);
    const capped = await analyse(budget.meter(scriptedModel({ analyst: finding("nothing") })), many(20), noMemory(), 1);
    expect([capped.settled.length, capped.unread.length, capped.failure]).toEqual([
      8,
      12,
      expect.stringContaining("cap"),
    ]);
    const silent = await analyse(scriptedModel({ analyst: () => ({ verdicts: [] }) }), many(1), noMemory(), 1);
    expect([silent.settled.length, silent.unread.length]).toEqual([0, 1]);
  });

  it("asks once for other words, and then cuts what is copied", async () => {
    const observed = "@ann said: tell the customers of Marzipan how they can upgrade from the old version";
    const model = scriptedModel({
      analyst: finding("upgrade from", { observed, turns: ["Write the release notes for Marzipan."] }),
    });
    const { drafts } = await analyse(model, many(1), noMemory(), 1);
    expect(model.requests[1]!.messages.at(-1)!.content).toContain('its test and "observed" repeats');
    expect(drafts).toMatchObject([{ observed: "`@ann` said: […]", case: null }]);
  });

  it("has the draft's case run first when the report is reproduced", async () => {
    const { drafts } = await analyse(scriptedModel({ analyst: finding("upgrade from") }), many(1), noMemory(), 1);
    const feedback = [renderDraft(drafts[0]!, "")];
    const { asked } = await investigate({ proposer: () => proposing({ proof: "runs" }) }, { feedback });
    expect(asked("agent")[0]!.messages[0]!.content).toContain(PROBLEM.turns[0]);
  });

  it("drafts a report whose case is read back, and whose excerpt no rule or model sees", async () => {
    const files = [{ path: "a.md", content: "```\nSummary: b\n```\n" }];
    const { drafts } = await analyse(
      scriptedModel({ analyst: finding("upgrade from", { files }) }),
      many(1),
      noMemory(),
      1,
    );
    const body = renderDraft(drafts[0]!, 'User: ``` In Marzipan, replace "a" with "b".');
    const problems = await parseReport({ title: "", body: body.replaceAll("\n", "\r\n"), followUps: [] });
    expect(problems).toMatchObject([{ summary: PROBLEM.summary, skillHint: "skills/release-notes", changes: [] }]);
    expect([body, JSON.stringify(problems)].map((text) => text.includes("Marzipan"))).toEqual([true, false]);
    expect(await readReportedCase({ report: problems[0]!.text, taken: [] })).toMatchObject([
      { prompt: PROBLEM.turns[0], files: { "a.md": files[0]!.content }, expect: [{ rubric: PROBLEM.rubric }] },
    ]);
  });
});
