import { posix } from "node:path";
import { hasCode } from "../base/errors.ts";
import type { Files, Skill } from "../base/files.ts";
import { folderOf } from "./catalog.ts";
import type { Outline } from "./markdown.ts";
import { resolvePath } from "./symlinks.ts";

/** A relative path that one line points to. */
export interface Link {
  /** A `definition` is `[label]: path`, a `mention` a skill's path in backticks, a `name` any other file name. */
  form: "inline" | "definition" | "mention" | "name";
  /** The whole link as written, which starts at `start` in its line. */
  source: string;
  start: number;
  label: string;
  /** The path as written, without its fragment. */
  target: string;
}

export const CODE_SPAN = /(?<!`)(`{1,3})(?!`)(.+?)(?<!`)\1(?!`)/g;
const INLINE =
  /(?<!\\)!?\[([^[\]]*)\]\((?:<([^<>]+)>|((?:[^\s()]|\([^\s()]*\)){1,1000}))(?: +(?:"[^"]*"|'[^']*'))?\)/dg;
const DEFINITION = /^ {0,3}\[([^[\]^]+)\]: +(?:<([^<>]+)>|(\S+))(?: +"[^"]*")? *$/dg;
const MENTION = /^(?:\.\/)?(?:references|assets|scripts)\/[\p{L}\p{N}_./-]+$/u;
const NAME = /(?<![\w./:~$-])[\w./-]{1,200}\.[a-z]{2,4}(?![\w/-]|\.\w)/gi;
/** Every project has these, so the name need not mean the skill's own file. */
const ANY_PROJECTS = /^(?:skill|readme|agents|claude|gemini|changelog)\.md$/i;
/** URLs, absolute paths, and the placeholders of templates. */
const NOT_A_FILE = /^(?:[a-z][a-z\d+.-]*:|[/~]|www\.)|[{}<>$*[\]…]|\.{3}|^[^./]*$|\bpath\/to\//i;

const byLowerCase = new WeakMap<Files, Map<string, string>>();
const folders = new WeakMap<Files, Set<string>>();

export function linksIn(line: string): Link[] {
  const links: Link[] = [];
  const masked = line.replace(CODE_SPAN, (source, _ticks, target: string, start: number) => {
    if (MENTION.test(target)) links.push({ form: "mention", source, start, label: "", target });
    return "`".repeat(source.length);
  });
  const taken = new Uint8Array(line.length);
  for (const [form, pattern] of [["inline", INLINE] as const, ["definition", DEFINITION] as const]) {
    for (const match of masked.matchAll(pattern)) {
      const [start, end] = [match.index, match.index + match[0].length];
      const target = (match[2] ?? match[3] ?? "").split(/[#?]/)[0] ?? "";
      const label = line.slice(...(match.indices?.[1] ?? [0, 0]));
      taken.fill(1, start, end);
      if (!NOT_A_FILE.test(target)) links.push({ form, source: line.slice(start, end), start, label, target });
    }
  }
  return links.filter(({ form, start }) => form !== "mention" || !taken[start]).sort((a, b) => a.start - b.start);
}

/** A line's links, and the file names that it gives without linking them. */
export function pathsIn(line: string): Link[] {
  const links = linksIn(line);
  const taken = new Uint8Array(line.length);
  for (const { start, source } of links) taken.fill(1, start, start + source.length);
  const names = [...line.matchAll(NAME)]
    .filter(({ 0: name, index }) => !taken[index] && !ANY_PROJECTS.test(name))
    .map(({ 0: target, index: start }): Link => ({ form: "name", source: target, start, label: "", target }));
  return [...links, ...names].sort((a, b) => a.start - b.start);
}

/** The links outside code and comments, each with its line, counted from 0. */
export function linksOf({ lines, kinds }: Outline, find = linksIn): (Link & { line: number })[] {
  return lines.flatMap((text, line) =>
    ["prose", "step", "heading"].includes(kinds[line] ?? "") ? find(text).map((link) => ({ ...link, line })) : [],
  );
}

/** Agents read paths from the skill's folder and GitHub from the file's, so either will do. */
export function placesOf(skill: Skill, file: string, { form, target }: Link): string[] {
  const bases = [posix.dirname(file), folderOf(skill), ...(form === "mention" ? ["."] : [])];
  return bases.map((base) => posix.join(base, decodePath(target)));
}

export async function isDead(files: Files, skill: Skill, file: string, link: Link): Promise<boolean> {
  if (leavesRepository(file, link.target)) return false;
  // A bare name may be a file of the user's project, unless the skill has one just like it.
  if (link.form === "name" && !skill.files.includes(findInAnyCase(files, skill, file, link) ?? "")) return false;
  for (const path of placesOf(skill, file, link)) if (await exists(files, path)) return false;
  return true;
}

/** The file that a link reaches where letter case does not count, as on macOS and Windows. */
export function findInAnyCase(files: Files, skill: Skill, file: string, link: Link): string | undefined {
  const known = byLowerCase.get(files) ?? new Map(files.paths.map((path) => [path.toLowerCase(), path]));
  byLowerCase.set(files, known);
  return placesOf(skill, file, link)
    .map((place) => known.get(place.toLowerCase()))
    .find(Boolean);
}

/** Such as `../../issues`, which works on GitHub and cannot be checked here. */
export function leavesRepository(file: string, target: string): boolean {
  return /^\.\.(?:\/|$)/.test(posix.join(posix.dirname(file), decodePath(target)));
}

/** The link pointing elsewhere. A label that only repeats the path follows it. */
export function retarget({ source, target, label }: Link, path: string): string {
  if (label.replaceAll("`", "") === target || source === target) return source.replaceAll(target, () => path);
  const at = source.indexOf(target, label.length + 1);
  return source.slice(0, at) + path + source.slice(at + target.length);
}

export function pathBetween(folder: string, file: string): string {
  const path = posix.relative(`/${folder}`, `/${file}`);
  return path.replace(/[ ()#?%<>]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
}

export function decodePath(target: string): string {
  try {
    return decodeURIComponent(target);
  } catch {
    return target;
  }
}

async function exists(files: Files, path: string): Promise<boolean> {
  try {
    const resolved = await resolvePath(files, path);
    const isInSubmodule = files.submodules?.some((folder) => `${resolved}/`.startsWith(`${folder}/`)) ?? false;
    return files.has(resolved) || foldersOf(files).has(resolved) || isInSubmodule;
  } catch (error) {
    if (hasCode(error, "forbidden_path")) return false;
    throw error;
  }
}

function foldersOf(files: Files): Set<string> {
  const known = folders.get(files) ?? new Set<string>();
  if (known.size > 0) return known;
  for (const path of [...files.paths, ...(files.submodules ?? [])]) {
    for (let folder = posix.dirname(path); !known.has(folder); folder = posix.dirname(folder)) known.add(folder);
  }
  folders.set(files, known);
  return known;
}
