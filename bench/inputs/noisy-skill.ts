import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { stringify } from "yaml";
import type { ModelRequest } from "../../src/models/model.ts";
import { HELPFUL, RULE, proposal } from "../../test/support/script.ts";
import { bash, taking, textOf, useTool, type Script } from "../../test/support/scripted-model.ts";
import { seededRandom, type Rates } from "../gate-worlds.ts";
import { git, scratch } from "../measure.ts";
import { generateSkill } from "./skills.ts";

const FIELDS = "skills/release-notes/references/fields.md";
const TYPES = ["normal", "boundary", "normal", "neighbor", "normal"];

export interface Suite {
  cases: number;
  /** How many times as long as the usual 7 KB the skill is. */
  length?: number;
  /** Each case takes five commands and a rubric. */
  inWorkspace?: boolean;
  /** The fault shows in the cases that ask for fields, which are every tenth. Else it shows in all. */
  inReference?: boolean;
}

/** A repository with one skill and its cases. */
export async function writeNoisySkill({ cases, length = 1, inWorkspace, inReference }: Suite): Promise<string> {
  const { entry, files } = generateSkill(0);
  const more = Array.from({ length: length - 1 }, (_, at) => generateSkill(at + 1));
  const prose = more.flatMap((other) => other.files[other.entry]!.split("\n").filter((line) => line.startsWith("- ")));
  const listed = Array.from({ length: cases }, (_, at) => ({
    id: `case-${at}`,
    type: TYPES[at % TYPES.length],
    prompt: `Write the notes of release ${at}${inReference && at % 10 === 0 ? ", with its fields" : ""}.`,
    expect: [{ contains: "Migration" }, ...(inWorkspace ? [{ rubric: "The answer is a list of entries." }] : [])],
  }));
  const texts = {
    ...files,
    [entry]: [files[entry], ...prose, ...prose.slice(0, prose.length / 2)].join("\n"),
    "skills/release-notes/evals/notes.cases.yaml": stringify({ cases: listed }),
  };
  const folder = scratch();
  for (const [path, text] of Object.entries(texts)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  await git(folder, "init", "--quiet", "--initial-branch=main");
  await git(folder, "add", ".");
  await git(folder, "-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "commit", "-qm", "Start");
  return folder;
}

/** The agent passes a run at random, at a rate that depends on whether it has read the proposed rule. */
export function noisyScript([before, after]: Rates, seed: number, suite: Partial<Suite> = {}, others?: number): Script {
  const random = seededRandom(seed);
  let [edits, drafts] = [0, 0];
  const answer = (request: ModelRequest) => {
    const isOther = others !== undefined && !isAimed(request);
    const rate = isOther ? others : textOf(request).includes(RULE) ? after : before;
    return `Added: things${random() < rate ? "\nMigration: steps" : ""}`;
  };
  const isAimed = ({ messages }: ModelRequest) => /announce|fields/.test(messages[0]!.content);
  const steps = (request: ModelRequest) => [
    ...(suite.inReference && isAimed(request) ? [useTool("read_file", { path: "references/fields.md" })] : []),
    ...(suite.inWorkspace ? [1, 2, 3, 4, 5].map((step) => bash(`seq ${step}000 ${step}200`)) : []),
  ];
  const word = () => Math.floor(random() * 36 ** 6).toString(36);
  const draft = (type: string) => ({
    ...{ name: `draft ${++drafts}`, type },
    prompt: `${type === "neighbor" ? "Tidy" : "Please announce"} ${word()} ${word()} for ${word()}.`,
    checks: [{ kind: "rubric", value: "It has a section on upgrading." }],
  });
  return {
    ...HELPFUL,
    // Another wording each time, or a further try would be the vetoed edit again.
    proposer: ({ messages }) => {
      if (messages.length === 1) edits++;
      const text = `- ${RULE}${" Do so always.".repeat(edits - 1)}`;
      const reply = proposal([{ text, ...(suite.inReference && { file: FIELDS, anchor: "Common" }) }]);
      return { ...reply, candidates: reply.candidates.map((candidate) => ({ ...candidate, proof: "runs" })) };
    },
    examiner(request) {
      const asked = /Write (\w+) (?:short )?cases/.exec(request.messages.at(-1)!.content)?.[1];
      if (!asked) return { unrelated: [], seen: "It left the section out." };
      const types = Array.from({ length: Number(asked) || 8 }, (_, at) => (at % 3 === 1 ? "boundary" : "normal"));
      return { cases: [...types, ...(asked === "ten" ? ["neighbor", "neighbor"] : [])].map(draft) };
    },
    agent(request) {
      const isNeighbor = request.messages[0]!.content.startsWith("Tidy");
      return taking(...steps(request), isNeighbor ? "Added: things\nMigration: steps" : answer(request))(request);
    },
    judge: (request) => ({ results: [{ reason: "Read it.", pass: textOf(request).includes("Migration: steps") }] }),
  };
}
