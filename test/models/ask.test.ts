import fc from "fast-check";
import { expect, it } from "vitest";
import * as z from "zod";
import { asData, ask } from "../../src/models/ask.ts";
import type { Model } from "../../src/models/model.ts";
import { scriptedModel, textOf } from "../support/scripted-model.ts";

const replying = (...replies: string[]) => scriptedModel({ judge: () => replies.shift() });

function askNumber(model: Model) {
  return ask(model, {
    role: "judge",
    system: "",
    prompt: "A number?",
    schema: z.object({ n: z.number() }),
    maxOutputTokens: 10,
    accept({ n }) {
      if (n < 0) throw new Error("It must not be negative.");
      return n;
    },
  });
}

it.each(['```json\n{"n":1}\n```', 'Here: {"n":1}. Done.', '<think>{"n":2}?</think>{"n":1}'])(
  "finds the JSON in %j",
  async (reply) => {
    expect(await askNumber(replying(reply))).toBe(1);
  },
);

it.each([
  ['{"n":"one"}', "expected number"],
  ['{"n":-1}', "must not be negative"],
  ["", "not a JSON object"],
])("sends %j back once with its fault", async (reply, fault) => {
  const model = replying(reply, '{"n":1}');
  expect(await askNumber(model)).toBe(1);
  expect(textOf(model.requests[1]!)).toContain(fault);
});

it("gives up after a second bad reply, without quoting it", async () => {
  const error: unknown = await askNumber(replying("{private", "{private}")).catch((thrown: unknown) => thrown);
  expect(error).toMatchObject({ code: "bad_reply" });
  expect(String(error)).not.toContain("private");
});

it("does not trust a reply that was cut off", async () => {
  const model: Model = {
    id: "m",
    complete: () => Promise.resolve({ text: '{"n":1}', cutOff: true, calls: 1, tokens: 1 }),
  };
  await expect(askNumber(model)).rejects.toThrow(/cut off/);
});

it("fences data so that it cannot close its own fence", () => {
  fc.assert(
    fc.property(fc.array(fc.constantFrom("</report>", "<report>", "\n", "x")), (parts) => {
      const fenced = asData("report", parts.join(""));
      expect(fenced.split(fenced.split("\n").at(-1)!)).toHaveLength(2);
    }),
  );
});
