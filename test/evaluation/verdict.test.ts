import fc from "fast-check";
import { describe, expect, it } from "vitest";
import {
  decideNextRegressionStep,
  decideNextStep,
  type Arm,
  type CaseRuns,
} from "../../src/evaluation/verdict/decide.ts";

/** Each arm's results as letters, P for a pass and F for a failure, repeated for as long as runs are asked for. */
type Script = Record<Arm, string> & Partial<Omit<CaseRuns, Arm>>;

const fixed: Script = { before: "F", after: "P" };
const broken: Script = { before: "P", after: "F" };
const steady: Script = { before: "P", after: "P" };
const failing: Script = { before: "F", after: "F" };
const aimed = (script: Script): Script => ({ ...script, aimed: true });
const times = (length: number, script: Script) => Array.from({ length }, () => script);
const goodFix = times(3, aimed(fixed));

function play(scripts: Script[], decide = decideNextStep, runsPerBatch = Infinity) {
  const cases = scripts.map((script): CaseRuns => {
    return { aimed: false, critical: false, heldOut: true, ...script, before: [], after: [] };
  });
  for (let batches = 0; batches < 2000; batches++) {
    const step = decide(cases);
    if ("verdict" in step) return { ...step, cases, batches };
    for (const { index, arm } of step.run.slice(0, runsPerBatch)) {
      const [results, letters] = [cases[index]![arm], scripts[index]![arm]];
      results.push(letters[results.length % letters.length] === "P");
    }
  }
  throw new Error("The rule did not end.");
}

describe("gain", () => {
  it("passes three fixed cases on six pairs, and runs each other case twice", () => {
    const { cases, ...outcome } = play([...goodFix, steady]);
    expect(outcome).toMatchObject({ verdict: "passed", cause: "better" });
    expect(cases.map(({ before, after }) => `${before.length}+${after.length}`)).toEqual(["2+2", "2+2", "2+2", "0+2"]);
  });

  it.each([steady, failing])("passes one fixed aimed case beside two that stay $before", (other) => {
    expect(play([aimed(other), aimed(other), aimed(fixed)]).verdict).toBe("passed");
  });

  it("finds up to three fixed cases wherever they stand in a suite with none aimed", () => {
    for (const count of [1, 2, 3]) {
      for (let size = 4; size <= 20; size++) {
        for (let place = 0; place <= size - count; place++) {
          expect(play(times(size - count, steady).toSpliced(place, 0, ...times(count, fixed))).verdict).toBe("passed");
        }
      }
    }
  });

  it("gets through the ties of the largest suite in few batches", () => {
    const { verdict, batches } = play([...times(499, steady), fixed]);
    expect(verdict).toBe("passed");
    expect(batches).toBeLessThan(20);
  });

  it("fails an edit that leaves the aimed cases failing, without running the rest", () => {
    const outcome = play([...times(3, aimed(failing)), fixed]);
    expect(outcome).toMatchObject({ verdict: "failed", cause: "no_gain" });
    expect(outcome.cases[3]).toMatchObject({ before: [], after: [] });
  });

  it("does not veto on a lone case's first few failures", () => {
    expect(play([aimed({ before: "F", after: "FFFPPPPPPP" })]).verdict).toBe("passed");
  });

  it("is inconclusive when the baseline passes every aimed case", () => {
    const outcome = play([...times(3, aimed(steady)), fixed]);
    expect(outcome).toMatchObject({ verdict: "inconclusive", cause: "fault_not_shown" });
  });

  it("is inconclusive when a gain is too rare to show", () => {
    const outcome = play(times(3, aimed({ before: "F", after: "PFFFFFFF" })));
    expect(outcome).toMatchObject({ verdict: "inconclusive", cause: "unclear" });
  });

  it("is inconclusive without cases", () => {
    expect(play([]).verdict).toBe("inconclusive");
  });
});

