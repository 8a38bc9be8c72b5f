import { loadCases, parseCaseFile } from "../evaluation/cases/load.ts";
import { compareVersions } from "../evaluation/compare.ts";
import { describeMissingCoverage } from "../evaluation/coverage.ts";
import { chooseSandbox } from "../evaluation/sandboxes/open.ts";
import type { Dossier } from "../ledger/dossier.ts";
import { IMPROVEMENT, splitCases } from "../policy/split.ts";
import { readItems, withProblem } from "../reconcile/evidence.ts";
import type { Matchup } from "../reconcile/gating.ts";
import type { JobContext, Pass } from "../reconcile/pass.ts";
import { examKeyOf } from "../reconcile/upkeep.ts";
import { casesPathOf } from "../reconcile/versions.ts";
import { hasCode } from "../records/errors.ts";
import type { Problem } from "../records/problem.ts";
import { draftCases } from "../roles/examiner.ts";
import type { Site } from "../roles/executor.ts";
import { findSecrets } from "../text/redact.ts";
import { DAILY_CAP, readSpend } from "./run.ts";

/** The skill's cases on the default branch. */
export async function readSuite({ config }: Pass, { tree, skill }: Site) {
  const { cases, faults } = await loadCases(tree, skill, config.cases);
  return { cases, unreadable: [...new Set(faults.filter((fault) => fault.unreadable).map(({ file }) => file))] };
}

/** Has the examiner draft cases for the candidate's problem. It sees the report and the baseline, not the edit. */
export async function examine(
  pass: Pass,
  dossier: Dossier,
  { site }: Matchup,
  { model, agent, sandbox }: JobContext,
): Promise<void> {
  const { candidate } = dossier;
  const [lead] = await readSources(pass, dossier);
  const record = (cases: string | null, note: string | null = null) =>
    void pass.ledger.add("exams", examKeyOf(dossier), { cases, note });
  const suite = await readSuite(pass, site);
  const cases = lead?.report.finding === IMPROVEMENT ? splitCases(suite.cases).judging : suite.cases;
  const hasNoReport = !lead || lead.report.finding === IMPROVEMENT;
  const isCovered =
    !describeMissingCoverage(cases) && (!candidate.description_changed || cases.some((one) => one.trigger !== null));
  if (!model || (hasNoReport && isCovered)) return record(null);
  try {
    const drafted = await draftCases(model, {
      problem: lead?.problem ?? problemFrom(candidate.rationale),
      focus: candidate.one_of_several ? candidate.rationale : null,
      files: site.tree,
      skill: site.skill,
      trigger: candidate.description_changed,
      taken: suite.cases.map((one) => one.id),
      sandbox: await chooseSandbox(sandbox),
      seesActions: agent?.program.showsActions ?? true,
    });
    if ((await findSecrets(drafted)).length > 0) record(null, "The drafted cases held a secret, and were dropped.");
    else record(drafted);
  } catch (error) {
    if (!hasCode(error, "bad_reply")) throw error;
    record(null, error.message);
  }
}

export async function evaluate(
  pass: Pass,
  dossier: Dossier,
  { site, after, binding }: Matchup,
  context: JobContext,
): Promise<void> {
  const { ledger } = pass;
  const { id } = dossier;
  const [suite, sources, exam] = await Promise.all([
    readSuite(pass, site),
    readSources(pass, dossier),
    ledger.latest("exams", examKeyOf(dossier)),
  ]);
  // From the ledger, not the branch: nobody's push can change the cases that judge it.
  const drafted = exam?.cases ? parseCaseFile(casesPathOf(site.skill, id), exam.cases) : [];
  const existing = suite.cases.filter((one) => !drafted.some((other) => other.id === one.id));
  const isImprovement = sources.some(({ report }) => report.finding === IMPROVEMENT);
  const { example, ...comparison } = await compareVersions(context, {
    before: { files: site.tree, skill: site.skill },
    after,
    cases: [...drafted, ...existing],
    unreadable: suite.unreadable,
    aimed: new Set(drafted.filter((one) => one.type !== "neighbor" || one.trigger !== null).map((one) => one.id)),
    seenByProposer: sources.map(({ problem }) => problem.text).join("\n\n"),
    usedCases: new Set(isImprovement ? splitCases(existing).learning.map((one) => one.id) : []),
  });
  const spent = await readSpend(ledger, id);
  const evaluation = {
    ...comparison,
    not_run: exam?.note ? [exam.note, ...comparison.not_run] : comparison.not_run,
    binding,
    transcripts: await context.runs.keepExample(example),
    calls: spent.calls + context.budget.spent.calls,
    tokens: spent.tokens + context.budget.spent.tokens,
    paused: context.budget.reached === DAILY_CAP,
  };
  ledger.add("evaluations", id, evaluation, { status: comparison.verdict === "error" ? "failed" : "success" });
}

/** The open evidence that the candidate was made from, the lead first. */
export async function readSources(pass: Pass, { candidate }: Dossier) {
  const items = await readItems(pass);
  const own = candidate.evidence.flatMap((id) => items.filter(({ evidence }) => evidence.id === id));
  return (await Promise.all(own.map(withProblem))).flat();
}

export function problemFrom(text: string): Problem {
  const unknown = { expected: null, observed: null, skillHint: null, fileHint: null };
  return { ...unknown, summary: text, text, kind: "user_correction", severity: "medium", changes: [] };
}
