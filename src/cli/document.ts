import { flatMapAsync } from "../base/collections.ts";
import type { Project } from "../engine/project.ts";
import { confirmationOf, directProofOf, readCandidates, touchedBy, type CandidateView } from "../ledger/candidates.ts";
import { readEvidenceStatus, type EvidenceStatus } from "../ledger/evidence.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Evidence } from "../ledger/records/evidence.ts";

export interface SourcedStatus extends Omit<EvidenceStatus, "evidence" | "proposals"> {
  evidence: Pick<Evidence, "id" | "skill" | "file" | "kind" | "severity" | "choices">;
  source: string;
}

/** What a command has to say about some reports and candidates. */
export interface Account {
  evidence: SourcedStatus[];
  views: CandidateView[];
}

/** The given reports with their candidates, after the candidates in `ids`. */
export async function readAccount({ forge }: Project, ledger: Ledger, reports: string[], ids: Iterable<string>) {
  const evidence = await flatMapAsync(reports, async (key): Promise<SourcedStatus[]> => {
    const report = await ledger.latest("reports", key);
    if (!report) return [];
    const local = report.url === null ? await forge.readIssue(report.issue) : null;
    const source = report.url ?? local?.url ?? "-";
    const all = await Promise.all(report.evidence.map((one) => readEvidenceStatus(ledger, one)));
    // What was withdrawn before it led anywhere no longer waits for anything.
    return all.flatMap((one) => (local?.state !== "closed" || one.candidates.length > 0 ? { ...one, source } : []));
  });
  const views = await readCandidates(ledger, [...ids, ...evidence.flatMap(({ candidates }) => candidates)]);
  return { evidence, views };
}

/** The `--json` document. Fields are only ever added to it. */
export function documentOf({ evidence, views }: Account) {
  return { evidence: evidence.map(describeEvidence), candidates: views.map(describeCandidate) };
}

function describeEvidence({ evidence, source, outcome, note, proposal, candidates }: SourcedStatus) {
  const { id, skill, file, kind, severity, choices } = evidence;
  const reproduction = proposal?.reproduction ?? null;
  const lines = outcome === "already_fixed" ? (proposal?.lines ?? null) : null;
  return { id, source, skill, file, outcome, kind, severity, note, choices, lines, candidates, reproduction };
}

export function describeCandidate(view: CandidateView) {
  const { id, candidate, execution, ranking, receipt, evaluation, state } = view;
  return {
    id,
    skill: candidate.skill,
    skills: touchedBy(candidate),
    targets: candidate.targets,
    evidence: candidate.evidence,
    branch: execution.branch,
    head: execution.head,
    confirm: state.state === "open" ? confirmationOf(view) : null,
    category: candidate.category,
    risk: candidate.risk_level,
    recommendation: ranking.recommendation,
    evaluation: {
      verdict: receipt?.verdict ?? "none",
      runs: evaluation?.runs ?? 0,
      reason: (evaluation ?? directProofOf(view))?.reason ?? null,
      supplied: evaluation?.supplied ?? false,
      proof: directProofOf(view)?.kind ?? (evaluation ? "runs" : candidate.mechanical ? "check" : null),
    },
    decision: receipt?.decision ?? null,
    state: state.state === "reverting" ? "adopted" : state.state,
    title: candidate.title,
    score: ranking.score,
    reasons: state.veto && state.reason ? [state.reason] : (receipt?.reasons ?? []),
    promoted: receipt?.promoted ?? false,
    bypassed_gate: state.merge?.bypassed_gate ?? null,
    ...(candidate.slimming && { slimming: candidate.slimming }),
  };
}
