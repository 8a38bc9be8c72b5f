import { createReadStream } from "node:fs";
import { readFile } from "node:fs/promises";
import { parseJson } from "../../base/json.ts";
import { LIMITS } from "../../base/limits.ts";

const NEWLINE = 10;
const CHUNK_BYTES = 262_144;

/** Takes the next value, which is `undefined` for one that cannot be read. It returns false to be given no more. */
export type Take = (value: unknown) => boolean;

/** `readline` would hold a line of any length in memory. */
export async function readJsonLines(path: string, take: Take): Promise<void> {
  let pieces: Buffer[] = [];
  let length = 0;
  function add(piece: Buffer): void {
    length += piece.length;
    if (length <= LIMITS.transcriptLineBytes) pieces.push(piece);
    else pieces = [];
  }
  function endLine(): boolean {
    const isTooLong = length > LIMITS.transcriptLineBytes;
    // Trimming takes a byte-order mark too.
    const text = (pieces.length === 1 ? pieces[0]! : Buffer.concat(pieces)).toString().trim();
    [pieces, length] = [[], 0];
    return isTooLong ? take(undefined) : text === "" || take(parseJson(text));
  }
  for await (const chunk of createReadStream(path, { highWaterMark: CHUNK_BYTES }) as AsyncIterable<Buffer>) {
    let start = 0;
    for (let end; (end = chunk.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
      add(chunk.subarray(start, end));
      if (!endLine()) return;
    }
    add(chunk.subarray(start));
  }
  endLine();
}

export async function readJsonDocument(path: string, take: Take): Promise<void> {
  take(parseJson((await readFile(path, "utf8")).trim()));
}
