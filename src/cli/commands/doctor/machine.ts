import { answerByCommand } from "../../../evaluation/runners/command.ts";
import { git } from "../../../git/command.ts";
import { Budget } from "../../../models/budget.ts";
import type { Message } from "../../../models/model.ts";
import { readOperator, type Environment } from "../../../projects/operator.ts";
import type { Files } from "../../../records/files.ts";
import { findSkills } from "../../../skills/catalog.ts";
import { printProgress } from "../../terminal.ts";
import type { Outcome } from "./finding.ts";

const GREETING: Message[] = [{ role: "user", content: "Reply with the one word OK, and do nothing else." }];

export async function examineGit(): Promise<Outcome> {
  const said = await git(".", ["version"]).catch(() => "");
  const [version, major, minor] = /(\d+)\.(\d+)\S*/.exec(said) ?? [];
  const remedy = "Install git 2.31 or later.";
  if (!version) return ["failed", `git cannot be run. ${remedy}`];
  const isRecent = Number(major) > 2 || (Number(major) === 2 && Number(minor) >= 31);
  return isRecent ? ["ok", `Version ${version}.`] : ["failed", `Version ${version} is too old. ${remedy}`];
}

export async function examineModel(env: Environment): Promise<Outcome> {
  const { model } = await readOperator(env);
  if (!model) {
    return ["note", "None is set here, so edits come only from what reports spell out. For more, set SKILLMEND_MODEL."];
  }
  const reply = await model.complete({
    role: "agent",
    system: "You are an assistant.",
    messages: GREETING,
    maxOutputTokens: 16,
  });
  // A model that reasons first can spend so few tokens without a word.
  if (reply.text.trim() || reply.cutOff) return ["ok", `${model.id} answered.`];
  return ["failed", `${model.id} gave an empty answer. Check that SKILLMEND_MODEL names a chat model.`];
}

export async function examineAgent(env: Environment, files: Files | null): Promise<Outcome> {
  if (!env.SKILLMEND_AGENT?.trim()) return ["note", "SKILLMEND_AGENT is not set, so the model, if any, runs cases."];
  const operator = await readOperator({ ...env, SKILLMEND_MODEL: undefined });
  const [skill] = files ? findSkills(files).values() : [];
  if (!files || !skill) return ["unchecked", "There is no skill to try SKILLMEND_AGENT with."];
  const results = { get: () => undefined, set: () => undefined };
  const lab = { ...operator, budget: new Budget([]), results, onProgress: printProgress };
  const answer = await answerByCommand(lab, env.SKILLMEND_AGENT, { files, skill }, GREETING, []);
  if (answer.trim()) return ["ok", "SKILLMEND_AGENT answered."];
  return ["failed", "SKILLMEND_AGENT printed nothing. It must read a prompt on stdin and print its answer."];
}
