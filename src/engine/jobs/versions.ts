import type { Comparison } from "../../evaluation/results.ts";
import { candidateBranch, revertBranch } from "../../git/names.ts";
import { inverse, replay, type Replay } from "../../git/replay.ts";
import type { FileChange } from "../../git/tree.ts";
import { OPEN, readCandidates, touchedBy, vetoedIds, type CandidateView } from "../../ledger/candidates.ts";
import { loadChanges } from "../../ledger/changes.ts";
import type { Candidate, State } from "../../ledger/records/candidate.ts";
import { moveOn, recordState } from "../../plan/receipts.ts";
import { renderCommitMessage, renderRevertMessage, revertSubjectOf } from "../../plan/render/commit.ts";
import { moveBranch, record, type Plan } from "../../plan/steps.ts";
import { hashSkills, withoutCases } from "../../propose/candidate-files.ts";
import type { Critique, Submission } from "../../propose/review/assess.ts";
import type { SkillAtCommit } from "../../propose/skill-at-commit.ts";
import { findSkills, skillHolding } from "../../skills/catalog.ts";
import type { Proof } from "../../skills/edit.ts";
import { completeEdit, type Completed } from "../after-edit/complete.ts";
import { writePullCommits, writePullCommit } from "../commits.ts";
import { readRebased } from "../read/candidates.ts";
import { findSkillAt, type Context, type Observation, type Reading } from "../read/facts.ts";

/** A branch that stays as it is: it holds a person's commits, or cannot be moved. */
export interface Held {
  head: string;
  base: string;
  byPerson: boolean;
  stored: Completed["stored"];
}

/** A new candidate, or a new version of one. */
export interface NewVersion {
  skillAt: SkillAtCommit;
  candidate: Omit<Candidate, keyof Critique["findings"]>;
  critique: Critique;
  /** The edit and its drafted cases. What `afterEdit` makes is added to the commit. */
  changes: readonly FileChange[];
  previous: CandidateView | null;
  held?: Held;
}

type EditToJudge = Omit<Submission, "vetoes" | "maxChangedLines"> & { proof?: Proof };
type Cause = Candidate["cause"];
type Grounds = Pick<State, "cause" | "reason"> & { proof: Comparison | null };

export function readVetoed({ ledger }: Reading, skills: readonly string[]): Promise<CandidateView[]> {
  return readCandidates(
    ledger,
    skills.flatMap((skill) => vetoedIds(ledger, skill)),
  );
}

/** A pushed branch can run in the repository's CI, so scripts and templates are edited only where a maintainer asked. */
export function withPermissions({ config }: Observation, skillAt: SkillAtCommit, isAsked: boolean): SkillAtCommit {
  return { ...skillAt, mayEditScripts: isAsked && config.gate.editScripts, scriptsForbidden: !config.gate.editScripts };
}

/** Of a candidate that has a binding, and so can be laid over the default branch. `all` has its drafted cases too. */
export async function readPresentEdit(seen: Observation, view: CandidateView) {
  const [skillAt, rebased] = [findSkillAt(seen, view.candidate.skill)!, await readRebased(seen, view)];
  const all = "changes" in rebased ? rebased.changes : [];
  return { skillAt, all, changes: withoutCases(skillAt.skill, view.id, all) };
}

export async function critiqueOf(seen: Observation, skillAt: SkillAtCommit, edit: EditToJudge) {
  const { criticise } = await import("../../propose/review/assess.ts");
  // What the rules alone rejected, they will reject again for as long as the reason holds.
  const counts = ({ state, ranking }: CandidateView) => state.cause !== "critic" || ranking.score_components.rubric;
  const skills = edit.changes.flatMap(({ path }) => skillHolding(findSkills(seen.tree), path)?.path ?? []);
  const vetoed = (await readVetoed(seen, [...new Set([skillAt.skill.path, ...skills])])).filter(counts);
  const vetoes = new Map(vetoed.map(({ candidate, id }) => [candidate.fingerprint, id]));
  const critique = await criticise(skillAt, { ...edit, vetoes, maxChangedLines: seen.config.gate.maxChangedLines });
  if (critique.findings.mechanical || critique.ranking.recommendation === "reject") return critique;
  const text_proof = await (await import("../../propose/proof/prove.ts")).proveFromText({ ...edit, skillAt });
  return { ...critique, findings: { ...critique.findings, text_proof } };
}

/**
 * The same candidate with these changes, judged on its diff again. `changes` are against the default branch.
 * It keeps its review only if the edit and the skill are the ones that the critic read.
 */
