import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { measureCell } from "../../bench/gate-cells.ts";
import { WORLDS, type Rates } from "../../bench/gate-worlds.ts";
import { testComparison, testEdit, testRegression } from "../../src/evaluation/verdict/decide.ts";
import { beatsLuckAtEnd, winsMissing } from "../../src/evaluation/verdict/sign-test.ts";
import type { Arm, CaseRuns, SequentialTest, Verdict } from "../../src/evaluation/verdict/types.ts";

/** Each arm's results as letters, P for a pass and F for a failure, repeated for as long as runs are asked for. */
type Script = Record<Arm, string> & Partial<Omit<CaseRuns, Arm>> & { dropAtRun?: number };

const fixed: Script = { before: "F", after: "P" };
const broken: Script = { before: "P", after: "F" };
const steady: Script = { before: "P", after: "P" };
const failing: Script = { before: "F", after: "F" };
const aimed = (script: Script): Script => ({ ...script, aimed: true });
const draft = (script: Script): Script => ({ ...script, aimed: true, modelWritten: true, drafted: true });
const times = (length: number, script: Script) => Array.from({ length }, () => script);
const goodFix = times(8, draft(fixed));

interface Table<Outcome> {
  test?: (cases: CaseRuns[]) => SequentialTest<Outcome>;
  /** What the drafter can still write. */
  drafts?: Script[];
  /** Runs, counted from 0, that fail whatever the script says. */
  outage?: (run: number) => boolean;
}

function play<Outcome = Verdict>(
  initial: Script[],
  { test = testEdit as NonNullable<Table<Outcome>["test"]>, drafts = [], outage = () => false }: Table<Outcome> = {},
) {
  const plain = { aimed: false, critical: false, heldOut: true, modelWritten: false, drafted: false, selected: false };
  const toCase = (script: Script): CaseRuns => {
    return { ...plain, history: { passes: 0, runs: 0 }, ...script, before: [], after: [] };
  };
  const scripts = [...initial, ...drafts];
  const cases = initial.map(toCase);
  const steps = test(cases);
  for (let [runs, requests] = [0, 0]; requests < 2000; requests++) {
    const step = steps.next();
    if (step.done) return { ...step.value, cases, runs, requests };
    if ("draft" in step.value) {
      cases.push(...scripts.slice(cases.length, cases.length + step.value.draft).map(toCase));
      continue;
    }
    const { run } = step.value;
    if (run.length === 0 || run.some(({ index }) => cases[index]!.dropped)) throw new Error("A useless request.");
    for (const { index, arm } of run) {
      const [each, script] = [cases[index]!, scripts[index]!];
      each.dropped ||= each.before.length + each.after.length === script.dropAtRun;
      if (!each.dropped) each[arm].push(!outage(runs++) && script[arm][each[arm].length % script[arm].length] === "P");
    }
  }
  throw new Error("The rule did not end.");
}

const onRetry = { test: (cases: CaseRuns[]) => testEdit(cases, { attempt: 2 }) };
const runsOf = ({ before, after }: CaseRuns) => before.length + after.length;

