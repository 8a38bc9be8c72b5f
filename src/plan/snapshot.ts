import type { Config } from "../base/config.ts";
import type { Parsed } from "../base/errors.ts";
import type { Files, TextChange } from "../base/files.ts";
import type { Spend } from "../base/spend.ts";
import type { Example } from "../evaluation/run-record.ts";
import type { Problem } from "../evidence/problem.ts";
import type { Issue, Overview, Pull } from "../forge/forge.ts";
import { isOpen, type CandidateView } from "../ledger/candidates.ts";
import type { EvidenceStatus } from "../ledger/evidence.ts";
import type { Content, Stored } from "../ledger/kinds.ts";
import type { LedgerIndex } from "../ledger/ledger.ts";
import type { Binding, StoredChange } from "../ledger/records/candidate.ts";
import type { Evidence } from "../ledger/records/evidence.ts";
import type { Outbox, Trial } from "../ledger/records/trial.ts";
import type { Review } from "../ledger/records/work.ts";
import type { Inspection } from "../propose/inspect.ts";
import type { PlanFile, TrialRequest } from "../trials/plan-file.ts";
import type { Command } from "./command.ts";

export interface PassOptions {
  /** A periodic pass, which also looks at what was merged earlier. */
  sweep?: boolean;
  /** Read and route feedback, and neither propose nor merge. */
  recordOnly?: boolean;
  /** When a person started this work. Whatever failed before then is tried again at once. */
  askedAt?: string;
}

/** What is read of a project before its configuration. */
export interface Facts {
  now: Date;
  options: PassOptions;
  /** The login under which skillmend writes. */
  self: string;
  /** People watch its forge, so pull requests are capped and a dashboard is kept. */
  hosted: boolean;
  /** The id of the model that plays the roles. */
  model: string | null;
  /** Names whatever answers and judges cases. */
  runner: string | null;
  /** The agent has the user's own rights, outside any sandbox. */
  agentOnHost: boolean;
  overview: Overview;
  branches: ReadonlyMap<string, string>;
  /** Somebody has these checked out, or the forge has refused to move them. */
  immovable: ReadonlySet<string>;
  /** The default branch. */
  tree: Files & { commit: string };
  ledger: LedgerIndex;
}

/** All that a rule may know. It includes whatever has been planned so far in the pass. */
export interface Snapshot extends Facts {
  config: Config;
  /** Those that are active, or that a report, a command or a changed skill calls for. */
  candidates: ReadonlyMap<string, LiveCandidate>;
  /** Skills that have changed since their merged candidates were last looked for, with what to remember them by. */
  changedSkills: { skill: string; version: string; candidates: string[] }[];
  reports: OpenReport[];
  evidence: OpenEvidence[];
  /** Evidence of one problem, for each skill that has some which needs an answer. */
  groups: Member[][];
  /** Those of maintainers, oldest first, whether or not they are done. */
  commands: Command[];
  trials: TrialView[];
  /** `shown` has the keys of the open ones that need nothing. Its record is outdated once one of those has changed. */
  personsPulls: { live: PersonsPull[]; shown: string[]; isOutdated?: boolean };
  /** Requests that no trial has come of. */
  trialRequests: { issue: Issue; request: Parsed<TrialRequest> | null }[];
  /** By the job's key. */
  failures: ReadonlyMap<string, Stored<"failures">[]>;
}

/** A candidate's records, with what git and the forge say of it now. */
export interface LiveCandidate extends CandidateView {
  pull: Pull | null;
  revertPull: Pull | null;
  /** This version was made in this pass, so nobody has seen it. */
  isUnseen: boolean;
  /** Of its skill on the default branch. `null` once that is gone. */
  skillHash: string | null;
  /** What a result about it would hold for. `null` unless it is open and can be laid over the default branch. */
  binding: Binding | null;
  /** Drafted cases wait to join its commit. */
  lacksCases: boolean;
  /** Branch protection wants its branch up to date, and it is not. */
  mustBeUpdated: boolean;
  /** How its pull request was merged, until that is recorded. `watched` is its skill's last watch. */
  merged: { commit: string; changes: StoredChange[]; isAsGated: boolean; watched: Content<"watches"> | null } | null;
  /** What a maintainer said as they closed its pull request. */
  closingReason: string | null;
  /** One of the issues that it came from is open, though no list of open issues shows it. */
  hasUnlistedReport: boolean;
  /** Whether its merged edit is on the default branch. It is `lost` where history no longer shows the merge either. */
  presence: "present" | "changed" | "undone" | "lost" | null;
}

