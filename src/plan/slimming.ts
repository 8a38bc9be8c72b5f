import { hasCode } from "../base/errors.ts";
import { idOf } from "../base/ids.ts";
import { code, plain } from "../base/text/markdown.ts";
import { stageOf, touchedBy, type CandidateView } from "../ledger/candidates.ts";
import { findSkills, hashFiles, resolveSkill } from "../skills/catalog.ts";
import type { Command } from "./command.ts";
import { renderStopped } from "./render/replies.ts";
import { openCandidates, type Snapshot } from "./snapshot.ts";
import { answer, done, refuse, start, type Job, type Plan } from "./steps.ts";

export const NO_MODEL_TO_SLIM = {
  cause: "Slimming needs a model, to find what to cut and to draft cases for it.",
  remedy: "Set SKILLMEND_MODEL.",
};

/** A skill has one slimming at a time, since two would each be proven with the other's text still there. */
export function findOpenSlimming(snapshot: Snapshot, skill: string): CandidateView | undefined {
  return openCandidates(snapshot).find(({ candidate }) => candidate.slimming && touchedBy(candidate).includes(skill));
}

/** The same for one text and one model, so a job that stopped goes on from its runs, and one that found nothing is not paid for twice. */
export function slimmingJob(snapshot: Snapshot, skill: string, command: Command): Job & { kind: "slim" } {
  const { tree, ledger, model, runner, config } = snapshot;
  const version = hashFiles(tree, findSkills(tree).get(skill)!.files);
  let id = idOf("slim", skill, version, model, runner, config.gate.maxChangedLines);
  while (stageOf(ledger, id)) id = idOf(id);
  const header = { key: `slim ${id}`, payer: id, description: `Looking for what ${skill} does not need` };
  return { ...header, kind: "slim", candidate: id, skill, command };
}

/** Takes up a `/skillmend slim`, and starts its job once it is pending. */
export function planSlimming(snapshot: Snapshot, command: Command, isPending: boolean): Plan {
  const skill = findMeantSkill(snapshot, command);
  if (!skill) return refuse(command, "Name one skill of the default branch: `/skillmend slim <its name or folder>`.");
  const open = findOpenSlimming(snapshot, skill);
  if (open) return done(command, `Candidate ${open.id} shortens ${code(skill)} already. Merge or close it first.`);
  if (!snapshot.model) return refuse(command, plain(`${NO_MODEL_TO_SLIM.cause} ${NO_MODEL_TO_SLIM.remedy}`));
  if (!isPending)
    return answer(command, { result: "pending", reply: `Looking for what ${code(skill)} does not need.` });
  const step = start(snapshot, slimmingJob(snapshot, skill, command), [command.at]);
  return step.do === "stall" ? refuse(command, renderStopped(step.failure)) : [step];
}

function findMeantSkill({ tree }: Snapshot, { argument }: Command): string | undefined {
  const typed = argument.split("\n")[0]!.replaceAll("`", "").trim();
  const [only, other] = findSkills(tree).keys();
  if (!typed) return other ? undefined : only;
  try {
    return resolveSkill(tree, typed).path;
  } catch (error) {
    if (hasCode(error, "no_skill")) return undefined;
    throw error;
  }
}
