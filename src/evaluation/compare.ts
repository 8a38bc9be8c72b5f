import type { Comparison } from "../records/cases.ts";
import type { Case } from "./cases/case.ts";
import { mapConcurrently } from "./concurrently.ts";
import { describeMissingCoverage } from "./coverage.ts";
import { prepareExperiment, reportExperiment, runExperiment, type Experiment, type Finding } from "./experiment.ts";
import { copiesCase, overlaps, type Rewrite } from "./held-out.ts";
import type { Lab, Version } from "./lab.ts";
import { readSiblings } from "./runners/selector.ts";
import { describeObstacle, ensureRun, readSubject, type Subject } from "./subject.ts";
import { decideNextRegressionStep, decideNextStep } from "./verdict/decide.ts";

export type { Version } from "./lab.ts";

interface Versions {
  before: Version;
  after: Version;
  cases: Case[];
}

interface Candidate extends Versions {
  /** Case files that are broken. */
  unreadable: string[];
  /** Ids of the cases aimed at the problem. */
  aimed: ReadonlySet<string>;
  /** The report's text. */
  seenByProposer: string;
  /** Ids of the cases that the proposer learnt from. */
  usedCases: ReadonlySet<string>;
}

/** Is `after` better than `before` on held-out cases? A run that cannot be made is a verdict too, never an exception. */
export async function compareVersions(lab: Lab, input: Candidate): Promise<Comparison> {
  const { aimed, usedCases, seenByProposer: report } = input;
  const experiment = await prepareExperiment(lab, input);
  const rewrite = await readRewrite(experiment);
  for (const row of experiment.rows) {
    const { id, prompt } = row.case;
    row.aimed = aimed.has(id);
    row.heldOut &&= !usedCases.has(id) && !overlaps(prompt, report) && !copiesCase(rewrite, row.case, report);
  }
  const reason = describeRefusal(experiment, input.unreadable);
  const finding: Finding = reason
    ? { verdict: "inconclusive", reason }
    : await runExperiment(lab, experiment, decideNextStep);
  return reportExperiment(experiment, finding);
}

/** Has any case got worse? `regressed` is set only once that is confirmed. */
export async function findRegression(lab: Lab, input: Versions): Promise<Comparison & { regressed: Case | null }> {
  const experiment = await prepareExperiment(lab, input);
  let finding: Finding;
  if (experiment.identical) finding = { verdict: "passed", reason: "The skill has not changed." };
  else if (experiment.rows.length === 0) finding = { verdict: "inconclusive", reason: "No case can be run." };
  else finding = await runExperiment(lab, experiment, decideNextRegressionStep);
  const regressed = finding.verdict === "failed" ? (finding.blamed ?? null) : null;
  return { ...(await reportExperiment(experiment, finding)), regressed };
}

/** The cases that fail twice and never pass, each with a failing answer. */
export async function findFailures(
  lab: Lab,
  version: Version,
  cases: Case[],
): Promise<{ case: Case; answer: string }[]> {
  const runnable = cases.filter((each) => describeObstacle(lab, each) === null);
  const siblings = runnable.some(({ trigger }) => trigger !== null) ? await readSiblings(version) : [];
  const subject = await readSubject(lab, version, cases, siblings);
  lab.onProgress(`Running ${runnable.length} cases`);
  const failures = await mapConcurrently(runnable, lab.concurrency, async (each) => {
    // Answers are not stored, so stored failures are followed by one fresh run.
    for (let repeat = 0; ; repeat++) {
      const { passed, answer } = await ensureRun(lab, subject, each, repeat);
      if (passed) return [];
      if (repeat > 0 && answer !== null) return [{ case: each, answer }];
    }
  });
  return failures.flat();
}

/** Why no number of runs could prove this candidate. */
function describeRefusal(
  { identical, descriptionChanged, rows, notRun }: Experiment,
  unreadable: string[],
): string | null {
  if (identical) return "The agent would see the same files before and after, so there is nothing to compare.";
  if (unreadable.length > 0)
    return `A case file cannot be read: ${unreadable[0]}. "skillmend check" shows what to mend.`;
  const critical = notRun.find((each) => each.case.critical);
  if (critical) return `The critical case ${critical.case.id} cannot be run: ${critical.why}.`;

  const heldOut = rows.filter((row) => row.heldOut).map((row) => row.case);
  const lacksTriggers =
    descriptionChanged && ![true, false].every((wanted) => heldOut.some(({ trigger }) => trigger === wanted));
  const lack = lacksTriggers
    ? "The description changed, so triggering must be tested. Add a case that should trigger the skill and a near miss that should not."
    : describeMissingCoverage(heldOut);
  if (!lack) return null;
  const seen = rows.length - heldOut.length;
  return [
    lack,
    "Cases count once they are on the default branch.",
    ...(seen > 0 ? [`Not held out, because the proposer saw them or the edit quotes them: ${seen}.`] : []),
    ...(notRun[0] ? [`Cannot be run: ${notRun.length}, such as ${notRun[0].case.id} (${notRun[0].why}).`] : []),
  ].join(" ");
}

async function readRewrite({ subjects: { before, after } }: Experiment): Promise<Rewrite> {
  const idIn = ({ version, contents }: Subject, name: string) => version.files.idOf(contents.get(name) ?? "");
  const readChanged = async (subject: Subject) => {
    const changed = [...subject.contents].filter(([name]) => idIn(before, name) !== idIn(after, name));
    return (await Promise.all(changed.map(([, path]) => subject.version.files.read(path)))).join("\n");
  };
  return { before: await readChanged(before), after: await readChanged(after) };
}