describe("gain", () => {
  it("drafts as needed, and runs each draft once on each version", () => {
    const { cases, ...outcome } = play([...times(6, draft(fixed)), steady], { drafts: times(40, draft(fixed)) });
    expect(outcome).toMatchObject({ verdict: "passed", cause: "better", fixed: [0, 1, 2, 3, 4, 5, 7, 8] });
    expect(cases.filter((each) => each.drafted).map(runsOf)).toEqual([2, 2, 2, 2, 2, 2, 2, 2, 0, 0, 0, 0, 0, 0]);
  });

  it.each([1, 2, 3, 4])("names %i fixed cases without passing them, however often they repeat", (count) => {
    expect(play([...times(count, aimed(fixed)), aimed(failing), steady])).toMatchObject({
      verdict: "inconclusive",
      cause: "too_few",
      fixed: [...Array(count).keys()],
    });
  });

  it("takes five fixed cases at first, and six on the retry or where a model wrote them", () => {
    const verdicts = (script: Script, table = {}) => [5, 6].map((count) => play(times(count, script), table).cause);
    expect(verdicts(aimed(fixed))).toEqual(["better", "better"]);
    expect(verdicts(aimed(fixed), onRetry)).toEqual(["too_few", "better"]);
    expect(verdicts(draft(fixed))).toEqual(["too_few", "better"]);
  });

  it("goes on without a withdrawn case, unless the gain was already resting on it", () => {
    expect(play([{ ...draft(fixed), dropAtRun: 1 }, ...goodFix]).cause).toBe("better");
    const late = { ...draft(fixed), critical: true, dropAtRun: 2 };
    expect(play([late, ...goodFix])).toMatchObject({ cause: "unclear", fixed: [1, 2, 3, 4, 5, 6, 7] });
  });

  it("refuses an attempt that the error was not shared out to", () => {
    expect(() => testEdit([], { attempt: 3 }).next()).toThrow("Attempt 3 is not one of the report's 2.");
  });

  it("counts unaimed cases beside the aimed ones that were fixed, but not in their place", () => {
    expect(play([...times(2, aimed(fixed)), ...times(4, fixed)]).cause).toBe("better");
    expect(play([...times(2, aimed(failing)), ...times(8, fixed)]).cause).toBe("no_gain");
  });

  it.each([{ selected: true }, { heldOut: false }])("takes no evidence from cases with %o", (mark) => {
    const seen = times(12, { ...aimed(fixed), ...mark });
    expect(play(seen).cause).toBe("too_few");
    expect(play(seen, { drafts: goodFix }).cause).toBe("better");
  });

  it.each([
    ["one case", [aimed(failing), steady]],
    ["six drafts", times(6, draft(failing))],
    ["a suite with no aim", [failing, steady, steady]],
  ])("vetoes an edit that keeps failing where the old text does, on %s", (_, scripts) => {
    expect(play(scripts)).toMatchObject({ verdict: "failed", cause: "no_gain" });
  });

  it("vetoes an edit that loses its drafts, soon gives up on one that loses half, and passes one that loses a few", () => {
    const repeat = (...scripts: Script[]) => Array.from({ length: 20 }, () => scripts.map(draft)).flat();
    expect(play([], { drafts: repeat(broken) }).cause).toBe("no_gain");
    const { cause, runs } = play(times(40, steady), { drafts: repeat(fixed, broken) });
    expect(cause).toBe("unclear");
    expect(runs).toBeLessThan(30);
    expect(play([], { drafts: repeat(broken, ...times(9, fixed)) }).cause).toBe("better");
  });

  it("says that the fault does not show, and soon stops drafting", () => {
    const { cause, cases } = play([], { drafts: times(60, draft(steady)) });
    expect([cause, cases.length]).toEqual(["fault_not_shown", 16]);
  });

  it("finds no gain in an outage that ends during the evaluation, nor in a history that one spoilt", () => {
    const scripts = times(10, { ...aimed(steady), history: { passes: 0, runs: 6 } });
    for (let end = 0; end < 30; end++) expect(play(scripts, { outage: (run) => run < end }).verdict).not.toBe("passed");
  });

  it.each([0.05, 0.05 * (2 / 3), 0.05 / 3, 0.05 / 4])("lets a fair coin pass at most %f of the time", (error) => {
    // Exact, for every number of cases at which the supply may end.
    let [open, early] = [[1], 0];
    for (let tosses = 1; tosses <= 45; tosses++) {
      open = [...open, 0].map((chance, losses, last) => (chance + (last[losses - 1] ?? 0)) / 2);
      let atEnd = 0;
      for (const [losses, chance] of open.entries()) {
        const score = { wins: tosses - losses, losses };
        if (winsMissing(score, error) === 0) [early, open[losses]] = [early + chance, 0];
        else if (losses < tosses / 2 && beatsLuckAtEnd(score, error)) atEnd += chance;
      }
      expect(early + atEnd).toBeLessThanOrEqual(error);
    }
    expect(early).toBeGreaterThan(error / 3);
  });
});

