import { posix } from "node:path";
import { groupBy } from "../../base/collections.ts";
import type { Files } from "../../base/files.ts";
import { titleOf } from "../../skills/anchors.ts";
import { linesOf } from "../../skills/lines.ts";
import { CODE_SPAN, decodePath, pathBetween } from "../../skills/links.ts";
import { isDocument, type Outline } from "../../skills/markdown.ts";
import type { Span } from "./parts.ts";

/** Where a relative link, image or definition points. As written, it is `path` and then `suffix`, from `start` in its line. */
export interface Destination {
  line: number;
  start: number;
  path: string;
  /** Its query and fragment. */
  suffix: string;
  /** From the repository's root. */
  file: string;
  anchor: string;
}

/** A heading, which counts those of the same name before it, or an `id` in HTML. */
interface Anchor {
  line: number;
  name: string;
  isHeading: boolean;
}

interface Linked {
  path: string;
  outline: Outline;
  destinations: Destination[];
}

const DESTINATION =
  /(?:\]\( *|^[ >]*\[[^[\]^]+\]: *)(?:<([^<>]+)>|((?:[^\s()]|\([^\s()]*\)){1,1000}))|\b(?:href|src)=["']([^"']+)/dg;
/** URLs, absolute paths, and the placeholders of templates. */
const NOT_RELATIVE = /^(?:[a-z][a-z\d+.-]*:|[/~]|www\.)|[{}<>$*…]|\.{3}/i;
const LABEL = /\[([^[\]]+)\](?!\()(:?)/g;
const HTML_ID = /<[a-z][^<>]*\s(?:id|name)=["']([^"']+)/gi;

/** With code and comments blanked, since they hold no link. */
function proseOf({ lines, kinds }: Pick<Outline, "lines" | "kinds">): string[] {
  return lines.map((text, line) =>
    ["frontmatter", "code", "comment"].includes(kinds[line] ?? "")
      ? ""
      : text.replace(CODE_SPAN, (span) => " ".repeat(span.length)),
  );
}

export function destinationsOf(files: Files, from: string, text: Pick<Outline, "lines" | "kinds">): Destination[] {
  return proseOf(text).flatMap((prose, line) =>
    [...prose.matchAll(DESTINATION)].flatMap((match) => {
      const [start, end] = (match.indices![1] ?? match.indices![2] ?? match.indices![3])!;
      const written = prose.slice(start, end);
      const path = written.split(/[#?]/)[0]!;
      const file = path ? posix.join(posix.dirname(from), decodePath(path)) : from;
      // As in `[title](url)`.
      const isPlaceholder =
        /^[^./]+$/.test(path) && !files.has(file) && !files.paths.some((each) => each.startsWith(`${file}/`));
      if (NOT_RELATIVE.test(written) || isPlaceholder) return [];
      const anchor = decodePath(written.split("#")[1] ?? "").toLowerCase();
      return { line, start, path, suffix: written.slice(path.length), file, anchor };
    }),
  );
}

function anchorsOf(outline: Outline): Anchor[] {
  return proseOf(outline).flatMap((prose, line) => {
    const ids = [...prose.matchAll(HTML_ID)].map(([, id]) => ({ line, name: id!.toLowerCase(), isHeading: false }));
    const title = outline.kinds[line] === "heading" ? titleOf(outline.lines[line]!) : "";
    return /^[=-]*$/.test(title) ? ids : [{ line, name: slugOf(title), isHeading: true }, ...ids];
  });
}

/** As GitHub makes it. */
function slugOf(title: string): string {
  const shown = title.replace(/\]\([^()]*\)|<\/?(?:a|span|img)\b[^<>]*>|\b_+|_+\b/g, "").trim();
  return shown
    .toLowerCase()
    .replace(/[^\p{L}\p{M}\p{N} _-]/gu, "")
    .replaceAll(" ", "-");
}

/** The line that each fragment reaches, in a file with just these anchors. */
function linesByFragment(anchors: readonly Anchor[]): Map<string, number> {
  const counts = new Map<string, number>();
  return new Map(
    anchors.map(({ line, name, isHeading }) => {
      const earlier = isHeading ? (counts.get(name) ?? 0) : 0;
      if (isHeading) counts.set(name, earlier + 1);
      return [earlier > 0 ? `${name}-${earlier}` : name, line];
    }),
  );
}

const isIn = ({ from, to }: Span, line = -1) => from <= line && line < to;

/** A passage as it reads in `file`, one folder down: each link reaches what it reached before. */
export function movedText({ path: entry, outline, destinations }: Linked, span: Span, file: string): string {
  const lines = outline.lines.slice(span.from, span.to);
  const anchors = anchorsOf(outline);
  const before = linesByFragment(anchors);
  const after = [...linesByFragment(anchors.filter(({ line }) => isIn(span, line)))];
  const folder = `${posix.dirname(file)}/`;
  const retarget = ({ path, suffix, file, anchor }: Destination) => {
    const reached = file === entry ? before.get(anchor) : undefined;
    if (isIn(span, reached)) {
      const fragments = after.flatMap(([fragment, line]) => (line === reached ? fragment : []));
      return `#${fragments.includes(anchor) ? anchor : fragments[0]}`;
    }
    const relative = path ? posix.normalize(path) : pathBetween("", posix.basename(entry));
    return (relative.startsWith(folder) ? relative.slice(folder.length) || "./" : `../${relative}`) + suffix;
  };
  for (const each of destinations.filter(({ line }) => isIn(span, line)).reverse()) {
    const text = lines[each.line - span.from]!;
    const end = each.start + each.path.length + each.suffix.length;
    lines[each.line - span.from] = text.slice(0, each.start) + retarget(each) + text.slice(end);
  }
  return lines.join("\n");
}

/**
 * The cuts that a link depends on: they take its anchor, renumber it, or part it from its definition. A link in another
 * cut counts, since that one may be put back.
 */
export async function findLinkedTo<Cut extends Span & { reference: object | null }>(
  files: Files,
  entry: Linked,
  cuts: readonly Cut[],
): Promise<Cut[]> {
  const anchors = anchorsOf(entry.outline);
  const before = linesByFragment(anchors);
  const takesAnchor = cuts.some((cut) => anchors.some(({ line }) => isIn(cut, line)));
  const inbound = [
    ...entry.destinations.filter(({ file }) => file === entry.path),
    ...(takesAnchor ? await readInbound(files, entry.path) : []),
  ];
  const labels = labelsOf(entry.outline);
  return cuts.filter((cut) => {
    // A moved section leaves its heading, above the pointer.
    const stays = ({ line, isHeading }: Anchor) =>
      !isIn(cut, line) || (cut.reference && isHeading && line === cut.from);
    const after = linesByFragment(anchors.filter(stays));
    const isInCut = (line: number) => isIn(cut, line);
    return (
      inbound.some(({ line, anchor }) => {
        const reached = before.get(anchor);
        const goesAlong = isInCut(line) && (!cut.reference || isIn(cut, reached));
        return reached !== undefined && !goesAlong && after.get(anchor) !== reached;
      }) ||
      labels.some(({ defined, used }) =>
        defined.some(isInCut) ? !used.every(isInCut) : cut.reference && used.some(isInCut),
      )
    );
  });
}

/** The links of the repository's other documents to this file, or to an identical copy. They are on no line of it. */
async function readInbound(files: Files, entry: string): Promise<Pick<Destination, "line" | "anchor">[]> {
  const isEntry = (path: string) => files.idOf(path) === files.idOf(entry);
  const documents = files.paths.filter((path) => isDocument(path) && !isEntry(path));
  const found = await Promise.all(
    documents.map(async (path) => {
      const text = await files.readBytes(path);
      const isNamed = text.includes(`${posix.basename(entry)}#`);
      return isNamed ? destinationsOf(files, path, { lines: linesOf(String(text)), kinds: [] }) : [];
    }),
  );
  // Agents also read a path from the skill's folder.
  const isMeant = ({ file, path }: Destination) =>
    isEntry(file) || (!files.has(file) && path === posix.basename(entry));
  return found.flat().flatMap((each) => (isMeant(each) ? { line: -1, anchor: each.anchor } : []));
}

/** For each `[label]: …`, of a link or a footnote, the lines that define it and those that use it. */
function labelsOf(outline: Outline) {
  const all = proseOf(outline).flatMap((prose, line) => {
    const start = prose.search(/[^ >]/);
    return [...prose.matchAll(LABEL)].map(({ 1: label, 2: colon, index }) => {
      return { line, label: label!.trim().toLowerCase(), defines: colon !== "" && index === start };
    });
  });
  return [...groupBy(all, ({ label }) => label).values()]
    .map((same) => ({
      defined: same.flatMap(({ line, defines }) => (defines ? line : [])),
      used: same.flatMap(({ line, defines }) => (defines ? [] : line)),
    }))
    .filter(({ defined }) => defined.length > 0);
}
