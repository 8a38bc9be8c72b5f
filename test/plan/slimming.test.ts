import { describe, expect, it } from "vitest";
import { planCommands } from "../../src/plan/commands.ts";
import { planGate } from "../../src/plan/gating.ts";
import { planMerges } from "../../src/plan/merging.ts";
import {
  SKILL,
  ago,
  answered,
  approval,
  command,
  one,
  only,
  recordsIn,
  snapshot,
  started,
  table,
  type Given,
} from "../support/snapshot.ts";

const candidate = { slimming: { cuts: [], kept: [], tokens: { before: 2, after: 1 }, baseline: null } };

describe("/skillmend slim", () => {
  const said = (text: string, given: Given = {}): Given => ({ ...given, commands: [command(text)] });
  const pending: Given = { records: [["commands", "comment", "pending"]] };
  table(planCommands, [
    ["is taken up", said("slim `release-notes`\nThanks!"), answered("pending")],
    ["starts its job", said("slim release-notes", pending), [started("slim", { skill: SKILL })]],
    ["needs a skill where there are several", said("slim"), answered("refused", "Name one skill")],
    ["needs one that exists", said("slim nothing"), answered("refused", "Name one skill")],
    ["needs a model", said("slim release-notes", { model: null }), answered("refused", "Set SKILLMEND")],
    ["makes one at a time", said("slim release-notes", one({ candidate })), answered("done", "already")],
    [
      "says why its job stopped",
      said("slim release-notes", { ...pending, failures: [{ timestamp: ago(0) }] }),
      answered("refused", "The model is down."),
    ],
    [
      "tries again on a later command",
      said("slim release-notes", { ...pending, failures: [{ timestamp: ago(2) }] }),
      [started("slim", { skill: SKILL })],
    ],
  ]);
});

describe("a slimming", () => {
  it("waits for a person, however low its risk", () => {
    expect(recordsIn(planGate(snapshot(only({ candidate }))), "receipts")).toMatchObject([
      { decision: "pending_promote", reasons: ["a slimming always waits for a person"] },
    ]);
  });

  it("is evaluated only once the critic has read it", () => {
    const plan = planGate(snapshot(only({ candidate, evaluations: [], ranking: { review: undefined } })));
    expect(plan.flatMap((step) => (step.do === "start" ? step.job.kind : []))).toEqual(["critique"]);
  });

  it.each([
    ["promotion", 0],
    ["adoption", 1],
  ] as const)("with autoMerge and a %s is merged %i times", (kind, count) => {
    const given = one({ candidate, approvals: [approval(kind)] }, { config: { autoMerge: true } });
    expect(planMerges(snapshot(given), { mayMergeAlone: true })).toHaveLength(count);
  });
});
