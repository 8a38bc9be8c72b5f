import { expect, it } from "vitest";
import type * as z from "zod";
import { configSchema } from "../../src/base/config.ts";
import { hashOf, idOf } from "../../src/base/ids.ts";
import type { Issue, Pull } from "../../src/forge/forge.ts";
import { OPEN, tagOfState } from "../../src/ledger/candidates.ts";
import { KINDS, envelopeSchema, type Content, type Kind, type Stored } from "../../src/ledger/kinds.ts";
import type { LedgerIndex } from "../../src/ledger/ledger.ts";
import type { Binding, CriticReview } from "../../src/ledger/records/candidate.ts";
import type { Evidence, Proposal } from "../../src/ledger/records/evidence.ts";
import type { Trial } from "../../src/ledger/records/trial.ts";
import type { Command } from "../../src/plan/command.ts";
import { planGate } from "../../src/plan/gating.ts";
import type { Details, LiveCandidate, Member, OpenReport, Snapshot, TrialView } from "../../src/plan/snapshot.ts";
import type { Plan } from "../../src/plan/steps.ts";
import { tagOfTrial } from "../../src/trials/records.ts";
import { memoryFiles } from "./memory-files.ts";
import { NOTES, SKILLS } from "./skills.ts";

export const NOW = new Date("2027-03-01T09:00:00Z");
export const DAY = 24 * 60;
export const ago = (minutes: number) => new Date(+NOW - minutes * 60_000).toISOString();

export const SELF = "skillmend[bot]";
const MODEL = "scripted/model";
export const SKILL = "skills/release-notes";
export const ID = "c0ffee0001";
export const OTHER_ID = "c0ffee0002";
export const TRIAL_ID = "7e57ab1e01";
/** The default branch's commit, the candidate's, and one that nobody has gated. */
export const TIP = "a".repeat(40);
export const HEAD = "b".repeat(40);
export const PUSHED = "d".repeat(40);
export const BRANCH = `skillmend/release-notes-${ID}`;
export const REVERT = { branch: `skillmend/revert-1-${ID}`, head: "e".repeat(40), proof: null };
export const MERGE = { commit: "f".repeat(40), changes: [], bypassed_gate: false };
export const BINDING: Binding = { before: "skill", after: "edited", cases: "cases", policy: "policy", model: MODEL };
const ADDED_LINE = "- List breaking changes first.\n";

type Overrides<K extends Kind> = Partial<Content<K>> & { timestamp?: string };

/** A record as the ledger would give it back. Unless it says otherwise, it is an hour old. */
export function stored<K extends Kind>(kind: K, content: Content<K> & { timestamp?: string }): Stored<K> {
  const { schema, stage, next_step } = KINDS[kind];
  const envelope = envelopeSchema.parse({
    ...{ version: 1, run_id: "run", timestamp: content.timestamp ?? ago(60), stage, status: "success" },
    ...{ truth_anchor: { commit: TIP, subject: "" }, next_step, next_owner: "none" },
  });
  return { ...envelope, ...schema.parse(content) } as Stored<K>;
}

export function review(given: Partial<CriticReview> = {}): CriticReview {
  const findings = { unread: [], objections: [], claims: [] };
  return { model: MODEL, failure: null, risk: "low", reason: "One clear rule.", lines: 1, ...findings, ...given };
}

const REASONS = {
  passed: `Better on 6 of the 8 cases run on both versions, with ${MODEL}.`,
  failed: `No better on 6 cases aimed at the problem, with ${MODEL}.`,
  inconclusive: `The gain cannot be told from noise with ${MODEL}. Add cases that show the fault.`,
  error: "The model is down.",
  none: "",
};

export function evaluation(given: Overrides<"evaluations"> = {}) {
  const { verdict = "passed" } = given;
  const aimed = { id: "removed-flag", type: "normal", critical: false, aimed: true, model_written: true } as const;
  const tallies = { before: { passes: 0, runs: 3 }, after: { passes: verdict === "passed" ? 3 : 1, runs: 3 } };
  return stored("evaluations", {
    ...{ verdict, reason: REASONS[verdict], supplied: false, runs: 48, not_run: [] },
    ...{ cases: [{ ...aimed, held_out: true, ...tallies }], binding: BINDING, calls: 120, tokens: 90_000 },
    ...{ paused: false, ...given },
  });
}

/** By default, for the candidate as `candidate()` makes it. */
export function approval(kind: Content<"approvals">["kind"], given: Overrides<"approvals"> = {}) {
  const version = { head: HEAD, fingerprint: "edit", skill_hash: BINDING.before };
  return stored("approvals", { kind, by: "maintainer", ...version, ...given });
}

