import type { Model, ModelRequest, Role } from "../../src/models/model.ts";

/** Text is sent as it is, anything else as JSON. */
export type Script = Partial<Record<Role, (request: ModelRequest) => unknown>>;

export interface ScriptedModel extends Model {
  requests: ModelRequest[];
}

/** All that a request shows the model. */
export function textOf(request: Pick<ModelRequest, "system" | "messages">): string {
  return [request.system, ...request.messages.map(({ content }) => content)].join("\n");
}

export function scriptedModel(script: Script, id = "scripted/model"): ScriptedModel {
  const requests: ModelRequest[] = [];
  return {
    id,
    requests,
    async complete(request) {
      requests.push(request);
      const reply = script[request.role];
      if (!reply) throw new Error(`The script has no part for the ${request.role}.`);
      const answer = await reply(request);
      const text = typeof answer === "string" ? answer : JSON.stringify(answer);
      return { text, cutOff: false, calls: 1, tokens: Math.ceil((textOf(request).length + text.length) / 4) };
    },
  };
}
