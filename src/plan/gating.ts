import { isDeepStrictEqual } from "node:util";
import { hashOf } from "../base/ids.ts";
import { byRank, isFinished, isPersonsOwn, type CandidateView } from "../ledger/candidates.ts";
import type { Approval } from "../ledger/records/candidate.ts";
import { hashInputs } from "../skills/inputs.ts";
import { isVouched } from "./intake.ts";
import { changeState, decideReceipt, recordReceipt } from "./receipts.ts";
import { dayOf, isRetryDue, timesOf } from "./retry.ts";
import { isAdmitted, openCandidates, type LiveCandidate, type OpenReport, type Snapshot } from "./snapshot.ts";
import { record, start, type Job, type Plan } from "./steps.ts";

/** Gives every open candidate the receipt that its present facts call for, and starts the jobs that it still needs. */
export function planGate(snapshot: Snapshot): Plan {
  return openCandidates(snapshot).flatMap((view) => gate(snapshot, view));
}

function gate(snapshot: Snapshot, view: LiveCandidate): Plan {
  const isRejected = view.ranking.recommendation === "reject";
  const binding = isRejected ? null : view.binding;
  const evaluation = binding && evaluationsThatHold(snapshot, view).at(-1);
  const isWanted = binding !== null && needsEvaluation(snapshot, view);
  const isBarred = isWanted && snapshot.agentOnHost && !isReleased(snapshot, view);
  const critique = binding && startCritique(snapshot, view);
  // The critic's quotations are part of the proof of a fact, and a cut that it objects to is put back before any run.
  const { proof, slimming, text_proof } = view.candidate;
  const awaitsCritic = critique !== null && (proof?.kind === "fact" || slimming !== undefined);
  const run = isWanted && !isBarred && !awaitsCritic ? startEvaluation(snapshot, view) : null;
  // Where cases can run, they must show first that it does no harm.
  const isProvenByText = binding !== null && !isWanted && !slimming && text_proof?.verdict === "passed";
  const basis = {
    verdict: evaluation?.verdict ?? (isProvenByText ? "passed" : "none"),
    evaluation: evaluation ? view.evaluations.indexOf(evaluation) + 1 : null,
    evaluating: run?.do === "start" && !evaluation,
    binding: evaluation?.binding ?? binding,
    ...(!binding && !isRejected && { conflicts: true }),
  };
  const receipt = decideReceipt(snapshot, view, basis);
  const { decision, reasons } = receipt;
  if (decision === "pending_promote") {
    if (critique?.do === "start") receipt.evaluating = true;
    if (critique?.do === "stall") reasons.push(`its review stopped: ${critique.failure}`);
    if (run?.do === "stall") reasons.push(`its evaluation stopped: ${run.failure}`);
    if (isBarred) reasons.push("its evaluation waits for a maintainer's `/skillmend evaluate`");
  }
  const plan = [...[critique, run].filter((step) => step !== null), ...recordReceipt(view, receipt)];

  // A person's own version is marked as failing, and left for them to mend or close.
  if (isPersonsOwn(view) || (decision !== "reject" && decision !== "revert")) return plan;
  const why = evaluation
    ? ({ cause: "evaluation", reason: evaluation.reason } as const)
    : ({ cause: "critic", reason: view.ranking.reasoning } as const);
  return [...plan, changeState(snapshot, view, { state: "closed", veto: !evaluation?.no_veto, ...why })];
}

/** Looking from a shell with no model set changes no model, so it voids nothing. */
export function evaluationsThatHold({ tree }: Snapshot, { evaluations, approvals, binding }: LiveCandidate) {
  return evaluations
    .slice(Math.max(0, ...approvals.map(({ sets_aside }) => sets_aside ?? 0)))
    .filter((one) => isDeepStrictEqual(one.binding, { ...binding, model: binding?.model ?? one.binding.model }))
    .filter(({ inputs }) => !inputs || inputs.hash === hashInputs(tree, inputs.paths));
}

