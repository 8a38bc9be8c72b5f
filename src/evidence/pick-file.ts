import { posix } from "node:path";
import type { Files, Skill } from "../base/files.ts";
import type { Problem } from "./problem.ts";
import { isDocument } from "../skills/markdown.ts";
import { plainOf, queryOf, readPages, scoreBags, scorePages } from "./search.ts";

export const ABOUT_TRIGGERING = /\b(?:trigger|activat|frontmatter|description|fires?\b|kick(?:s|ed) in)|触发/i;
/** The entry is read on every use, so a reference has to fit clearly better to be blamed instead. */
const REFERENCE_LEAD = 1.5;

/** The smallest Markdown file of a skill that is responsible for a problem. It reads that skill alone. */
export async function pickFile(files: Files, skill: Skill, problem: Problem): Promise<string> {
  const { fileHint, skillHint, changes, summary, text } = problem;
  const documents = skill.files.filter(isDocument);
  if (documents.length <= 1) return skill.entry;
  const [given] = filesNamedIn([...changes.map(({ file }) => file), fileHint, skillHint].join("\n"), documents);
  if (given) return given;

  const pages = await readPages(files, skill);
  const named = filesNamedIn(`${summary}\n${text}`, documents);
  const current = plainOf(changes.find(({ current }) => current)?.current ?? "");
  const holders = current ? pages.filter(({ plain }) => plain.includes(current)).map(({ path }) => path) : [];
  const likely = [...named, skill.entry, ...holders].find((path) => holders.includes(path)) ?? named[0];
  if (likely) return likely;
  if (ABOUT_TRIGGERING.test(summary)) return skill.entry;

  const query = queryOf(problem);
  const heads = scoreBags(
    query,
    pages.map(({ head }) => head),
  );
  const scores = scorePages(query, pages).map((score, index) =>
    pages[index]?.path === skill.entry ? score * REFERENCE_LEAD + 1 : score + (heads[index] ?? 0),
  );
  return pages[scores.indexOf(Math.max(...scores))]?.path ?? skill.entry;
}

/** Those of `paths` that a text names, in its order. A hyphenated name needs no extension. */
export function filesNamedIn(text: string, paths: string[]): string[] {
  const tokens = new Set(
    text
      .toLowerCase()
      .replaceAll("\\", "/")
      .match(/[\w./-]+/g),
  );
  const byDepth = paths
    .toSorted((a, b) => a.length - b.length)
    .map((path) => ({ path, ...posix.parse(path.toLowerCase()) }));
  return [...tokens].flatMap((token) => {
    const typed = token.slice(-300).replace(/\.+$/, "");
    const last = posix.basename(typed);
    const matches = byDepth.filter(
      ({ base, name, dir }) => base === last || (name === last && name.includes("-") && !dir.endsWith(name)),
    );
    const folder = posix.basename(posix.dirname(typed));
    return (matches.find(({ dir }) => posix.basename(dir) === folder) ?? matches[0])?.path ?? [];
  });
}
