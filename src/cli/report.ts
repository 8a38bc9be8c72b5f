import { readEdit } from "../ledger/changes.ts";
import type { Dossier } from "../ledger/dossier.ts";
import { renderDiff } from "../messages/diff.ts";
import type { Pass, Project } from "../reconcile/pass.ts";
import { readLines } from "../reconcile/present-issues.ts";
import { SkillmendError } from "../records/errors.ts";
import { readAccount, type Account } from "./document.ts";
import type { Globals } from "./session.ts";
import { printAccount } from "./summary.ts";
import { paintDiff, printProgress } from "./terminal.ts";

/** Prints what a pass did about some reports and candidates, then fails if it could not do what was asked. */
export async function reportPass(
  pass: Pass,
  { json }: Globals,
  about: { reports?: string[]; ids?: string[] },
  extra: Account["evidence"] = [],
) {
  const { project, ledger } = pass;
  const account = await readAccount(project, ledger, about.reports ?? [], about.ids ?? []);
  const others = await readAccount(
    project,
    ledger,
    [],
    [...pass.touched].filter((id) => !account.dossiers.some((one) => one.id === id)),
  );
  const evidence = new Map(
    [...pass.waiting].map(([id, reason]) => [id, `It waits for ${reason} ("skillmend run FILE").`]),
  );
  const diffs = new Map<string, string>();
  for (const {
    outcome,
    proposal,
    evidence: { id },
  } of json ? [] : account.evidence) {
    if (outcome === "already_fixed" && proposal?.lines) evidence.set(id, await readLines(pass, proposal.lines));
  }
  for (const dossier of json ? [] : account.dossiers) {
    if (dossier.state.state === "open") diffs.set(dossier.id, await readDiff(project, dossier, 1));
  }
  printAccount(
    { evidence: [...account.evidence, ...extra], dossiers: [...account.dossiers, ...others.dossiers] },
    json,
    { evidence, diffs },
  );
  const refusal = pass.answers.find(({ refused }) => refused);
  if (refusal) throw new SkillmendError("refused", refusal.reply.replace(/\\(.)/g, "$1"), "");
  for (const { order, reply } of pass.answers)
    if (order.id === null && order.verb === "evaluate" && !reply.startsWith("Evaluating")) printProgress(reply);
}

/** Fails with the error of the first job that could not finish. */
export function failIfStalled({ stalled }: Pass): void {
  const [failure] = stalled.values();
  if (failure) throw new SkillmendError("stalled", failure, 'Nothing is lost: "skillmend run" goes on from here.');
}

export async function readDiff({ repository }: Project, dossier: Dossier, context: number): Promise<string> {
  const diff = renderDiff(await readEdit(repository, dossier), context);
  return diff && paintDiff(diff);
}
