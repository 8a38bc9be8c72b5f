import { SkillmendError } from "../base/errors.ts";
import type { Command } from "../plan/command.ts";
import { NO_MODEL_TO_SLIM, findOpenSlimming, slimmingJob } from "../plan/slimming.ts";
import { chooseCuts } from "../propose/slim/choose.ts";
import { applyCuts, readEntryParts } from "../propose/slim/cuts.ts";
import { measureTokens } from "../propose/slim/tokens.ts";
import { resolveSkill } from "../skills/catalog.ts";
import { drive } from "./drive.ts";
import { estimateJob } from "./estimate.ts";
import { runJob } from "./jobs/run.ts";
import { readCutBounds } from "./jobs/slim.ts";
import { reconcile } from "./pass.ts";
import type { Project } from "./project.ts";
import { findSkillAt } from "./read/facts.ts";

/** Runs the job that `/skillmend slim` starts, and takes its candidate as far as it goes. With none, `reply` says why. */
export async function slim(project: Project, command: Command) {
  requireModel(project);
  const first = await reconcile(project);
  const { path } = resolveSkill(first.tree, command.argument);
  const job = slimmingJob(first, path, command);
  const open = findOpenSlimming(first, path);
  const { plan = [], stoppedBy = null } = open ? {} : await runJob(first, job);
  if (stoppedBy) throw stoppedBy;
  const id = open?.id ?? job.candidate;
  const pass = await drive(project, { askedAt: command.at }, ({ payer }) => payer === id);
  return { pass, id, reply: plan.find((step) => step.do === "reply") };
}

/** What would be tried, and what that may cost. It asks the model, runs no case, and writes nothing. */
export async function previewSlimming(project: Project, command: Command) {
  const model = requireModel(project);
  const pass = await reconcile(project, { dryRun: true, candidatesOnly: true });
  const skillAt = findSkillAt(pass, resolveSkill(pass.tree, command.argument).path)!;
  const entry = await readEntryParts(skillAt);
  const { path } = skillAt.skill;
  const bounds = await readCutBounds(pass, path);
  const choice = await chooseCuts(model, skillAt, entry, bounds);
  const { length } = choice.cuts;
  const estimate = length > 0 ? await estimateJob(pass, slimmingJob(pass, path, command), length) : null;
  const changes = applyCuts(entry, choice.cuts);
  return { slimming: { ...choice, tokens: measureTokens(changes[0]), baseline: null }, changes, estimate };
}

function requireModel({ operator: { model } }: Project) {
  if (!model) throw new SkillmendError("no_model", NO_MODEL_TO_SLIM.cause, NO_MODEL_TO_SLIM.remedy);
  return model;
}
