import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { startModelServer } from "../../test/support/model-server.ts";
import { RULE } from "../../test/support/script.ts";
import { noisyScript, writeNoisySkill } from "../inputs/noisy-skill.ts";
import { checkOut, generateRepository } from "../inputs/repository.ts";
import { growthRows, section } from "../markdown.ts";
import { interleave, skillmend, timed } from "../measure.ts";

const ROUNDS = 3;
const [USUAL, LARGE] = [20, 200];

export async function growth(): Promise<string> {
  const { env } = await startModelServer(noisyScript([0, 1], 1));
  async function prepare(size: number) {
    const suite = await writeNoisySkill({ cases: size });
    appendFileSync(join(suite, "skills/release-notes/SKILL.md"), `\n${RULE}\n`);
    const skills = await checkOut(await generateRepository({ files: 100 * size, skills: size }));
    const printing = async (expected: string, command: string, folder: string) => {
      // `check` exits with 1, for the dead links.
      const { ms, result } = await timed(() => skillmend([command], folder, env).catch(String));
      assert(result.includes(expected), result);
      return ms;
    };
    return async () => ({
      "`test`, by cases": await printing(`${size} passed`, "test", suite),
      "`compare`, by cases": await printing("better  skills/", "compare", suite),
      "`check`, by skills": await printing(`${Math.floor((size - 1) / 3)} errors`, "check", skills),
    });
  }
  const { usual, large } = await interleave(ROUNDS, { usual: await prepare(USUAL), large: await prepare(LARGE) });
  return section(
    "Ten times the usual size",
    `Text cases of one skill, or skills with a hundred other files each; medians of ${ROUNDS}.`,
    ["Command", String(USUAL), String(LARGE), "Ratio", "Target"],
    growthRows(10, usual, large),
  );
}
