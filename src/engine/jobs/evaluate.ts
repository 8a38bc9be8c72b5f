import { hashOf } from "../../base/ids.ts";
import { sumSpend } from "../../base/spend.ts";
import { loadCases, parseCaseFile } from "../../evaluation/cases/load.ts";
import { compareChange } from "../../evaluation/compare.ts";
import { findDependencies } from "../../evaluation/dependencies.ts";
import { proveEdit } from "../../evaluation/prove-edit.ts";
import type { Comparison } from "../../evaluation/results.ts";
import type { Example } from "../../evaluation/run-record.ts";
import { IMPROVEMENT, splitCases } from "../../evaluation/split.ts";
import type { FileChange } from "../../git/tree.ts";
import { touchedBy, type CandidateView } from "../../ledger/candidates.ts";
import type { Content } from "../../ledger/kinds.ts";
import { leadReportOf } from "../../plan/gating.ts";
import type { LiveCandidate } from "../../plan/snapshot.ts";
import { record, type Plan } from "../../plan/steps.ts";
import { casesPathOf, versionAfter } from "../../propose/candidate-files.ts";
import { proveDirectly } from "../../propose/proof/prove.ts";
import { proveBySource } from "../../propose/proof/source.ts";
import type { SkillAtCommit } from "../../propose/skill-at-commit.ts";
import { findDistinctSkills } from "../../propose/touched.ts";
import { hashInputs } from "../../skills/inputs.ts";
import { keptCasesKeyOf, readKeptCases } from "../read/candidates.ts";
import { readSpend } from "../read/details.ts";
import { findSkillAt, type Context } from "../read/facts.ts";
import { readMembers } from "../read/snapshot.ts";
import { Drafts } from "./drafts.ts";
import { DAILY_CAP } from "./caps.ts";
import type { JobTools } from "./paid.ts";
import { readPresentEdit } from "./versions.ts";

/** What a proof comes to, before it is bound and paid for. */
type Result = Comparison & Pick<Content<"evaluations">, "no_veto" | "proof"> & { example: Example | null };

/** The skill's cases on the default branch. */
export async function readSuite({ tree, skill, caseGlobs }: SkillAtCommit) {
  const { cases, faults, sources } = await loadCases(tree, skill, caseGlobs);
  const unreadable = new Set(faults.flatMap(({ unreadable, file }) => (unreadable ? file : [])));
  return { cases, sources, unreadable: [...unreadable] };
}

/** Proves a candidate in the way that fits its claim, and sees that it harms no skill that it touches. */
export async function evaluate(
  context: Context,
  view: LiveCandidate,
  tools: JobTools,
  /** A slimming brings its own. */
  given?: Result & { guarding: string | null },
): Promise<Plan> {
  const { skillAt, all, changes } = await readPresentEdit(context, view);
  const direct = given ? null : await proveWithoutRuns(view, skillAt, changes, tools);
  const { guarding, ...proven } = given ?? direct ?? (await proveByRuns(context, view, tools));
  let result: Result = proven;
  const paths: string[] = [];
  const distinct = (await findDistinctSkills(skillAt, changes)).map(({ path }) => path);
  const suitesRun = new Set<string>();
  for (const path of touchedBy(view.candidate)) {
    const touched = findSkillAt(context, path)!;
    // A copy with the same cases would only repeat them.
    const caseBlobs = touched.caseFiles.map((file) => touched.tree.idOf(file)).join();
    if (!distinct.includes(path) && suitesRun.has(caseBlobs)) continue;
    suitesRun.add(caseBlobs);
    const suite = await readSuite(touched);
    const before = versionAfter(touched, []);
    const isUnguarded = direct !== null || path !== skillAt.skill.path;
    if (isUnguarded && (result.verdict === "passed" || result.verdict === "inconclusive"))
      result = withGuard(
        result,
        path,
        await compareChange(tools, { ...suite, before, after: versionAfter(touched, all) }),
        suite,
      );
    paths.push(...suite.sources, ...(await findDependencies(tools, before)));
  }

  const cap = result.verdict === "inconclusive" ? tools.budget.reached : null;
  const spent = await readSpend(context.ledger, view.id);
  const evaluation = {
    ...result,
    binding: view.binding!,
    inputs: { paths, hash: hashInputs(skillAt.tree, paths) },
    transcripts: await tools.runs.keepExample(result.example),
    ...sumSpend([spent, tools.budget.spent]),
    paused: cap === DAILY_CAP,
    capped_at: cap ? hashOf(context.config.budget) : undefined,
  };
  const isFinal = result.verdict === "passed" || (result.verdict === "inconclusive" && !cap);
  return [
    ...(isFinal && guarding ? [record("exams", keptCasesKeyOf(view), { cases: guarding, note: null })] : []),
    record("evaluations", view.id, evaluation, { status: result.verdict === "error" ? "failed" : "success" }),
  ];
}