export function issue(given: Partial<Issue> = {}): Issue {
  return {
    ...{ number: 1, url: "https://example.invalid/1", author: "maintainer", labels: [], state: "open" },
    ...{ title: "release-notes buries breaking changes", body: "Expected: List breaking changes first." },
    ...{ createdAt: ago(60), updatedAt: ago(60), ...given },
  };
}

export function pull(given: Partial<Pull> = {}): Pull {
  const git = { branch: BRANCH, base: "main", head: HEAD, mergeCommit: null };
  return { ...issue({ number: 2, author: SELF, body: "" }), ...git, ...given };
}

type Versioned = "candidate" | "ranking" | "execution" | "state" | "pull";
export type CandidateParts = Partial<Omit<LiveCandidate, Versioned | "evaluation">> & {
  candidate?: Overrides<"candidates">;
  ranking?: Overrides<"rankings">;
  execution?: Overrides<"executions">;
  state?: Overrides<"states">;
  pull?: Partial<Pull> | null;
};

/** A low-risk, reviewed and proven edit with an open pull request. It has no receipt until it is `gated`. */
export function candidate({ id = ID, ...given }: CandidateParts = {}): LiveCandidate {
  const branch = `skillmend/release-notes-${id}`;
  const { receipt = null, evaluations = [evaluation()] } = given;
  const rubric = { clarity: 1, correctness: 1, maintainability: 1 };
  return {
    ...{ id, receipt, evaluations, evaluation: evaluations[(receipt?.evaluation ?? 0) - 1] ?? null },
    ...{ approvals: [], revertPull: null },
    ...{ isUnseen: false, skillHash: BINDING.before, binding: BINDING, lacksCases: false, mustBeUpdated: false },
    ...{ merged: null, closingReason: null, hasUnlistedReport: false, presence: null, ...given },
    candidate: stored("candidates", {
      ...{ id, title: "List breaking changes first", proposed_change_summary: 'Adds one rule under "Structure".' },
      ...{ rationale: "Readers miss breaking changes.", skill: SKILL, targets: [NOTES], category: "docs" },
      ...{ risk_level: "low", risk_reasons: ["only adds prose"], mechanical: false, description_changed: false },
      ...{ proposer: "model", evidence: ["evidence-1"], issues: [1], from_maintainers: true, vouched: true },
      ...{ attempt: 1, problem_key: "problem", one_of_several: false, fingerprint: "edit", cause: "proposed" },
      ...given.candidate,
    }),
    ranking: stored("rankings", {
      ...{ rank: 1, score: 1, score_components: { heuristic_score: 1, rubric, risk_penalty: 0 } },
      ...{ recommendation: "accept_for_execution", reasoning: "It is small and of low risk." },
      ...{ not_checked: ["its effect on other skills"], growth: { added: 31, allowed: 600 }, review: review() },
      ...given.ranking,
    }),
    execution: stored("executions", {
      ...{ branch, head: HEAD, base: TIP, skill_hash: BINDING.before, changed_lines: 1, pushed_by_person: false },
      ...{ changes: [{ path: NOTES, mode: "100644", before: "old", after: "new" }], ...given.execution },
    }),
    state: stored("states", { ...OPEN, ...given.state }),
    pull: given.pull === null ? null : pull({ branch, ...given.pull }),
  };
}

type ReportParts = Partial<OpenReport> & { number?: number };
export const OUTSIDER = { reporter: "visitor", byMaintainer: false, isOwnRequest: false } satisfies ReportParts;

export function problem(given: Partial<Evidence> = {}): Evidence {
  return {
    ...{ id: "evidence-1", skill: SKILL, file: NOTES, kind: "user_correction", severity: "medium" },
    ...{ outcome: "waiting", note: null, choices: [], text_hash: "text", wish_hash: "wish", ...given },
  };
}

/** A maintainer's own feedback issue, which has been read as it stands with a model set. */
export function report({ number = 1, ...given }: ReportParts = {}): OpenReport {
  const { reporter = "maintainer" } = given;
  const { title, body } = issue();
  const text = { title, body, followUps: [] };
  const read = { issue: number, url: null, reporter, text_hash: hashOf(text, true), evidence: [problem()] };
  return {
    ...{ issue: issue({ number, author: reporter }), key: idOf("issue", number), text, wordsHash: "words" },
    ...{ editedAt: null, reporter, byMaintainer: true, finding: null, solicited: true, isOwnRequest: true },
    ...{ seconders: [], shownTitle: title },
    ...{ requests: [], record: stored("reports", read), reading: null, ...given },
  };
}

/** A maintainer's `/skillmend propose`, for the words with this hash. */
export function request(text_hash = "words", timestamp = ago(30)) {
  return stored("requests", { by: "maintainer", text_hash, comment: null, timestamp });
}

