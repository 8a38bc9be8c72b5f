import pLimit from "p-limit";
import { SkillmendError, hasCode } from "../../base/errors.ts";
import { hashOf } from "../../base/ids.ts";
import type { Case } from "../../evaluation/cases/case.ts";
import { parseCaseFile } from "../../evaluation/cases/load.ts";
import type { EvaluationContext, Version } from "../../evaluation/context.ts";
import { ensureRun, hashCase, hashVersion } from "../../evaluation/ensure-run.ts";
import type { Run } from "../../evaluation/run-record.ts";
import { runCase } from "../../evaluation/run.ts";
import { chooseSandbox } from "../../evaluation/sandboxes/open.ts";
import { readSkillSet, type SkillSet } from "../../evaluation/skill-set.ts";
import type { Model } from "../../models/model.ts";
import type { DraftedCase } from "../drafted-case.ts";
import { draftCases, parseDrafts, renderCases } from "../examiner.ts";
import { readFailures } from "./read-failures.ts";
import { renderRuns } from "./render-runs.ts";
import { readReportedCase } from "./reported-case.ts";

/** Nine runs miss a fault that shows one time in three once in 40 reports. */
const ROUNDS = 3;
const CASES_PER_ROUND = 3;
const FEWEST_PASSES = 2;

/** What a reproduction that was stopped goes on from, besides the context's runs. */
export interface Progress {
  /** They are pushed. */
  runs: { readonly drafts: readonly string[]; addDraft(text: string): void };
  /** They never leave the machine. */
  answers: { recall(key: string, make: () => Promise<Run>, isWorthSaving: (run: Run) => boolean): Promise<Run> };
}

interface Claim extends Version {
  report: string;
  problem: string;
  /** It is about when the skill is chosen. */
  trigger: boolean;
  /** Ids that other cases have. */
  taken: string[];
  isOnlyProblem: boolean;
  progress?: Progress;
}

interface Probe {
  draft: DraftedCase;
  run: Run;
  showsFault: boolean;
}

export interface Attempt {
  /** `untested` is where the cases could not be drafted or run, which says nothing of the report. */
  result: "seen" | "not_seen" | "untested";
  probes: Probe[];
  /** What went wrong in the runs, in the examiner's words; or why there were none to go by. */
  detail: string;
}

/** Runs the present skill on ever harder cases until the fault shows. An outage or a cap is thrown. */
export async function reproduce(context: EvaluationContext, model: Model, claim: Claim): Promise<Attempt> {
  const skills = await readSkillSet(claim, context.caseGlobs);
  const probes: Probe[] = [];
  let latest: Probe[] = [];
  for (let round = 1; round <= ROUNDS; round++) {
    context.onProgress(round === 1 ? "Reproducing the report" : "Trying harder cases");
    const reported = round === 1 ? await readReportedCase(claim) : [];
    const taken = [...claim.taken, ...reported.map(({ id }) => id)];
    const drafts = [...reported, ...(await ensureDrafts(context, model, { ...claim, taken }, skills, probes))];
    if (drafts.length === 0) break;
    const runs = await runAll(context, casesOf(drafts), (each, at) =>
      at < reported.length
        ? runReported(context, skills, each, claim.progress)
        : ensureRun(context, skills, each, { arm: "before", repeat: 0 }),
    );
    const failed = runs.filter(({ end, passed }) => end === "done" && !passed);
    const { showing, seen } =
      failed.length > 0
        ? await readFailures(model, claim.report, claim.problem, failed)
        : { showing: failed, seen: "" };
    latest = runs.map((run, at) => ({ draft: drafts[at]!, run, showsFault: showing.includes(run) }));
    probes.push(...latest);
    if (showing.length > 0) return { result: "seen", probes, detail: seen };
    const broken = runs.filter(({ end }) => end !== "done" && end !== "not_run");
    if (broken.length > runs.length / 2)
      throw new SkillmendError("agent_failed", `The report could not be tried. ${broken[0]!.reason}`, "Try again.");
  }
  // Easy cases that passed prove little if the harder ones could not be run.
  const ungraded = latest.filter(({ run }) => run.end !== "done");
  if (ungraded.length > 0 && ungraded.length >= latest.length / 2)
    return { result: "untested", probes, detail: `a case could not be run (${ungraded[0]!.run.reason})` };
  return probes.filter(({ run }) => run.passed).length >= FEWEST_PASSES
    ? { result: "not_seen", probes, detail: "" }
    : { result: "untested", probes, detail: "too few sound cases could be drafted" };
}

/** The round's stored drafts, or else fresh ones. A comment in their first line says what they were drafted for. */
async function ensureDrafts(context: EvaluationContext, model: Model, claim: Claim, skills: SkillSet, probes: Probe[]) {
  // A proposer that is asked again, as on another machine, words the same problem differently.
  const problem = claim.isOnlyProblem ? null : claim.problem;
  const label = `# ${hashOf(claim.report, problem, claim.trigger, claim.taken, skills.hash, probes.length)}\n`;
  const store = claim.progress?.runs;
  const stored = store?.drafts.find((text) => text.startsWith(label));
  if (stored) return parseDrafts(stored);
  const drafts = await draft(context, model, claim, probes);
  if (drafts.length > 0) store?.addDraft(label + renderCases(drafts));
  return drafts;
}

/** Its run holds the reporter's words, so it stays out of the run store. */
function runReported(context: EvaluationContext, skills: SkillSet, each: Case, progress?: Progress): Promise<Run> {
  const key = hashOf(hashVersion(context, skills), skills.othersHash, hashCase(each));
  const make = () => runCase(context, skills, each);
  return progress?.answers.recall(key, make, ({ end }) => end === "done") ?? make();
}

async function draft(context: EvaluationContext, model: Model, claim: Claim, probes: Probe[]): Promise<DraftedCase[]> {
  const misses = probes.map(({ run }) => run);
  try {
    const text = await draftCases(model, {
      ...claim,
      focus: claim.problem,
      count: CASES_PER_ROUND,
      earlier: casesOf(probes.map((probe) => probe.draft)),
      misses: renderRuns(misses, misses.length),
      sandbox: await chooseSandbox(context.sandbox),
      seesActions: context.agent?.program.showsActions ?? true,
    });
    // A skill that is chosen too often shows that on a near miss. Any other neighbor is not about the report.
    return parseDrafts(text)
      .filter(({ type }) => claim.trigger || type !== "neighbor")
      .slice(0, CASES_PER_ROUND);
  } catch (error) {
    if (hasCode(error, "bad_reply")) return [];
    throw error;
  }
}

function casesOf(drafts: DraftedCase[]): Case[] {
  return drafts.length > 0 ? parseCaseFile("reproduction.cases.yaml", renderCases(drafts)) : [];
}

/** An error waits for the runs in flight, so that their cost is counted and their sandboxes close. */
async function runAll(context: EvaluationContext, cases: Case[], run: (each: Case, at: number) => Promise<Run>) {
  const inTurn = pLimit(context.concurrency);
  const runs = cases.map((each, at) => inTurn(run, each, at));
  await Promise.allSettled(runs);
  return Promise.all(runs);
}
