import type { Issue, NewIssue } from "../../forge/forge.ts";
import { drive } from "../../jobs/drive.ts";
import { activeIds } from "../../ledger/dossier.ts";
import { renderFeedback, type Feedback } from "../../messages/findings.ts";
import { recordedMarker } from "../../messages/markers.ts";
import type { Pass, Project } from "../../reconcile/pass.ts";
import { observe } from "../../reconcile/reconcile.ts";
import { reportKey } from "../../reconcile/reports.ts";
import { SkillmendError } from "../../records/errors.ts";
import { LIMITS } from "../../records/limits.ts";
import { redact } from "../../text/redact.ts";
import { visibleText } from "../../text/visible.ts";
import { failIfStalled, reportPass } from "../report.ts";
import { openProject, orderBy, readInput, readPerson, type Globals } from "../session.ts";
import { printProgress } from "../terminal.ts";

interface Text {
  source: string;
  text: string;
}

export async function run(files: string[], options: Globals & { dryRun?: boolean }): Promise<void> {
  const { dryRun = false } = options;
  const askedAt = new Date().toISOString();
  const texts = await readTexts(files.map((source) => ({ source, text: readInput(source, options) })));
  const project = await openProject(options);
  const person = await readPerson(project);
  const drafts = await draftIssues(project, texts, person);
  const issues = dryRun ? drafts.map(pretendFiled) : await file(project, drafts);
  const orders = issues.map(({ number }) => orderBy(person, "propose", { thread: number }));
  const pass = await drive(project, { orders, askedAt, dryRun, sweep: true, unfiled: dryRun ? issues : [] });
  const reported = files.length > 0 ? issues : pass.reports.map(({ issue }) => issue);
  const ids = files.length > 0 ? [] : activeIds(pass.ledger);
  await reportPass(pass, options, { reports: reported.map(({ number }) => reportKey(number)), ids });
  if (dryRun) printPlan(pass);
  else failIfStalled(pass);
}

export async function record(files: string[], options: Globals & Feedback & { reporter?: string }): Promise<void> {
  const askedAt = new Date().toISOString();
  const given = files.map((source) => ({ source, text: readInput(source, options) }));
  // With files, the options fill in what the files do not say.
  const form = renderFeedback(options);
  const texts = await readTexts(
    files.length > 0
      ? given.map(({ source, text }) => ({ source, text: `${text}\n\n${form}` }))
      : [{ source: "-", text: form }],
  );
  const project = await openProject(options);
  const issues = await file(
    project,
    await draftIssues(project, texts, options.reporter ?? (await readPerson(project))),
  );
  const pass = await drive(project, { recordOnly: true, askedAt }, ({ key }) => key.startsWith("route "));
  await reportPass(pass, options, { reports: issues.map(({ number }) => reportKey(number)) });
}

/** Every text is checked before any is recorded, and is redacted before it is written anywhere. */
function readTexts(texts: Text[]): Promise<Text[]> {
  const cleaned = texts.map(async ({ source, text }) => {
    const name = source === "-" ? "The feedback" : source;
    if (text.trimEnd().length > LIMITS.reportCharacters) {
      throw new SkillmendError(
        "limit",
        `${name} is longer than ${LIMITS.reportCharacters} characters.`,
        "Cut it down to the problem.",
      );
    }
    const visible = visibleText(text).trim();
    if (!visible) throw new SkillmendError("empty", `${name} is empty.`, "Say which skill went wrong, and how.");
    return { source, text: await redact(visible) };
  });
  return Promise.all(cleaned);
}

async function draftIssues(project: Project, texts: Text[], reporter: string): Promise<NewIssue[]> {
  // Its marker makes it feedback. Only GitHub needs a title, and people to see a label.
  const label = project.hosted && texts.length > 0 ? (await observe(project)).config.feedback.label : null;
  const marker = recordedMarker(await redact(reporter));
  return texts.map(({ source, text }) => ({
    source,
    title: label ? titleOf(text) : "",
    body: `${text}\n\n${marker}`,
    labels: label ? [label] : [],
  }));
}

function titleOf(text: string): string {
  const line = /^### Summary\s+(.+)/m.exec(text)?.[1] ?? text.split("\n", 1)[0] ?? "";
  return line.replace(/^#+\s*/, "").slice(0, 120) || "Skill feedback";
}

async function file({ forge, hosted }: Project, drafts: NewIssue[]): Promise<Issue[]> {
  const open = hosted ? (await forge.readOverview()).issues : [];
  const issues = new Map<number, Issue>();
  for (const draft of drafts) {
    const issue = open.find(({ body }) => body === draft.body) ?? (await forge.createIssue(draft));
    issues.set(issue.number, issue);
  }
  return [...issues.values()];
}

function pretendFiled({ source = "-", ...draft }: NewIssue, index: number): Issue {
  const now = new Date().toISOString();
  return { ...draft, number: -1 - index, url: source, author: "local", state: "open", createdAt: now, updatedAt: now };
}

function printPlan({ ledger, jobs }: Pass): void {
  const moves = ledger.stagedMoves.map(
    ({ branch, from }) => `${from === null ? "create" : "move"} the branch ${branch}`,
  );
  const steps = [...moves, ...jobs.map(({ description }) => `start a job: ${description}`)];
  printProgress(
    [
      "",
      `Dry run: nothing was written.${steps.length > 0 ? " A real run would:" : ""}`,
      ...steps.map((step) => `  ${step}`),
    ].join("\n"),
  );
}
