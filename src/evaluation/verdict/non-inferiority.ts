import { testCritical } from "./critical.ts";
import { countFailures, weighCase, type Weighing } from "./margin.ts";
import { countPasses, indexCases, indicesOf, pairOfRuns, type Indexed } from "./runs.ts";
import { VERDICT_OF, type CaseRuns, type Objection, type Run, type SequentialTest, type Verdict } from "./types.ts";

/** A slimming is evaluated at most so often, with one more cut put back each time. Each is a further chance of luck. */
export const MAX_EVALUATIONS = 3;

/** A case counts for a cut if the old text has so many passes before it has so many failures. */
const COUNTS = { passes: 2, failures: 3 };
/** One of a cut's cases must be steady too: on the old text, its passes lead twice its failures by this much. */
const STEADY = { lead: 3, withinRuns: 20 };
/** Ratios of harm. A suspect runs before the others, as it may end the test. Three passes clear a case that covers no cut. */
const HARM = { suspect: 3, cleared: 0.12 };
/** Below this ratio, a flaky case will not come within the margin. */
const HOPELESS = 0.05;
const MAX_RUNS = 80;

type Weighed = Indexed & Weighing;

export function passesWithOldText({ before, dropped }: CaseRuns): boolean {
  return !dropped && countPasses(before) >= COUNTS.passes;
}

/**
 * Tries one cut alone. It chooses, and proves nothing: `regression` if the cut breaks a case, and `unclear` if the old
 * text passes none steadily.
 */
export function* screenCut(cases: readonly CaseRuns[]): SequentialTest {
  const leadOf = ({ runs }: Indexed) => countPasses(runs.before) - 2 * countFailures(runs.before);
  const weighAll = weigherOf(cases);
  for (;;) {
    const all = weighAll();
    const counting = all.filter(({ runs }) => passesWithOldText(runs));
    const harmed = counting.filter(({ standing }) => standing === "harmed");
    if (harmed.length > 0) return conclude({ cause: "regression", blamed: indicesOf(harmed) });
    const run = all.flatMap((each): Run[] => {
      const { index, runs, standing } = each;
      if (counting.includes(each))
        return standing === "open" && !runs.after.includes(true) && canRun(each) ? nextRuns(each) : [];
      return countFailures(runs.before) < COUNTS.failures ? [{ index, arm: "before" }] : [];
    });
    const [best] = counting.sort((a, b) => leadOf(b) - leadOf(a));
    if (run.length > 0) yield { run };
    else if (best && leadOf(best) >= STEADY.lead) return conclude({ cause: "no_regression", blamed: [] });
    else if (!best || leadOf(best) <= -STEADY.lead || best.runs.before.length >= STEADY.withinRuns)
      return conclude({ cause: "unclear", blamed: [] });
    else yield { run: [{ index: best.index, arm: "before" }] };
  }
}

/**
 * Is the shorter text within the margin on the cases that cover its cuts, and harmless to the rest? `covers` has the
 * indices of each cut's cases. Every case is tested by itself, so one that breaks gains nothing from those that pass.
 */
export function* testNonInferiority(cases: readonly CaseRuns[], covers: readonly number[][]): SequentialTest {
  const objection =
    (yield* testMargin(cases, covers)) ??
    (yield* testCritical(cases)) ??
    // A case may have been withdrawn on the way.
    (yield* testMargin(cases, covers));
  return conclude(objection ?? { cause: "no_regression", blamed: [] });
}

function* testMargin(cases: readonly CaseRuns[], covers: readonly number[][]): SequentialTest<Objection | undefined> {
  if (covers.length === 0) return { cause: "unclear", blamed: [] };
  const covering = new Set(covers.flat());
  const weighAll = weigherOf(cases);
  for (;;) {
    const ranked = weighAll().sort((a, b) => b.harm - a.harm);
    const harmed = ranked.filter(({ standing }) => standing === "harmed");
    if (harmed.length > 0) return { cause: "regression", blamed: indicesOf(harmed) };

    // Each cut needs one case within the margin, so where all of its cases look flaky the best one runs on.
    const lastHopes: Weighed[] = [];
    for (const indices of covers) {
      const own = ranked.filter(({ index }) => indices.includes(index)).sort((a, b) => b.kept - a.kept);
      if (own.some(({ standing }) => standing !== "flaky_anyway")) continue;
      if (!own[0] || own[0].kept < HOPELESS || !canRun(own[0])) return { cause: "unclear", blamed: indices };
      if (!lastHopes.includes(own[0])) lastHopes.push(own[0]);
    }
    const open = ranked.filter(
      ({ standing, index, harm }) => standing === "open" && (covering.has(index) || harm > HARM.cleared),
    );
    const spent = open.filter((each) => !canRun(each));
    if (spent.length > 0) return { cause: "unclear", blamed: indicesOf(spent) };
    const suspects = open.filter(({ harm }) => harm > HARM.suspect);
    if (lastHopes.length > 0) yield { run: lastHopes.map(({ index }) => ({ index, arm: "after" })) };
    else if (open.length > 0) yield { run: (suspects.length > 0 ? suspects : open).flatMap(nextRuns) };
    else return undefined;
  }
}

/** Most batches run few cases, so only those are weighed again. */
function weigherOf(cases: readonly CaseRuns[]): () => Weighed[] {
  const known: { count: number; weighed: Weighed }[] = [];
  return () =>
    indexCases(cases).map(({ index, runs }) => {
      const count = runs.before.length + runs.after.length;
      if (known[index]?.count !== count) known[index] = { count, weighed: { index, runs, ...weighCase(runs) } };
      return known[index].weighed;
    });
}

/** A pass speaks for itself. Only failures call for the old text, to see whether that fails too. */
function nextRuns(each: Indexed): Run[] {
  const { before, after } = each.runs;
  return before.length < 3 * countFailures(after) - 2 ? pairOfRuns(each) : [{ index: each.index, arm: "after" }];
}

function canRun({ runs }: Indexed): boolean {
  return runs.after.length < MAX_RUNS;
}

function conclude(found: Objection): Verdict {
  return { verdict: VERDICT_OF[found.cause], ...found, fixed: [] };
}
