import type { Case } from "./cases/case.ts";
import type { EvaluationContext, Version } from "./context.ts";
import { describeMissingCoverage, describeUnreadable } from "./coverage.ts";
import { addCases, describeUnrunCritical, prepareExperiment, type Experiment, type Row } from "./experiment.ts";
import { copiesCase, overlaps, rewriteOf } from "./held-out.ts";
import { proofOf, type Proof } from "./proof.ts";
import { runExperiment, type ExperimentResult } from "./run-experiment.ts";
import { testEdit } from "./verdict/decide.ts";

/** Of the drafts that an edit fixed, so many are kept to guard it. Each costs every later evaluation a few runs. */
const FIXES_KEPT = 2;
/** Four wins come by luck one time in 16, so a test on fewer cases cannot pass, and spends no error. */
const FEWEST_WINS = 5;

interface EditInput {
  before: Version;
  after: Version;
  cases: Case[];
  /** Case files that are broken. */
  unreadable: string[];
  /** The report's text. */
  seenByProposer?: string;
  /** Ids of the cases that the proposer learnt from, or that an earlier evaluation chose. They prove no gain. */
  usedCases?: ReadonlySet<string>;
  /** Fresh cases on the problem: the first batch, then further ones. It gives none once it cannot. */
  draft?: (count: number | null) => Promise<Case[]>;
  /** Draft only if the suite itself cannot prove the edit. */
  suiteFirst?: boolean;
  attempt?: number;
  attempts?: number;
}

interface EditProof extends Proof {
  /** The drafts worth committing. The edit passed each. */
  guards: Case[];
  /** It failed on drafts alone that were never seen to pass, so the fault may be theirs. */
  no_veto?: boolean;
}

/** Is `after` better than `before` on held-out cases? A run that cannot be made is a verdict too, never an exception. */
export async function proveEdit(context: EvaluationContext, input: EditInput): Promise<EditProof> {
  const { attempt = 1, attempts = 2, suiteFirst, draft } = input;
  context.budget.allowFor(input.cases.length);
  const first = await attemptProof(context, { ...input, draft: suiteFirst ? undefined : draft });
  const hasOther = suiteFirst ? draft !== undefined : first.restsOnDrafts && input.cases.length > 0;
  if (!first.lacksGain || !hasOther) return first.proof;
  // The suite may miss what the drafts show, and drafts may miss what it shows. Stored runs are not paid for again,
  // and a second test gets only the error of a much later attempt, so that two looks are little likelier to be lucky.
  const couldPass = first.proof.runs > 0 && first.proof.cases.filter(({ held_out }) => held_out).length >= FEWEST_WINS;
  const late = !couldPass ? { attempt, attempts } : { attempt: attempts + 3, attempts: attempts + 3 };
  const second = await attemptProof(context, { ...input, ...late, draft: suiteFirst ? draft : undefined });
  const saysMore = !second.lacksGain || second.cause === "too_few" || first.proof.runs === 0;
  return saysMore ? second.proof : first.proof;
}

async function attemptProof(context: EvaluationContext, input: EditInput) {
  const { seenByProposer: report = "", usedCases, attempt, attempts } = input;
  const experiment = await prepareExperiment(context, input);
  const rewrite = rewriteOf(experiment.skills);
  const mark = (row: Row) => {
    row.selected ||= usedCases?.has(row.case.id) ?? false;
    row.heldOut &&= !overlaps(row.case.prompt, report) && !copiesCase(rewrite, row.case, report);
  };
  const draft = async (count: number | null) => {
    for (const row of await addCases(experiment, (await input.draft?.(count)) ?? [])) {
      mark(row);
      Object.assign(row, { drafted: true, aimed: row.case.type !== "neighbor" || row.case.trigger !== null });
      row.unaffected &&= !row.aimed;
    }
  };
  experiment.rows.forEach(mark);

  const hopeless = describeHopeless(experiment, input.unreadable);
  if (!hopeless) await draft(null);
  const lack = hopeless ?? describeLack(experiment);
  let finding: ExperimentResult = lack
    ? { verdict: "inconclusive", reason: lack }
    : await runExperiment(experiment, testEdit(experiment.rows, { attempt, attempts }), draft);
  // Cases may have been withdrawn on the way.
  const lateLack = finding.verdict === "passed" && describeLack(experiment);
  if (lateLack) finding = { verdict: "inconclusive", reason: lateLack };
  const { cause, blamed } = finding;
  const lacksGain = !hopeless && (Boolean(lack ?? lateLack) || (cause !== undefined && cause !== "better" && !blamed));
  const aimed = experiment.rows.filter((row) => row.aimed && !row.dropped);
  const isUnchecked =
    cause === "no_gain" && aimed.length > 0 && !aimed.some(({ before, after }) => [...before, ...after].includes(true));
  const guards = chooseGuards(experiment.rows);
  const proof = { ...(await proofOf(experiment, finding)), guards, ...(isUnchecked && { no_veto: true }) };
  return { proof, cause, lacksGain, restsOnDrafts: aimed.length > 0 };
}

/** Why no case could prove this candidate. */
function describeHopeless(experiment: Experiment, unreadable: string[]): string | null {
  if (experiment.identical)
    return "The agent would see the same files before and after, so there is nothing to compare.";
  return describeUnreadable(unreadable) ?? describeUnrunCritical(experiment);
}

/** What the cases at hand lack. */
function describeLack({ descriptionChanged, rows, notRun }: Experiment): string | null {
  const live = rows.filter((row) => !row.dropped);
  const heldOut = live.filter((row) => row.heldOut && !row.selected).map((row) => row.case);
  const lacksTriggers =
    descriptionChanged && ![true, false].every((wanted) => heldOut.some(({ trigger }) => trigger === wanted));
  const lack = lacksTriggers
    ? "The description changed, so triggering must be tested. Add a case that should trigger the skill and a near miss that should not."
    : describeMissingCoverage(heldOut);
  if (!lack) return null;
  const seen = live.length - heldOut.length;
  return [
    lack,
    "Cases count once they are on the default branch.",
    ...(seen > 0 ? [`Not held out, because the proposer saw them or the edit quotes them: ${seen}.`] : []),
    ...(notRun[0] ? [`Cannot be run: ${notRun.length}, such as ${notRun[0].case.id} (${notRun[0].why}).`] : []),
  ].join(" ");
}

/** A fix of each type where there is one, and a neighbor. A draft that was never seen to pass is not trusted. */
function chooseGuards(rows: Row[]): Case[] {
  const sound = rows.filter(
    (row) => row.drafted && !row.dropped && row.heldOut && row.after.length > 0 && !row.after.includes(false),
  );
  const fixed = sound.filter((row) => row.aimed && row.before.includes(false)).map((row) => row.case);
  const varied = [...fixed.filter((each, at) => fixed.findIndex(({ type }) => type === each.type) === at), ...fixed];
  const neighbor = sound.find((row) => row.case.type === "neighbor")?.case ?? [];
  return fixed.length > 0 ? [...new Set([[...new Set(varied)].slice(0, FIXES_KEPT), neighbor].flat())] : [];
}
