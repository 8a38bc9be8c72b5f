import { existsSync, readFileSync } from "node:fs";
import * as z from "zod";
import { SkillmendError } from "../base/errors.ts";
import { idOf } from "../base/ids.ts";
import { parseJson } from "../base/json.ts";
import { spendSchema, sumSpend, type Spend } from "../base/spend.ts";
import { writePrivateJson } from "../base/write-json.ts";
import { kindSchema } from "../evidence/problem.ts";
import { reportedCaseSchema } from "../propose/reproduce/reported-case.ts";
import type { KnownSkill } from "./known-skills.ts";

/** A fault that a model found in an episode. Its lines are kept by number, and read from the transcript again. */
const findingSchema = z.object({
  episode: z.string(),
  skill: z.string(),
  lines: z.array(z.number()),
  account: z.object({
    ...{ kind: kindSchema, summary: z.string(), observed: z.string(), expected: z.string().optional() },
    case: reportedCaseSchema.nullable(),
  }),
});
export type Finding = z.infer<typeof findingSchema>;

const storedSchema = z.object({
  settled: z.array(z.string()),
  problems: z.array(z.object({ skill: z.string(), version: z.string(), summary: z.string() })),
  /** Those whose drafts have no answer yet. */
  findings: z.array(findingSchema).default([]),
  /** By day: what the ledger does not have yet. */
  spend: z.record(z.string(), spendSchema).default({}),
});

/** What earlier harvests have dealt with. It holds hashes and what the drafts say, and no transcript's words. */
export class Memory {
  readonly #path: string;
  readonly #settled: Set<string>;
  readonly #problems: z.infer<typeof storedSchema>["problems"];
  #findings: Finding[];
  #spend: Record<string, Spend>;

  constructor(path: string) {
    const stored = existsSync(path) ? parseJson(readFileSync(path, "utf8")) : { settled: [], problems: [] };
    const { data } = storedSchema.safeParse(stored);
    if (!data)
      throw new SkillmendError("bad_state", `${path} cannot be read.`, "Delete it, and all is offered afresh.");
    this.#path = path;
    this.#settled = new Set(data.settled);
    this.#problems = data.problems;
    this.#findings = data.findings;
    this.#spend = data.spend;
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
    this.#findings = this.#findings.filter(({ skill, account }) => skill !== path || account.summary !== summary);
  }

  get findings(): readonly Finding[] {
    return this.#findings;
  }

  addFindings(findings: Finding[]): void {
    this.#findings.push(...findings);
  }

  get unrecordedSpend(): Readonly<Record<string, Spend>> {
    return this.#spend;
  }

  addSpend(day: string, spend: Spend): void {
    this.#spend[day] = sumSpend([spend, this.#spend[day] ?? { calls: 0, tokens: 0 }]);
  }

  clearSpend(): void {
    this.#spend = {};
  }

  save(ids: Iterable<string> = []): void {
    for (const id of ids) this.#settled.add(id);
    writePrivateJson(this.#path, {
      settled: [...this.#settled],
      problems: this.#problems,
      findings: this.#findings,
      spend: this.#spend,
    });
  }
}

/** It stays the same as the transcript grows. */
export function signalIdOf(conversation: string, { path }: KnownSkill, summary: string): string {
  return idOf(conversation, path, summary);
}
