import { posix } from "node:path";
import { hasCode } from "../base/errors.ts";
import type { Files, Skill } from "../base/files.ts";
import { findSkills, isInstructionFile } from "./catalog.ts";
import { LIST_MARKER } from "./lines.ts";
import { findInAnyCase, isDead, linksOf, pathsIn, placesOf, type Link } from "./links.ts";
import { isMarkdown, parseOutline, readMarkdown } from "./markdown.ts";
import { findMeantFile } from "./meant-file.ts";
import { checkSpecification, type Breach } from "./specification.ts";
import { resolvePath } from "./symlinks.ts";

export interface Fault extends Breach {
  file: string;
}

/** What leads into a path that only shows what one could look like. */
const EXAMPLE =
  /\b(?:e\.g\.|for (?:example|instance)|such as)|\b(?:examples?|good|bad)\**:|[✓✗✅❌]|例如|比如|示例\**[:：]/i;
/** How far above or below a path its owner may be named, in wrapped text. */
const NEARBY_LINES = 3;

export async function lintSkill(files: Files, skill: Skill): Promise<Fault[]> {
  // A symlink's faults belong to the file it points to.
  const paths = skill.files.filter((path) => path === skill.entry || !files.isSymlink(path));
  return lintFiles(files, skill, paths);
}

/**
 * The faults that a change to some paths brings and mends. Mended ones carry their lines from before it. A dead link is
 * mended only by pointing it to the file that it evidently meant: removing it, or any other file, changes the meaning.
 * Such faults are only `dropped`.
 */
export async function compareFaults(
  before: Files,
  after: Files,
  skill: Skill,
  paths: readonly string[],
): Promise<{ brought: Fault[]; mended: Fault[]; dropped: Fault[] }> {
  const old = await lintFiles(before, skill, paths);
  const fresh = await lintFiles(after, skill, paths);
  const brought = without(fresh, old);
  // A fault swapped for another is not mended, nor is one in a file that can no longer be read.
  const swapped = new Set(brought.map(({ file, rule }) => `${file}\n${rule}`));
  const gone = without(old, fresh).filter(({ file, rule }) =>
    [rule, "unreadable"].every((each) => !swapped.has(`${file}\n${each}`)),
  );
  const misdirected = new Set<string>();
  const relinked = gone.filter(targetOf);
  for (const file of new Set(relinked.map(({ file }) => file))) {
    for (const fault of await findMisdirected(before, after, skill, file)) misdirected.add(JSON.stringify(fault));
  }
  const dropped = gone.filter((fault) => misdirected.has(JSON.stringify(fault)));
  return { brought, mended: gone.filter((fault) => !dropped.includes(fault)), dropped };
}

/** The faults of a file's dead links that a change has removed, or pointed to anything but what they meant. */
async function findMisdirected(before: Files, after: Files, skill: Skill, file: string): Promise<Fault[]> {
  const path = await resolvePath(before, file);
  const readLinks = async (files: Files) =>
    linksOf(await parseOutline(files.has(path) ? await files.read(path) : ""), pathsIn);
  const [old, fresh] = [await readLinks(before), await readLinks(after)];
  const faults: Fault[] = [];
  for (const [index, link] of old.entries()) {
    const successor = old.length === fresh.length ? fresh[index] : undefined;
    if (successor?.target === link.target || !(await isDead(before, skill, path, link))) continue;
    const meant = await findMeantFile(before, skill, path, link);
    const reached = successor && placesOf(skill, path, successor).find((place) => after.has(place));
    if (!meant || reached !== meant) faults.push({ ...deadLinkFault(before, skill, path, link), file });
  }
  return faults;
}

/** The path that a fault is about, as written, if it is a fault of a path. */
export function targetOf({ message }: Fault): string | undefined {
  return /^"(.*)" (?:does not exist|differs in letter case)/.exec(message)?.[1];
}

function deadLinkFault(files: Files, skill: Skill, file: string, link: Link & { line: number }): Fault {
  const place = { file, line: link.line + 1 };
  const real = findInAnyCase(files, skill, file, link);
  if (real && !placesOf(skill, file, link).includes(real)) {
    const message = `"${link.target}" differs in letter case from ${real}, so Linux does not find it. Make them the same.`;
    return { ...place, severity: "error", rule: "letter-case", message };
  }
  const message = `"${link.target}" does not exist. Point to a file that does, or add it.`;
  return link.form === "mention"
    ? { ...place, severity: "warning", rule: "missing-file", message }
    : { ...place, severity: "error", rule: "dead-link", message };
}

