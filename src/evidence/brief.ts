import { posix } from "node:path";
import type { Files, Skill } from "../base/files.ts";
import type { Problem } from "./problem.ts";
import { listed } from "../base/text/markdown.ts";
import { wordsOf } from "../base/text/words.ts";
import { linesOf } from "../skills/lines.ts";
import { isDocument } from "../skills/markdown.ts";
import { ABOUT_TRIGGERING } from "./pick-file.ts";
import { bagOf, plainOf, queryOf, scoreBags } from "./search.ts";

export interface BriefInput {
  problem: Problem;
  files: Files;
  skill: Skill;
  /** The file that routing holds responsible. */
  file: string;
}

/** A line of a skill, counted from 1. */
export interface Place {
  file: string;
  line: number;
}

const MOST_LINES = 3;
const QUOTE_CHARACTERS = 90;
const LINE_NUMBER = /(?:\blines? |\.md(?::|#L)|第 ?(?=\d+ ?行))(\d{1,5})/gi;

/**
 * One paragraph for a reporter: the likely skill, the lines most likely at fault, and one question. It is stored in git,
 * so it quotes the skill and never the report. `places` are the lines, where the caller knows them.
 */
export async function writeBrief(input: BriefInput, question?: string, places?: readonly Place[]): Promise<string> {
  const { problem, files, skill } = input;
  const found = places ?? (await findLikelyLines(input));
  const words = queryOf(problem).weights;
  const quoted = found.slice(0, MOST_LINES).map(async ({ file, line }, index) => {
    const text = linesOf(await files.read(file))[line - 1] ?? "";
    return `${file === found[index - 1]?.file ? "line " : `${file}:`}${line} (“${excerptOf(text, words)}”)`;
  });
  const more = found.length > MOST_LINES ? [`${found.length - MOST_LINES} more`] : [];
  const lines = listed([...(await Promise.all(quoted)), ...more]);
  const where = lines && `${places ? "See" : "Most likely at fault:"} ${lines}. `;
  return `This seems to be about ${skill.name}. ${where}${question ?? questionFor(input, found[0])}`;
}

function questionFor({ problem, file }: BriefInput, first: Place | undefined): string {
  if (isAboutTriggering(problem))
    return "When should the skill load, and when not? Give the description's new wording.";
  if (!first) return `Which rule is missing from ${file}? Give it as one instruction after "Expected:".`;
  const line = `${posix.basename(first.file)}:${first.line}`;
  const question =
    problem.observed === null
      ? `Does ${line} settle it already? If not, what should it say? Quote the old and the new text.`
      : `Is ${line} what led the agent wrong? If so, give its new text; if not, give the missing rule after "Expected:".`;
  return `${question} To delete a line, put it in a diff block with "-" in front.`;
}

export function isAboutTriggering({ summary, kind }: Problem): boolean {
  return ABOUT_TRIGGERING.test(summary) && kind === "scope_error";
}

/** Lines by their fit to the report. One that it quotes or numbers comes first. */
export async function findLikelyLines({ problem, files, skill, file }: BriefInput): Promise<Place[]> {
  const paths = [...new Set([file, ...skill.files])].filter(
    (path) => isDocument(path) && files.has(path) && !files.isSymlink(path),
  );
  const pages = paths.map(async (path) =>
    linesOf(await files.read(path)).map((text, index) => ({ file: path, line: index + 1, text })),
  );
  const lines = (await Promise.all(pages))
    .flat()
    .filter(({ text }) => /\p{L}/u.test(text) && !/^(?:name:|# |[\s>]*(?:```|~~~))/.test(text));
  const query = queryOf(problem);
  for (const word of wordsOf(`${skill.name} skill md`)) query.weights.delete(word);
  const numbers = new Set(Array.from(problem.text.matchAll(LINE_NUMBER), ([, number]) => Number(number)));
  const bags = lines.map(({ text }) => bagOf(text));
  const fits = scoreBags(query, bags);
  const scored = lines.map(({ text, ...place }, index) => {
    const plain = plainOf(text);
    const isQuoted = query.quotations.some((quotation) => plain.includes(quotation));
    const shared = [...(bags[index]?.counts.keys() ?? [])].filter((word) => query.weights.has(word)).length;
    const isNumbered = place.file === file && numbers.has(place.line) && shared > 0;
    const isDescription = place.file === skill.entry && text.startsWith("description:");
    const fit =
      shared > 1 || lines.length < 50 ? (fits[index] ?? 0) * (place.file === file && !isDescription ? 1 : 0.4) : 0;
    const isPointedAt = isNumbered || (isDescription && isAboutTriggering(problem));
    const isTriggerWords = isDescription && problem.kind === "scope_error";
    return { place, score: isPointedAt ? fit + 100 : isQuoted || isTriggerWords ? 2 * fit + 10 : fit };
  });
  const best = scored.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
  return best.slice(0, MOST_LINES).flatMap(({ place, score }) => (score > 0.6 * (best[0]?.score ?? 0) ? place : []));
}

/** Of a long line, the sentence that has most of the report's words. */
function excerptOf(line: string, words: ReadonlyMap<string, number>): string {
  const text = line
    .replace(/^\s*(?:[-+*>]|#+|\d+[.)]) |\*\*|`/g, "")
    .replace(/\s+/g, " ")
    .trim();
  const fitOf = (sentence: string) => new Set(wordsOf(sentence).filter((word) => words.has(word))).size;
  const sentences = text.length > QUOTE_CHARACTERS ? text.split(/(?<=[.!?]) |(?<=。)/, 50) : [text];
  const characters = [...(sentences.toSorted((a, b) => fitOf(b) - fitOf(a))[0] ?? "")];
  return characters.slice(0, QUOTE_CHARACTERS).join("") + (characters.length > QUOTE_CHARACTERS ? "…" : "");
}
