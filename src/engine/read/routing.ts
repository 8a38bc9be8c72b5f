import { LRUCache } from "lru-cache";
import { hasCode } from "../../base/errors.ts";
import { hashOf, idOf } from "../../base/ids.ts";
import type { Problem } from "../../evidence/problem.ts";
import type { Route } from "../../evidence/route.ts";
import { readFormerNames } from "../../git/former-names.ts";
import type { Tree } from "../../git/tree.ts";
import type { Evidence } from "../../ledger/records/evidence.ts";
import type { Model } from "../../models/model.ts";
import { skillsHashOf, textHashOf } from "../../plan/intake.ts";
import type { OpenReport } from "../../plan/snapshot.ts";
import { readSkillTexts } from "../../skills/texts.ts";
import { once, type Reading } from "./facts.ts";

const parsedProblems = new LRUCache<string, Problem[]>({ maxSize: 5000, sizeCalculation: ({ length }) => length + 1 });

/** The report's problems, cleaned and redacted. Most passes need none, so they are parsed on demand. */
export async function readProblems(tree: Tree, { text }: OpenReport): Promise<Problem[]> {
  const key = hashOf(text, tree.commit);
  let problems = parsedProblems.get(key);
  if (!problems) {
    const { parseReport } = await import("../../evidence/report.ts");
    problems = await parseReport(text, () => readSkillTexts(tree));
    parsedProblems.set(key, problems);
  }
  return problems;
}

/** Routes each of a report's problems by the rules. A model, if one is given, settles their doubts. */
export async function routeReport(seen: Reading, report: OpenReport, model: Model | null) {
  const unrouted = { skill: null, file: null, choices: [], text_hash: skillsHashOf(seen) };
  let isInDoubt = false;
  const toEvidence = async (problem: Problem, index: number): Promise<Evidence> => {
    let route = await routeOne(seen, problem);
    const doubts = isDoubtful(route);
    if (doubts && model) route = await settleDoubt(seen, model, problem, route);
    isInDoubt ||= doubts;
    const { skill = null, file = null } = "skill" in route ? route : {};
    const { kind, severity, summary, observed, expected, changes } = problem;
    const subject = { id: idOf(report.key, index), skill, file, kind, severity };
    return {
      ...subject,
      outcome: route.outcome === "routed" ? "waiting" : route.outcome,
      note: "note" in route ? route.note : null,
      choices: route.outcome === "needs_detail" ? route.choices : [],
      text_hash: skill ? hashOf(textHashOf(seen, report), skill) : unrouted.text_hash,
      wish_hash: hashOf(skill, summary, observed, expected, changes, report.text.body),
    };
  };
  try {
    return { evidence: await Promise.all((await readProblems(seen.tree, report)).map(toEvidence)), isInDoubt };
  } catch (error) {
    if (!hasCode(error, "limit")) throw error;
    const refusal = { kind: "task_failure", severity: "low", outcome: "needs_detail", note: error.message } as const;
    return { evidence: [{ ...unrouted, ...refusal, id: idOf(report.key, 0), wish_hash: "" }], isInDoubt: false };
  }
}

async function routeOne(seen: Reading, problem: Problem): Promise<Route> {
  const { routeProblem } = await import("../../evidence/route.ts");
  const readNames = () => once(seen, "former names", () => readFormerNames(seen.project.repository, seen.tree.commit));
  return routeProblem({ problem, files: seen.tree, readFormerNames: readNames });
}

/** The rules turn no report away from a model, but one whose skill is not here. */
function isDoubtful(route: Route): boolean {
  return route.outcome === "routed" ? !route.sure : route.choices.length > 0 && !("namesAbsentSkill" in route);
}

/** Where the model cannot tell, or talks nonsense, the rules' skill stands. What can be edited is the proposer's to say. */
async function settleDoubt(seen: Reading, model: Model, problem: Problem, route: Route): Promise<Route> {
  const { chooseSkill } = await import("../../evidence/router.ts");
  const { choices } = route;
  const chosen = await chooseSkill(model, { problem, files: seen.tree, choices }).catch((error: unknown) => {
    if (hasCode(error, "bad_reply")) return null;
    throw error;
  });
  if (chosen === false) return { outcome: "not_feedback", choices, guess: null };
  if (chosen === null && route.outcome !== "unsupported") return route;
  const isGuess = chosen === null || chosen === route.guess?.skill;
  const { guess } = isGuess ? route : await routeOne(seen, { ...problem, skillHint: chosen });
  return guess ? { outcome: "routed", ...guess, sure: true, guess, choices } : route;
}
