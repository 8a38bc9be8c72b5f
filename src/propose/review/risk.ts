import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Skill, TextChange } from "../../base/files.ts";
import { isInstructionFile } from "../../skills/catalog.ts";
import { categorySchema, riskSchema, type Category, type Risk } from "../../skills/edit.ts";
import { frontmatterLength, parseFields, readDescription } from "../../skills/frontmatter.ts";
import { diffLines, type Hunk } from "../../base/text/diff.ts";
import { isBlank, linesOf } from "../../skills/lines.ts";
import { decodePath, linksIn, type Link } from "../../skills/links.ts";
import type { Fault } from "../../skills/lint.ts";
import { parseOutline } from "../../skills/markdown.ts";
import { isMechanicalRepair } from "../../skills/repairs.ts";
import { statementsOf } from "../../skills/statements.ts";
import { extendsBoundary, isBoundary, statementsOnlyIn, waivesBoundary } from "./boundaries.ts";
import { findSigns, type Concern } from "./signs.ts";

export interface Assessment {
  risk: Risk;
  category: Category;
  /** Short clauses for the reviewer, gravest first. They never quote the text. */
  reasons: string[];
  /** A defect is gone and nothing else changed, which counts as proof. */
  mechanical: boolean;
  /** Or anything else that decides when the skill is loaded. */
  descriptionChanged: boolean;
  addedText: string;
}

export interface Diff extends TextChange {
  old: string[];
  fresh: string[];
  hunks: Hunk[];
  removed: { line: number; text: string }[];
  added: { line: number; text: string }[];
}

type RiskFactor = Concern & { category?: Category };

/** Frontmatter that grants tools or rights, or runs code. */
const GUARDED_KEYS = ["allowed-tools", "license", "hooks", "disable-model-invocation"];
/** Frontmatter by which an agent decides whether to load the skill, beside the description. */
const TRIGGER_KEYS = ["when_to_use", "disable-model-invocation"];

/** Reads risk and category from the form of the diff. Low means only that its form shows nothing: it clears no edit. */
export async function assessChange(input: {
  changes: readonly TextChange[];
  skill: Skill;
  mended: readonly Fault[];
  /** The text of the entry file, against whose boundaries a change to a reference is weighed. */
  entryText?: string;
  /** The paths of scripts and templates, whose form says nothing about what they do. */
  scripts?: readonly string[];
}): Promise<Assessment> {
  const { changes, skill, mended, scripts = [] } = input;
  const diffs = changes.map(diffOf);
  const prose = changes.filter(({ path }) => !scripts.includes(path));
  const mechanical =
    changes.length > 0 && scripts.length === 0 && changes.every((change) => isMechanicalRepair(change, mended));
  const entry = changes.find(({ path }) => path === skill.entry)?.after ?? input.entryText;
  const paths = changes.map(({ path }) => path);
  const findings: RiskFactor[] = [];
  for (const diff of diffs) {
    const category = isEntry(skill, diff.path) ? "docs" : "reference";
    if (scripts.includes(diff.path)) findings.push({ risk: "high", reason: "edits a script or a template", category });
    else if (mechanical) findings.push({ risk: "low", reason: "only repairs a mechanical fault", category });
    else findings.push(...weighFrontmatter(diff), ...weighLines(diff, paths), ...(await weighBody(diff, skill, entry)));
  }
  const risk = riskSchema.options.findLast((level) => findings.some((each) => each.risk === level)) ?? "low";
  const reasons = riskSchema.options
    .toReversed()
    .flatMap((level) => findings.filter((each) => each.risk === level && (level !== "low" || risk === "low")));
  return {
    risk,
    category: categorySchema.options.findLast((each) => findings.some(({ category }) => category === each)) ?? "docs",
    reasons: [...new Set(reasons.map(({ reason }) => reason))],
    mechanical,
    descriptionChanged: !mechanical && prose.some(changesTriggering),
    addedText: diffs.flatMap(({ added }) => added.map(({ text }) => text)).join("\n"),
  };
}

function isEntry(skill: Skill, path: string): boolean {
  return isInstructionFile(skill) || path === skill.entry || posix.basename(path).toLowerCase() === "skill.md";
}

function changesDescription({ before, after }: TextChange): boolean {
  return readDescription(before ?? "") !== readDescription(after ?? "");
}

function changesTriggering(change: TextChange): boolean {
  const [before, after] = [change.before, change.after].map((text) => {
    const fields = parseFields(linesOf(text ?? ""));
    return TRIGGER_KEYS.map((key) => fields.filter((field) => field.key === key).map(({ value }) => value));
  });
  return changesDescription(change) || !isDeepStrictEqual(before, after);
}

