import { SkillmendError } from "../../base/errors.ts";
import { drive } from "../../engine/drive.ts";
import { reconcile, type PassResult } from "../../engine/pass.ts";
import type { Project } from "../../engine/project.ts";
import { git } from "../../git/command.ts";
import { confirmationOf, isOpen, readCandidate, stageOf } from "../../ledger/candidates.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { failIfStalled, reportPass } from "../report.ts";
import { commandBy, openProject, readInput, readLedger, readPerson, resolveId, type Globals } from "../session.ts";
import { printProgress } from "../terminal.ts";

/** `reject`, `promote`, `rebase`, `reopen` and `revert`. Like `adopt`, they call no model. */
export async function decide(verb: string, typed: string, options: Globals & { reason?: string }): Promise<void> {
  const { project, id, command } = await prepare(verb, typed, options);
  const pass = await reconcile(project, { commands: [{ ...command, argument: options.reason ?? "" }] });
  await reportPass(pass, options, { ids: [id] });
  if (verb === "rebase") printProgress(pass.replies.at(-1)!.reply);
  if (verb === "revert" && !project.hosted) await confirmMerge(pass, id, "reverted", options);
}

export async function adopt(typed: string, options: Globals & { confirm?: string }): Promise<void> {
  const { project, id, command } = await prepare("adopt", typed, options);
  // Any rebuild comes first, so that the token is compared with the commit that would be merged.
  const { ledger } = await reconcile(project, { gitOnly: options.confirm !== undefined });
  const argument = options.confirm ?? (await askToAdopt(project, ledger, id, options));
  const pass = await reconcile(project, { commands: [{ ...command, argument }] });
  await reportPass(pass, options, { ids: [id] });
  await confirmMerge(pass, id, "adopted", options);
}

export async function gate(typed: string, options: Globals & { evaluation?: string; fresh?: boolean }): Promise<void> {
  const { project, id, command } = await prepare("evaluate", typed, options);
  command.fresh = options.fresh;
  if (options.evaluation) command.supplied = await readSupplied(project, id, options.evaluation, options);
  const pass = await drive(project, { commands: [command], askedAt: command.at }, ({ payer }) => payer === id);
  await reportPass(pass, options, { ids: [id] });
  failIfStalled(pass);
  const reply = pass.replies[0]?.reply;
  if (reply && !reply.startsWith("Evaluating")) printProgress(reply);
}

async function prepare(verb: string, typed: string, options: Globals) {
  const project = await openProject(options);
  const [ledger, person] = await Promise.all([readLedger(project), readPerson(project)]);
  const id = resolveId(ledger, typed);
  return { project, id, command: commandBy(person, verb, { candidate: id }) };
}

async function confirmMerge(pass: PassResult, id: string, stage: string, { C: folder }: Globals): Promise<void> {
  const { ledger, obstacles, hosted, overview } = pass;
  if (stageOf(ledger, id) !== stage) {
    const cause = `It is not merged: ${obstacles[0] ?? "its pull request is not open yet"}.`;
    const remedy = hosted ? "The approval stands: it is merged once that clears." : "Clear that, and run this again.";
    throw new SkillmendError("not_merged", cause, remedy);
  }
  const current = hosted ? null : (await git(folder, ["rev-parse", "--abbrev-ref", "HEAD"])).trim();
  if (current && current !== overview.defaultBranch)
    printProgress(`It is on ${overview.defaultBranch}, which is not checked out here.`);
}

async function askToAdopt(project: Project, ledger: Ledger, id: string, { json }: Globals): Promise<string> {
  if (!process.stdin.isTTY || json) {
    const remedy = `Read "skillmend show ${id}", then pass its token with --confirm.`;
    throw new SkillmendError("refused", "Adopting needs a confirmation.", remedy);
  }
  const [{ confirm }, { printCandidate }] = await Promise.all([import("@clack/prompts"), import("./show.ts")]);
  const view = await readCandidate(ledger, id);
  await printCandidate(project, ledger, view);
  // End of input leaves the prompt unanswered, and the process just ends.
  process.exitCode = 1;
  const isConfirmed = !isOpen(view) || (await confirm({ message: `Merge ${id}?`, initialValue: false })) === true;
  if (!isConfirmed) throw new SkillmendError("refused", "Not adopted.", "Nothing was changed.");
  process.exitCode = 0;
  return confirmationOf(view) ?? "";
}

async function readSupplied(project: Project, id: string, file: string, options: Globals) {
  const { parseSuppliedResults } = await import("../../evaluation/supplied.ts");
  const { candidate } = await readCandidate(await readLedger(project), id);
  const issues = await Promise.all(candidate.issues.map((number) => project.forge.readIssue(number)));
  const seen = issues.map((issue) => (issue ? `${issue.title}\n${issue.body}` : "")).join("\n\n");
  return parseSuppliedResults(file, readInput(file, options), seen, candidate.evidence);
}
