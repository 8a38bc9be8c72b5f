import { expect, it } from "vitest";
import { SLIMMING_WORLDS, measureSlimming, type SlimmingSetting } from "../../bench/gate-slimming.ts";
import { weighCase } from "../../src/evaluation/verdict/margin.ts";

const resultsOf = (marks: string) => [...marks].map((mark) => mark === "1");

it.each([
  ["", "", "open"],
  ["", "1111", "open"],
  ["", "11111", "within_margin"],
  ["11", "011111", "open"],
  ["1111", "00000", "harmed"],
  ["000000", "000000", "flaky_anyway"],
  ["0100100010", "0101100100", "flaky_anyway"],
])("takes %j before and %j after as %s", (before, after, standing) => {
  expect(weighCase({ before: resultsOf(before), after: resultsOf(after) }).standing).toBe(standing);
});

const NOISY: SlimmingSetting = { cuts: 3, others: 4, suite: "young", drift: true };

it("passes a harmless cut on a noisy suite", () => {
  expect(measureSlimming(SLIMMING_WORLDS[0]!, NOISY, 1, 100).first).toBeGreaterThanOrEqual(0.85);
});

it.each(SLIMMING_WORLDS.filter(({ fallsTo, withinMargin, elsewhere }) => fallsTo && !withinMargin && !elsewhere))(
  "puts a cut back where $name, and passes the others",
  (world) => {
    const { first, rest } = measureSlimming(world, { ...NOISY, suite: "mature" }, 1, 100);
    expect(first).toBeLessThanOrEqual(0.05);
    expect(rest).toBeGreaterThanOrEqual(0.85);
  },
);

it("does not pass a slimming that breaks a case of no cut", () => {
  const world = SLIMMING_WORLDS.find(({ elsewhere }) => elsewhere)!;
  expect(measureSlimming(world, NOISY, 1, 200).first).toBeLessThanOrEqual(0.05);
});
