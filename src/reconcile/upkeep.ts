import { replay, type Replay } from "../git/replay.ts";
import type { FileChange } from "../git/tree.ts";
import { loadChanges } from "../ledger/changes.ts";
import { activeIds, readDossiers, type Dossier } from "../ledger/dossier.ts";
import { idOf } from "../records/ids.ts";
import type { Site } from "../roles/executor.ts";
import { isOpen } from "./evidence.ts";
import { siteOf, type Pass } from "./pass.ts";
import { lapse } from "./receipts.ts";
import { casesPathOf, hashSkill, nextVersion, stageVersions, type Version } from "./versions.ts";

export async function readOpenDossiers({ ledger }: Pass): Promise<Dossier[]> {
  return (await readDossiers(ledger, activeIds(ledger))).filter(isOpen);
}

/** Gives a new version to each open candidate whose skill changed, whose branch was pushed to, or whose cases came. */
export async function keepBranchesCurrent(pass: Pass): Promise<void> {
  const versions = await Promise.all((await readOpenDossiers(pass)).map((dossier) => refresh(pass, dossier)));
  await stageVersions(
    pass,
    versions.filter((version) => version !== null),
  );
}

/** What the candidate would change on the default branch as it is now. */
export async function readLanding(pass: Pass, { execution }: Dossier): Promise<Replay> {
  return replay(await loadChanges(pass.project.repository, execution.changes), pass.tree);
}

export function examKeyOf({ candidate }: Dossier): string {
  return idOf(candidate.problem_key, candidate.description_changed);
}

export function isHeld({ project }: Pass, { execution }: Dossier): boolean {
  return execution.pushed_by_person || project.repository.worktreeOf(execution.branch ?? "") !== undefined;
}

async function refresh(pass: Pass, dossier: Dossier): Promise<Version | null> {
  const { execution, candidate, id } = dossier;
  if (!execution.branch) return null;
  const head = pass.branches.get(execution.branch);
  const site = siteOf(pass, candidate.skill);
  const outdated = (reason: string) => (lapse(pass, dossier, "outdated", reason), null);
  // With a pull request, the forge is about to say whether it was merged or closed.
  if (!head) return pass.pulls.has(execution.branch) ? null : outdated("Its branch was deleted.");
  if (head !== execution.head) return site ? takePush(pass, site, dossier, head) : null;
  if (!site) return execution.pushed_by_person ? null : outdated("Its skill is no longer there.");

  const isStale = hashSkill(site) !== execution.skill_hash;
  if (isHeld(pass, dossier)) {
    if (!isStale) return null;
    const own = await loadChanges(pass.project.repository, execution.changes);
    return heldVersion(pass, site, dossier, own, { head, base: execution.base, byPerson: execution.pushed_by_person });
  }
  const casesPath = casesPathOf(site.skill, id);
  const hasCases = execution.changes.some(({ path }) => path === casesPath) || site.tree.has(casesPath);
  const cases = hasCases ? null : (await pass.ledger.latest("exams", examKeyOf(dossier)))?.cases;
  if (!isStale && !cases) return null;
  const landing = await readLanding(pass, dossier);
  if ("conflict" in landing) return outdated(`It no longer applies to ${landing.conflict}.`);
  if (landing.changes.every(({ path }) => path === casesPath)) return outdated("The skill already has this change.");
  const changes = cases ? [...landing.changes, await site.tree.change(casesPath, cases)] : landing.changes;
  return nextVersion(pass, site, dossier, changes, isStale ? "rebuilt" : "cases_added");
}

/** A person's commits are never overwritten: their version is what gets gated. */
async function takePush(pass: Pass, site: Site, dossier: Dossier, head: string): Promise<Version> {
  const { base, changes } = await readBranchChanges(pass, pass.tree.commit, head);
  return heldVersion(pass, site, dossier, changes, { head, base, byPerson: true });
}

export async function readBranchChanges({ project: { repository } }: Pass, tip: string, head: string) {
  const base = await repository.readMergeBase(tip, head);
  return { base, changes: await (await repository.readTree(base)).diff(await repository.readTree(head)) };
}

async function heldVersion(
  pass: Pass,
  site: Site,
  dossier: Dossier,
  own: FileChange[],
  held: Required<Version>["held"],
) {
  const landing = await replay(own, pass.tree);
  const cause = held.head === dossier.execution.head ? "rebuilt" : "pushed";
  const version = await nextVersion(pass, site, dossier, "changes" in landing ? landing.changes : own, cause);
  return { ...version, changes: own, held };
}
