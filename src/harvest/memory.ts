import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import * as z from "zod";
import { SkillmendError } from "../base/errors.ts";
import { idOf } from "../base/ids.ts";
import { parseJson } from "../base/json.ts";
import type { KnownSkill } from "./known-skills.ts";

const storedSchema = z.object({
  settled: z.array(z.string()),
  problems: z.array(z.object({ skill: z.string(), version: z.string(), summary: z.string() })),
});

/** What earlier harvests have dealt with. It holds hashes and the drafts' summaries, and no transcript's words. */
export class Memory {
  readonly #path: string;
  readonly #settled: Set<string>;
  readonly #problems: z.infer<typeof storedSchema>["problems"];

  constructor(path: string) {
    const stored = existsSync(path) ? parseJson(readFileSync(path, "utf8")) : { settled: [], problems: [] };
    const { data } = storedSchema.safeParse(stored);
    if (!data)
      throw new SkillmendError("bad_state", `${path} cannot be read.`, "Delete it, and all is offered afresh.");
    this.#path = path;
    this.#settled = new Set(data.settled);
    this.#problems = data.problems;
  }

  has(id: string): boolean {
    return this.#settled.has(id);
  }

  /** Those that were offered for the skill as it is now. One that comes back after an edit is news. */
  problemsOf({ path, version }: KnownSkill): string[] {
    return this.#problems.flatMap((one) => (one.skill === path && one.version === version ? one.summary : []));
  }

  addProblem({ path, version }: KnownSkill, summary: string): void {
    this.#problems.push({ skill: path, version, summary });
  }

  /** Through a rename, so that a crash leaves the old file or the new one. */
  save(ids: Iterable<string>): void {
    for (const id of ids) this.#settled.add(id);
    const [path, unfinished] = [this.#path, `${this.#path}.${process.pid}`];
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileSync(unfinished, JSON.stringify({ settled: [...this.#settled], problems: this.#problems }), {
      mode: 0o600,
    });
    renameSync(unfinished, path);
  }
}

/** It stays the same as the transcript grows. */
export function signalIdOf(conversation: string, { path }: KnownSkill, summary: string): string {
  return idOf(conversation, path, summary);
}
