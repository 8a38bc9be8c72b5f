import type { Message } from "../../models/model.ts";
import { SkillmendError } from "../../records/errors.ts";
import type { InputFile } from "../cases/case.ts";
import type { Lab, Version } from "../lab.ts";
import { answerByCommand } from "./command.ts";
import { answerByModel } from "./model.ts";

/** The next answer of the agent under test, with this version of the skill loaded. */
export async function converse(
  lab: Lab,
  version: Version,
  messages: Message[],
  inputs: InputFile[] = [],
): Promise<string> {
  if (lab.agent) return answerByCommand(lab, lab.agent, version, messages, inputs);
  if (lab.model) return answerByModel(lab.model, version, messages, inputs);
  throw new SkillmendError(
    "no_model",
    "There is nothing to run the skill with.",
    "Set SKILLMEND_MODEL or SKILLMEND_AGENT.",
  );
}
