import { open, readFile } from "node:fs/promises";
import { parseJson } from "../../base/json.ts";
import { LIMITS } from "../../base/limits.ts";

const NEWLINE = 10;
const CHUNK_BYTES = 262_144;

let spare: Buffer | undefined;

/** Takes the next value, which is `undefined` for one that cannot be read. It returns false to be given no more. */
export type Take = (value: unknown) => boolean;

/** `readline` would hold a line of any length in memory. One buffer serves all lines, so that none waits to be freed. */
export async function readJsonLines(path: string, take: Take): Promise<void> {
  const file = await open(path);
  const buffer = spare ?? Buffer.allocUnsafe(LIMITS.transcriptLineBytes + CHUNK_BYTES);
  spare = undefined;
  let [held, isTooLong] = [0, false];
  function endLine(start: number, end: number): boolean {
    const isSkipped = isTooLong || end - start > LIMITS.transcriptLineBytes;
    isTooLong = false;
    if (isSkipped) return take(undefined);
    // Trimming takes a byte-order mark too.
    const text = buffer.toString("utf8", start, end).trim();
    return text === "" || take(parseJson(text));
  }
  try {
    for (;;) {
      const { bytesRead } = await file.read(buffer, held, CHUNK_BYTES);
      if (bytesRead === 0) return void endLine(0, held);
      const filled = buffer.subarray(0, held + bytesRead);
      let start = 0;
      for (let end = filled.indexOf(NEWLINE, held); end >= 0; end = filled.indexOf(NEWLINE, start)) {
        if (!endLine(start, end)) return;
        start = end + 1;
      }
      held = start === 0 ? filled.length : filled.copy(buffer, 0, start);
      if (held > LIMITS.transcriptLineBytes) [held, isTooLong] = [0, true];
    }
  } finally {
    spare = buffer;
    await file.close();
  }
}

export async function readJsonDocument(path: string, take: Take): Promise<void> {
  take(parseJson((await readFile(path, "utf8")).trim()));
}