/** A path in backticks that the text gives as an example, or as a file of another skill that it names. */
function isNotItsOwn(files: Files, skill: Skill, lines: readonly string[], link: Link & { line: number }): boolean {
  const { line, start, target } = link;
  // An instruction file has no references or assets. It describes those of skills.
  if (
    isInstructionFile(skill) &&
    !files.paths.some((path) => path.startsWith(`${posix.normalize(target).split("/")[0]}/`))
  )
    return true;
  const text = lines[line] ?? "";
  const above = LIST_MARKER.test(text) ? lines.slice(Math.max(0, line - 20), line) : [];
  const leadIn = above.findLast((each) => each.trim() && !LIST_MARKER.test(each)) ?? "";
  const sentence =
    text
      .slice(Math.max(0, start - 200), start)
      .split(/(?<!e\.g)\. |。/)
      .at(-1) ?? "";
  if (EXAMPLE.test(sentence) || (/[:：]\**$/.test(leadIn) && EXAMPLE.test(leadIn))) return true;
  const nearby = new Set(
    lines
      .slice(Math.max(0, line - NEARBY_LINES), line + NEARBY_LINES + 1)
      .join(" ")
      .match(/[\w-]+/g),
  );
  return [...findSkills(files).values()].some(
    ({ name, path }) => nearby.has(name) && files.has(posix.join(path, target)),
  );
}

async function lintFiles(files: Files, skill: Skill, paths: readonly string[]): Promise<Fault[]> {
  const markdown = paths.filter((path) => isMarkdown(path) && files.has(path));
  return (await Promise.all(markdown.map((path) => lintFile(files, skill, path)))).flat();
}

async function lintFile(files: Files, skill: Skill, file: string): Promise<Fault[]> {
  const unreadable = (message: string): Fault[] => [{ file, line: 1, severity: "error", rule: "unreadable", message }];
  try {
    const path = await resolvePath(files, file);
    if (!files.has(path)) return unreadable("The symlink points to no file. Mend or remove it.");
    const outline = await parseOutline(await readMarkdown(files, path));
    const faults = outline.unclosedFences.map((index): Fault => {
      const message = "This code fence is never closed. Close it; to nest fences, make the outer one longer.";
      return { file, line: index + 1, severity: "error", rule: "unclosed-fence", message };
    });
    for (const link of linksOf(outline, pathsIn)) {
      if (!(await isDead(files, skill, path, link))) continue;
      const fault = { ...deadLinkFault(files, skill, path, link), file };
      if (fault.rule !== "missing-file" || !isNotItsOwn(files, skill, outline.lines, link)) faults.push(fault);
    }
    const isEntry = !isInstructionFile(skill) && path === (await resolvePath(files, skill.entry));
    if (isEntry && posix.basename(skill.entry) !== "SKILL.md") {
      const message = "Agents look for SKILL.md in exactly that letter case. Rename the file.";
      faults.push({ file, line: 1, severity: "error", rule: "file-name", message });
    }
    const breaches = isEntry ? checkSpecification(outline.lines, skill.path === "." ? null : skill.name) : [];
    return [...breaches.map((breach) => ({ file, ...breach })), ...faults].sort((a, b) => a.line - b.line);
  } catch (error) {
    if (hasCode(error, "unsupported"))
      return [{ file, line: 1, severity: "warning", rule: "not-checked", message: error.message }];
    if (hasCode(error, "limit", "bad_edit", "forbidden_path")) return unreadable(error.message);
    throw error;
  }
}

/** Of several equal faults, those on the same line are paired off first. */
export function without(faults: readonly Fault[], others: readonly Fault[]): Fault[] {
  let rest = [...faults];
  const unpaired = new Set(others);
  for (const byLine of [true, false]) {
    const keyOf = ({ file, rule, message, line }: Fault) => [file, rule, message, byLine && line].join("\n");
    const groups = new Map<string, Fault[]>();
    for (const other of unpaired) {
      const group = groups.get(keyOf(other)) ?? [];
      group.push(other);
      groups.set(keyOf(other), group);
    }
    rest = rest.filter((fault) => {
      const partner = groups.get(keyOf(fault))?.pop();
      return !partner || !unpaired.delete(partner);
    });
  }
  return rest;
}
