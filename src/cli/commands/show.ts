import { SkillmendError } from "../../base/errors.ts";
import { describeSpend } from "../../base/spend.ts";
import { counted, listed, paragraphs } from "../../base/text/markdown.ts";
import { redact } from "../../base/text/redact.ts";
import { visibleText } from "../../base/text/visible.ts";
import type { Project } from "../../engine/project.ts";
import { describeExample } from "../../evaluation/report/example.ts";
import { renderRunsPage } from "../../evaluation/report/runs-page.ts";
import type { Issue } from "../../forge/forge.ts";
import { directProofOf, isOpen, readCandidate, type CandidateView } from "../../ledger/candidates.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { readExample, readKept } from "../../ledger/transcripts.ts";
import { reportKey } from "../../plan/intake.ts";
import { describeCase, describeEarlier, describeTallies } from "../../plan/render/results.ts";
import { describeSlimming } from "../../plan/render/slimming.ts";
import { describeReview, describeScore, describeStatus, describeUnevaluated } from "../../plan/render/verdict.ts";
import { describeCandidate, documentOf, readAccount } from "../document.ts";
import { findHarvested, isHarvested, readFollowUps } from "../filing.ts";
import { writeReport } from "../report-file.ts";
import { readDiff } from "../report.ts";
import { openToLook, resolveId, type Globals } from "../session.ts";
import { adoptCommandOf, indent, printAccount, renderHeading } from "../summary.ts";
import { paint, print, printJson, printable } from "../terminal.ts";
import { readCurrentLedger, readUnrecorded } from "./status.ts";

export async function show(typed: string, options: Globals & { html?: string }): Promise<void> {
  const project = await openToLook(options);
  const ledger = await readCurrentLedger(project);
  if (isHarvested(typed)) return showHarvested(project, ledger, typed, options);
  const view = await readCandidate(ledger, resolveId(ledger, typed));
  if (options.html !== undefined) await writeRunsPage(project, view, options.html);
  if (!options.json) return printCandidate(project, ledger, view);
  const { id, evaluations, ...artifacts } = view;
  const { evidence } = documentOf(await readAccount(project, ledger, view.candidate.issues.map(reportKey), []));
  printJson({
    evidence: evidence.filter(({ candidates }) => candidates.includes(id)),
    candidates: [describeCandidate(view)],
    artifacts,
    example: await readExample(project.repository, await project.repository.readBranches(), view),
  });
}

async function showHarvested(project: Project, ledger: Ledger, source: string, options: Globals & { html?: string }) {
  if (options.html !== undefined)
    throw new SkillmendError(
      "no_runs",
      `${source} is a report, and has no runs.`,
      "Give a candidate's id with --html.",
    );
  const issues = await findHarvested(project, [source]);
  const { number, body } = issues[0]!;
  const account = await readAccount(project, ledger, [reportKey(number)], []);
  account.evidence.push(...(await readUnrecorded(project, ledger, issues)));
  const followUps = await readFollowUps(project, issues[0]!);
  const report = paragraphs(...[body, ...followUps].map((text) => visibleText(text).trim()));
  if (options.json) return printJson({ ...documentOf(account), report });
  print(printable(report), "");
  printAccount(account);
}

async function writeRunsPage({ repository }: Project, { id, candidate, evaluation }: CandidateView, path: string) {
  const kept = evaluation?.transcripts;
  const { runs } = await readKept(repository, (await repository.readBranches()).get(kept?.branch ?? ""));
  if (!evaluation || runs.length === 0) {
    const cause = kept ? `The runs of ${id} have expired, or were deleted.` : `No runs of ${id} are kept.`;
    throw new SkillmendError("no_runs", cause, "Leave out --html to see its results.");
  }
  const columns = { before: "Before", after: "After" };
  const section = { skill: candidate.skill, result: evaluation.reason, columns, runs, notRun: evaluation.not_run };
  writeReport(path, () => renderRunsPage(candidate.title, [section]));
}

export async function printCandidate(project: Project, ledger: Ledger, view: CandidateView): Promise<void> {
  const { id, candidate, ranking, execution, evaluation, approvals } = view;
  const { why } = describeStatus(view);
  const issues = await Promise.all(candidate.issues.map((number) => project.forge.readIssue(number)));
  const quotations = await Promise.all(issues.filter((issue) => issue !== null).map(quote));
  const example = await readExample(project.repository, await project.repository.readBranches(), view);
  const supplied = evaluation?.supplied ? " (supplied)" : "";
  const proof = directProofOf(view);
  const result = evaluation ?? proof;
  const verdict =
    result &&
    `${proof ? `Proof by ${proof.kind}` : "Evaluation"} ${result.verdict === "error" ? "stopped" : result.verdict}${supplied}: ${result.reason}`;
  const branch = execution.branch && `Branch ${execution.branch}, version ${ledger.count("executions", id)}`;
  const approved = approvals.map(
    (one) =>
      `${one.by} ${one.withdrawn ? "no longer asks" : "asked"} for the ${one.kind} of ${one.head.slice(0, 12)}, ${one.timestamp}`,
  );
  const block = (lines: string[]) => printable(indent(lines));
  const section = (title: string, lines: string[]) =>
    lines.length > 0 ? ["", paint("bold", title), block(lines)] : [];
  print(
    renderHeading(view),
    ...(candidate.slimming ? [block(describeSlimming(candidate.slimming))] : []),
    ...(verdict ? [block([verdict + describeEarlier(view), proof?.quote ?? ""])] : []),
    ...(example ? ["", block(describeExample(example)), ""] : []),
    ...(why && why !== evaluation?.reason ? [block([why])] : []),
    ...section("Evidence", [...quotations, candidate.rationale]),
    ...section("Change", [candidate.proposed_change_summary, branch || "No branch was made."]),
    indent([await readDiff(project, view, 3)]),
    ...section("Results", describeResults(view)),
    ...section("Risk", [
      `Risk is ${candidate.risk_level}: this ${candidate.category} edit ${listed(candidate.risk_reasons)}.`,
      ...describeReview(view),
      `Score: ${describeScore(view)}`,
      `Not checked: ${ranking.not_checked.join("; ")}`,
    ]),
    ...section("Approvals", approved),
    ...section("To adopt", isOpen(view) ? [adoptCommandOf(view)] : []),
  );
}

async function quote({ url, title, body }: Issue): Promise<string> {
  const words = (await redact(visibleText(`${title} ${body}`))).replace(/\s+/g, " ").trim();
  return `${url}: ${words.length > 300 ? `${words.slice(0, 300)}…` : words}`;
}

function describeResults(view: CandidateView): string[] {
  if (!view.evaluation) return [describeUnevaluated(view)];
  const { cases, not_run, runs } = view.evaluation;
  const tallies = cases.map((one) => `${describeTallies(one)} (${describeCase(one)})`);
  return [...tallies, ...not_run, `${counted(runs, "run")}, ${describeSpend(view.evaluation)}`];
}
