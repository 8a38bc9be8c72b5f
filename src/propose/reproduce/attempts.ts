import type { EvaluationContext } from "../../evaluation/context.ts";
import { asData } from "../../models/ask.ts";
import type { Model } from "../../models/model.ts";
import type { Candidate, Investigation } from "../investigate/consult.ts";
import { renderRuns } from "./render-runs.ts";
import { reproduce, type Attempt, type Progress } from "./reproduce.ts";

/** Further ones are edited unseen, and left to the verdict. */
const FAULTS_REPRODUCED = 3;

/** Tries each fault whose edit is waiting for that. */
export async function reproduceEach(
  context: EvaluationContext,
  model: Model,
  { skillAt, report }: Investigation,
  candidates: Candidate[],
  progress?: Progress,
): Promise<Map<Candidate, Attempt>> {
  const attempts = new Map<Candidate, Attempt>();
  for (const candidate of candidates.filter(({ tried }) => tried === null).slice(0, FAULTS_REPRODUCED)) {
    const { draft, skill } = candidate;
    const taken = [...attempts.values()].flatMap(({ probes }) => probes.map((probe) => probe.draft.id));
    const claim = {
      files: skillAt.tree,
      skill,
      report,
      problem: draft.problem,
      trigger: draft.proof === "trigger",
      taken,
      isOnlyProblem: candidates.length === 1,
      progress,
    };
    attempts.set(candidate, await reproduce(context, model, claim));
  }
  return attempts;
}

/** What the proposer is told of them. */
export function renderAttempts(attempts: ReadonlyMap<Candidate, Attempt>): string[] {
  return [...attempts].map(([{ draft }, { result, probes }]) => {
    const failing = probes.filter(({ showsFault }) => showsFault).map(({ run }) => run);
    const told = {
      seen: `It showed in ${failing.length} of ${probes.length} runs.\n${renderRuns(failing)}`,
      not_seen: "It did not show. Give no candidate for it. The reporter will be told.",
      untested: "It could not be tried. Go by the text.",
    };
    return `${asData("problem", draft.problem)}\n${told[result]}`;
  });
}