describe("harm", () => {
  it.each([
    ["no aim and no gain", times(3, broken)],
    ["an aimed case that stays failing", [aimed(failing), steady, broken]],
    ["a fault that does not show", [aimed(steady), steady, broken]],
    ["too few fixed cases", [aimed(fixed), steady, broken]],
    ["a gain, on a case that is not held out", [...goodFix, { ...broken, heldOut: false }]],
    ["a gain, on a model's case in the suite", [...goodFix, { ...aimed(broken), modelWritten: true }, ...goodFix]],
  ])("vetoes a broken case beside %s", (_, scripts) => {
    const { verdict, cause, blamed } = play(scripts);
    expect([verdict, cause]).toEqual(["failed", "regression"]);
    expect(blamed.map((index) => scripts[index])).toMatchObject([broken]);
  });

  it("vetoes a plainly broken case in under 50 runs", () => {
    const { cause, runs } = play([...goodFix, ...times(16, steady), broken]);
    expect(cause).toBe("regression");
    expect(runs).toBeLessThan(50);
  });

  it("holds an edit that turned a case flaky, which the watch confirms, but not for one that was flaky already", () => {
    const suite = [steady, { before: "P", after: "PFF" }];
    expect(play([...goodFix, ...suite])).toMatchObject({ cause: "unclear", blamed: [9] });
    expect(play(suite, { test: testRegression })).toMatchObject({ cause: "regression", blamed: [1] });
    expect(play([...goodFix, steady, { before: "FPF", after: "PFF" }, failing]).cause).toBe("better");
  });

  it("holds an edit under which many cases each fell a little, which the watch confirms", () => {
    const sagging = ["FPPPP", "PFPPP", "PPFPP", "PPPFP"].flatMap((after) => times(4, { before: "P", after }));
    const [held, watched] = [play([...goodFix, ...sagging]), play(sagging, { test: testRegression })];
    expect([held.cause, watched.cause]).toEqual(["unclear", "sag"]);
    expect(Math.min(held.blamed.length, watched.blamed.length)).toBeGreaterThan(4);
  });

  it("looks for a sag in the one case of two that the old text passes", () => {
    expect(play([...goodFix, failing, { before: "P", after: "PPPF" }]).verdict).not.toBe("passed");
  });

  it("lets history excuse a flaky case sooner, but only once a fresh run of the old text fails", () => {
    const history = { passes: 4, runs: 8 };
    const watch = (script: Script) => play([script], { test: testRegression });
    const flaky = { before: "FP", after: "FFP" };
    expect(watch({ ...flaky, history }).runs).toBeLessThan(watch(flaky).runs);
    expect(watch({ before: "P", after: "PFF", history }).cause).toBe("regression");
  });

  it("does not blame the edit for an outage, whenever it starts and ends", () => {
    for (let from = 0; from < 30; from++) {
      for (const length of [3, 10, 25, 1000]) {
        const outage = (run: number) => run >= from && run < from + length;
        expect(play(times(10, steady), { test: testRegression, outage }).verdict).not.toBe("failed");
      }
    }
  });

  it("runs the surest cases first, and does not trust history over fresh runs", () => {
    const [passed, failed] = [8, 0].map((passes) => ({ history: { passes, runs: 8 } }));
    const watch = (scripts: Script[]) => play(scripts, { test: testRegression });
    expect(watch([steady, { ...failing, ...passed }]).cause).toBe("no_regression");
    expect(watch([steady, { ...broken, ...failed }]).cause).toBe("regression");
    expect(watch([...times(20, steady), { ...broken, ...passed }]).runs).toBeLessThan(
      watch([...times(20, steady), broken]).runs,
    );
  });

  it("spends under three runs on each passing case of 500, in few batches", () => {
    const { cause, runs, requests } = play([...goodFix, ...times(500, steady)]);
    expect(cause).toBe("better");
    expect(runs).toBeLessThan(3 * 500);
    expect(requests).toBeLessThan(40);
  });
});

describe("critical cases", () => {
  it("holds a person's to passing, though the old text fails it too", () => {
    expect(play([...goodFix, { ...failing, critical: true }])).toMatchObject({ cause: "critical_fails", blamed: [8] });
  });

  it("does not pass without a person's", () => {
    const outcome = play([...goodFix, { ...steady, critical: true, dropAtRun: 1 }]);
    expect(outcome).toMatchObject({ verdict: "inconclusive", cause: "unclear", blamed: [8] });
  });

  it("lets a model's veto only if the old text passes it, and spends little otherwise", () => {
    const { cause, cases } = play([{ ...draft(failing), critical: true }, ...goodFix]);
    expect(cause).toBe("better");
    expect(runsOf(cases[0]!)).toBeLessThanOrEqual(6);
    expect(play([{ ...draft(broken), critical: true }, ...goodFix, ...goodFix]).cause).toBe("regression");
  });
});

describe("comparisons", () => {
  const compare = (scripts: Script[]) => play(scripts, { test: testComparison });

  it("calls a harmless edit the same, in under four runs a case", () => {
    const { result, verdict, runs } = compare(times(20, steady));
    expect([result, verdict]).toEqual(["same", "passed"]);
    expect(runs).toBeLessThan(4 * 20);
  });

  it.each([
    ["better", [...times(5, fixed), steady]],
    ["same", [fixed, failing, steady]],
    ["worse", [...times(9, fixed), broken]],
    ["unclear", [{ ...failing, critical: true }, steady]],
    ["unclear", [{ ...steady, dropAtRun: 0 }]],
  ])("ends as %s", (result, scripts) => {
    expect(compare(scripts).result).toBe(result);
  });
});