/** The first verdict stands. Only a run that was cut short goes on. */
function needsEvaluation(snapshot: Snapshot, view: LiveCandidate): boolean {
  const { runner, now, options, config } = snapshot;
  if (runner === null || view.candidate.mechanical) return false;
  const earlier = evaluationsThatHold(snapshot, view);
  const last = earlier.at(-1);
  if (last?.verdict === "error") {
    // The wait grows only while no run is added.
    const fruitless = earlier.filter(({ runs }) => runs >= last.runs);
    return isRetryDue(fruitless, now, [...timesOf(view.approvals), options.askedAt ?? ""]);
  }
  if (last?.capped_at && last.capped_at !== hashOf(config.budget)) return true;
  if (last?.verdict === "inconclusive") return last.supplied || (last.paused && !last.timestamp.startsWith(dayOf(now)));
  return !last;
}

function startEvaluation(snapshot: Snapshot, { id, candidate, binding, evaluations, approvals }: LiveCandidate) {
  // Only an evaluation that was cut short keeps its key, and with it the runs that it has made.
  const round = [evaluations.filter(isFinished).length, approvals.filter(({ sets_aside }) => sets_aside).length];
  const header = { key: `evaluate ${id} ${hashOf(binding, ...round)}`, payer: id, skill: candidate.skill };
  const job: Job = { ...header, kind: "evaluate", candidate: id, description: `Evaluating ${id}` };
  return start(snapshot, job, timesOf(approvals));
}

function startCritique(snapshot: Snapshot, { id, candidate, ranking, approvals }: LiveCandidate) {
  const { model, ledger, options } = snapshot;
  if (!model || candidate.mechanical) return null;
  const askedAt = [...timesOf(approvals.filter(({ kind }) => kind === "evaluation")), options.askedAt ?? ""];
  // An opinion stands. Where none came, a person's word buys another try.
  if (ranking.review && !(ranking.review.failure && askedAt.some((time) => time > ranking.timestamp))) return null;
  const header = { key: `critique ${id} ${ledger.count("rankings", id)} ${model}`, payer: id };
  return start(snapshot, { ...header, kind: "critique", candidate: id, description: `Reviewing ${id}` }, askedAt);
}

/** An agent on the host has the user's rights, so an outsider's words reach it only as a maintainer has seen them. */
function isReleased(snapshot: Snapshot, view: LiveCandidate): boolean {
  const lead = leadReportOf(snapshot, view);
  const isSeen = !lead || isVouched(lead);
  const covers = ({ fingerprint, words_hash }: Approval) =>
    fingerprint === view.candidate.fingerprint && (isSeen || words_hash === lead.wordsHash);
  return (view.candidate.vouched && isSeen) || view.approvals.some(covers);
}

/** The one whose words cases are drafted from: its first that is still open. */
export function leadReportOf({ reports }: Snapshot, { candidate }: CandidateView): OpenReport | undefined {
  return candidate.issues.flatMap((number) => reports.filter(({ issue }) => issue.number === number))[0];
}

const HOUR_MS = 3_600_000;

/** Lets the best ranked through to a pull request. Waiting for the verdict saves the writes of a second state. */
export function planAdmissions(snapshot: Snapshot): Plan {
  const { ledger, config, now, hosted } = snapshot;
  const open = openCandidates(snapshot);
  let waiting = open.filter((view) => !isAdmitted(snapshot, view));
  if (hosted && waiting.length > 0) {
    const recent = ledger.subjects("admissions").filter((id) => Number(ledger.tag("admissions", id)) > +now - HOUR_MS);
    const room = Math.min(config.pulls.open - (open.length - waiting.length), config.pulls.perHour - recent.length);
    const judged = waiting.filter(({ receipt }) => !receipt?.evaluating);
    waiting = judged.sort(byRank).slice(0, Math.max(room, 0));
  }
  return waiting.map(({ id }) => record("admissions", id, {}, { tag: String(+now) }));
}
