import { existsSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { setFlagsFromString } from "node:v8";
import { config as configureZod } from "zod";
import { readConfig, type Config } from "../../base/config.ts";
import { SkillmendError } from "../../base/errors.ts";
import { billedTokens, describeSpend, spentSince, type Spend } from "../../base/spend.ts";
import { counted } from "../../base/text/markdown.ts";
import { drive } from "../../engine/drive.ts";
import { readAllowances } from "../../engine/jobs/caps.ts";
import type { Project } from "../../engine/project.ts";
import { readFacts, type Reading } from "../../engine/read/facts.ts";
import { git } from "../../git/command.ts";
import { analyse, restoreDrafts } from "../../harvest/analysis.ts";
import type { Draft } from "../../harvest/drafts.ts";
import { readKnownSkills } from "../../harvest/known-skills.ts";
import { Memory, type Finding } from "../../harvest/memory.ts";
import { scan, type Scan } from "../../harvest/scan.ts";
import { findNamed, findUsual, type Source } from "../../harvest/transcripts/places.ts";
import { Budget } from "../../models/budget.ts";
import { dayOf } from "../../plan/retry.ts";
import { record } from "../../plan/steps.ts";
import { openProject, type Globals } from "../session.ts";
import { printJson, printProgress } from "../terminal.ts";
import { offerDrafts, type Consent } from "./harvest-offer.ts";
import { openQuestions } from "./init-questions.ts";

type Options = Globals & { record?: boolean; dryRun?: boolean };

const FILES_NAMED = 5;
const NOTHING: Spend = { calls: 0, tokens: 0 };

export async function harvest(paths: string[], options: Options): Promise<void> {
  const askedAt = new Date().toISOString();
  const sources = await findSources(paths, options);
  const consent = await findConsent(options);
  const project = await openProject(options, process.env, consent === null);
  // Unlike other commands, this one parses with the same schemas up to millions of times.
  configureZod({ jitless: false });
  // Nearly all that it allocates is garbage at once, and V8 would let that grow to four times what is in use.
  setFlagsFromString("--heap-growing-percent=30");
  const facts = await readFacts(project);
  const memory = new Memory(join(project.repository.directory, "skillmend", "harvested.json"));
  const found = await scan(sources, await readKnownSkills(facts.tree), memory, project.operator.model !== null);
  reportScan(found, paths.length > 0);

  const budget = await openBudget(facts, await readConfig(facts.tree), memory);
  const restored = restoreDrafts(found.judged, memory);
  const isDryRun = options.dryRun ?? false;
  const analysis = await consultModel(facts, found, { memory, budget, consent, isDryRun, drafts: restored });
  for (const episode of analysis?.unread ?? found.episodes) found.signals.add(episode);
  const { settled } = found.signals;
  // Without a word from the user, not even this is written.
  if (settled.size > 0 && (options.record || (consent && analysis))) memory.save(settled);

  const all = [...(analysis?.drafts ?? restored), ...found.signals.drafts];
  let recorded = 0;
  const drafts = await offerDrafts(project, all, { ...options, memory, consent, onFiled: () => recorded++ }).finally(
    // Ctrl-C at a question comes here too.
    () => consent && recordInLedger(project, memory, askedAt, recorded > 0),
  );

  const { conversations, unreadableLines, otherLines } = found.counts;
  const skipped = { files: found.skipped.length, unreadableLines, otherLines };
  if (options.json) printJson({ drafts, conversations, skipped, waiting: found.waiting });
  if (drafts.length === 0) printProgress("Nothing new to report.");
  else if (consent === null) printProgress('Nothing was written. Run it in a terminal to choose, or with "--record".');
  else printProgress(`Recorded ${recorded} of ${counted(drafts.length, "draft")}.`);
}

/** Brings the ledger up to date with the reports that were filed, and with what this run or a stopped one spent. */
async function recordInLedger(project: Project, memory: Memory, askedAt: string, hasFiled: boolean): Promise<void> {
  const steps = Object.entries(memory.unrecordedSpend).map(([day, spend]) => record("spend", day, spend));
  if (!hasFiled && steps.length === 0) return;
  await drive(project, { recordOnly: true, askedAt, steps }, () => false);
  memory.clearSpend();
  memory.save();
}

async function findSources(paths: string[], { C: folder }: Options): Promise<Source[]> {
  if (paths.length === 0) {
    const listing = await git(folder, ["worktree", "list", "--porcelain"]).catch(() => {
      const remedy = "Run it in a clone, or name the transcripts.";
      throw new SkillmendError("usage", `${resolve(folder)} is not in a git repository.`, remedy);
    });
    return findUsual(
      Array.from(listing.matchAll(/^worktree (.+)/gm), ([, path]) => resolve(path!)),
      process.env,
    );
  }
  return findNamed(
    paths.map((typed) => {
      const path = existsSync(typed) ? typed : resolve(folder, typed);
      const stats = existsSync(path) ? statSync(path) : null;
      if (stats?.isFile() || stats?.isDirectory()) return path;
      throw new SkillmendError("no_file", `${typed} is not a file or a folder.`, "Check its path.");
    }),
  );
}

async function findConsent({ record, dryRun, json }: Options): Promise<Consent | null> {
  if (record) return () => Promise.resolve(true);
  if (dryRun || json || !process.stdin.isTTY || !process.stdout.isTTY) return null;
  const questions = await openQuestions("harvest");
  return (question) => questions.confirm(question);
}

function reportScan({ counts, skipped }: Scan, areNamed: boolean): void {
  const { conversations, unreadableLines, otherLines } = counts;
  const lines = `${counted(unreadableLines, "unreadable line")} and ${counted(otherLines, "line")} of other kinds`;
  printProgress(
    `Read ${counted(conversations, "conversation")}. Skipped ${counted(skipped.length, "file")}, ${lines}.`,
  );
  for (const { path, reason } of skipped.slice(0, FILES_NAMED)) printProgress(`  ${path}: ${reason}`);
  if (conversations === 0 && !areNamed)
    printProgress("The agents' usual places hold none from this repository. Name the files or folders to read.");
}

/** A harvest may spend as much as one candidate, and no more than is left of the day. */
async function openBudget(facts: Reading, config: Config, memory: Memory): Promise<Budget> {
  const [whole, today] = await readAllowances(facts, config, null);
  const unrecorded = memory.unrecordedSpend[dayOf(facts.now)] ?? NOTHING;
  const left = { calls: today.calls - unrecorded.calls, tokens: today.tokens - billedTokens(unrecorded) };
  return new Budget([whole, { ...today, ...left }]);
}

interface Terms {
  memory: Memory;
  budget: Budget;
  consent: Consent | null;
  isDryRun: boolean;
  /** Those of an earlier run. */
  drafts: Draft[];
}

/** `null` where no model read anything. */
async function consultModel(
  { project, now }: Reading,
  { episodes, waiting }: Scan,
  { memory, budget, consent, isDryRun, drafts }: Terms,
) {
  const { model, concurrency } = project.operator;
  if (!model) printProgress("With no SKILLMEND_MODEL, corrections in the user's words are not found.");
  if (!model || episodes.length === 0) return null;
  const rest = waiting > 0 ? ` Another ${waiting} wait until these are dealt with.` : "";
  printProgress(
    `${counted(episodes.length, "redacted excerpt")} of your transcripts ${isDryRun ? "would" : "will"} be sent to the model ${model.id}.${rest}`,
  );
  if (isDryRun || (consent && !(await consent("Send them?")))) return null;
  let kept = NOTHING;
  // What was paid for is kept at once, so that however the run ends, it is not sent again.
  function onJudged(findings: Finding[], settled: string[]): void {
    if (!consent) return;
    const more = spentSince(budget.spent, kept);
    if (more.calls > 0) memory.addSpend(dayOf(now), more);
    kept = { ...budget.spent };
    memory.addFindings(findings);
    memory.save(settled);
  }
  const analysis = await analyse(budget.meter(model), episodes, memory, concurrency, { drafts, onJudged });
  printProgress(`That took ${describeSpend(budget.spent)}.`);
  if (analysis.failure)
    printProgress(
      `${analysis.failure} Until then, ${counted(analysis.unread.length, "excerpt")} went by the signals that need no model.`,
    );
  return analysis;
}
