import { isUtf8 } from "node:buffer";
import { hashOf } from "../records/ids.ts";
import type { Case } from "./cases/case.ts";
import { describeUnsupported } from "./cases/checks.ts";
import { grade } from "./grade.ts";
import type { Lab, Version } from "./lab.ts";
import { readContents, type Contents } from "./runners/contents.ts";
import { converse } from "./runners/converse.ts";
import { readListing, selectSkill, type Listing } from "./runners/selector.ts";

/** One version of a skill, ready to be run. */
export interface Subject {
  version: Version;
  contents: Contents;
  listing: Listing;
  siblings: Listing[];
  /** Hashes of all that decides a run apart from its case: one for answering, one for triggering. */
  arms: { answer: string; trigger: string };
}

export async function readSubject(lab: Lab, whole: Version, cases: Case[], siblings: Listing[]): Promise<Subject> {
  // A configured glob may name case files in the skill's own folder.
  const caseFiles = new Set(cases.map(({ file }) => file));
  const { files, skill } = whole;
  const version = { files, skill: { ...skill, files: skill.files.filter((path) => !caseFiles.has(path)) } };
  const [contents, listing] = await Promise.all([readContents(version), readListing(version)]);
  const seen = [...contents].map(([name, path]) => [name, files.idOf(path), files.isExecutable(path)]);
  const arms = {
    answer: hashOf(skill.name, seen, lab.model?.id, lab.agent),
    trigger: hashOf(listing, siblings, lab.model?.id),
  };
  return { version, contents, listing, siblings, arms };
}

/** Without its id, type or file, so that renaming a case keeps its results. */
export function keyOf({ prompt, checks, inputs, trigger }: Case): string {
  return hashOf(
    prompt,
    checks,
    trigger,
    inputs.map(({ name, bytes }) => [name, bytes.toString("base64")]),
  );
}

/** Why this lab cannot run a case, or null if it can. */
export function describeObstacle(lab: Lab, { checks, inputs, trigger }: Case): string | null {
  const unsupported = describeUnsupported(checks);
  if (unsupported) return unsupported;
  if (!lab.model) {
    if (trigger !== null) return "triggering needs SKILLMEND_MODEL";
    if (!lab.agent) return "neither SKILLMEND_MODEL nor SKILLMEND_AGENT is set";
    if (checks.some(({ kind }) => kind === "rubric")) return "its rubric needs SKILLMEND_MODEL as a judge";
  }
  return lab.agent || inputs.every(({ bytes }) => isUtf8(bytes)) ? null : "its binary input file needs SKILLMEND_AGENT";
}

/** The stored result of one repeat, which has no answer; or else a fresh run, stored at once. */
export async function ensureRun(
  lab: Lab,
  subject: Subject,
  each: Case,
  repeat: number,
): Promise<{ passed: boolean; answer: string | null }> {
  const [arm, key] = [subject.arms[each.trigger === null ? "answer" : "trigger"], keyOf(each)];
  const stored = lab.results.get(arm, key, repeat);
  if (stored !== undefined) return { passed: stored, answer: null };
  const outcome = await run(lab, subject, each);
  lab.results.set(arm, key, repeat, outcome.passed);
  return outcome;
}

async function run(lab: Lab, { version, listing, siblings }: Subject, each: Case) {
  if (each.trigger !== null && lab.model) {
    const chosen = await selectSkill(lab.model, [listing, ...siblings], each.prompt);
    return { passed: (chosen === listing.name) === each.trigger, answer: `The skill chosen was: ${chosen}` };
  }
  const answer = await converse(lab, version, [{ role: "user", content: each.prompt }], each.inputs);
  return { passed: await grade(lab.model, each, answer), answer };
}
