export type Arm = "before" | "after";

export interface CaseRuns {
  aimed: boolean;
  critical: boolean;
  heldOut: boolean;
  modelWritten: boolean;
  /** Written for this evaluation, and not part of the skill's suite. */
  drafted: boolean;
  /** Chosen because the old text failed it, or used to pick the edit. Its gain could be luck that was searched for. */
  selected: boolean;
  /** The old text's earlier runs. They may be stale or spoilt, so they never veto or prove a gain. */
  history: { passes: number; runs: number };
  /** This evaluation's results, in the order asked for. Both start empty. */
  before: boolean[];
  after: boolean[];
  /** Withdrawn: results that were asked for may be missing. */
  dropped?: boolean;
  /** Its runs never open a file that the edit changes, so it needs no more. */
  unaffected?: boolean;
}

export interface Run {
  index: number;
  arm: Arm;
}

/** Append each run's result to its case, or up to `draft` fresh aimed cases to the list, and resume. */
type Request = { run: Run[] } | { draft: number };

export type SequentialTest<Outcome = Verdict> = Generator<Request, Outcome, void>;

export const VERDICT_OF = {
  better: "passed",
  no_regression: "passed",
  no_gain: "failed",
  regression: "failed",
  sag: "failed",
  critical_fails: "failed",
  fault_not_shown: "inconclusive",
  too_few: "inconclusive",
  unclear: "inconclusive",
} as const;

export type Cause = keyof typeof VERDICT_OF;

export interface Verdict {
  verdict: (typeof VERDICT_OF)[Cause];
  cause: Cause;
  /** Indices of the cases that stand against the edit, the worst first. */
  blamed: number[];
  /** Indices of the cases that the edit won. Only `better` says that this is more than luck. */
  fixed: number[];
}

/** What one of the tests holds against an edit. */
export type Objection = Pick<Verdict, "cause" | "blamed">;