export async function nextVersion(seen: Observation, previous: CandidateView, changes: FileChange[], cause: Cause) {
  const { candidate, ranking, execution, id } = previous;
  const skillAt = findSkillAt(seen, candidate.skill)!;
  const isSameEdit = cause === "rebuilt" || cause === "cases_added";
  // A person who changes a rename may mean to leave the old name somewhere.
  const proof = isSameEdit || candidate.proof?.kind !== "search" ? candidate.proof : undefined;
  const critique = await critiqueOf(seen, skillAt, {
    proof,
    changes: withoutCases(skillAt.skill, id, changes),
    wellSupported: true,
    claimed: isSameEdit ? { risk: candidate.risk_level, category: candidate.category } : {},
    reportBytes: candidate.report_bytes,
  });
  const isRead = ranking.review && isSameEdit && hashSkills(seen.tree, touchedBy(candidate)) === execution.skill_hash;
  const kept = isRead && critique.ranking.recommendation !== "reject" ? { ...critique, ranking } : critique;
  let { slimming } = candidate;
  if (slimming) {
    const { updateSlimming } = await import("../../propose/slim/version.ts");
    slimming = await updateSlimming(skillAt, slimming, withoutCases(skillAt.skill, id, changes));
  }
  const next = { ...candidate, cause, proof, text_proof: null, slimming };
  return { skillAt, candidate: next, critique: kept, changes, previous };
}

/** Builds the commits, all with one git process, and plans each branch with its three records. */
export async function planVersions(seen: Observation, versions: readonly NewVersion[]): Promise<Plan> {
  const { tree, now } = seen;
  const built = versions.filter(({ critique, held }) => !held && critique.ranking.recommendation !== "reject");
  const completed: Completed[] = [];
  for (const { candidate, changes } of built) completed.push(await completeEdit(seen, candidate, changes));
  const commits = built.map(({ candidate, previous }, index) => {
    // So that a rebuild is the same commit whenever it is made, and the token that `status` foresees is true.
    const time = previous ? new Date(previous.candidate.timestamp) : now;
    return { parents: [tree.commit], message: renderCommitMessage(candidate), time, files: completed[index]!.files };
  });
  const written = await writePullCommits(seen, commits);
  const byScore = versions.toSorted((a, b) => b.critique.ranking.score - a.critique.ranking.score);
  return versions.flatMap((version) => {
    const { skillAt, candidate, critique, previous, held } = version;
    const { id } = candidate;
    const from = previous?.execution.head ?? null;
    const commit = written[built.indexOf(version)];
    const head = held?.head ?? commit?.head ?? from;
    const branch = previous?.execution.branch ?? (head && candidateBranch(skillAt.skill, id));
    // A branch that the ledger has lost track of is taken for a person's.
    const moves: Plan =
      branch && !held && (previous || !seen.branches.has(branch)) ? [{ do: "move", branch, from, to: head }] : [];
    const isWritten = held !== undefined || built.includes(version);
    const whole = { ...candidate, ...critique.findings };
    const place = { branch, head, base: held?.base ?? tree.commit, skill_hash: hashSkills(tree, touchedBy(whole)) };
    const { changes = [], after_edit } =
      (held ?? completed[built.indexOf(version)])?.stored ?? previous?.execution ?? {};
    const execution = {
      ...place,
      changes,
      ...(after_edit && { after_edit }),
      // The token that `status` foresaw names the unsigned commit.
      ...(commit && commit.unsigned !== head && { earlier_heads: [commit.unsigned] }),
      changed_lines: critique.changedLines,
      pushed_by_person: held?.byPerson ?? false,
    };
    return [
      ...moves,
      record("candidates", id, whole),
      record("rankings", id, { ...critique.ranking, rank: previous?.ranking.rank ?? byScore.indexOf(version) + 1 }),
      record("executions", id, execution, { status: isWritten ? "success" : "failed" }),
      ...(previous ? [] : [recordState(seen, candidate, OPEN)]),
    ];
  });
}

/** What undoes an adopted candidate on the default branch as it is now, however it was merged. */
export async function readUndoing({ project, tree }: Reading, { state }: CandidateView): Promise<Replay> {
  return replay(inverse(await loadChanges(project.repository, state.merge?.changes ?? [])), tree);
}

/** The repository's CI wants a changeset or a version bump of a revert too. */
export async function completeRevert(seen: Observation, { candidate }: CandidateView, undoing: FileChange[]) {
  const { files, stored } = await completeEdit(seen, { ...candidate, title: revertSubjectOf(candidate) }, undoing);
  return { files, failure: stored.after_edit?.failure };
}

/** The revert's commit and branch. Its pull request follows from the state. */
export async function planRevert(
  context: Context,
  view: CandidateView,
  undoing: FileChange[],
  grounds: Grounds,
  completed?: Awaited<ReturnType<typeof completeRevert>>,
) {
  const { proof, ...why } = grounds;
  const { ledger, tree, now } = context;
  const { files, failure } = completed ?? (await completeRevert(context, view, undoing));
  const message = renderRevertMessage(view.candidate, view.state.merge?.commit ?? "");
  const head = await writePullCommit(context, { parents: [tree.commit], message, time: now, files });
  const earlier = new Set((await ledger.all("states", view.id)).flatMap(({ revert }) => revert?.branch ?? []));
  const branch = revertBranch(view.id, earlier.size + 1);
  const state = { state: "reverting", ...why, revert: { branch, head, proof, ...(failure && { failure }) } } as const;
  return [moveBranch(context, branch, head), ...moveOn(context, view, { undone: true }, state)];
}