describe("regression", () => {
  it.each([
    ["beside a fix", [...goodFix, broken]],
    ["that is not held out", [...goodFix, { ...broken, heldOut: false }]],
    ["where the fault does not show", [...times(3, aimed(steady)), broken]],
    ["in a suite that the baseline passes", [...times(3, steady), broken]],
  ])("blames a broken case %s", (_, scripts) => {
    expect(play(scripts)).toMatchObject({ verdict: "failed", cause: "regression", index: 3 });
  });

  it.each([
    ["one stray failure", { before: "P", after: "FPPPPPPP" }],
    ["a case that failed already", failing],
    ["a case that is flaky on both arms", { before: "PF", after: "FFPP" }],
  ])("forgives %s", (_, script) => {
    expect(play([...goodFix, script]).verdict).toBe("passed");
  });

  it("neither passes nor vetoes on a suspicion that stays unsettled", () => {
    const unsettled = { before: "P", after: "PFF" };
    expect(play([...goodFix, unsettled])).toMatchObject({ verdict: "inconclusive", cause: "unclear", index: 3 });
    expect(play([...goodFix, unsettled], decideNextRegressionStep).verdict).toBe("passed");
  });

  it("watches for regressions alone after a merge", () => {
    const watch = (scripts: Script[]) => play(scripts, decideNextRegressionStep);
    expect(watch([steady, broken])).toMatchObject({ verdict: "failed", cause: "regression", index: 1 });
    expect(watch([steady, { ...failing, critical: true }])).toMatchObject({
      verdict: "passed",
      cause: "no_regression",
    });
  });
});

describe("critical cases", () => {
  it.each([
    ["FPPPPPPPPP", { verdict: "passed", cause: "better" }],
    ["F", { verdict: "failed", cause: "critical_fails", index: 3 }],
    ["PPF", { verdict: "inconclusive", cause: "unclear", index: 3 }],
  ])("judges one whose results go %s", (after, expected) => {
    expect(play([...goodFix, { before: "F", after, critical: true }])).toMatchObject(expected);
  });
});

describe("any suite", () => {
  const flags = { aimed: fc.boolean(), critical: fc.boolean(), heldOut: fc.boolean() };
  const suitesOf = (maxLength: number) => {
    const letters = fc.string({ unit: fc.constantFrom("P", "F"), minLength: 1, maxLength });
    const script = fc.oneof(fc.record({ ...flags, before: letters, after: letters }), fc.constant(aimed(fixed)));
    return fc.array<Script>(script, { maxLength: 10 });
  };
  const [noisy, deterministic] = [suitesOf(10), suitesOf(1)];
  const holds = (suites: typeof noisy, check: (scripts: Script[]) => void) =>
    fc.assert(fc.property(suites, check), { numRuns: 300 });

  it("ends, with the same verdict and runs when results come one at a time", () => {
    holds(noisy, (scripts) => {
      for (const decide of [decideNextStep, decideNextRegressionStep]) {
        expect({ ...play(scripts, decide, 1), batches: 0 }).toEqual({ ...play(scripts, decide), batches: 0 });
      }
    });
  });

  it("never passes without held-out runs on both arms, and two passes or the baseline for every case", () => {
    holds(noisy, (scripts) => {
      const { verdict, cases } = play(scripts);
      if (verdict !== "passed") return;
      expect(cases.some((each) => each.heldOut && each.before.includes(false) && each.after.includes(true))).toBe(true);
      expect(cases.every((each) => each.before.length > 0 || each.after.filter(Boolean).length >= 2)).toBe(true);
    });
  });

  it("never passes when only cases that are not held out differ", () => {
    holds(noisy, (scripts) => {
      const tied = scripts.map((each) => (each.heldOut === false ? each : { ...each, after: each.before }));
      expect(play([...tied, ...times(3, { ...aimed(fixed), heldOut: false })]).verdict).not.toBe("passed");
    });
  });

  it("fails a deterministic agent that breaks any case", () => {
    holds(deterministic, (scripts) => {
      const breaks = scripts.some(({ before, after }) => before === "P" && after === "F");
      if (breaks) expect(play(scripts).verdict).toBe("failed");
      expect(play(scripts, decideNextRegressionStep).verdict).toBe(breaks ? "failed" : "passed");
    });
  });
});
