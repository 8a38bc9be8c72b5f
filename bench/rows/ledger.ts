import assert from "node:assert/strict";
import { drive } from "../../src/engine/drive.ts";
import { openLocalProject } from "../../src/engine/project.ts";
import { readOperator } from "../../src/engine/projects/operator.ts";
import { activeIds } from "../../src/ledger/candidates.ts";
import { cliIn } from "../entry-points/cli.ts";
import { reportOn } from "../inputs/feedback.ts";
import { ORIGINALS, checkOutWithLedger } from "../inputs/ledger.ts";
import { figure, growthRows, section } from "../markdown.ts";
import { git, interleave, timed } from "../measure.ts";

const ROUNDS = 5;
const [FEW, MANY] = [500, 5_000];

export async function ledger(): Promise<string> {
  const { few, many } = await interleave(ROUNDS, { few: await prepare(FEW), many: await prepare(MANY) });
  return section(
    "A long ledger",
    `Finished candidates, of which a quarter are vetoed; medians of ${ROUNDS}. Cold is a whole \`skillmend run\`. Warm is the same
    work in a process that has made a pass before, as the app has.`,
    ["Pass", figure(FEW), figure(MANY), "Ratio", "Target"],
    growthRows(2, few, many),
  );
}

async function prepare(finished: number) {
  const folder = await checkOutWithLedger(finished);
  const cli = cliIn(folder);
  const surroundings = { operator: await readOperator({}), now: () => new Date(), onProgress: () => undefined };
  const project = await openLocalProject(folder, surroundings);
  const pass = () => drive(project, { sweep: true });
  let skill = ORIGINALS;

  return async () => {
    const open = activeIds((await pass()).ledger).length;
    const refs = await git(folder, "for-each-ref");
    const [coldIdle, warmIdle] = [await cli.json("run"), await timed(pass)];
    assert.equal(await git(folder, "for-each-ref"), refs);

    await project.forge.createIssue({ ...reportOn(++skill), source: "-", labels: ["skill-feedback"] });
    const warmReport = await timed(pass);
    assert.equal(activeIds(warmReport.result.ledger).length, open + 1);
    return {
      "Idle, cold": coldIdle.ms,
      "Idle, warm": warmIdle.ms,
      "One new report, cold": await cli.submit([reportOn(++skill)]),
      "One new report, warm": warmReport.ms,
    };
  };
}
