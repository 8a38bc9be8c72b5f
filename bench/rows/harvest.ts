import assert from "node:assert/strict";
import { appendFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { transcriptOf, type Happening } from "../../test/harvest/transcripts.ts";
import { figure, outcome, section, time, times, within } from "../markdown.ts";
import { CLI, execute, git, interleave, scratch, timed } from "../measure.ts";

const ROUNDS = 3;
const [USUAL, LARGE] = [100, 1000];
const PROGRAMS = ["claude", "codex", "gemini", "copilot"] as const;
const SKILL = "---\nname: notes\ndescription: Writes release notes.\n---\nCount the authors with `git shortlogg -s`.\n";

const READ_AND_PARSE = `
  for (const name of fs.readdirSync(process.argv[1])) {
    const input = fs.createReadStream(path.join(process.argv[1], name));
    await events.once(readline.createInterface({ input }).on("line", JSON.parse), "close");
  }`;
/** `maxRSS` would include this process's memory, which the child had until it ran its program. */
const REPORT_PEAK = `process.on("exit", () =>
  console.log(/VmHWM:\\s+(\\d+)/.exec(require("fs").readFileSync("/proc/self/status"))[1]))`;

export async function harvest(): Promise<string> {
  const [usual, large] = [await measure(USUAL), await measure(LARGE)];
  const row = (megabytes: number, { baseline, product }: typeof usual) => [
    `${figure(megabytes)} MB`,
    time(baseline.ms),
    time(product.ms),
    ...within(3, product.ms, baseline.ms),
    `${figure(product.megabytes)} MB`,
    outcome("under 200 MB", product.megabytes < 200),
  ];
  return section(
    "Harvesting transcripts",
    `Four programs' formats, with the skill in use throughout and no model; medians of ${ROUNDS}. Half of the bytes are in
    four long conversations. The baseline is \`readline\` and \`JSON.parse\`. Ten times the input took
    ${times(large.product.ms / usual.product.ms)} as long.`,
    ["Transcripts", "Reading and parsing", "`harvest`", "Ratio", "Target", "Peak memory", "Target"],
    [row(USUAL, usual), row(LARGE, large)],
  );
}

async function measure(megabytes: number) {
  const [repository, folder] = [scratch(), scratch()];
  mkdirSync(join(repository, "notes"));
  writeFileSync(join(repository, "notes", "SKILL.md"), SKILL);
  await git(repository, "init", "-b", "main");
  await git(repository, "add", ".");
  await git(repository, "-c", "user.name=bench", "-c", "user.email=bench@example.com", "commit", "-m", "Start");
  const conversations = writeTranscripts(folder, megabytes * 1e6);
  const peak = join(scratch(), "peak.cjs");
  writeFileSync(peak, REPORT_PEAK);
  const run = async (...args: string[]) => {
    const { ms, result } = await timed(() => execute([process.execPath, "-r", peak, ...args], { cwd: repository }));
    const lines = result.trim().split("\n");
    return { figures: { ms, megabytes: (Number(lines.pop()) * 1024) / 1e6 }, printed: lines.join("\n") };
  };
  const medians = await interleave(ROUNDS, {
    baseline: async () => (await run("-e", `(async () => {${READ_AND_PARSE}})()`, folder)).figures,
    async product() {
      const { figures, printed } = await run(CLI, "harvest", folder, "--json");
      const { drafts } = JSON.parse(printed) as { drafts: { seen: number }[] };
      assert.deepEqual(
        drafts.map(({ seen }) => seen),
        [conversations],
      );
      return figures;
    },
  });
  rmSync(folder, { recursive: true });
  return medians;
}

/** Returns how many conversations it wrote. */
function writeTranscripts(folder: string, bytes: number): number {
  const prose = (length: number) => "The entry 发布说明 names the change, and says why.\n".repeat(length / 42);
  const turn = (number: number): Happening[] => [
    { user: `Write the notes for version ${number}. ${prose(200)}` },
    { load: "notes" },
    ...[100, 500, 2000, 20_000].map((length) => ({ run: `git log -${length}`, exit: 0, output: prose(length) })),
    ...(number % 10 === 0 ? [{ run: "git shortlogg -s", exit: 1, output: "It is not a git command." }] : []),
    { agent: prose(800) },
  ];
  const happenings = Array.from({ length: 20 }, (_, number) => turn(number)).flat();
  let conversations = 0;
  for (const program of PROGRAMS) {
    const text = Buffer.from(transcriptOf(program, happenings));
    const copies = Math.ceil(bytes / PROGRAMS.length / 2 / text.length);
    for (let copy = 0; copy < copies; copy++) {
      writeFileSync(join(folder, `${program}-${copy}.jsonl`), text);
      appendFileSync(join(folder, `${program}-long.jsonl`), text);
    }
    conversations += copies + 1;
  }
  return conversations;
}
