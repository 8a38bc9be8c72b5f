import { renderDiff } from "../../base/text/diff.ts";
import type { Project } from "../../engine/project.ts";
import { previewSlimming, slim as slimSkill } from "../../engine/slim.ts";
import { describeEstimate } from "../../evaluation/estimate.ts";
import { stageOf } from "../../ledger/candidates.ts";
import type { Command } from "../../plan/command.ts";
import { describePassages, describeSlimming } from "../../plan/render/slimming.ts";
import { failIfStalled, refusalOf, reportPass, unescaped } from "../report.ts";
import { commandBy, openProject, readPerson, type Globals } from "../session.ts";
import { paintDiff, print, printJson, printable } from "../terminal.ts";

const NOTHING = { evidence: [], candidates: [] };

export async function slim(skill: string, options: Globals & { dryRun?: boolean }): Promise<void> {
  const project = await openProject(options);
  const command = commandBy(await readPerson(project), "slim", { argument: skill });
  if (options.dryRun) return preview(project, command, options);
  const { pass, id, reply } = await slimSkill(project, command);
  if (stageOf(pass.ledger, id)) {
    await reportPass(pass, options, { ids: [id] });
    return failIfStalled(pass);
  }
  if (reply?.result !== "done") throw refusalOf(reply?.reply ?? "Nothing was changed.");
  const note = unescaped(reply.reply);
  if (options.json) printJson({ ...NOTHING, note });
  else print(printable(note));
}

async function preview(project: Project, command: Command, { json }: Globals): Promise<void> {
  const { slimming, changes, estimate } = await previewSlimming(project, command);
  if (json) return printJson({ ...NOTHING, slimming, estimate });
  if (!estimate) return print(printable(["Nothing to cut.", ...describePassages(slimming)].join("\n")));
  const lines = ["These cuts would be tried. No case was run, so none is proven.", ...describeSlimming(slimming)];
  print(printable(lines.join("\n")), paintDiff(renderDiff(changes, 1)));
  print(`A real run would spend ${describeEstimate(estimate)}. Flaky cases cost more.`);
}
