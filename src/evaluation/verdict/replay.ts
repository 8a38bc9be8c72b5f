export type Arm = "before" | "after";

/** One case with its results so far, in order. */
export interface CaseRuns {
  aimed: boolean;
  critical: boolean;
  heldOut: boolean;
  before: boolean[];
  after: boolean[];
}

type Cause = "better" | "no_gain" | "regression" | "no_regression" | "critical_fails" | "fault_not_shown" | "unclear";

export interface Run {
  index: number;
  arm: Arm;
}

export interface Verdict {
  verdict: "passed" | "failed" | "inconclusive";
  cause: Cause;
  /** The case to blame. */
  index?: number;
}

export type Step = { run: Run[] } | Verdict;

/** A case as a test sees it: with the results asked for so far, and no others. */
export interface SeenCase extends CaseRuns {
  index: number;
}

/** Yields each batch of runs it needs, and resumes with their results added to its cases. */
export type SequentialTest<Outcome = Verdict> = Generator<Run[], Outcome, void>;

export function pairOfRuns({ index }: { index: number }): Run[] {
  return [
    { index, arm: "before" },
    { index, arm: "after" },
  ];
}

/**
 * Plays a test from the start on the recorded results, up to its verdict or the first batch that lacks some.
 * So no state is kept, and runs made for a later test cannot reopen or bias an earlier one.
 */
export function replay(cases: readonly CaseRuns[], start: (seen: SeenCase[]) => SequentialTest): Step {
  const seen = cases.map(({ aimed, critical, heldOut }, index): SeenCase => {
    return { index, aimed, critical, heldOut, before: [], after: [] };
  });
  const test = start(seen);
  for (;;) {
    const step = test.next();
    if (step.done) return step.value;
    const missing: Run[] = [];
    for (const run of step.value) {
      const results = seen[run.index]![run.arm];
      const result = cases[run.index]![run.arm][results.length];
      if (result === undefined) missing.push(run);
      else results.push(result);
    }
    if (missing.length > 0) return { run: missing };
  }
}
