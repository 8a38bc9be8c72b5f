import { posix } from "node:path";
import type { Files } from "../base/files.ts";
import { frontmatterLength } from "./frontmatter.ts";
import { isBlank, linesOf } from "./lines.ts";

const BANNER_LINES = 8;
const GENERATED = /generated|生成/i;
/** An order about this very file. "Do not edit generated files" is a rule for the agent, and no banner. */
const HANDS_OFF =
  /\b(?:do not|don['’]t|never) (?:manually |hand[- ])?(?:edit|modify|change)(?: this\b| it\b| directly| manually| by hand| ?[.!;,:*_()—–-]| ?$)|\b(?:edits|changes)\b.{0,40}\bwill be (?:overwritten|lost)|(?:请勿|不要|禁止|勿)(?:手动|手工|直接){0,2}(?:编辑|修改)(?:本文|此文|该文|\s?[。！，；.!,*）)-]|\s?$)/im;
const ABOUT_ITSELF =
  /^(?![-*+] )[^\p{L}\n]*(?:(?:note|warning|注意|警告)[\s:：*]*)?(?:(?:this (?:file|document|skill|page) (?:is|was|has been) |code )?(?:auto(?:matically)?[- ]?)?generated\b(?! (?:files|code|folders))|(?:本|此|该)文[件档].{0,40}生成|(?:由.{1,40})?自动生成(?!的)|do not edit\b|请勿)/imu;
const MARKER = /^\s*(?:<!--|#)\s*(?:@generated\b|(?:this file (?:is|was) )?auto-?generated (?:from|by)\b)/im;
const TEMPLATE_EXTENSIONS = "tmpl tpl template j2 jinja jinja2 hbs mustache liquid ejs njk erb in".split(" ");
/** The second is for Chinese, which puts no space around a path. */
const PATHS = [/[\p{L}\p{N}_./-]+\.\w+/gu, /[\w./-]+\.\w+/g];
const PLACEHOLDER = /\{[{%]|<%/;

/** Where a generated file's text comes from. */
export interface Origin {
  /** A file of the repository whose text it repeats. */
  template: string | null;
  /** The source that its banner names, which may be a program, or in another repository. */
  named: string | null;
}

const origins = new WeakMap<Files, Map<string, Promise<Origin | null>>>();

/** Whether a tool writes this file, so that an edit to it would be lost. */
async function isGenerated(files: Files, path: string): Promise<boolean> {
  const [declared, text] = await Promise.all([readAttribute(files, path), files.has(path) ? files.read(path) : ""]);
  return declared || findBanner(linesOf(text)) !== null;
}

/** `null` for a file that people write. A template is named by the banner, or lies beside it as `SKILL.md.tmpl` does. */
export function findOrigin(files: Files, path: string): Promise<Origin | null> {
  const known = origins.get(files) ?? new Map<string, Promise<Origin | null>>();
  const origin = known.get(path) ?? readOrigin(files, path);
  origins.set(files, known.set(path, origin));
  return origin;
}

async function readOrigin(files: Files, path: string): Promise<Origin | null> {
  if (!files.has(path)) return null;
  const lines = linesOf(await files.read(path));
  const banner = findBanner(lines) ?? "";
  const names = PATHS.flatMap((pattern) => banner.match(pattern) ?? []);
  const parts = path.split("/");
  const folders = parts.map((_, depth) => parts.slice(0, depth).join("/")).reverse();
  const sources = [
    ...names.flatMap((name) => folders.map((folder) => posix.join(folder, name))),
    ...TEMPLATE_EXTENSIONS.map((extension) => `${path}.${extension}`),
  ].filter((source) => source !== path && files.has(source) && !files.isSymlink(source));
  for (const source of new Set(sources)) {
    if (repeats(lines, linesOf(await files.read(source)))) return { template: source, named: source };
  }
  if (!(await isGenerated(files, path))) return null;
  return { template: null, named: sources[0] ?? names.find((name) => !`/${path}`.endsWith(`/${name}`)) ?? null };
}

/** A banner can name any file, such as the generator. Only a template has most of its lines in the result. */
function repeats(output: readonly string[], template: readonly string[]): boolean {
  const present = new Set(output.map((line) => line.trim()));
  const fixed = template.filter((line) => /[\p{L}\p{N}]/u.test(line) && !PLACEHOLDER.test(line));
  return fixed.filter((line) => present.has(line.trim())).length > fixed.length / 2;
}

function findBanner(lines: readonly string[]): string | null {
  const body = frontmatterLength(lines);
  const top = [
    ...lines.slice(0, body).filter((line) => line.startsWith("#")),
    ...lines.slice(body).filter((line) => !isBlank(line)),
  ]
    .slice(0, BANNER_LINES)
    .map((line) => line.slice(0, 300));
  const text = top.join("\n");
  const isBanner = MARKER.test(text) || (GENERATED.test(text) && ABOUT_ITSELF.test(text) && HANDS_OFF.test(text));
  return isBanner ? top.filter((line) => GENERATED.test(line) || HANDS_OFF.test(line)).join("\n") : null;
}

/** As in git, the last matching line of the nearest `.gitattributes` decides. */
async function readAttribute(files: Files, path: string): Promise<boolean> {
  const parts = path.split("/");
  let generated = false;
  for (let depth = 0; depth < parts.length; depth++) {
    const attributes = posix.join(...parts.slice(0, depth), ".gitattributes");
    if (!files.has(attributes)) continue;
    for (const line of linesOf(await files.read(attributes))) {
      const [pattern = "", ...settings] = line.trim().split(/\s+/);
      const setting = settings.findLast((each) => /^[-!]?linguist-generated(?:=|$)/.test(each));
      if (!setting || pattern.startsWith("#")) continue;
      const { default: picomatch } = await import("picomatch");
      const glob = pattern.includes("/") ? pattern.replace(/^\//, "") : `**/${pattern}`;
      if (picomatch.isMatch(parts.slice(depth).join("/"), glob || "/", { dot: true, nobrace: true, noextglob: true })) {
        generated = /^linguist-generated(?:=true)?$/.test(setting);
      }
    }
  }
  return generated;
}
