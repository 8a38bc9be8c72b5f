import { uniqueBy } from "../../base/collections.ts";
import { renderDiff } from "../../base/text/diff.ts";
import { requestOf } from "../../evaluation/report/steps.ts";
import { IMPROVEMENT } from "../../evaluation/split.ts";
import type { CandidateView } from "../../ledger/candidates.ts";
import { readEdit } from "../../ledger/changes.ts";
import { isUnreproduced } from "../../ledger/evidence.ts";
import type { Content } from "../../ledger/kinds.ts";
import { readExample, readKept } from "../../ledger/transcripts.ts";
import { hasMaintainersWord, isVouched } from "../../plan/intake.ts";
import type { Member } from "../../plan/snapshot.ts";
import type { Assignment } from "../../plan/steps.ts";
import type { Reproduction } from "../../propose/reproduce/account.ts";
import { proposeByRules, proposeExactly } from "../../propose/rules/propose.ts";
import type { ProposerAnswer } from "../../skills/edit.ts";
import { findSkillAt, type Context } from "../read/facts.ts";
import { readMembers } from "../read/snapshot.ts";
import type { JobTools } from "./paid.ts";
import { readVetoed, withPermissions } from "./versions.ts";

const VETOES_SHOWN = 20;
const REPORTS_SHOWN = 5;
const RUNS_SHOWN = 4;

/** An assignment, with what it names looked up. */
export type Problems = Awaited<ReturnType<typeof lookUp>>;

export type ProposerReply = ProposerAnswer & {
  proposer: "rules" | "model";
  reproduction?: Reproduction;
  /** The cases whose runs it was shown, beside those of the reproduction. */
  seen?: Content<"reproductions">["seen"];
};

export async function lookUp(context: Context, { skill, wellSupported, retry, ...ids }: Assignment) {
  const sources = (await readMembers(context, ids.sources)) as [Member, ...Member[]];
  const isAsked = sources.every(({ report }) => hasMaintainersWord(report));
  return {
    skillAt: withPermissions(context, findSkillAt(context, skill)!, isAsked),
    sources,
    members: await readMembers(context, ids.members),
    wellSupported,
    retry: context.candidates.get(retry ?? "") ?? null,
  };
}

/** The reporter's exact change and a mechanical repair need no model, so none is paid for them. */
export async function askProposer(
  context: Context,
  problems: Problems,
  tools: JobTools | null,
): Promise<ProposerReply> {
  const { skillAt, sources, retry } = problems;
  const [{ problem, evidence, report }] = sources;
  const isFailingCase = report.finding === IMPROVEMENT || report.finding === "regression";
  if (!tools && isFailingCase) {
    // Copying the check into the skill would pass the case and teach the agent nothing.
    const note = "A failing case does not say what the rule should be. Set a model, or propose your own edit.";
    return { outcome: "needs_detail", note, proposer: "rules" };
  }
  const input = { problem, files: skillAt.tree, skill: skillAt.skill, file: evidence.file ?? skillAt.skill.entry };
  if (!tools) return { ...(await proposeByRules(input)), proposer: "rules" };
  const exact = retry ? null : await proposeExactly(input);
  if (exact && exact.outcome !== "needs_detail") return { ...exact, proposer: "rules" };

  const { proposeFix } = await import("../../propose/proposer.ts");
  const vetoed = [...(retry && !retry.state.veto ? [retry] : []), ...(await readVetoed(context, [skillAt.skill.path]))];
  const failed = retry && (await readFailure(context, retry));
  // A report of a failing case holds its run. One that did not reproduce is back only because a maintainer insists.
  const needsNoRun = isFailingCase || isUnreproduced(sources[0]);
  const reply = await proposeFix(tools, {
    skillAt,
    file: input.file,
    feedback: sources.slice(0, REPORTS_SHOWN).map((source) => source.problem.text),
    vetoes: vetoed.slice(0, VETOES_SHOWN).map(describeVeto),
    focus: retry?.candidate.rationale ?? null,
    readHistory: (path) => context.project.repository.readHistory(context.tree.commit, path),
    mayRun: !needsNoRun && (!context.agentOnHost || sources.every((source) => isVouched(source.report))),
    lastTry: failed?.lastTry,
    progress: { runs: tools.runs, answers: tools.answers },
  });
  return { ...reply, proposer: "model", seen: failed?.seen };
}

/** Why an edit failed, with a few of its failing runs: first those of the case that its verdict shows. */
async function readFailure({ project: { repository }, branches }: Context, view: CandidateView) {
  const [{ runs }, example, changes] = await Promise.all([
    readKept(repository, branches.get(view.evaluation?.transcripts?.branch ?? "")),
    readExample(repository, branches, view),
    readEdit(repository, view),
  ]);
  const failing = runs.filter(({ arm, run }) => arm === "after" && run.end === "done" && !run.passed);
  const telling = failing.toSorted((a, b) => Number(b.id === example?.case) - Number(a.id === example?.case));
  const shown = uniqueBy(telling, ({ id }) => id).slice(0, RUNS_SHOWN);
  return {
    lastTry: { diff: renderDiff(changes), reason: view.state.reason ?? "", runs: shown.map(({ run }) => run) },
    seen: shown.map(({ id, run }) => ({ id, prompt: requestOf(run) })),
  };
}

/** An evaluation's own reason names cases, which only a further try at the same problem may learn of. */
function describeVeto({ candidate, state }: CandidateView): string {
  const isBlind = state.cause === "evaluation" || state.cause === "regression";
  const reason = isBlind ? "It did not help, or it did harm." : (state.reason ?? "A maintainer turned it down.");
  return `- ${candidate.title}: ${candidate.proposed_change_summary} Why: ${reason}`;
}
