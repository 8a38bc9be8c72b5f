import { SkillmendError, hasCode } from "../../base/errors.ts";
import { idOf } from "../../base/ids.ts";
import { code, counted, paragraphs, plain } from "../../base/text/markdown.ts";
import type { Case } from "../../evaluation/cases/case.ts";
import { parseCaseFile } from "../../evaluation/cases/load.ts";
import { mapConcurrently } from "../../evaluation/concurrently.ts";
import { describeUnreadable } from "../../evaluation/coverage.ts";
import { hashCase } from "../../evaluation/ensure-run.ts";
import { describeObstacle, loadingOf } from "../../evaluation/runnable.ts";
import type { Slimming } from "../../ledger/records/slimming.ts";
import { describeBaseline, renderPassages } from "../../plan/render/slimming.ts";
import { done, record, refuse, type Job, type Plan } from "../../plan/steps.ts";
import { versionAfter } from "../../propose/candidate-files.ts";
import { claimId, type DraftedCase } from "../../propose/drafted-case.ts";
import { renderCases } from "../../propose/examiner.ts";
import { UNSUPPORTED } from "../../propose/executor.ts";
import type { SkillAtCommit } from "../../propose/skill-at-commit.ts";
import { SLIMMING_REQUEST, chooseCuts, putBack, type Choice, type VetoedCut } from "../../propose/slim/choose.ts";
import { CASES_PER_CUT, draftCover, matchCases } from "../../propose/slim/cover.ts";
import { applyCuts, executeCuts, readEntryParts, type Entry } from "../../propose/slim/cuts.ts";
import { textOf } from "../../propose/slim/parts.ts";
import { measureBaseline, tryCut } from "../../propose/slim/screen.ts";
import { measureTokens } from "../../propose/slim/tokens.ts";
import { findSkillAt, type Context } from "../read/facts.ts";
import { readSuite } from "./evaluate.ts";
import type { JobTools } from "./paid.ts";
import { critiqueOf, planVersions, readVetoed } from "./versions.ts";

/** Cases on the skill as a whole. They guard what stays, and without them a run with no skill would mean little. */
const GENERAL_CASES = { least: 4, withNoSkill: 12 };

type SlimJob = Job & { kind: "slim" };

/** Where the ledger keeps all the cases that were drafted for a slimming. */
export const draftsKeyOf = (id: string) => idOf("slimming", id);

/** What may be cut. A veto holds for each cut, so that a later slimming cannot bring one back among others. */
export async function readCutBounds(
  context: Context,
  skill: string,
): Promise<{ maxLines: number; vetoed: VetoedCut[] }> {
  const views = await readVetoed(context, [skill]);
  const vetoed = views.flatMap(
    ({ id, candidate }) => candidate.slimming?.cuts.map((cut) => ({ ...cut, candidate: id })) ?? [],
  );
  return { maxLines: context.config.gate.maxChangedLines, vetoed };
}

/** Finds what a skill can do without, and makes a candidate of it. None of these runs counts in its evaluation. */
export async function slim(context: Context, job: SlimJob, tools: JobTools): Promise<Plan> {
  try {
    return await planSlimmed(context, job, tools);
  } catch (error) {
    if (!hasCode(error, "bad_edit", "no_cases", ...UNSUPPORTED)) throw error;
    return refuse(job.command, `Nothing was changed. ${plain(error.message)}`);
  }
}

async function planSlimmed(context: Context, { skill, candidate: id, command }: SlimJob, tools: JobTools) {
  const skillAt = findSkillAt(context, skill)!;
  const [entry, suite] = [await readEntryParts(skillAt), await readSuite(skillAt)];
  const unreadable = describeUnreadable(suite.unreadable);
  if (unreadable) throw new SkillmendError("no_cases", unreadable, "");
  const bounds = await readCutBounds(context, skill);
  const chosen = await remember(tools, `cuts ${idOf(bounds)}`, () => chooseCuts(tools.model!, skillAt, entry, bounds));
  const judge = async ({ cuts }: Choice) => {
    const changes = await executeCuts(skillAt, entry, cuts);
    const critique = await critiqueOf(context, skillAt, { changes, wellSupported: true, claimed: {} });
    if (critique.ranking.recommendation === "reject")
      throw new SkillmendError("bad_edit", critique.ranking.reasoning, "");
    return { changes, critique };
  };
  // Before anything is drafted or run: another kind of candidate may have made the same edit, and been vetoed.
  if (chosen.cuts.length > 0) await judge(chosen);
  const { drafts, ...found } =
    chosen.cuts.length > 0
      ? await screen(tools, { skillAt, entry, suite: suite.cases }, chosen)
      : { ...chosen, baseline: null, drafts: [] };
  const baseline = plain(describeBaseline(found) ?? "");
  if (found.cuts.length === 0)
    return done(command, paragraphs(`Nothing to cut in ${code(skill)}.`, renderPassages(found), baseline));

  const { changes, critique } = await judge(found);
  const slimming: Slimming = { ...found, tokens: measureTokens(applyCuts(entry, found.cuts)[0]) };
  const candidate = {
    id,
    title: `Shorten ${skillAt.skill.name}`,
    proposed_change_summary: "Deletes or moves passages, and rewords nothing.",
    rationale: SLIMMING_REQUEST,
    skill,
    proposer: "model" as const,
    evidence: [],
    issues: [],
    from_maintainers: true,
    vouched: true,
    attempt: 1,
    problem_key: id,
    one_of_several: false,
    cause: "proposed" as const,
    slimming,
  };
  const reply = `Candidate ${id} shortens ${code(skill)} by ${counted(found.cuts.length, "passage")}. Its pull request opens once it is evaluated, unless it fails.`;
  return [
    record("exams", draftsKeyOf(id), { cases: drafts.length > 0 ? renderCases(drafts) : null, note: null }),
    ...(await planVersions(context, [{ skillAt, candidate, critique, changes, previous: null }])),
    ...done(command, paragraphs(reply, baseline)),
  ];
}