export function proposal(given: Partial<Proposal> = {}) {
  const answer = { outcome: "proposed", note: null, lines: null, retry_of: null } as const;
  return stored("proposals", { text_hash: "text", wish_hash: "wish", candidates: [ID], ...answer, ...given });
}

export interface EvidenceParts {
  report?: ReportParts;
  evidence?: Partial<Evidence>;
  /** Oldest first. All but the first are further tries. */
  proposals?: Stored<"proposals">[];
  isStale?: boolean;
}

function member({ proposals = [], isStale = false, ...given }: EvidenceParts, views: Snapshot["candidates"]): Member {
  const own = report(given.report);
  const evidence = problem({ id: `evidence-${own.issue.number}`, ...given.evidence });
  const [proposal = null] = proposals;
  const { outcome, note } = proposal ?? evidence;
  const candidates = proposals.flatMap((one) => one.candidates);
  const words = { summary: own.text.title, expected: null, observed: null, text: own.text.body };
  return {
    ...{ evidence, outcome, note, proposal, proposals, candidates, report: own, index: 0, isStale },
    views: candidates.map((id) => views.get(id)!),
    problem: { ...evidence, ...words, skillHint: null, fileHint: null, changes: [] },
  };
}

/** A maintainer's comment of a minute ago on the candidate's pull request, such as `reject Too strict.` */
export function command(text: string, given: Partial<Command> = {}): Command {
  const [verb = "", ...words] = text.split(" ");
  const where = { thread: 2, candidate: ID, pull: pull(), comment: 1 };
  return { id: "comment", verb, argument: words.join(" "), by: "maintainer", at: ago(1), ...where, ...given };
}

export type TrialParts = Partial<Omit<TrialView, "trial">> & { trial?: Partial<Trial> };

/** One that was just requested, on issue 7. */
export function trial(given: TrialParts = {}): TrialView {
  const record = KINDS.trials.schema.parse({
    ...{ id: TRIAL_ID, skill: SKILL, state: "planning", issue: 7, branch: null, approval: null, due: [] },
    ...{ file: `.skillmend/trials/release-notes-${TRIAL_ID}.yaml`, asked_at: null, reason: null, settled: false },
    ...given.trial,
  });
  return { issue: issue({ number: 7 }), pull: null, request: null, approved: null, ...given, trial: record };
}

type Entry = [kind: Kind, subject: string, tag?: string];

function indexOf(entries: Entry[]): LedgerIndex {
  const ofKind = (wanted: Kind) => entries.filter(([kind]) => kind === wanted);
  const tags = (kind: Kind, wanted: string) => ofKind(kind).flatMap(([, one, tag = ""]) => (one === wanted ? tag : []));
  return {
    subjects: (kind) => [...new Set(ofKind(kind).map(([, subject]) => subject))],
    count: (kind, subject) => tags(kind, subject).length,
    tag: (kind, subject) => tags(kind, subject).at(-1),
    tags,
  };
}

type Built = "config" | "candidates" | "evidence" | "trials" | "branches" | "immovable" | "failures";
export type Given = Partial<Omit<Snapshot, Built>> & {
  config?: z.input<typeof configSchema>;
  candidates?: CandidateParts[];
  /** All of one problem. Their reports are the snapshot's. */
  evidence?: EvidenceParts[];
  trials?: TrialParts[];
  /** Over the usual skills. */
  files?: Record<string, string>;
  /** Over those that the candidates' records name. `null` deletes one. */
  branches?: Record<string, string | null>;
  immovable?: string[];
  /** Open pull requests that are no candidate's. */
  pulls?: Pull[];
  /** Further files of the ledger. */
  records?: Entry[];
  /** Of every job, whatever its key. */
  failures?: Overrides<"failures">[];
};

