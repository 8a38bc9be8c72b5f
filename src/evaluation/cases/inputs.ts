import { posix } from "node:path";
import type { Files } from "../../records/files.ts";
import { LIMITS } from "../../records/limits.ts";
import { findFile } from "../find-file.ts";
import type { Case } from "./case.ts";
import { unsupported } from "./checks.ts";

/** Parts that leave the scratch folder, or land on the skill under test. */
const FORBIDDEN_PART = /^(?:\.{0,2}|\.git|\.agents|\.claude)$/i;

export function isInputName(name: string): boolean {
  return !/[\\:\p{Cc}]/u.test(name) && !name.split("/").some((part) => FORBIDDEN_PART.test(part));
}

/** The case with its input files, each looked for in `folders` in turn. */
export async function readInputs(files: Files, folders: string[], paths: string[], each: Case): Promise<Case> {
  const [inputs, checks] = [[...each.inputs], [...each.checks]];
  for (const path of paths) {
    const places = await Promise.all(folders.map((folder) => findFile(files, `${folder}/${path}`)));
    const found = places.find((place) => place !== null && files.has(place));
    const name = [posix.normalize(path), posix.basename(path)].find(isInputName);
    const bytes = found ? await files.readBytes(found) : null;
    if (!bytes || !name) checks.push(unsupported(`a missing input file, ${path.slice(0, 100)}`));
    else if (bytes.length > LIMITS.fileBytes) checks.push(unsupported(`an input file over ${LIMITS.fileBytes} bytes`));
    else inputs.push({ name, bytes });
  }
  return { ...each, inputs, checks };
}
