import type { Config } from "../base/config.ts";
import type { Comment, NewIssue, Pull } from "../forge/forge.ts";
import { marker, markerOf, ownMarker } from "../forge/markers.ts";
import { candidateIdIn } from "../git/names.ts";
import type { Content, Kind } from "../ledger/kinds.ts";
import { withPrefix } from "../plan/render/commit.ts";
import { updateDescription } from "../plan/render/description.ts";
import { isOwnLabel } from "../plan/render/labels.ts";
import type { ForgeStep, Step } from "../plan/steps.ts";
import type { Observation, Reading } from "./read/facts.ts";
import { readTemplate } from "./read/template.ts";

/** A faulty configuration is announced without one. */
type Writing = Reading & { config?: Config };

/** Stages a record or a branch move. Nothing reaches git before the ledger is published. */
export function stage({ ledger, branches }: Pick<Reading, "ledger" | "branches">, step: Step): void {
  if (step.do === "record") ledger.add(step.kind, step.subject, step.content as Content<Kind>, step.envelope);
  if (step.do !== "move") return;
  const { branch, from, to } = step;
  ledger.moveBranch({ branch, from, to });
  if (to === null) branches.delete(branch);
  else branches.set(branch, to);
}

/**
 * Compares what the forge should show with what it does, and writes only the difference. Returns whether it opened
 * something that only a further look at the forge can take in.
 */
export async function write(seen: Writing, step: Exclude<ForgeStep, { do: "merge" }>): Promise<boolean | void> {
  const { forge } = seen.project;
  switch (step.do) {
    case "comment":
      return ensureComment(seen, step.thread, step.body);
    case "pull":
      return ensurePull(seen, step);
    case "notice":
      return ensureNotice(seen, step);
    case "file":
      return ensureIssue(seen, step);
    case "issue":
      await forge.updateIssue(step.number, { state: step.state });
      return step.state === "open";
    case "check": {
      // A pull request that has only just been opened has no check to ask for.
      const isNew = seen.memo.delete(`opened ${step.commit}`);
      const { conclusion, title } = (isNew ? null : await forge.readCheck(step.commit)) ?? {};
      if (conclusion && step.unless?.includes(conclusion)) return;
      if (conclusion !== step.check.conclusion || title !== step.check.title)
        await forge.writeCheck(step.commit, step.check);
    }
  }
}

/** `null` once it is merged. Else why it is not, and the mark of a refusal that nothing foretold. */
export async function merge(seen: Observation, { pull, refusal, obstacle }: ForgeStep & { do: "merge" }) {
  const { forge } = seen.project;
  if (obstacle) return { reason: obstacle, mark: null };
  const foreseen = seen.hosted && (await forge.readMergeObstacle(pull));
  if (foreseen) return { reason: foreseen.reason, mark: "" };
  // Such a refusal would come again, so it is not risked until something has changed.
  const said = seen.hosted ? await readOwnComments(seen, pull.number, marker("merge")) : [];
  if (said.some(({ body }) => body.includes(refusal))) return { reason: "GitHub has refused this merge.", mark: null };
  const { prefix, signoff } = seen.config.commits;
  const refused = await forge.merge(pull, prefix, signoff ? await seen.project.repository.readSignoffs(pull.head) : "");
  return refused && { reason: refused.reason, mark: refusal };
}

async function readOwnComments({ project, self }: Reading, thread: number, start: string): Promise<Comment[]> {
  const comments = await project.forge.readComments(thread);
  return comments.filter(({ author, body }) => author === self && body.startsWith(start));
}

async function ensureComment(seen: Reading, thread: number, body: string): Promise<void> {
  const { forge } = seen.project;
  let own = await readOwnComments(seen, thread, markerOf(body));
  if (own.length === 0) {
    await forge.createComment(thread, body);
    own = await readOwnComments(seen, thread, markerOf(body));
  }
  // Comments have no compare-and-swap. Where two instances raced, both keep the oldest.
  const [first, ...extra] = own;
  for (const { id } of extra) await forge.deleteComment(thread, id);
  if (first && !isSameText(first.body, body)) await forge.updateComment(thread, first.id, body);
}

async function ensurePull(seen: Writing, { branch, title, labels, isOpen, ...step }: ForgeStep & { do: "pull" }) {
  const { forge } = seen.project;
  if (!step.pull && !isOpen) return false;
  const describe = (present: string) => (step.body === null ? present : updateDescription(present, step.body));
  const pull = step.pull ?? (await openPull(seen, branch, title, describe("")));
  seen.memo.set(`pull ${branch}`, pull);
  // The configured ones are added only now, so that a person may take them off.
  const configured = step.pull ? [] : (seen.config?.pulls.labels ?? []).filter((label) => !isOwnLabel(label));
  const add = [...labels, ...configured].filter((label) => !pull.labels.includes(label));
  const remove = pull.labels.filter((label) => isOwnLabel(label) && !labels.includes(label));
  if (add.length + remove.length > 0) await forge.changeLabels(pull.number, { add, remove });
  const state = isOpen ? "open" : "closed";
  const isTurned = pull.state !== "merged" && pull.state !== state;
  const body = describe(pull.body);
  if (isTurned || body !== pull.body) await forge.updatePull(pull.number, { body, ...(isTurned && { state }) });
  // A candidate's check is written with it. Any other new pull request gets its own at the next look.
  return isTurned ? isOpen : !step.pull && !candidateIdIn(branch);
}

/** The template goes below the closing marker, where it is people's text, which updates keep. */
async function openPull(seen: Writing, branch: string, subject: string, description: string): Promise<Pull> {
  const { project, config, overview } = seen;
  const title = withPrefix(config?.commits.prefix ?? "", subject);
  const body = [description, seen.hosted && (await readTemplate(seen.tree))].filter(Boolean).join("\n\n");
  const pull = await project.forge.createPull({ branch, base: overview.defaultBranch, title, body });
  seen.memo.set(`opened ${pull.head}`, true);
  const reviewers = config?.pulls.reviewers ?? [];
  const refusals = reviewers.length > 0 ? await project.forge.requestReviewers?.(pull.number, reviewers) : [];
  for (const refusal of refusals ?? [])
    project.onProgress(`No review of #${pull.number} was requested from ${refusal}`);
  return pull;
}

/** One that a person closed stays closed for as long as its marker is the same. */
async function ensureNotice(seen: Reading, { kind, text }: ForgeStep & { do: "notice" }): Promise<void> {
  const { forge } = seen.project;
  const open = seen.overview.issues.filter((issue) => ownMarker(issue, seen.self)?.[0] === kind);
  const [first, ...extra] = open.toSorted((a, b) => a.number - b.number);
  for (const { number } of text ? extra : open) await forge.updateIssue(number, { state: "closed" });
  if (!text) return;
  if (!first) await ensureIssue(seen, { ...text, labels: [] });
  else if (!isSameText(first.body, text.body)) await forge.updateIssue(first.number, { body: text.body });
}

async function ensureIssue({ project: { forge } }: Reading, { title, body, labels }: NewIssue): Promise<boolean> {
  if (await forge.findIssue(markerOf(body))) return false;
  await forge.createIssue({ title, body, labels });
  return true;
}

function isSameText(stored: string, wanted: string): boolean {
  return stored.replaceAll("\r\n", "\n").trim() === wanted.trim();
}
