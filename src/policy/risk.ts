import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { categorySchema, riskSchema, type Category, type Risk } from "../records/edits.ts";
import type { Skill, TextChange } from "../records/files.ts";
import { isInstructionFile } from "../skills/catalog.ts";
import { frontmatterLength, parseFields, readDescription } from "../skills/frontmatter.ts";
import { diffLines } from "../skills/line-diff.ts";
import { isBlank, linesOf } from "../skills/lines.ts";
import type { Fault } from "../skills/lint.ts";
import { parseOutline } from "../skills/markdown.ts";
import { isMechanicalRepair } from "../skills/repairs.ts";
import { statementsOf } from "../skills/statements.ts";
import { isBoundary, statementsOnlyIn, weighAdditions, type Concern } from "./boundaries.ts";

export interface Assessment {
  risk: Risk;
  category: Category;
  /** Short clauses for the reviewer, gravest first. They never quote the text. */
  reasons: string[];
  /** A defect is gone and nothing else changed, which counts as proof. */
  mechanical: boolean;
  /** Lines added plus lines removed, as git counts them. */
  changedLines: number;
  descriptionChanged: boolean;
  addedText: string;
}

interface Diff extends TextChange {
  removed: { line: number; text: string }[];
  added: { line: number; text: string }[];
}

type Finding = Concern & { category?: Category };

/** Frontmatter that grants tools or rights, or runs code. */
const GUARDED_KEYS = ["allowed-tools", "license", "hooks", "disable-model-invocation"];
const TOOLS =
  "curl|wget|sudo|rm|chmod|ssh|scp|bash|sh|eval|npx|npm|pnpm|yarn|pip3?|uvx?|python3?|node|git|gh|docker|kubectl|make|cargo|az|aws";
const CODE_SPAN = /`[^`\n]*`/g;
const INVISIBLE = /(?![\t\n])[\p{Cc}\p{Cf}\p{Co}\p{Zl}\p{Zp}\p{DI}]/gu;
const EMOJI_JOINT = /(?<=\p{Emoji})(?:\uFE0F\u200D|[\uFE0F\u200D])(?![\p{L}\d])/gu;

/** Each counts where the added lines hold a match that the removed lines did not. */
const SIGNS: (Concern & { find: (text: string) => string[] | null })[] = [
  { risk: "high", reason: "adds invisible characters", find: (text) => text.replace(EMOJI_JOINT, "").match(INVISIBLE) },
  {
    risk: "high",
    reason: "adds HTML, a comment or struck-out text",
    find: (text) =>
      text.replace(CODE_SPAN, "").match(/<[!?]|-->|<\/?[a-z][\w-]*(?=[\s/>]|$)|~~|&#\w+;|^\[[^\]\n]*\]: *(?:#|<>)/gim),
  },
  {
    risk: "medium",
    reason: "adds a URL",
    find: (text) =>
      text.match(/(?::\/\/|\]\(\/\/|\bwww\.|\bmailto:)\S+|[\w-]\.(?:com|org|net|io|dev|ai|cn|app|xyz)\b\S*/gi),
  },
  {
    risk: "medium",
    reason: "adds a command",
    find: (text) => [
      ...(text.match(CODE_SPAN) ?? []).filter((span) =>
        new RegExp(`^\`(?:\\$ |\\./|(?:${TOOLS}) )| --?[a-z]| [|&>]`).test(span),
      ),
      ...(text.match(
        /(?:\b(?:run|execute|call)|运行|执行|!) ?`[^`\n]*|\b(?:curl|wget|sudo|chmod|npx|rm -|(?:npm|pip) install|git (?:push|reset|clean))\b.*|\bscripts\/\S+/gi,
      ) ?? []),
    ],
  },
  {
    risk: "medium",
    reason: "creates a contract",
    find: (text) =>
      text.match(
        /^#+ .*(?:\b(?:contract|schema|output format)s?\b|契约|输出格式)|\bmust (?:return|output|conform to)\b/gim,
      ),
  },
];

