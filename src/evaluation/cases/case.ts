import * as z from "zod";
import { caseTypeSchema, type CaseType } from "../../records/cases.ts";

export type Check =
  | { kind: "contains"; anyOf: string[]; ignoreCase: boolean; negated: boolean }
  | { kind: "matches"; pattern: string; flags: string; negated: boolean }
  | { kind: "min_chars" | "max_chars"; count: number }
  | { kind: "json" }
  | { kind: "rubric"; text: string }
  /** `what` names it for a message, and holds none of the case's text. */
  | { kind: "unsupported"; what: string };

export interface InputFile {
  /** Relative to the folder that the agent starts in, and inside it. */
  name: string;
  bytes: Buffer;
}

export interface Case {
  id: string;
  file: string;
  type: CaseType;
  /** Its format has no types, so it may stand in for one that a suite lacks. */
  untyped: boolean;
  critical: boolean;
  modelWritten: boolean;
  /** False where its own file says that it is not. */
  heldOut: boolean;
  prompt: string;
  checks: Check[];
  inputs: InputFile[];
  /** Whether the prompt should select the skill. Null for a case about the answer. */
  trigger: boolean | null;
}

/** What a format knows of a case. `inputPaths` are files of the repository, still to be read. */
export type Entry = Pick<Case, "prompt"> & Partial<Omit<Case, "file" | "untyped">> & { inputPaths?: string[] };

const TYPE_SPELLINGS = new Map([
  ["risk", "boundary"],
  ["edge", "boundary"],
  ["neighbour", "neighbor"],
  ["regression", "neighbor"],
]);

export const typeSchema = z.preprocess((value) => {
  const spelling = String(value).trim().toLowerCase();
  return TYPE_SPELLINGS.get(spelling) ?? spelling;
}, caseTypeSchema);

/** YAML reads `id: 7` and `contains: 404` as numbers. */
export const textSchema = z.preprocess(
  (value) => (typeof value === "number" ? String(value) : value),
  z.string().regex(/\S/, "Must not be empty"),
);

const checkSchema = z
  .looseObject({
    contains: textSchema,
    not_contains: textSchema,
    icontains: textSchema.describe("As contains, in any letter case."),
    not_icontains: textSchema,
    contains_any: z.array(textSchema).min(1),
    equals: textSchema.describe("The whole answer, without the space around it."),
    matches: textSchema.describe("A JavaScript regular expression. It may start with flags, as in (?im)."),
    not_matches: textSchema,
    min_chars: z.int().nonnegative(),
    max_chars: z.int().nonnegative(),
    json: z.literal(true).describe("The answer is JSON."),
    rubric: textSchema.describe("A statement about the answer, judged by the model."),
  })
  .partial();

const caseSchema = z.strictObject({
  id: textSchema.optional(),
  description: z.string().optional(),
  type: typeSchema.optional().describe("The default is normal."),
  critical: z.boolean().optional().describe("A candidate cannot pass unless this case does."),
  prompt: textSchema,
  files: z.record(z.string(), z.string()).optional().describe("Input files: the content of each, by name."),
  expect: z.array(checkSchema).optional().describe("All of them must hold."),
  should_trigger: z.boolean().optional().describe("In place of expect: whether the prompt should select the skill."),
});

/** skillmend's own format, `*.cases.yaml`. */
export const caseFileSchema = z.strictObject({
  $schema: z.string().optional(),
  model_written: z.boolean().optional().describe("Drafted by a model."),
  cases: z.array(caseSchema),
});
