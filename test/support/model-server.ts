import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import type { Message, ModelRequest, Role } from "../../src/models/model.ts";
import { messageOf } from "../../src/base/errors.ts";
import { scriptedModel, type Script } from "./scripted-model.ts";

/** How each role's system prompt starts. */
const OPENINGS: Record<Role, RegExp> = {
  router: /^A user reports a problem/,
  proposer: /^You (?:improve an agent skill|revise a pending edit|shorten an agent skill)/,
  critic: /^You (?:review one edit|check claims|look for boundaries)/,
  examiner: /^You (?:write|match) test cases/,
  agent: /^You are an assistant/,
  judge: /^You grade/,
  planner: /^You plan a trial/,
  "virtual-user": /^You play a user/,
  analyst: /^You analyse/,
};

interface Chat {
  messages: (Message | { role: "system"; content: string })[];
  max_tokens: number;
}

/** A script behind an OpenAI-compatible address on loopback. `env` points skillmend at it. It keeps no process alive. */
export async function startModelServer(script: Script) {
  const model = scriptedModel(script);
  const complete = async (chat: Chat) => {
    const { text, tokens, toolCalls } = await model.complete(requestOf(chat));
    const tool_calls = toolCalls?.map(({ id, name, input }) => ({
      id,
      type: "function",
      function: { name, arguments: JSON.stringify(input) },
    }));
    const choices = [
      { message: { role: "assistant", content: text, tool_calls }, finish_reason: toolCalls ? "tool_calls" : "stop" },
    ];
    return { choices, usage: { prompt_tokens: tokens, completion_tokens: 0 } };
  };
  const server = createServer((request, response) => {
    const send = (status: number, body: unknown) =>
      response.writeHead(status, { "content-type": "application/json", connection: "close" }).end(JSON.stringify(body));
    json(request)
      .then((chat) => complete(chat as Chat))
      .then(
        (reply) => send(200, reply),
        // A status that the client does not retry.
        (error) => send(404, { error: { message: messageOf(error) } }),
      );
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return { env: { SKILLMEND_MODEL: "compatible/scripted", SKILLMEND_MODEL_URL: url }, requests: model.requests };
}

function requestOf({ messages, max_tokens }: Chat): ModelRequest {
  const system = messages.find(({ role }) => role === "system")?.content ?? "";
  const role = (Object.keys(OPENINGS) as Role[]).find((one) => OPENINGS[one].test(system));
  if (!role) throw new Error("No role is known by that system prompt.");
  return { role, system, messages: messages.filter((one) => one.role !== "system"), maxOutputTokens: max_tokens };
}
