import assert from "node:assert/strict";
import { openCli } from "../entry-points/cli.ts";
import { reportOn } from "../inputs/feedback.ts";
import { figure, growthRows, section } from "../markdown.ts";
import { git, interleave } from "../measure.ts";

const ROUNDS = 3;
const [FEW, MANY] = [120, 1_200];

export async function candidates(): Promise<string> {
  const { few, many } = await interleave(ROUNDS, { few: await prepare(FEW), many: await prepare(MANY) });
  return section(
    "Many open candidates",
    `Each is for a skill of its own, so the repository grows tenfold too. Whole commands in a checkout; medians of ${ROUNDS}.`,
    ["Command", figure(FEW), figure(MANY), "Ratio", "Target"],
    growthRows(10, few, many),
  );
}

async function prepare(open: number) {
  const { folder, json, submit } = await openCli({ skills: open + 1, files: 4 * open });
  await submit(Array.from({ length: open }, (_, index) => reportOn(index + 1)));

  return async () => {
    const refs = await git(folder, "for-each-ref");
    const idle = await json("run");
    assert.equal(await git(folder, "for-each-ref"), refs);
    const { id = "", confirm } = idle.result.candidates.find(({ state }) => state === "open") ?? {};
    const adoption = await json("adopt", id, "--confirm", confirm ?? "");
    assert.equal(adoption.result.candidates[0]?.state, "adopted");
    return { "An idle `run`": idle.ms, "`adopt`": adoption.ms };
  };
}