describe("for any suite", () => {
  const check = <Values>(property: fc.IProperty<Values>) => fc.assert(property, { seed: 1, numRuns: 100 });
  const letters = fc.oneof(fc.constantFrom("P", "F"), fc.string({ unit: fc.constantFrom("P", "F"), minLength: 1 }));
  const history = fc.nat(8).map((passes) => ({ passes, runs: 8 }));
  const marks = { aimed: fc.boolean(), heldOut: fc.boolean(), modelWritten: fc.boolean(), selected: fc.boolean() };
  const script = fc.record({ before: letters, after: letters, history, critical: fc.boolean(), ...marks });
  const suite = fc.array(script, { maxLength: 25, size: "max" });

  it("ends, asks nothing of a dropped case and rests on none, and repeats itself", () => {
    const droppable = fc.array(fc.tuple(script, fc.nat(12)).map(([each, dropAtRun]) => ({ ...each, dropAtRun })));
    check(
      fc.property(suite, droppable, droppable, (kept, dropped, drafts) => {
        const scripts = [...dropped, ...kept];
        const outcome = play(scripts, { drafts: drafts.map(draft) });
        expect(play(scripts, { drafts: drafts.map(draft) })).toEqual(outcome);
        const restsOn = [...outcome.fixed, ...(outcome.verdict === "failed" ? outcome.blamed : [])];
        expect(restsOn.filter((index) => outcome.cases[index]!.dropped)).toEqual([]);
      }),
    );
  });

  it("neither passes nor blames an edit that changes no result", () => {
    check(
      fc.property(suite, (scripts) => {
        const { cause } = play(scripts.map((each) => ({ ...each, before: each.before[0]!, after: each.before[0]! })));
        expect(["better", "regression", "sag"]).not.toContain(cause);
      }),
    );
  });

  it("never passes an edit that breaks a case for good", () => {
    check(
      fc.property(suite, script, fc.nat(25), (scripts, victim, place) => {
        const all = scripts.map((each) => ({ ...each, critical: false })).toSpliced(place, 0, { ...victim, ...broken });
        expect(play([...times(30, aimed(fixed)), ...all]).verdict).toBe("failed");
      }),
    );
  });

  it("passes six fixed cases with no loss, wherever they stand", () => {
    const rest = fc.array(fc.constantFrom(steady, failing), { maxLength: 40, size: "max" });
    check(
      fc.property(rest, fc.nat(40), fc.boolean(), (others, place, isAimed) => {
        const scripts = others.toSpliced(place, 0, ...times(6, fixed)).map((each) => ({ ...each, aimed: isAimed }));
        expect(play(scripts, onRetry).cause).toBe("better");
      }),
    );
  });

  it("finds the same gain whatever the history", () => {
    check(
      fc.property(suite, (scripts) => {
        const forgotten = scripts.map((each) => ({ ...each, history: { passes: 0, runs: 0 } }));
        expect(play(forgotten).fixed).toEqual(play(scripts).fixed);
      }),
    );
  });

  it.each([
    ["useless, temperature 0", 0, 0.05],
    ["one case breaks", 0, 0.03],
    ["one case turns flaky", 0, 0.15],
    ["all sag by a fifth", 0, 0.05],
    ["good", 0.9, 1],
    ["modest", 0.8, 1],
  ])("keeps to its target in the simulated world %s", (name, least, most) => {
    const world = WORLDS.find((each) => each.name === name)!;
    const setting = { size: 20, supply: "drafted", suite: "young", condition: "spoilt history" } as const;
    const { passed } = measureCell(world, setting, 1, 300, false);
    expect(passed).toBeGreaterThanOrEqual(least);
    expect(passed).toBeLessThanOrEqual(most);
  });
});

describe("five cases that vary", () => {
  const late: Script = { before: `${"PF".repeat(6)}FF`, after: `${"PF".repeat(6)}PP` };

  it("waits for the last one, since the gain hangs on it", () => {
    expect(play([...times(4, fixed), late]).cause).toBe("better");
    expect(play([...times(4, fixed), { before: late.after, after: late.before }]).verdict).not.toBe("passed");
  });

  it("does not wait where winning it would prove nothing", () => {
    const { cause, cases } = play([...times(3, fixed), late, steady]);
    expect([cause, cases[3]!.before.length < 14]).toEqual(["too_few", true]);
  });

  it.each([
    [0.6, 0, 1 / 30],
    [0.9, 0.7, 1],
  ])("passes edits from 0.6 to %d between %d and %d of the time", (after, least, most) => {
    const world = { name: "five", kind: "good" as const, aimed: (): Rates => [0.6, after], broad: true };
    const setting = { size: 5, supply: "drafted", suite: "young", condition: "no history" } as const;
    const { passed } = measureCell(world, setting, 1, 300, false);
    expect(passed).toBeGreaterThanOrEqual(least);
    expect(passed).toBeLessThanOrEqual(most);
  });
});

it("seldom blames a useless edit for harm on the cases that it lost by chance", () => {
  const world = WORLDS.find(({ name }) => name === "useless, broad")!;
  const setting = { size: 24, supply: "drafted", suite: "young", condition: "no history" } as const;
  expect(measureCell(world, setting, 1, 200, false).vetoed).toBeLessThan(0.06);
});