/** `null` where the claim is about behaviour, or no direct proof covers the whole edit. */
async function proveWithoutRuns(view: CandidateView, skillAt: SkillAtCommit, changes: FileChange[], tools: JobTools) {
  const claim = view.candidate.proof;
  let proof = await proveDirectly({ skillAt, changes, proof: claim, sandbox: tools.sandbox, hide: tools.hide });
  // Runs would show that the agent obeys a fact, never that it is true.
  if (claim?.kind === "fact" && proof?.verdict !== "passed") proof = proveBySource(view.ranking.review, proof);
  if (!proof || (proof.kind === "search" && proof.verdict === "inconclusive")) return null;
  const { verdict, reason } = proof;
  // A proof that fails may itself be at fault, so it earns no veto.
  const unrun = { supplied: false, runs: 0, cases: [], not_run: [], example: null, guarding: null };
  return { ...unrun, verdict, reason, proof, no_veto: verdict === "failed" || undefined };
}

/** On the skill's cases and on fresh drafts. `guarding` has the few drafts that should guard the edit. */
async function proveByRuns(context: Context, view: LiveCandidate, tools: JobTools) {
  const { id, candidate } = view;
  const { skillAt, all } = await readPresentEdit(context, view);
  const [suite, sources, keptText, learnt] = await Promise.all([
    readSuite(skillAt),
    readMembers(context, candidate.evidence),
    readKeptCases(context, view),
    context.ledger.latest("reproductions", candidate.problem_key),
  ]);
  // From the ledger, not the branch: nobody's push can change the cases that judge it.
  const kept = keptText ? parseCaseFile(casesPathOf(skillAt.skill, id), keptText) : [];
  const cases = [...suite.cases, ...kept.filter((one) => !suite.cases.some((other) => other.id === one.id))];
  const lead = sources.find(({ report }) => report === leadReportOf(context, view));
  const isImprovement = sources.some(({ report }) => report.finding === IMPROVEMENT);
  const before = { files: skillAt.tree, skill: skillAt.skill };
  const drafts = new Drafts(tools, {
    ...before,
    report: lead?.problem.text ?? candidate.rationale,
    focus: candidate.one_of_several ? candidate.rationale : null,
    trigger: candidate.description_changed,
    earlier: kept,
    taken: [...cases, ...(learnt?.seen ?? [])].map((one) => one.id),
    reproduction: learnt?.cases || undefined,
  });
  const seen = learnt?.seen ?? [];
  const used = [...kept, ...seen, ...(isImprovement ? splitCases(suite.cases).learning : [])];
  const { guards, ...comparison } = await proveEdit(tools, {
    before,
    after: versionAfter(skillAt, all),
    cases,
    unreadable: suite.unreadable,
    seenByProposer: [...sources.map(({ problem }) => problem.text), ...seen.map(({ prompt }) => prompt)].join("\n\n"),
    usedCases: new Set(used.map((one) => one.id)),
    draft: tools.model ? (count) => drafts.next(count) : undefined,
    suiteFirst: !lead || isImprovement,
    attempt: candidate.attempt,
    attempts: Math.max(candidate.attempt, context.config.gate.retries + 1),
  });
  const guarding = guards.length > 0 && !keptText ? drafts.render(guards) : null;
  const reason = [...(comparison.verdict === "inconclusive" ? drafts.notes : []), comparison.reason].join(" ");
  return { ...comparison, reason, not_run: [...drafts.notes, ...comparison.not_run], guarding };
}

/** A skill's own cases can only take from a proof. One with no case that bears on the edit leaves it as it is. */
function withGuard(
  result: Result,
  skill: string,
  guard: Awaited<ReturnType<typeof compareChange>>,
  { unreadable }: { unreadable: string[] },
): Result {
  if (
    guard.verdict !== "error" &&
    guard.runs + guard.not_run.length + unreadable.length === 0 &&
    guard.cases.length === 0
  )
    return result;
  const all = { runs: result.runs + guard.runs, cases: [...result.cases, ...guard.cases] };
  const joined = { ...result, ...all, not_run: [...result.not_run, ...guard.not_run] };
  const reason = `On the cases of ${skill}: ${guard.reason}`;
  if (guard.verdict === "passed") return { ...joined, reason: `${result.reason} ${reason}` };
  return { ...joined, verdict: guard.verdict, reason, example: guard.example };
}
