import { visibleText } from "../base/text/visible.ts";

/** Letters and digits, which with spaces make a line of about twenty characters. A Chinese character counts as two. */
const SHORTEST = 16;
/** Ends a line, a sentence or a quotation, in a text or in a rendered excerpt. */
const BREAK = /\n|\\n|[⏎→"“”「」。！？]|[.!?]\s|\[…\]|\(exit \d+\)|\(failed\)/;
/** What an excerpt adds to a transcript's words. */
const FRAME = /^(?:(?:User:|Agent:|read|wrote) |\((?:the user stopped|loaded the skill) .*)/gm;
/** The second letter of an escaped line break is none. */
const LETTER = /(?!(?<=\\)n)[\p{L}\p{N}]/gu;

/** Replaces with `[…]` each line or sentence that a text shares with a transcript, unless the skill has it too. */
export function cutCopiedLines(given: string, excerpts: string, skill: string): string {
  const [text, transcript] = [visibleText(given), excerpts.replace(FRAME, "")];
  const [own, said, known] = [keyOf(text), keyOf(transcript), keyOf(skill)];
  const copied = [...linesOf(text), ...linesOf(transcript)].filter(
    (line) => own.includes(line) && said.includes(line) && !known.includes(line),
  );
  // The place in the text of each unit of its key.
  const places = [...text.matchAll(LETTER)].flatMap(({ 0: letter, index }) =>
    Array.from({ length: keyOf(letter).length }, () => ({ from: index, to: index + letter.length })),
  );
  const spans = copied.flatMap((line) =>
    Array.from(own.matchAll(new RegExp(line, "g")), ({ index }) => ({
      from: places[index]!.from,
      to: places[index + line.length - 1]!.to,
    })),
  );
  let [kept, end] = ["", 0];
  for (const { from, to } of spans.sort((a, b) => a.from - b.from)) {
    if (from >= end) kept += `${text.slice(end, from)}[…]`;
    end = Math.max(end, to);
  }
  return kept + text.slice(end);
}

/** Case, spacing and punctuation do not make a line another. */
function keyOf(text: string): string {
  return (text.match(LETTER) ?? []).map((letter) => letter.toLowerCase()).join("");
}

/** A short line, such as a row of a table, counts together with those that follow it. */
function linesOf(text: string): string[] {
  const lines = text.split(BREAK).map(keyOf).filter(Boolean);
  const weightOf = (line: string) => line.length + (line.match(/\p{sc=Han}/gu)?.length ?? 0);
  return lines.flatMap((line, at) => {
    let joined = line;
    while (weightOf(joined) < SHORTEST && ++at < lines.length) joined += lines[at]!;
    return weightOf(joined) < SHORTEST ? [] : joined;
  });
}
