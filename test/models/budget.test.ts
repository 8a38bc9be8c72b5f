import { expect, it } from "vitest";
import { Budget } from "../../src/models/budget.ts";
import type { ModelRequest } from "../../src/models/model.ts";
import { scriptedModel } from "../support/scripted-model.ts";

const request: ModelRequest = { role: "agent", system: "s", messages: [], maxOutputTokens: 100 };
const cap = (calls: number, tokens: number) => ({ calls, tokens, setting: "daily" });

it("charges what was spent, not what was reserved", async () => {
  const left = cap(10, 1000);
  const budget = new Budget([left]);
  await budget.pay({ calls: 4, tokens: 900 }, () => Promise.resolve({ calls: 2, tokens: 30 }));
  expect([budget.spent, left]).toEqual([{ calls: 2, tokens: 30 }, cap(8, 970)]);
});

it("counts a part apart, under the same caps", async () => {
  const whole = new Budget([cap(2, 1000)]);
  const pay = (budget: Budget) => budget.pay({ calls: 1, tokens: 9 }, () => Promise.resolve({ calls: 1, tokens: 5 }));
  const part = whole.part();
  await Promise.all([pay(whole), pay(part)]);
  await expect(pay(part)).rejects.toThrow("daily.calls");
  expect([whole.spent.tokens, part.spent]).toEqual([10, { calls: 1, tokens: 5 }]);
});

it("counts a failed call", async () => {
  const budget = new Budget([]);
  await expect(budget.pay({ calls: 4, tokens: 900 }, () => Promise.reject(new Error("down")))).rejects.toThrow("down");
  expect(budget.spent).toEqual({ calls: 1, tokens: 0 });
});

it("keeps concurrent jobs under a cap that they share", async () => {
  const [shared, model] = [cap(3, 1e6), scriptedModel({ agent: () => "ok" })];
  await Promise.allSettled(
    Array.from({ length: 8 }, () => new Budget([cap(9, 1e6), shared]).meter(model).complete(request)),
  );
  expect(model.requests).toHaveLength(3);
});

it.each([
  [cap(9, 100), request, "daily.tokens"],
  [cap(0, 1e6), request, "daily.calls"],
])("refuses before spending, and names the setting", async (left, asked, setting) => {
  const model = scriptedModel({});
  await expect(new Budget([left]).meter(model).complete(asked)).rejects.toThrow(setting);
  expect(model.requests).toEqual([]);
});