/** An open issue that is, or may be, feedback. */
export interface OpenReport {
  issue: Issue;
  /** Its subject in the ledger. */
  key: string;
  text: { title: string; body: string; followUps: string[] };
  /** Of the reporter's own words. */
  wordsHash: string;
  /** When an outsider last changed those words. It is read only where that may have been after a command. */
  editedAt: string | null;
  reporter: string;
  /** Outsiders who have commented on it, while it needs more reporters. */
  seconders: string[];
  /** Its title, redacted, where a dashboard may show it. */
  shownTitle: string;
  byMaintainer: boolean;
  /** What kind of finding it is, where skillmend itself opened it. */
  finding: string | null;
  /** Labelled, from the form, or asked for: it gets an answer even if it turns out to be no feedback. */
  solicited: boolean;
  /** A maintainer's own request. */
  isOwnRequest: boolean;
  requests: Stored<"requests">[];
  /** The latest reading. `null` until there is one. */
  record: Stored<"reports"> | null;
  /** What the rules make of a text that is new and within its reporter's cap. */
  reading: { evidence: Evidence[]; isInDoubt: boolean } | null;
}

export interface OpenEvidence extends EvidenceStatus {
  report: OpenReport;
  /** Its problem's place in the report. */
  index: number;
  views: LiveCandidate[];
  /** The report's present text has not been read yet. */
  isStale: boolean;
}

export type Member = OpenEvidence & { problem: Problem };

/** An open pull request that is not a candidate. */
export interface PersonsPull {
  pull: Pull;
  /** Changes with whatever its check and its comment depend on. */
  key: string;
  skills: Inspection[];
  /** How many skills it changes, where it is too large to read. */
  unread: number;
  /** Why its changes could not be read. */
  failure: string | null;
  review: Review | null;
  /** A maintainer's, on a branch that only maintainers can push to. */
  isTrusted: boolean;
  /** It has a review comment, though it changes no skill now. */
  hasComment: boolean;
}

export interface TrialView {
  trial: Trial;
  issue: Issue | null;
  pull: Pull | null;
  /** While it waits for the planner. `null` also where no maintainer made it. */
  request: Parsed<TrialRequest> | null;
  /** Its plan, as it has just reached the default branch. */
  approved: { commit: string; blob: string; plan: Parsed<{ skill: string; hours: number[] }> } | null;
}

export interface ShownEdit {
  changes: TextChange[];
  example: Example | null;
  issues: Pick<Issue, "number" | "title">[];
  /** What was seen of the fault before the edit. */
  reproduction?: string;
}

/** What is read only to be shown on the forge. */
export interface Details {
  /** By candidate. */
  edits: ReadonlyMap<string, ShownEdit>;
  /** By candidate: the closed issues of one that was reverted. */
  closedReports: ReadonlyMap<string, number[]>;
  /** By evidence: the lines that already say what it asks for. */
  quotations: ReadonlyMap<string, string>;
  /** By the command's id. */
  replies: ReadonlyMap<string | null, string>;
  /** Those of people's pull requests, by blob. */
  examples: ReadonlyMap<string, Example | null>;
  /** By trial. `filed` has the number of each finding's issue, once it has one. */
  trials: ReadonlyMap<string, { plan: Parsed<PlanFile> | null; outbox: Outbox | null; filed: (number | null)[] }>;
  latestVetoes: CandidateView[];
  spend: (Spend & { day: string }) | null;
  /** The failures of the jobs that are not due again yet, by key. */
  stalled: ReadonlyMap<string, string>;
  hasJobs: boolean;
  /** Nothing has been merged in this pass yet. */
  mayMergeAlone: boolean;
}

export function openCandidates({ candidates }: Snapshot): LiveCandidate[] {
  return [...candidates.values()].filter(isOpen);
}

export function activeCandidates({ candidates }: Snapshot): LiveCandidate[] {
  return [...candidates.values()].filter(({ state }) => !state.settled);
}

/** Its branch holds a person's commits, or cannot be moved. */
export function isHeld({ immovable }: Facts, { execution }: CandidateView): boolean {
  return execution.pushed_by_person || immovable.has(execution.branch ?? "");
}

export function isAdmitted({ ledger }: Facts, { id }: { id: string }): boolean {
  return ledger.count("admissions", id) > 0;
}
