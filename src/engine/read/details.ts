import { groupBy } from "../../base/collections.ts";
import { idOf } from "../../base/ids.ts";
import { sumSpend, type Spend } from "../../base/spend.ts";
import { asStoredText } from "../../base/text/stored.ts";
import type { Issue } from "../../forge/forge.ts";
import { marker } from "../../forge/markers.ts";
import type { Tree } from "../../git/tree.ts";
import { readCandidates, vetoedIds, type CandidateView } from "../../ledger/candidates.ts";
import { readEdit } from "../../ledger/changes.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { outboxSchema, type Trial } from "../../ledger/records/trial.ts";
import { readExample } from "../../ledger/transcripts.ts";
import { isOnlyOnReport } from "../../plan/merging.ts";
import { activeCandidates, isAdmitted, type Details } from "../../plan/snapshot.ts";
import type { LineRange } from "../../skills/edit.ts";
import { OUTBOX } from "../../trials/places.ts";
import { isUnderReview } from "../../trials/records.ts";
import { readById, type Context, type Reading } from "./facts.ts";
import { readProposedPlan, readTrialFiles } from "./trials.ts";

const VETOES_LISTED = 10;

export async function readDetails(context: Context): Promise<Omit<Details, "stalled" | "hasJobs" | "mayMergeAlone">> {
  const { ledger, evidence, hosted, tree } = context;
  const active = activeCandidates(context);
  const shown = active.filter((view) => isAdmitted(context, view) || isOnlyOnReport(context, view));
  const reverted = active.filter(({ state }) => state.state === "reverted");
  const quoted = evidence.flatMap(({ evidence: { id }, outcome, proposal }) =>
    outcome === "already_fixed" && proposal?.lines ? { id, lines: proposal.lines } : [],
  );
  const answered = context.commands.filter(({ id, comment, points }) => id && (comment ?? points) !== undefined);
  const issues = evidence.flatMap(({ candidates, report }) => candidates.map((id) => ({ ...report.issue, id })));
  const issuesOf = groupBy(issues, ({ id }) => id);
  const activeTrials = context.trials.map(({ trial }) => trial);
  const [edits, closedReports, quotations, replies, examples, trials, latestVetoes, spend] = await Promise.all([
    readById(shown, (view) => readShownEdit(context, view, issuesOf.get(view.id) ?? [])),
    readById(reverted, (view) => readClosedReports(context, view)),
    readById(quoted, ({ lines }) => readLines(tree, lines)),
    readById(answered, async ({ id }) => (await ledger.latest("commands", id!))?.reply ?? ""),
    readReviewExamples(context),
    readById(activeTrials, (trial) => readShownTrial(context, trial)),
    readCandidates(ledger, hosted ? vetoedIds(ledger).slice(0, VETOES_LISTED) : []),
    hosted ? readLatestSpend(ledger) : null,
  ]);
  return { edits, closedReports, quotations, replies, examples, trials, latestVetoes, spend };
}

async function readClosedReports({ project }: Reading, { candidate }: CandidateView): Promise<number[]> {
  const issues = await Promise.all(candidate.issues.map((number) => project.forge.readIssue(number)));
  return issues.flatMap((issue) => (issue?.state === "closed" ? issue.number : []));
}

async function readReviewExamples({ personsPulls, project, branches }: Context): Promise<Details["examples"]> {
  const kept = personsPulls.live.flatMap(
    ({ review }) => review?.skills.flatMap(({ transcripts }) => transcripts ?? []) ?? [],
  );
  const byBlob = kept.map((transcripts) => ({ id: transcripts.example ?? "", evaluation: { transcripts } }));
  return readById(byBlob, (one) => readExample(project.repository, branches, one));
}

/** With its own reports, and those that joined it. A closed one is only named. */
async function readShownEdit(
  { project: { repository }, branches, ledger }: Reading,
  view: CandidateView,
  open: Issue[],
) {
  const [changes, example] = await Promise.all([readEdit(repository, view), readExample(repository, branches, view)]);
  const numbers = new Set([...view.candidate.issues, ...open.map(({ number }) => number)]);
  const issues = [...numbers].map(async (number) => {
    const title = open.find((issue) => issue.number === number)?.title;
    return { number, title: title ? await asStoredText(title, 200) : "" };
  });
  const proposals = await ledger.all("proposals", view.candidate.evidence[0] ?? "");
  const { reproduction } = proposals.findLast((one) => one.reproduction) ?? {};
  return { changes, example, reproduction, issues: await Promise.all(issues) };
}

export async function readLines(tree: Tree, { file, from, to }: LineRange): Promise<string> {
  const lines = tree.has(file) ? (await tree.read(file)).split(/\r?\n/) : [];
  return lines.slice(from - 1, Math.min(to, from + 20)).join("\n");
}

async function readShownTrial(seen: Reading, trial: Trial) {
  const [outbox = null] = trial.state === "completed" ? await readTrialFiles(seen, trial, [OUTBOX], outboxSchema) : [];
  const issues = outbox?.findings.map((_, at) =>
    seen.project.forge.findIssue(marker("finding", "trial", idOf(trial.id, at))),
  );
  const filed = (await Promise.all(issues ?? [])).map((issue) => issue?.number ?? null);
  return { plan: isUnderReview(trial) ? await readProposedPlan(seen, trial) : null, outbox, filed };
}

/** Of the last day with any, so that the change of date alone writes nothing. */
async function readLatestSpend(ledger: Ledger) {
  const days = ledger.subjects("spend").filter((subject) => subject.includes("-"));
  const day = days.sort().at(-1);
  return day ? { day, ...(await readSpend(ledger, day)) } : null;
}

export async function readSpend(ledger: Ledger, subject: string): Promise<Spend> {
  return sumSpend(await ledger.all("spend", subject));
}
