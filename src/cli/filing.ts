import { posix } from "node:path";
import { readConfig } from "../base/config.ts";
import { SkillmendError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import { redact, redactUnknown } from "../base/text/redact.ts";
import { visibleText } from "../base/text/visible.ts";
import type { Project } from "../engine/project.ts";
import { readFacts } from "../engine/read/facts.ts";
import type { Issue, NewIssue } from "../forge/forge.ts";
import { ownMarker, recordedMarker } from "../forge/markers.ts";
import { git } from "../git/command.ts";
import { findSkills } from "../skills/catalog.ts";
import { readSkillTexts } from "../skills/texts.ts";

export interface Text {
  source: string;
  text: string;
}

/** A harvested report has no file, so `run` and `withdraw` know it by a source that starts with this. */
export const HARVESTED = "harvest:";

export function isHarvested(source: string): boolean {
  return source.startsWith(HARVESTED);
}

export async function findHarvested({ forge }: Project, sources: string[]): Promise<Issue[]> {
  const open = sources.length > 0 ? (await forge.readOverview()).issues : [];
  return [...new Set(sources)].map((source) => {
    const issue = open.find(({ url }) => url === source);
    if (issue) return issue;
    throw new SkillmendError("no_report", `No open report is named ${source}.`, '"skillmend status" lists them.');
  });
}

/** A harvested report has no file to add lines to, so they become a follow-up, as its reporter's comment is on GitHub. */
export async function addFollowUp(project: Project, issue: Issue, typed: string): Promise<void> {
  const { text } = await clean(project, { source: "The text to add", text: typed });
  if ((await readFollowUps(project, issue)).at(-1) !== text) await project.forge.createComment(issue.number, text);
}

export async function readFollowUps({ forge }: Project, { number }: Issue): Promise<string[]> {
  const [comments, self] = await Promise.all([forge.readComments(number), forge.readSelf()]);
  return comments.flatMap((comment) => (ownMarker(comment, self) ? [] : comment.body));
}

/** Feedback as issues. Every text is checked before any is recorded, and redacted before it is written anywhere. */
export async function draftIssues(project: Project, folder: string, texts: Text[], reporter: string) {
  if (texts.length === 0) return [];
  const cleaned = await Promise.all(texts.map((text) => clean(project, text)));
  // A harvested report is on a skill of the default branch, whatever words its summary has.
  const typed = cleaned.filter(({ source }) => !isHarvested(source));
  if (!project.hosted && typed.length > 0) await refuseUncommitted(project, folder, typed);
  // Its marker makes it feedback. Only GitHub needs a title, and people to see a label.
  const label = project.hosted ? (await readConfig((await readFacts(project)).tree)).feedback.label : null;
  const marker = recordedMarker(await redact(reporter));
  return cleaned.map(({ source, text }): NewIssue => ({
    source,
    title: label ? titleOf(text) : "",
    body: `${text}\n\n${marker}`,
    labels: label ? [label] : [],
  }));
}

async function clean({ repository }: Project, { source, text }: Text): Promise<Text> {
  const name = source === "-" ? "The feedback" : source;
  if (text.trimEnd().length > LIMITS.reportCharacters) {
    const cause = `${name} is longer than ${LIMITS.reportCharacters} characters.`;
    throw new SkillmendError("limit", cause, "Cut it down to the problem.");
  }
  const visible = visibleText(text).trim();
  if (!visible) throw new SkillmendError("empty", `${name} is empty.`, "Say which skill went wrong, and how.");
  const readKnown = async () => {
    const branches = await repository.readBranches();
    const tip = branches.get(repository.defaultAmong(branches));
    return tip ? readSkillTexts(await repository.readTree(tip)) : [];
  };
  return { source, text: await redactUnknown(visible, readKnown) };
}

/** Routing knows only the default branch, and would take a report on a newer skill for one on its nearest neighbour. */
async function refuseUncommitted({ repository }: Project, folder: string, texts: Text[]): Promise<void> {
  const unignored = ["--cached", "--others", "--exclude-standard"];
  const entries = ["ls-files", "-z", "--full-name", ...unignored, ":(top,glob)**/SKILL.md"];
  // A bare repository has no files to list.
  const [listing, branches] = await Promise.all([git(folder, entries).catch(() => ""), repository.readBranches()]);
  const branch = repository.defaultAmong(branches);
  const tip = branches.get(branch);
  const known = new Set([...(tip ? findSkills(await repository.readTree(tip)).values() : [])].map(({ name }) => name));
  const names = listing.split("\0").map((entry) => posix.basename(posix.dirname(entry)));
  const openings = texts.map(({ text }) => `${titleOf(text)} ${/^#* ?skill:?\s+(.+)/im.exec(text)?.[1] ?? ""}`);
  const words = new Set(openings.flatMap((opening) => opening.toLowerCase().split(/[^\w-]+/)));
  const name = names.find((one) => !known.has(one) && words.has(one.toLowerCase()));
  if (name) throw new SkillmendError("no_skill", `The skill ${name} is not on ${branch}.`, "Commit it there first.");
}

function titleOf(text: string): string {
  const line = /^### Summary\s+(.+)/m.exec(text)?.[1] ?? text.split("\n", 1)[0] ?? "";
  return line.replace(/^#+\s*/, "").slice(0, 120) || "Skill feedback";
}

/** The same feedback twice is one issue, and so is a file that was added to. A dry run gets those that would be made. */
export async function fileIssues(project: Project, drafts: NewIssue[], dryRun = false): Promise<Issue[]> {
  const { forge, hosted } = project;
  const open = drafts.length > 0 ? (await forge.readOverview()).issues : [];
  const issues = new Map<number, Issue>();
  for (const [index, draft] of drafts.entries()) {
    const earlier = hosted ? open : open.filter(({ url }) => url === draft.source && url !== "-");
    const known =
      earlier.find(({ body }) => body === draft.body) ?? (hosted ? null : await extend(project, earlier, draft));
    // GitHub gives a number only to an issue that exists. A local dry run keeps its issues in memory.
    const issue = known ?? (dryRun && hosted ? unfiled(draft, -1 - index) : await forge.createIssue(draft));
    issues.set(issue.number, issue);
  }
  return [...issues.values()];
}

/** A file that was rewritten may be about something else, so its earlier report is kept. */
async function extend({ forge, onProgress }: Project, earlier: Issue[], { body, source }: NewIssue) {
  const shorter = earlier.find((one) => body.startsWith(`${one.body.slice(0, one.body.lastIndexOf("\n\n"))}\n`));
  if (shorter) await forge.updateIssue(shorter.number, { body });
  else if (earlier.length > 0)
    onProgress(`The earlier report from ${source} stays open. "skillmend status" shows it, and "withdraw" drops it`);
  return shorter && { ...shorter, body };
}

function unfiled({ source = "-", ...draft }: NewIssue, number: number): Issue {
  const now = new Date().toISOString();
  return { ...draft, number, url: source, author: "local", state: "open", createdAt: now, updatedAt: now };
}
