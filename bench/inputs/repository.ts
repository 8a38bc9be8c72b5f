import { createHash } from "node:crypto";
import { renderImport } from "../../src/git/fast-import.ts";
import { execute, git, scratch } from "../measure.ts";
import { generateSkill } from "./skills.ts";

export interface Size {
  skills: number;
  files: number;
}

export const TINY: Size = { skills: 5, files: 50 };
export const SMALL: Size = { skills: 20, files: 2_000 };
export const LARGE: Size = { skills: 200, files: 20_000 };

/** Of each other file, before base64. It makes a clone of LARGE about 118 MB. */
const RANDOM_BYTES = 1_330;

const CASES = ["normal", "boundary", "neighbor"].flatMap((type) =>
  ["ships", "trains"].map(
    (topic) =>
      `  - { id: ${type}-${topic}, type: ${type}, prompt: ${topic}-${type}, expect: [{ contains: Migration }] }`,
  ),
);
const FIXED = {
  // By default, the sixth pull request of an hour waits.
  ".github/skillmend.yml": "pulls:\n  open: 20\n  perHour: 20\n",
  "skills/release-notes/evals/upgrades.cases.yaml": `cases:\n${CASES.join("\n")}\n`,
};

const generated = new Map<Size, string>();

export function describeSize({ skills, files }: Size): string {
  return `${files.toLocaleString("en")} files and ${skills.toLocaleString("en")} skills`;
}

/** A bare repository of one commit, made once. Clone it to change it. */
export async function generateRepository(size: Size): Promise<string> {
  const known = generated.get(size);
  if (known) return known;
  const skills = Array.from({ length: size.skills }, (_, index) => Object.entries(generateSkill(index).files));
  const texts = [...Object.entries(FIXED), ...skills.flat()];
  for (let index = texts.length; index < size.files; index++) {
    const path = `packages/p${index % 40}/m${index % 1000}/f${index}.txt`;
    texts.push([path, createHash("shake256", { outputLength: RANDOM_BYTES }).update(path).digest("base64")]);
  }
  const files = texts.map(([path, text]) => ({ path, mode: "100644", after: Buffer.from(text) }));
  const input = renderImport([{ parents: [], message: "Start", time: new Date("2026-01-01"), files }]).toString();
  const cwd = scratch();
  await git(cwd, "init", "--bare", "--initial-branch=main");
  const commit = await execute(["git", "fast-import", "--quiet"], { cwd, input });
  await git(cwd, "update-ref", "refs/heads/main", commit.trim());
  generated.set(size, cwd);
  return cwd;
}

export async function checkOut(url: string): Promise<string> {
  const folder = scratch();
  await git(folder, "clone", "-c", "user.name=maintainer", "-c", "user.email=maintainer@example.invalid", url, ".");
  return folder;
}
