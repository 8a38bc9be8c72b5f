import { flatMapAsync } from "../../base/collections.ts";
import { SkillmendError, hasCode } from "../../base/errors.ts";
import { renderDiff } from "../../base/text/diff.ts";
import type { Case } from "../../evaluation/cases/case.ts";
import { loadCases } from "../../evaluation/cases/load.ts";
import { compareChange } from "../../evaluation/compare.ts";
import { mapConcurrently } from "../../evaluation/concurrently.ts";
import type { Version } from "../../evaluation/context.ts";
import { ensureRun, hashCase } from "../../evaluation/ensure-run.ts";
import { prepareExperiment } from "../../evaluation/experiment.ts";
import { proofOf } from "../../evaluation/proof.ts";
import { replay, type Replay } from "../../git/replay.ts";
import { asText } from "../../git/tree.ts";
import { reviewsOf } from "../../plan/reviews.ts";
import { record, type Job, type Plan } from "../../plan/steps.ts";
import { versionAfter } from "../../propose/candidate-files.ts";
import { pairFiles } from "../../propose/inspect.ts";
import { findSkills } from "../../skills/catalog.ts";
import { isMarkdown } from "../../skills/markdown.ts";
import { findSkillAt, type Context } from "../read/facts.ts";
import { readSides } from "../read/pulls.ts";
import { Drafts } from "./drafts.ts";
import { readSuite } from "./evaluate.ts";
import { DAILY_CAP } from "./caps.ts";
import type { JobTools } from "./paid.ts";

const DIFF_CHARACTERS = 20_000;
const AS_A_REPORT = `A pull request changes the skill as the diff below shows. Test the behaviour that its changed lines are about. A good agent follows a rule that it adds, and still keeps a rule that it removes.`;

/** Compares one skill of a person's pull request with the default branch, whose cases judge. */
export async function review(context: Context, job: Job & { kind: "review" }, tools: JobTools): Promise<Plan> {
  const { pull, skills, review: earlier } = context.personsPulls.live.find((one) => one.pull.number === job.pull)!;
  const { skill, from = skill, version } = skills.find((one) => one.skill === job.skill)!;
  const sides = await readSides(context, pull.head);
  const changes = await flatMapAsync([...new Set(skills.flatMap(({ paths }) => paths))], async (path) => {
    const [before, after] = await Promise.all([sides.before.readIfPresent(path), sides.after.readIfPresent(path)]);
    return [{ path, mode: (after ? sides.after : sides.before).modeOf(path), before, after }];
  });
  const { example, ...result } = await compareSkill(context, [from, skill], await replay(changes, context.tree), tools);
  if (result.verdict === "error") throw new SkillmendError("model_unavailable", result.reason, "");
  if (result.verdict === "inconclusive" && tools.budget.reached === DAILY_CAP)
    throw new SkillmendError("budget", result.reason, "");
  const last = earlier?.skills.find((one) => one.skill === skill || one.skill === from);
  const after_failure =
    result.verdict === "inconclusive" &&
    (last?.after_failure === true || (last?.verdict === "failed" && !last.drafted));
  const transcripts = await tools.runs.keepExample(example);
  const compared = {
    ...result,
    skill,
    version,
    asked: job.asked,
    after_failure,
    transcripts,
    spend: tools.budget.spent,
  };
  // A record that names only its commit would pass for one of this commit.
  const others = (earlier?.skills ?? [])
    .filter((one) => one.skill !== skill && one.skill !== from)
    .map((one) => ({ version: "older", ...one }));
  return [record("reviews", reviewsOf(pull.number), { head: pull.head, skills: [...others, compared] })];
}

async function compareSkill(context: Context, [from, path]: [string, string], merged: Replay, tools: JobTools) {
  const files = context.tree.with("changes" in merged ? merged.changes : []);
  const [skillAt, skill] = [findSkillAt(context, from), findSkills(files).get(path)];
  if ("conflict" in merged || !skill) {
    const reason = "It conflicts with the default branch, so it cannot be compared. Resolve that first.";
    return {
      verdict: "inconclusive" as const,
      reason,
      supplied: false,
      runs: 0,
      cases: [],
      not_run: [],
      example: null,
    };
  }
  const versions = { before: skillAt && versionAfter(skillAt, []), after: { files, skill } };
  const suite = skillAt ? await readSuite(skillAt) : { cases: [], unreadable: [] };
  const pairs = pairFiles({ before: context.tree, after: files }, skillAt?.skill, skill).filter(({ is }) =>
    isMarkdown(is),
  );
  const texts = await flatMapAsync(pairs, async ({ was, is }) => [
    { path: is, mode: "100644", before: await context.tree.readIfPresent(was), after: await files.readIfPresent(is) },
  ]);
  const drafted = suite.cases.length + suite.unreadable.length === 0 && texts.length > 0 && tools.model !== null;
  const drafts = new Drafts(tools, {
    ...(versions.before ?? versions.after),
    report: `${AS_A_REPORT}\n\n${renderDiff(texts.map(asText)).slice(0, DIFF_CHARACTERS).toWellFormed()}`,
    ...{ focus: null, trigger: false, earlier: [], taken: [] },
  });
  const cases = drafted ? await drafts.next(null) : suite.cases;
  const { result, ...comparison } = await compareChange(tools, { ...versions, ...suite, cases });
  const known = new Set(suite.cases.map(hashCase));
  const added = (await loadCases(files, skill, context.config.cases)).cases.filter((one) => !known.has(hashCase(one)));
  return {
    ...comparison,
    reason:
      drafts.notes.length > 0
        ? "It has no cases, and the model could draft none. Write some in its evals folder."
        : comparison.reason,
    better: result === "better",
    drafted: drafted && cases.length > 0,
    own: added.length > 0 ? await runOwnCases(tools, versions, added) : undefined,
  };
}

/** Once on each version. They are the author's own, so they are shown and never tested for a gain. */
async function runOwnCases(tools: JobTools, versions: { before: Version | null; after: Version }, cases: Case[]) {
  const experiment = await prepareExperiment(tools, { ...versions, cases });
  await mapConcurrently(experiment.rows, tools.concurrency, async (row) => {
    for (const arm of ["before", "after"] as const) {
      const run = await ensureRun(tools, experiment.skills[arm], row.case, { arm, repeat: 0 });
      if (run.end !== "not_run") row[arm].push(run.passed);
    }
  }).catch((error: unknown) => {
    // The rest show as not run. A verdict must not be lost to what decides nothing.
    if (!hasCode(error, "budget", "agent_failed")) throw error;
  });
  return proofOf(experiment, { verdict: "none", reason: "None of them bears on this change." });
}
