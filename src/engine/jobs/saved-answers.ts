import { appendFileSync, existsSync, mkdirSync, readFileSync, readdirSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { getOrAdd } from "../../base/collections.ts";
import { hashOf, idOf } from "../../base/ids.ts";
import { parseJson } from "../../base/json.ts";
import type { Model, Role } from "../../models/model.ts";

/** Their replies make up a run, which is kept whole or made again. */
const ROLES_IN_A_RUN: Role[] = ["agent", "judge", "virtual-user"];
const KEPT_MILLISECONDS = 30 * 86_400_000;

const lineSchema = z.object({ key: z.string(), answer: z.looseObject({}) });

/**
 * What a job was told, so that it asks nothing twice when it is taken up again. It may quote a report, so it stays on
 * this disk, and goes when the job is done.
 */
export class SavedAnswers {
  /** The job has got further than it did last time. */
  hasGrown = false;
  readonly #file: string;
  readonly #earlier = new Map<string, object[]>();
  #isDiscarded = false;

  constructor(gitDirectory: string, jobKey: string) {
    const folder = join(gitDirectory, "skillmend", "answers");
    this.#file = join(folder, idOf(jobKey));
    for (const name of existsSync(folder) ? readdirSync(folder) : []) {
      const writtenAt = statSync(join(folder, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
      if (Date.now() - writtenAt > KEPT_MILLISECONDS) rmSync(join(folder, name), { force: true });
    }
    const lines = existsSync(this.#file) ? readFileSync(this.#file, "utf8").split("\n").filter(Boolean) : [];
    for (const { key, answer } of lines.flatMap(parseLine)) getOrAdd(this.#earlier, key, () => []).push(answer);
  }

  /** Each saved answer is given once, so a question that is put twice gets two. */
  async recall<Answer extends object>(
    key: string,
    ask: () => Promise<Answer>,
    isWorthSaving: (answer: Answer) => boolean = () => true,
  ): Promise<Answer> {
    const earlier = this.#earlier.get(key)?.shift();
    if (earlier) return earlier as Answer;
    const answer = await ask();
    if (this.#isDiscarded || !isWorthSaving(answer)) return answer;
    mkdirSync(dirname(this.#file), { recursive: true, mode: 0o700 });
    appendFileSync(this.#file, `\n${JSON.stringify({ key, answer })}\n`);
    this.hasGrown = true;
    return answer;
  }

  /** The same model, which is not asked what it has answered already. */
  before(model: Model): Model {
    return {
      ...model,
      complete: (request) => {
        if (ROLES_IN_A_RUN.includes(request.role)) return model.complete(request);
        return this.recall(hashOf(model.id, { ...request, schema: null }), () => model.complete(request));
      },
    };
  }

  discard(): void {
    this.#isDiscarded = true;
    rmSync(this.#file, { force: true });
  }
}

/** A killed process may have written half a line. */
function parseLine(line: string): z.infer<typeof lineSchema>[] {
  const { data } = lineSchema.safeParse(parseJson(line));
  return data ? [data] : [];
}
