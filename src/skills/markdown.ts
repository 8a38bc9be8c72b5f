import { isUtf8 } from "node:buffer";
import type { Nodes } from "mdast";
import { SkillmendError } from "../base/errors.ts";
import type { Files } from "../base/files.ts";
import { LIMITS } from "../base/limits.ts";
import { frontmatterLength } from "./frontmatter.ts";
import { isBlank, linesOf } from "./lines.ts";

/** `step` is prose inside a numbered list. */
export type LineKind = "frontmatter" | "heading" | "prose" | "step" | "code" | "comment";

/** A top-level block, on the lines `from` up to but not including `to`, counted from 0. */
export interface Block {
  type: Nodes["type"];
  from: number;
  to: number;
  /** A heading's level; otherwise 0. */
  depth: number;
  /** The line on which each of a list's items starts. */
  items: number[];
}

export interface Outline {
  lines: readonly string[];
  kinds: readonly LineKind[];
  blocks: readonly Block[];
  unclosedFences: readonly number[];
}

const LFS_POINTER = /^version https:\/\/\S{1,60}\/spec\/v1\r?\n(?:ext-.*\r?\n)*oid sha256:/;
const CONTAINERS = /^(?:[ \t>]|(?:[-+*]|\d{1,9}[.)])(?=[ \t])){0,1000}/;
/** Fences, HTML and its ends, rules, underlines and empty items: the lines whose every character may count. */
const STRUCTURAL = /^(?:```|~~~|<)|>|^[-=_*+\d.) \t]*$/;
const INLINE_CONSTRUCTS = (
  "attention autolink characterEscape characterReference codeText definition hardBreakEscape htmlText " +
  "labelEnd labelStartImage labelStartLink"
).split(" ");
/** remark is quadratic in lines and list marks, more so in quotes, and most of all in underlined headings. */
const COST = { line: 1, mark: 1, quote: 2, underline: 20 };
const MAX_COST = 8_000;
const CACHED_STRUCTURES = 64;

const structures = new Map<string, Omit<Outline, "lines">>();

export function isMarkdown(path: string): boolean {
  return /\.(?:md|markdown)$/i.test(path);
}

/** MDX is read as Markdown is, but it can run code, so it is edited as a script is. */
export function isDocument(path: string): boolean {
  return isMarkdown(path) || /\.mdx$/i.test(path);
}

/** Refuses a file that could not be written back byte for byte, or whose text is kept elsewhere. */
export async function readMarkdown(files: Files, path: string): Promise<string> {
  const bytes = await files.readBytes(path);
  if (bytes.length > LIMITS.fileBytes) {
    throw new SkillmendError("limit", `${path} is larger than ${LIMITS.fileBytes} bytes.`, "Split it.");
  }
  if (!isUtf8(bytes) || bytes.includes(0)) {
    throw new SkillmendError("bad_edit", `${path} is not UTF-8 text.`, "Save it as UTF-8.");
  }
  const text = bytes.toString();
  if (LFS_POINTER.test(text)) {
    const cause = `${path} is stored in Git LFS, so git holds only a pointer to its text.`;
    throw new SkillmendError("unsupported", cause, "A person has to make this change.");
  }
  return text;
}

/**
 * The block structure of a text. That depends almost only on how lines begin, so remark is given a skeleton with the
 * prose taken out: it is much less to parse, and a change of wording leaves it the same.
 */
export async function parseOutline(text: string): Promise<Outline> {
  const lines = linesOf(text);
  const body = frontmatterLength(lines);
  const skeleton = skeletonOf(lines.map((line, index) => (index < body ? "" : line)));
  const key = `${body}:${skeleton.join("\n")}`;
  const structure = structures.get(key) ?? (await parseStructure(skeleton, body));
  structures.delete(key);
  structures.set(key, structure);
  if (structures.size > CACHED_STRUCTURES) structures.delete(structures.keys().next().value as string);
  return { lines, ...structure };
}

function skeletonOf(lines: readonly string[]): string[] {
  let cost = 0;
  return lines.map((line, index) => {
    const containers = CONTAINERS.exec(line)?.[0] ?? "";
    const marks = containers.replace(/[\s\d]/g, "").length;
    if (marks > LIMITS.markdownNesting || (marks > 0 && containers.length > 4 * LIMITS.markdownNesting)) {
      const cause = `Line ${index + 1} nests lists or quotes more than ${LIMITS.markdownNesting} deep.`;
      throw new SkillmendError("limit", cause, "Flatten it.");
    }
    const rest = line.slice(containers.length).replaceAll("\r", " ");
    cost += COST.line + COST.mark * marks + COST.quote * (containers.split(">").length - 1);
    if (/^(?:=+|-+)\s*$/.test(rest) && !isBlank(lines[index - 1])) cost += COST.underline;
    if (cost > MAX_COST) {
      const cause = `By line ${index + 1}, the Markdown has too many lines, lists and quotes to read in good time.`;
      throw new SkillmendError("limit", cause, "Split it.");
    }
    if (STRUCTURAL.test(rest)) return containers + rest;
    return `${containers}${/^#{1,6}(?=[ \t]|$)/.exec(rest)?.[0].concat(" ") ?? ""}x`;
  });
}

async function parseStructure(skeleton: readonly string[], body: number): Promise<Omit<Outline, "lines">> {
  const { remark } = await import("remark");
  const root = remark()
    .data("micromarkExtensions", [{ disable: { null: INLINE_CONSTRUCTS } }])
    .parse(skeleton.join("\n"));
  const kinds = skeleton.map((_, index): LineKind => (index < body ? "frontmatter" : "prose"));
  const unclosedFences: number[] = [];
  const visit = (node: Nodes): void => {
    const { from, to } = spanOf(node);
    const kind = kindOf(node);
    if (kind) kinds.fill(kind, from, to);
    if (node.type === "code") {
      const fence = /^(?:`{3,}|~{3,})/.exec(skeleton[from]?.slice((node.position?.start.column ?? 1) - 1) ?? "")?.[0];
      const isClosed = to - from > 1 && fence && skeleton[to - 1]?.trimEnd().endsWith(fence);
      if (fence && !isClosed) unclosedFences.push(from);
    }
    if ("children" in node) node.children.forEach(visit);
  };
  visit(root);
  const blocks = root.children.map((node) => ({
    type: node.type,
    ...spanOf(node),
    depth: node.type === "heading" ? node.depth : 0,
    items: node.type === "list" ? node.children.map((item) => spanOf(item).from) : [],
  }));
  return { kinds, blocks, unclosedFences };
}

function spanOf({ position }: Nodes): { from: number; to: number } {
  return { from: (position?.start.line ?? 1) - 1, to: position?.end.line ?? 0 };
}

function kindOf(node: Nodes): LineKind | null {
  if (node.type === "code" || node.type === "heading") return node.type;
  if (node.type === "list" && node.ordered) return "step";
  return node.type === "html" && node.value.trimStart().startsWith("<!--") ? "comment" : null;
}