interface Subject {
  skillAt: SkillAtCommit;
  entry: Entry;
  suite: Case[];
}

/** Gives each cut its cases, and puts it back unless the skill passes them both with the passage and without. */
async function screen(tools: JobTools, subject: Subject, chosen: Choice) {
  const { skillAt, entry, suite } = subject;
  const before = versionAfter(skillAt, []);
  const { own, covers, general, drafts } = await gatherCases(tools, subject, chosen);
  const all = [...suite, ...(drafts.length > 0 ? parseCaseFile("drafted.cases.yaml", renderCases(drafts)) : [])];
  const casesOf = (ids: string[]) => all.filter(({ id }) => ids.includes(id));
  let choice = chosen;
  for (const [at, cut] of chosen.cuts.entries()) {
    tools.onProgress(`Trying cut ${at + 1} of ${chosen.cuts.length}`);
    const after = versionAfter(skillAt, await executeCuts(skillAt, entry, [cut]));
    const result = await tryCut(tools, { before, after, cases: casesOf(covers[at]!) });
    if ("cause" in result) choice = putBack(choice, [cut], result.cause);
    else choice = { ...choice, cuts: choice.cuts.map((each) => (each === cut ? { ...cut, ...result } : each)) };
  }
  const sample = [...own.slice(0, GENERAL_CASES.withNoSkill), ...general, ...covers.flat()];
  const baseline = await measureBaseline(tools, before, casesOf(sample));
  const needed = [...general, ...choice.cuts.flatMap(({ cases }) => cases)];
  return { ...choice, baseline, drafts: drafts.filter(({ id }) => needed.includes(id)) };
}

/** The suite's own cases first, and drafts for what they leave. All but `drafts` are ids. */
async function gatherCases(tools: JobTools, { skillAt, entry, suite }: Subject, { cuts }: Choice) {
  const obstacles = await Promise.all(suite.map((each) => describeObstacle(tools, each)));
  const own = suite.filter((each, at) => !obstacles[at] && each.trigger === null && loadingOf(each) !== "choice");
  const passages = cuts.map((cut) => textOf(entry.outline, cut));
  const matched = await remember(tools, `matches ${idOf(own.map(hashCase), passages)}`, () =>
    matchCases(tools.model!, passages, own),
  );
  const wanted = [
    ...passages.map((passage, at) => ({ passage, count: CASES_PER_CUT - matched[at]!.length })),
    { passage: null, count: GENERAL_CASES.least - own.length },
  ];
  tools.onProgress("Drafting cases");
  const batches = await mapConcurrently(wanted, tools.concurrency, (one) =>
    remember(tools, `drafts ${idOf(one)}`, () => draftCover(tools, versionAfter(skillAt, []), one)),
  );
  const taken = new Set(suite.map(({ id }) => id));
  const named = batches.map((batch) => batch.map((draft): DraftedCase => ({ ...draft, id: claimId(draft.id, taken) })));
  const idsOf = (some: { id: string }[]) => some.map(({ id }) => id);
  const covers = matched.map((ids, at) => [...ids, ...idsOf(named[at]!)]);
  return { own: idsOf(own), covers, general: idsOf(named.at(-1)!), drafts: named.flat() };
}

/** A model's answer is kept with the job's runs, so a job that is taken up again meets the same cuts and cases. */
async function remember<Value>({ runs }: JobTools, key: string, ask: () => Promise<Value>): Promise<Value> {
  const earlier = runs.drafts.find((text) => text.startsWith(`${key}\n`));
  if (earlier) return JSON.parse(earlier.slice(key.length)) as Value;
  const value = await ask();
  // An examiner that gave nothing is worth asking again.
  if (!Array.isArray(value) || value.length > 0) runs.addDraft(`${key}\n${JSON.stringify(value)}`);
  return value;
}
