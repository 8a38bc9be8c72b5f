import type { Files, Skill } from "../base/files.ts";
import type { Problem } from "./problem.ts";
import { readDescription } from "../skills/frontmatter.ts";
import { isDocument } from "../skills/markdown.ts";
import { wordsOf } from "../base/text/words.ts";
import { parseBlocks } from "./blocks.ts";
import { QUOTED } from "./quotations.ts";
import { proseOfProblem } from "./sections.ts";

interface Bag {
  counts: Map<string, number>;
  length: number;
}

export interface Page extends Bag {
  path: string;
  /** Lower-cased and without Markdown's marks, for finding quotations. */
  plain: string;
  /** A skill's name and description, or a reference's file name. */
  head: Bag;
  declaredName: string | null;
}

export interface Query {
  weights: Map<string, number>;
  quotations: string[];
}

const MOST_WORDS = 300;
const MOST_QUOTATIONS = 20;
const pages = new WeakMap<Files, Map<string, Promise<Page>>>();

/** A skill's Markdown files, each read and indexed once for as long as `files` lives. */
export function readPages(files: Files, skill: Skill): Promise<Page[]> {
  const known = pages.get(files) ?? new Map<string, Promise<Page>>();
  pages.set(files, known);
  const paths = skill.files.filter((path) => path === skill.entry || (isDocument(path) && !files.isSymlink(path)));
  return Promise.all(
    paths.map((path) => {
      const page = known.get(path) ?? files.read(path).then((text) => pageOf(skill, path, text));
      known.set(path, page);
      page.catch(() => known.delete(path));
      return page;
    }),
  );
}

function pageOf(skill: Skill, path: string, text: string): Page {
  const isEntry = path === skill.entry;
  const head = isEntry
    ? `${skill.name} ${skill.name} ${readDescription(text) ?? ""}`
    : path.slice(path.lastIndexOf("/") + 1, -3);
  const declaredName = isEntry ? (/^name: *["']?([\w-]+)/m.exec(text.slice(0, 2000))?.[1] ?? null) : null;
  let plain: string | undefined;
  return {
    path,
    ...bagOf(text),
    head: bagOf(head),
    declaredName,
    get plain() {
      return (plain ??= plainOf(text));
    },
  };
}

export function bagOf(text: string): Bag {
  const words = wordsOf(text);
  const counts = new Map<string, number>();
  for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
  return { counts, length: words.length };
}

export function plainOf(text: string): string {
  return text
    .toLowerCase()
    .replace(/[\s*`>]+/g, " ")
    .trim();
}

/** The summary counts most, with what the reporter quotes, which is often the skill's own words. Logs count least. */
export function queryOf(problem: Problem): Query {
  const { summary, text, skillHint, changes } = problem;
  const said = proseOfProblem(problem);
  const quoted = (`${summary}\n${said}`.match(QUOTED) ?? []).map((quotation) => quotation.slice(1, -1));
  const weights = new Map<string, number>();
  const parts = [
    [`${skillHint ?? ""} ${summary} ${quoted.join(" ")}`, 2],
    [said, 1],
    [text, 0.4],
  ] as const;
  for (const [part, weight] of parts) {
    for (const word of wordsOf(part)) if (!weights.has(word) && weights.size < MOST_WORDS) weights.set(word, weight);
  }
  const quotations = [
    ...changes.map(({ current }) => current),
    ...quoted,
    ...parseBlocks(text).flatMap(({ literal }) => literal?.split("\n") ?? []),
  ].map(plainOf);
  const telling = quotations.filter((quotation) => quotation.length >= 12 || wordsOf(quotation).length >= 4);
  return { weights, quotations: [...new Set(telling)].slice(0, MOST_QUOTATIONS) };
}

/** Each page's BM25 score, with a bonus for quotations that few other pages hold. */
export function scorePages(query: Query, all: Page[]): number[] {
  const scores = scoreBags(query, all);
  for (const quotation of query.quotations) {
    const holders = all.flatMap(({ plain }, index) => (plain.includes(quotation) ? index : []));
    const bonus = (Math.min(wordsOf(quotation).length, 8) * 2 * rarity(holders.length, all.length)) / holders.length;
    for (const index of holders) scores[index] = (scores[index] ?? 0) + bonus;
  }
  return scores;
}

export function scoreBags({ weights }: Query, bags: Bag[]): number[] {
  const usualLength = bags.reduce((sum, { length }) => sum + length, 1) / bags.length;
  const terms = [...weights].map(([word, weight]) => {
    const holders = bags.filter(({ counts }) => counts.has(word)).length;
    return { word, weight: weight * rarity(holders, bags.length) };
  });
  return bags.map(({ counts, length }) => {
    const damping = 1.2 * (0.4 + (0.6 * length) / usualLength);
    return terms.reduce((score, { word, weight }) => {
      const count = counts.get(word) ?? 0;
      return score + (weight * count * 2.2) / (count + damping);
    }, 0);
  });
}

/** The share of the report's words, by weight, that stand in some pages. */
export function coverageOf({ weights }: Query, some: Page[]): number {
  let [found, total] = [0, 0];
  for (const [word, weight] of weights) {
    total += weight;
    if (some.some(({ counts }) => counts.has(word))) found += weight;
  }
  return total === 0 ? 0 : found / total;
}

function rarity(holders: number, all: number): number {
  return Math.log(1 + (all - holders + 0.5) / (holders + 0.5));
}