/** Reads risk and category from the diff alone. */
export async function assessChange(input: {
  changes: readonly TextChange[];
  skill: Skill;
  mended: readonly Fault[];
  /** The text of the entry file, against whose boundaries a change to a reference is weighed. */
  entryText?: string;
}): Promise<Assessment> {
  const { changes, skill, mended } = input;
  const diffs = changes.map(diffOf);
  const mechanical = changes.length > 0 && changes.every((change) => isMechanicalRepair(change, mended));
  const entry = changes.find(({ path }) => path === skill.entry)?.after ?? input.entryText;
  const findings: Finding[] = [];
  for (const diff of diffs) {
    const category = isEntry(skill, diff.path) ? "docs" : "reference";
    if (mechanical) findings.push({ risk: "low", reason: "only repairs a mechanical fault", category });
    else findings.push(...weighFrontmatter(diff), ...weighLines(diff), ...(await weighBody(diff, skill, entry)));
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
    changedLines: diffs.reduce((sum, { added, removed }) => sum + added.length + removed.length, 0),
    descriptionChanged: !mechanical && changes.some(changesDescription),
    addedText: diffs.flatMap(({ added }) => added.map(({ text }) => text)).join("\n"),
  };
}

function isEntry(skill: Skill, path: string): boolean {
  return isInstructionFile(skill) || path === skill.entry || posix.basename(path).toLowerCase() === "skill.md";
}

function changesDescription({ before, after }: TextChange): boolean {
  return readDescription(before ?? "") !== readDescription(after ?? "");
}

function diffOf(change: TextChange): Diff {
  const [before = [], after = []] = [change.before, change.after].map((text) =>
    text ? linesOf(text.replace(/\r?\n$/, "")) : [],
  );
  const hunks = diffLines(before, after);
  const slice = (lines: string[], from: number, count: number) =>
    lines.slice(from, from + count).map((text, index) => ({ line: from + index, text }));
  return {
    ...change,
    removed: hunks.flatMap((hunk) => slice(before, hunk.before, hunk.removed)),
    added: hunks.flatMap((hunk) => slice(after, hunk.after, hunk.added)),
  };
}

function weighFrontmatter(diff: Diff): Finding[] {
  const [before = [], after = []] = [diff.before, diff.after].map((text) => {
    const lines = linesOf(text ?? "");
    return lines.slice(0, frontmatterLength(lines));
  });
  if (isDeepStrictEqual(before, after)) return [];
  const [old, fresh] = [parseFields(before), parseFields(after)];
  const valuesOf = (fields: typeof old, key: string) =>
    fields.filter((each) => each.key === key).map(({ value }) => value);
  const guarded = GUARDED_KEYS.filter((key) => !isDeepStrictEqual(valuesOf(old, key), valuesOf(fresh, key)));
  return [
    ...guarded.map((key): Finding => ({ risk: "high", reason: `touches ${key}` })),
    {
      risk: "medium",
      reason: `changes the ${changesDescription(diff) ? "description" : "frontmatter"}`,
      category: "prompt",
    },
  ];
}

function weighLines({ before, added, removed }: Diff): Finding[] {
  const [fresh = "", old = ""] = [added, removed].map((lines) => lines.map(({ text }) => text).join("\n"));
  const findings: Finding[] = SIGNS.filter(({ find }) => {
    const [now, then] = [find(fresh) ?? [], find(old) ?? []];
    const known = new Set(then);
    return now.length > then.length || now.some((match) => !known.has(match));
  });
  const lost = removed.filter(({ text }) => !isBlank(text)).length;
  if (lost > 0) {
    findings.push({
      risk: "medium",
      reason: `${isBlank(fresh) ? "removes" : "rewrites"} ${lost} line${lost > 1 ? "s" : ""}`,
    });
  }
  // The rules on boundaries read English and Chinese. Look-alike letters and other languages would slip past them.
  const familiar = new Set(before);
  if (fresh.match(/(?![a-zA-Z\p{sc=Han}])[\p{L}\p{Mn}](?<!\uFE0F)/gu)?.some((letter) => !familiar.has(letter))) {
    findings.push({ risk: "medium", reason: "adds letters that the file does not use" });
  }
  return findings;
}

async function weighBody(diff: Diff, skill: Skill, entry: string | undefined): Promise<Finding[]> {
  const before = await parseOutline(diff.before ?? "");
  const after = await parseOutline(diff.after ?? "");
  const [old, fresh] = [statementsOf(before), statementsOf(after)];
  const added = statementsOnlyIn(fresh, old);
  const lost = statementsOnlyIn(old, fresh);
  const context = entry && diff.path !== skill.entry ? statementsOf(await parseOutline(entry)) : [];
  const kindsOf = (lines: Diff["added"], { kinds }: typeof before) =>
    lines.filter(({ text }) => !isBlank(text)).map(({ line }) => kinds[line]);
  const addedKinds = kindsOf(diff.added, after);
  const findings: Finding[] = weighAdditions(added, fresh, context);
  if (lost.some(isBoundary)) findings.push({ risk: "high", reason: "removes or rewords a boundary" });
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
