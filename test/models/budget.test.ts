import { expect, it } from "vitest";
import { configSchema } from "../../src/base/config.ts";
import { describeSpend } from "../../src/base/spend.ts";
import { Budget } from "../../src/models/budget.ts";
import type { ModelRequest } from "../../src/models/model.ts";
import { scriptedModel } from "../support/scripted-model.ts";

const request: ModelRequest = { role: "agent", system: "s", messages: [], maxOutputTokens: 100 };
const cap = (calls: number, tokens: number) => ({ calls, tokens, setting: "daily" });

it("charges what was spent, not what was reserved", async () => {
  const left = cap(10, 1000);
  const budget = new Budget([left]);
  await budget.pay({ calls: 4, tokens: 900 }, () => Promise.resolve({ calls: 2, tokens: 30 }));
  expect([budget.spent, left]).toMatchObject([{ calls: 2, tokens: 30 }, cap(8, 970)]);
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

it.each([
  [
    { ...cap(0, 900), cap: { calls: 55, tokens: 1000 }, resetsOn: "2027-03-02" },
    "The work stopped at the cap of 55 model calls a day, with 55 spent. Raise daily.calls in .github/skillmend.yml on the default branch, or wait until the cap starts again on 2027-03-02 at 00:00 UTC.",
  ],
  [
    { ...cap(9, 50), cap: { calls: 9, tokens: 2000 } },
    "The work stopped at the cap of 2,000 tokens, with 1,950 spent. Going on could take 101 more. Raise daily.tokens in .github/skillmend.yml on the default branch.",
  ],
])("gives the numbers of a cap that is reached", async (left, message) => {
  await expect(new Budget([left]).meter(scriptedModel({})).complete(request)).rejects.toMatchObject({ message });
});

it("tells of a request before it is sent, and again when its cost is known", async () => {
  const [budget, told] = [new Budget([]), [] as unknown[]];
  budget.onChange = () => void told.push(budget.committed);
  await budget.pay({ calls: 1, tokens: 900 }, () => (told.push("sent"), Promise.resolve({ calls: 1, tokens: 30 })));
  expect(told).toEqual([{ calls: 1, tokens: 900 }, "sent", { calls: 1, tokens: 30 }]);
});

it("counts a cached token as a tenth against a cap, and whole in what was spent", async () => {
  const left = cap(10, 1000);
  const budget = new Budget([left]);
  await budget.pay({ calls: 1, tokens: 900 }, () => Promise.resolve({ calls: 1, tokens: 830, cached: 800 }));
  expect([left.tokens, describeSpend(budget.spent)]).toEqual([890, "1 model call and 830 tokens (800 cached, 30 not)"]);
});

it.each([
  [{}, 20, { calls: 2000, tokens: 4_000_000 }],
  [{}, 300, { calls: 12_000, tokens: 24_000_000 }],
  [{ calls: 2000 }, 300, { calls: 2000, tokens: 24_000_000 }],
  [{ calls: 0, tokens: 9 }, 500, { calls: 0, tokens: 9 }],
])("lets only a default cap grow with the suite: %j and %i cases", (perCandidate, cases, expected) => {
  const { budget: caps } = configSchema.parse({ budget: { perCandidate } });
  const [candidate, day] = [caps.perCandidate, caps.perDay].map((given) => ({ ...given, setting: "" }));
  const budget = new Budget([candidate!, day!]);
  for (const size of [cases, cases, 1]) budget.allowFor(size);
  expect([candidate, day]).toMatchObject([expected, caps.perDay]);
});
