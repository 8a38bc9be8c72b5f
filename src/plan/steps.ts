import type { Check, Issue, Pull } from "../forge/forge.ts";
import { marker } from "../forge/markers.ts";
import type { BranchUpdate } from "../git/repository.ts";
import type { Content, Kind } from "../ledger/kinds.ts";
import type { RecordOptions } from "../ledger/ledger.ts";
import type { Command, Reply } from "./command.ts";
import { isRetryDue } from "./retry.ts";
import type { Facts, Snapshot } from "./snapshot.ts";

/** What should happen, in order. It is plain data: a rule returns one, and only the engine acts on it. */
export type Plan = Step[];

/** Once a step fails, those whose first `about` is among its own are left for the next pass. */
export type Step = { about?: string[] } & (
  | { do: "record"; kind: Kind; subject: string; content: unknown; envelope: RecordOptions }
  | ({ do: "move" } & BranchUpdate)
  /** Done within the pass, since it needs no model. */
  | { do: "build"; build: Build }
  | { do: "start"; job: Job }
  /** A job that failed, and is not due again yet. */
  | { do: "stall"; job: Job; failure: string }
  | ({ do: "reply"; command: Command } & Reply)
  | ForgeStep
);

/** What the forge should show. Only the difference from what it does show is written. */
export type ForgeStep =
  /** `body` starts with the marker that names the comment. */
  | { do: "comment"; thread: number; body: string }
  | ({ do: "pull"; branch: string; pull: Pull | null; isOpen: boolean } & PullText)
  /** A check that has one of the conclusions in `unless` stays as it is. */
  | { do: "check"; commit: string; check: Check; unless?: readonly Check["conclusion"][] }
  /** One open issue of a kind, or none. */
  | { do: "notice"; kind: string; text: IssueText | null }
  /** An issue, unless one with the marker that starts its body was ever opened. */
  | ({ do: "file"; labels: string[] } & IssueText)
  | { do: "issue"; number: number; state: Issue["state"] }
  /** `refusal` marks the comment that says that this very merge was refused. `obstacle` is one that is known already. */
  | { do: "merge"; candidate: string; pull: Pull; refusal: string; obstacle: string | null };

type IssueText = Pick<Issue, "title" | "body">;
/** The title is set once: after that it is the maintainers' to change. With no `body`, the description stays. */
type PullText = { title: string; body: string | null; labels: string[] };

/** Work that reads blobs or writes commits. */
export type Build =
  | { kind: "rebuild" | "reassess"; candidates: string[] }
  | { kind: "propose"; assignments: Assignment[] }
  | { kind: "rebase"; candidate: string; command: Command | null }
  | { kind: "revert" | "reopen"; candidate: string; command: Command };

/** One problem for the proposer. */
export interface Assignment {
  skill: string;
  /** The evidence whose words it reads. The first leads. */
  sources: string[];
  /** All the evidence that the answer is for. */
  members: string[];
  wellSupported: boolean;
  /** The candidate whose evaluation failed, for a further try. */
  retry: string | null;
}

/** Slow work whose result is missing. No pass waits for it. */
export type Job = JobHeader &
  (
    | { kind: "route"; report: string }
    | { kind: "propose"; assignment: Assignment }
    | { kind: "critique" | "evaluate"; candidate: string }
    | { kind: "revise"; candidate: string; command: Command }
    | { kind: "slim"; candidate: string; skill: string; command: Command }
    | { kind: "review"; pull: number; skill: string; asked: string | null }
    | { kind: "watch"; skill: string; version: string }
    | { kind: "trial"; trial: string; step: "plan" | "converse" | "analyse" | Command }
  );

export interface JobHeader {
  /** The same for the same work, in any process. */
  key: string;
  description: string;
  /** Whose cap it is paid from: a candidate, or the like. */
  payer: string;
  /** The skill whose cases it runs. */
  skill?: string;
}

export function record<K extends Kind>(kind: K, subject: string, content: Content<K>, envelope?: RecordOptions): Step {
  return { do: "record", kind, subject, content, envelope: envelope ?? {} };
}

export const build = (work: Build): Step => ({ do: "build", build: work });
export const comment = (thread: number, body: string): Step => ({ do: "comment", thread, body });

export function moveBranch({ branches }: Facts, branch: string, to: string | null): Step {
  return { do: "move", branch, from: branches.get(branch) ?? null, to };
}

/** Only if it is still at `head`, and can be moved. */
export function deleteBranch(facts: Facts, branch: string | null, head: string | null | undefined): Plan {
  const isUntouched = branch && head && facts.branches.get(branch) === head && !facts.immovable.has(branch);
  return isUntouched ? [moveBranch(facts, branch, null)] : [];
}

/** Starts a job, unless it failed too recently. `askedAt` holds the times at which a person asked for it. */
export function start({ failures, now, options }: Snapshot, job: Job, askedAt: readonly string[] = []) {
  const earlier = failures.get(job.key) ?? [];
  const last = earlier.at(-1);
  // A model that twice talked nonsense will do so again, so only a person's word buys another try.
  const time = last?.code === "bad_reply" ? new Date(0) : now;
  const isDue = isRetryDue(earlier, time, [...askedAt, options.askedAt ?? ""]);
  return last && !isDue ? { do: "stall" as const, job, failure: last.message } : { do: "start" as const, job };
}

/** The record is why a command is carried out only once. */
export function answer(command: Command, reply: Reply): Plan {
  const { id, verb, by, thread } = command;
  const content = { head: null, ...reply, verb: verb.slice(0, 20), by, thread };
  const records = id === null ? [] : [record("commands", id, content, { tag: reply.result })];
  return [...records, { do: "reply", command, ...reply }];
}

export const done = (command: Command, reply: string) => answer(command, { result: "done", reply });
export const refuse = (command: Command, reply: string) => answer(command, { result: "refused", reply });

/** What skillmend finds by itself is filed as feedback, once, and the ordinary loop takes it from there. */
export function fileFinding({ config }: Snapshot, identity: [kind: string, key: string], { title, body }: IssueText) {
  const marked = `${marker("finding", ...identity)}\n${body}`;
  return { do: "file" as const, title, body: marked, labels: [config.feedback.label] };
}

export function about(subjects: string[], plan: Plan): Plan {
  return plan.map((step) => ({ ...step, about: subjects }));
}
