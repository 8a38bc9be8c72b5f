import * as z from "zod";
import { SkillmendError, messageOf } from "../base/errors.ts";
import { hashOf } from "../base/ids.ts";
import type { Message, Model, Role } from "./model.ts";

interface Question<Reply, Result> {
  role: Role;
  system: string;
  /** Goes before the prompt, and is cached, since later questions will start with it too. */
  opening?: string;
  prompt: string;
  schema: z.ZodType<Reply>;
  maxOutputTokens: number;
  /** Turns a well-formed reply into the result, or throws what is wrong with it. */
  accept: (reply: Reply) => Result | Promise<Result>;
}

/** Output tokens for a long reply, which nearly every model allows. A hosted model is given more. */
export const ROOM_TO_THINK = 8000;
const MOST_OUTPUT_TOKENS = 64_000;

/** Asks for JSON. A bad reply is sent back once with its error; a second one is a `bad_reply` error. */
export async function ask<Reply, Result>(model: Model, question: Question<Reply, Result>): Promise<Result> {
  const { role, schema } = question;
  let { maxOutputTokens } = question;
  const system = `${question.system}\n\nReply with one JSON object and nothing else.`;
  const opening = question.opening ? `${question.opening}\n\n` : "";
  const messages: Message[] = [
    { role: "user", content: opening + question.prompt, ...(opening && { repeated: opening.length }) },
  ];
  for (let attempt = 1; ; attempt++) {
    const reply = await model.complete({ role, system, messages: [...messages], schema, maxOutputTokens });
    try {
      if (reply.cutOff) throw new Error("The reply was cut off: it must be shorter.");
      return await question.accept(schema.parse(parseJson(reply.text)));
    } catch (error) {
      const fault = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
      if (attempt === 2) {
        const cause = `The model's reply as ${role} was unusable twice: ${fault.replace(/\s+/g, " ").slice(0, 300)}${fault.length > 300 ? "…" : ""}`;
        throw new SkillmendError("bad_reply", cause, "Try again, or set a stronger SKILLMEND_MODEL.");
      }
      const allowed = Math.max(maxOutputTokens, model.leastOutputTokens ?? 0);
      if (reply.cutOff) maxOutputTokens = Math.max(allowed, Math.min(4 * allowed, MOST_OUTPUT_TOKENS));
      messages.push(
        { role: "assistant", content: reply.text || "(nothing)", native: reply.native },
        { role: "user", content: `That reply cannot be used.\n${fault}\nSend the whole JSON object again, mended.` },
      );
    }
  }
}

/** Models wrap JSON in fences, prose or a thinking block even when told not to. */
function parseJson(reply: string): unknown {
  const text = reply.trimStart().startsWith("<think>") ? reply.slice(reply.indexOf("</think>")) : reply;
  try {
    return JSON.parse(text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1));
  } catch {
    // JSON.parse's own message quotes the reply, and this one may be stored.
    throw new Error("It is not a JSON object.");
  }
}

/** Fences text that a model must read as data. It cannot hold its own hash, so it cannot close the fence. */
export function asData(name: string, text: string): string {
  const tag = text.includes(`</${name}`) ? `${name}-${hashOf(text)}` : name;
  return `<${tag}>\n${text}\n</${tag}>`;
}