/** A repository on GitHub with a model and the default configuration. A candidate with a pull request was admitted. */
export function snapshot(given: Given = {}): Snapshot {
  const { files, pulls = [], records = [], ...rest } = given;
  const views = (given.candidates ?? []).map((parts) => candidate(parts));
  const candidates = new Map(views.map((view) => [view.id, view]));
  const evidence = (given.evidence ?? []).map((parts) => member(parts, candidates));
  const trials = (given.trials ?? []).map((parts) => trial(parts));
  const heads = views.flatMap(({ execution, state }) => [execution, ...(state.revert ? [state.revert] : [])]);
  const branches = Object.entries({
    main: TIP,
    ...Object.fromEntries(heads.map(({ branch, head }) => [branch ?? "", head])),
    ...given.branches,
  }).filter((entry): entry is [string, string] => Boolean(entry[1]));
  const ledger = indexOf([
    ...views.flatMap(({ id, state, pull }): Entry[] => [
      ["candidates", id],
      ["states", id, tagOfState(state, SKILL, NOW)],
      ...(pull ? [["admissions", id, String(Date.parse(pull.createdAt))] satisfies Entry] : []),
    ]),
    ...trials.map(({ trial }): Entry => ["trials", trial.id, tagOfTrial(trial)]),
    ...records,
  ]);
  const open = [...views.flatMap(({ pull }) => (pull?.state === "open" ? pull : [])), ...pulls];
  const failure = { code: "model_unavailable", message: "The model is down.", timestamp: ago(1) };
  const failures = given.failures?.map((one) => stored("failures", { ...failure, ...one }));
  return {
    ...{ now: NOW, options: {}, self: SELF, hosted: true, model: MODEL, runner: MODEL, agentOnHost: false, ledger },
    overview: { defaultBranch: "main", readOnly: false, issues: [], pulls: open, commands: [] },
    tree: { ...memoryFiles({ ...SKILLS, ...files }), commit: TIP },
    reports: [...new Map(evidence.map(({ report }) => [report.key, report])).values()],
    groups: [evidence.filter(({ evidence, isStale }) => evidence.outcome === "waiting" && !isStale)],
    ...{
      changedSkills: [],
      commands: [],
      trialRequests: [],
      personsPulls: { live: [], shown: [] },
      ...rest,
      candidates,
      evidence,
      trials,
    },
    config: configSchema.parse(given.config ?? {}),
    branches: new Map(branches),
    immovable: new Set(given.immovable),
    failures: Object.assign(new Map(), { get: () => failures }),
  };
}

/** The contents of a plan's records of one kind. */
export function recordsIn<K extends Kind>(plan: Plan, kind: K, subject?: string): Content<K>[] {
  return plan.flatMap((step) =>
    step.do === "record" && step.kind === kind && (subject ?? step.subject) === step.subject
      ? [step.content as Content<K>]
      : [],
  );
}

/** The same, with the receipts and states that a rule plans for its candidates. */
export function applied(rule: (snapshot: Snapshot) => Plan, given: Given): Given {
  const plan = rule(snapshot(given));
  const candidates = given.candidates?.map((parts): CandidateParts => {
    const { id = ID } = parts;
    const planned = recordsIn(plan, "receipts", id).at(-1);
    const receipt = planned ? stored("receipts", planned) : (parts.receipt ?? null);
    const state = recordsIn(plan, "states", id).at(-1) ?? parts.state;
    return { ...parts, receipt, state };
  });
  return { ...given, candidates };
}

export const gated = (given: Given) => applied(planGate, given);

export const only = (parts: CandidateParts, given: Given = {}): Given => ({ ...given, candidates: [parts] });

/** One candidate, as it stands after the gate. */
export const one = (parts: CandidateParts = {}, given: Given = {}) => gated(only(parts, given));

/** What has happened to the only candidate since it was gated. */
export function since(given: Given, parts: CandidateParts): Given {
  return { ...given, candidates: [{ ...given.candidates?.[0], ...parts }] };
}

export function details({ candidates }: Snapshot, given: Partial<Details> = {}): Details {
  const changes = [{ path: NOTES, before: SKILLS[NOTES]!, after: SKILLS[NOTES] + ADDED_LINE }];
  return {
    edits: new Map([...candidates.keys()].map((id) => [id, { changes, example: null, issues: [issue()] }])),
    ...{ closedReports: new Map(), quotations: new Map(), replies: new Map(), examples: new Map(), trials: new Map() },
    ...{ latestVetoes: [], spend: null, stalled: new Map(), hasJobs: false, mayMergeAlone: true, ...given },
  };
}

type AnyRule = (snapshot: Snapshot, details: Details) => Plan;

export function planOf(rule: AnyRule, given: Given, shown: Partial<Details> = {}): Plan {
  const seen = snapshot(given);
  return rule(seen, details(seen, shown));
}

export type Row = [title: string, given: Given, steps: object[], shown?: Partial<Details>];

/** One test for each row. The plan must have exactly these steps, each with at least the fields that are named. */
export function table(rule: AnyRule, rows: Row[]): void {
  for (const [title, given, steps, shown] of rows)
    it(title, () => expect(planOf(rule, given, shown)).toMatchObject(steps));
}

export const saying = (words: string) => expect.stringContaining(words) as string;
export const recorded = (kind: Kind, content: object = {}) => ({ do: "record", kind, content });
export const started = (kind: string, job: object = {}) => ({ do: "start", job: { kind, ...job } });
export const built = (kind: string, build: object = {}) => ({ do: "build", build: { kind, ...build } });
export const deleted = (branch: string) => ({ do: "move", branch, to: null });
export const commented = (thread: number, words: string) => ({ do: "comment", thread, body: saying(words) });

/** The record that keeps a command from being carried out twice, and its reply. */
export function answered(result: Content<"commands">["result"], words = "") {
  return [recorded("commands", { result }), { do: "reply", result, reply: saying(words) }];
}
