import { drive } from "../../jobs/drive.ts";
import { confirmationOf, readDossier, stageOf } from "../../ledger/dossier.ts";
import type { Order } from "../../policy/orders.ts";
import type { Pass, Project } from "../../reconcile/pass.ts";
import { reconcile } from "../../reconcile/reconcile.ts";
import { SkillmendError } from "../../records/errors.ts";
import { failIfStalled, reportPass } from "../report.ts";
import { openProject, orderBy, readInput, readLedger, readPerson, resolveId, type Globals } from "../session.ts";

/** `reject`, `promote` and `revert`. Like `adopt`, they call no model. */
export async function decide(verb: string, typed: string, options: Globals & { reason?: string }): Promise<void> {
  const { project, id, order } = await prepare(verb, typed, options);
  const pass = await reconcile(project, { orders: [{ ...order, argument: options.reason ?? "" }] });
  await reportPass(pass, options, { ids: [id] });
  if (verb === "revert" && !project.hosted) failUnless(pass, id, "reverted");
}

export async function adopt(typed: string, options: Globals & { confirm?: string }): Promise<void> {
  const { project, id, order } = await prepare("adopt", typed, options);
  const argument = options.confirm ?? (await askToAdopt(project, id, options));
  const pass = await reconcile(project, { orders: [{ ...order, argument }] });
  await reportPass(pass, options, { ids: [id] });
  failUnless(pass, id, "adopted");
}

/** What the Reopen button does on GitHub. */
export async function reopen(typed: string, options: Globals): Promise<void> {
  const { project, id } = await prepare("reopen", typed, options);
  const before = await reconcile(project);
  const { execution, state } = await readDossier(before.ledger, id);
  const { branch, head } = execution;
  const pull = branch && state.state === "closed" ? await project.forge.findPull(branch) : null;
  if (!branch || !pull)
    throw new SkillmendError("refused", `Candidate ${id} has no closed pull request.`, "Propose the edit again.");
  if (!(await project.repository.readBranches()).has(branch))
    await project.repository.updateBranches([{ branch, from: null, to: head }]);
  await project.forge.updatePull(pull.number, { state: "open" });
  await reportPass(await reconcile(project), options, { ids: [id] });
}

export async function gate(typed: string, options: Globals & { evaluation?: string }): Promise<void> {
  const { project, id, order } = await prepare("evaluate", typed, options);
  if (options.evaluation) order.supplied = await readSupplied(project, id, options.evaluation, options);
  const pass = await drive(project, { orders: [order], askedAt: order.at }, ({ payer }) => payer === id);
  await reportPass(pass, options, { ids: [id] });
  failIfStalled(pass);
}

async function prepare(
  verb: string,
  typed: string,
  options: Globals,
): Promise<{ project: Project; id: string; order: Order }> {
  const project = await openProject(options);
  const [ledger, person] = await Promise.all([readLedger(project), readPerson(project)]);
  const id = resolveId(ledger, typed);
  return { project, id, order: orderBy(person, verb, { candidate: id }) };
}

function failUnless({ ledger, obstacles, project }: Pass, id: string, stage: string): void {
  if (stageOf(ledger, id) === stage) return;
  const remedy = project.hosted
    ? "The approval stands: it is merged once that clears."
    : "Clear that, and run this again.";
  throw new SkillmendError(
    "not_merged",
    `It is not merged: ${obstacles[0] ?? "its pull request is not open yet"}.`,
    remedy,
  );
}

async function askToAdopt(project: Project, id: string, { json }: Globals): Promise<string> {
  if (!process.stdin.isTTY || json) {
    throw new SkillmendError(
      "refused",
      "Adopting needs a confirmation.",
      `Read "skillmend show ${id}", then pass its token with --confirm.`,
    );
  }
  const [{ confirm }, { printDossier }] = await Promise.all([import("@clack/prompts"), import("./show.ts")]);
  const { ledger } = await reconcile(project);
  const dossier = await readDossier(ledger, id);
  await printDossier(project, ledger, dossier);
  const isConfirmed =
    dossier.state.state !== "open" || (await confirm({ message: `Merge ${id}?`, initialValue: false })) === true;
  if (!isConfirmed) throw new SkillmendError("refused", "Not adopted.", "Nothing was changed.");
  return confirmationOf(dossier) ?? "";
}

async function readSupplied(project: Project, id: string, file: string, options: Globals) {
  const { parseSuppliedResults } = await import("../../evaluation/supplied.ts");
  const { candidate } = await readDossier(await readLedger(project), id);
  const issues = await Promise.all(candidate.issues.map((number) => project.forge.readIssue(number)));
  const seen = issues.map((issue) => issue?.body ?? "").join("\n\n");
  return parseSuppliedResults(file, readInput(file, options), seen, candidate.evidence);
}