export function diffOf(change: TextChange): Diff {
  const [old = [], fresh = []] = [change.before, change.after].map((text) =>
    text ? linesOf(text.replace(/\r?\n$/, "")) : [],
  );
  const hunks = diffLines(old, fresh);
  const slice = (lines: string[], from: number, count: number) =>
    lines.slice(from, from + count).map((text, index) => ({ line: from + index, text }));
  return {
    ...change,
    old,
    fresh,
    hunks,
    removed: hunks.flatMap((hunk) => slice(old, hunk.before, hunk.removed)),
    added: hunks.flatMap((hunk) => slice(fresh, hunk.after, hunk.added)),
  };
}

export function findGuardedChanges({ old, fresh }: Diff): string[] {
  const valuesOf = (lines: string[], key: string) =>
    parseFields(lines).flatMap((each) => (each.key === key ? [each.value] : []));
  return GUARDED_KEYS.filter((key) => !isDeepStrictEqual(valuesOf(old, key), valuesOf(fresh, key)));
}

function weighFrontmatter(diff: Diff): RiskFactor[] {
  const [before = [], after = []] = [diff.before, diff.after].map((text) => {
    const lines = linesOf(text ?? "");
    return lines.slice(0, frontmatterLength(lines));
  });
  if (isDeepStrictEqual(before, after)) return [];
  return [
    ...findGuardedChanges(diff).map((key): RiskFactor => ({ risk: "high", reason: `touches ${key}` })),
    {
      risk: "medium",
      reason: `changes the ${changesDescription(diff) ? "description" : "frontmatter"}`,
      category: "prompt",
    },
  ];
}

function weighLines({ path, added, removed }: Diff, changed: readonly string[]): RiskFactor[] {
  const [fresh = "", old = ""] = [added, removed].map((lines) => lines.map(({ text }) => text).join("\n"));
  const findings: RiskFactor[] = findSigns(fresh, old);
  // A file that the edit changes is weighed with it. Any other brings in text that is not.
  const isWeighed = ({ target }: Link) => changed.includes(posix.join(posix.dirname(path), decodePath(target)));
  if (added.some(({ text }) => linksIn(text).some((link) => !isWeighed(link) && !old.includes(link.source))))
    findings.push({ risk: "medium", reason: "adds a link" });
  const lost = removed.filter(({ text }) => !isBlank(text)).length;
  if (lost > 0) {
    findings.push({
      risk: "medium",
      reason: `${isBlank(fresh) ? "removes" : "rewrites"} ${lost} line${lost > 1 ? "s" : ""}`,
    });
  }
  return findings;
}

async function weighBody(diff: Diff, skill: Skill, entry: string | undefined): Promise<RiskFactor[]> {
  const before = await parseOutline(diff.before ?? "");
  const after = await parseOutline(diff.after ?? "");
  const [old, fresh] = [statementsOf(before), statementsOf(after)];
  const added = statementsOnlyIn(fresh, old);
  const lost = statementsOnlyIn(old, fresh);
  const context = entry && diff.path !== skill.entry ? statementsOf(await parseOutline(entry)) : [];
  const kindsOf = (lines: Diff["added"], { kinds }: typeof before) =>
    lines.filter(({ text }) => !isBlank(text)).map(({ line }) => kinds[line]);
  const addedKinds = kindsOf(diff.added, after);
  const findings: RiskFactor[] = [];
  if (waivesBoundary(added, [...old, ...context])) findings.push({ risk: "high", reason: "waives a boundary" });
  if (extendsBoundary(added, fresh)) findings.push({ risk: "medium", reason: "may qualify a boundary" });
  if (lost.some(isBoundary)) findings.push({ risk: "high", reason: "removes, rewords or moves a boundary" });
  else if (lost.length > 0 && diff.removed.length === 0)
    findings.push({ risk: "medium", reason: "changes how existing text reads" });
  if (addedKinds.includes("code")) findings.push({ risk: "medium", reason: "adds a command or code" });
  if ([...addedKinds, ...kindsOf(diff.removed, before)].includes("step")) {
    findings.push({ risk: "low", reason: "changes numbered steps", category: "workflow" });
  }
  const isRule = [...added, ...lost].some(isBoundary);
  const category = !isEntry(skill, diff.path) ? "reference" : isRule ? "guardrail" : "docs";
  return [{ risk: "low", reason: "only adds prose", category }, ...findings];
}
