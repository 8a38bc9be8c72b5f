import { idOf } from "../../base/ids.ts";
import { LIMITS } from "../../base/limits.ts";
import { diffLines } from "../../base/text/diff.ts";
import { folded } from "../../base/text/markdown.ts";
import { marker, markerOf } from "../../forge/markers.ts";

const END = /^<!-- skillmend:end ([\w ]*) -->\r?$/m;

/**
 * A pull request's description with skillmend's part brought up to date, and all that people wrote kept. The closing
 * marker lists that part's lines by hash, so what someone put among them is known too, and moves below it.
 */
export function updateDescription(present: string, own: string): string {
  const lines = own.split("\n");
  const hashes = lines.map(hashOfLine);
  const end = END.exec(present);
  if (end?.[1] === hashes.join(" ")) return present;

  // Where a marker was deleted, the top, or the last of skillmend's lines, stands in for it.
  const opening = present.indexOf(markerOf(own));
  const start = opening >= 0 && opening <= (end?.index ?? opening) ? opening : end ? 0 : present.length;
  const last = present.lastIndexOf(lines.at(-1)!);
  const stop = end?.index ?? (last < start ? present.length : last + lines.at(-1)!.length);
  const among = findOthers(present.slice(start, stop).split(/\r?\n/), end?.[1]?.split(" ") ?? hashes);
  // With no list to go by, a person's line cannot be told from one that skillmend no longer writes.
  const moved = among && !end ? folded("From the earlier description", among) : among;
  const [before, after] = [present.slice(0, start), present.slice(stop + (end?.[0].length ?? 0))].map(withoutBlankEnds);
  const updated = [before, own, marker("end", ...hashes), moved, after].filter(Boolean).join("\n\n");
  // GitHub's limit must never cut a person's words, so skillmend's part gives way, down to its headline.
  const fits = Buffer.byteLength(updated) <= LIMITS.bodyBytes || lines.length <= 2;
  return fits ? updated : updateDescription(present, lines.slice(0, 2).join("\n"));
}

function findOthers(lines: string[], ownHashes: string[]): string {
  return diffLines(ownHashes, lines.map(hashOfLine), Infinity)
    .flatMap(({ after, added }) => withoutBlankEnds(lines.slice(after, after + added).join("\n")) || [])
    .join("\n\n");
}

function withoutBlankEnds(text: string): string {
  return text.replace(/^\s*\n/, "").trimEnd();
}

function hashOfLine(line: string): string {
  return idOf(line.trim()).slice(0, 5);
}
