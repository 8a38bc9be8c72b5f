import { SkillmendError } from "../base/errors.ts";
import { renderDiff } from "../base/text/diff.ts";
import type { PassResult } from "../engine/pass.ts";
import type { Project } from "../engine/project.ts";
import { readLines } from "../engine/read/details.ts";
import { readById } from "../engine/read/facts.ts";
import { readCandidates, type CandidateView } from "../ledger/candidates.ts";
import { readEdit } from "../ledger/changes.ts";
import { findWaiting } from "../plan/proposals.ts";
import { documentOf, readAccount, type Account } from "./document.ts";
import { isHarvested } from "./filing.ts";
import type { Globals } from "./session.ts";
import { printAccount, type Extras } from "./summary.ts";
import { paintDiff, printJson } from "./terminal.ts";

interface Subjects {
  reports?: string[];
  ids?: string[];
  /** Evidence that the ledger does not hold. */
  unrecorded?: Account["evidence"];
  /** Further fields for `--json`. */
  fields?: object;
}

/** Prints what a pass did about some reports and candidates, and fails if it refused a command. */
export async function reportPass(pass: PassResult, { json, dryRun }: Globals & { dryRun?: boolean }, about: Subjects) {
  const asked = await readAccount(pass.project, pass.ledger, about.reports ?? [], about.ids ?? []);
  const views = await readCandidates(pass.ledger, [...asked.views.map(({ id }) => id), ...pass.touched]);
  const account = { evidence: [...asked.evidence, ...(about.unrecorded ?? [])], views };
  const refusal = findRefusal(pass);
  if (json) printJson({ ...documentOf(account), ...about.fields });
  else if (!refusal) printAccount(account, await readExtras(pass, account, dryRun));
  if (refusal) throw refusal;
}

/** The error for a command from the command line that the pass refused. */
export function findRefusal({ replies }: PassResult): SkillmendError | undefined {
  const refused = replies.find(({ result, command }) => result === "refused" && command.id === null);
  return refused && refusalOf(refused.reply);
}

async function readExtras(pass: PassResult, account: Account, isDryRun?: boolean): Promise<Extras> {
  const [evidence, waiting] = [new Map<string, string>(), findWaiting(pass)];
  for (const { outcome, proposal, evidence: about, source } of account.evidence) {
    const waitsFor = waiting.get(about.id);
    const request = isHarvested(source) ? `"skillmend run ${source}"` : '"skillmend run" on a file that reports it';
    if (waitsFor) evidence.set(about.id, `It waits for ${waitsFor}: ${request}.`);
    if (outcome === "already_fixed" && proposal?.lines)
      evidence.set(about.id, await readLines(pass.tree, proposal.lines));
  }
  const shown = account.views.filter(({ state }) => state.state === "open" || state.cause === "evaluation");
  return { evidence, diffs: await readById(shown, (view) => readDiff(pass.project, view, 1)), isDryRun };
}

/** A reply is Markdown, which a terminal does not need. */
export function unescaped(reply: string): string {
  return reply.replace(/\\(.)/g, "$1");
}

export function refusalOf(reply: string): SkillmendError {
  return new SkillmendError("refused", unescaped(reply), "");
}

/** Fails with the error of the first job that could not finish. */
export function failIfStalled({ stalled }: PassResult): void {
  const [failure] = stalled.values();
  if (failure)
    throw new SkillmendError("stalled", failure, '"skillmend run" goes on, and repeats what was left unfinished.');
}

export async function readDiff({ repository }: Project, view: CandidateView, context: number): Promise<string> {
  const diff = renderDiff(await readEdit(repository, view), context);
  return diff && paintDiff(diff);
}
