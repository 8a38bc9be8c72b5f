import * as z from "zod";
import { caseTypeSchema } from "../evaluation/results.ts";
import { redact } from "../base/text/redact.ts";
import { withDefaults } from "./reply-defaults.ts";

export const triggerDraftSchema = z.object({
  name: z.string(),
  type: caseTypeSchema,
  prompt: z.string(),
});

/** Flat, because that is what small models manage. */
const checkSchema = withDefaults(
  z.object({
    kind: z.enum(["rubric", "contains", "file", "no_file", "command", "ran", "not_ran", "skill_loaded"]),
    value: z.string(),
    path: z.string(),
  }),
  { value: "", path: "" },
);

export const draftSchema = withDefaults(
  triggerDraftSchema.extend({
    later_turns: z.array(z.string()),
    files: z.array(z.object({ path: z.string(), content: z.string() })),
    setup: z.string(),
    stubs: z.array(z.object({ program: z.string(), script: z.string() })),
    checks: z.array(checkSchema),
  }),
  { later_turns: [], files: [], setup: "", stubs: [] },
);

export type Draft = z.infer<typeof triggerDraftSchema> | z.infer<typeof draftSchema>;
export type DraftedCase = Awaited<ReturnType<typeof toCase>> & { description?: string };

/** A draft as a case of skillmend's own format, redacted. Its id is added to `taken`. */
export async function toCase(draft: Draft, report: string, taken: Set<string>) {
  const id = claimId(await redact(draft.name), taken);
  const { type } = draft;
  const turns = await Promise.all(
    [draft.prompt, ...("checks" in draft ? draft.later_turns : [])].map((text) => redact(text.trim())),
  );
  const asked = turns.length > 1 ? { turns, prompt: undefined } : { prompt: turns[0], turns: undefined };
  if (!("checks" in draft)) return { id, type, ...asked, should_trigger: type !== "neighbor" };
  const byName = (entries: [string, string][]) => (entries.length > 0 ? Object.fromEntries(entries) : undefined);
  const checks = await Promise.all(
    draft.checks.map(async (one) => (one.kind === "rubric" ? { ...one, value: await redact(one.value) } : one)),
  );
  return {
    ...{ id, type },
    // Redaction would break a script, so the caller drops a draft that holds a secret.
    files: byName(draft.files.map(({ path, content }) => [path.replace(/^\.\//, ""), content])),
    setup: draft.setup.trim() || undefined,
    stubs: byName(draft.stubs.map(({ program, script }) => [program, script])),
    ...asked,
    expect: checks.flatMap((check) => toExpectation(check, type === "neighbor" ? "" : report)),
  };
}

export function claimId(name: string, taken: Set<string>): string {
  const words = name.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["case"];
  const slug = [...words.join("-")].slice(0, 50).join("");
  let id = slug;
  for (let number = 2; taken.has(id); number++) id = `${slug}-${number}`;
  taken.add(id);
  return id;
}

function toExpectation({ kind, path, value: given }: z.infer<typeof checkSchema>, report: string): object[] {
  const value = given.trim();
  switch (kind) {
    case "contains":
      // No fix could know a term that the examiner made up, and a neighbor is not about the report.
      return value && report.toLowerCase().includes(value.toLowerCase()) ? [{ icontains: value }] : [];
    case "file":
      return [{ file: path && value ? { path, icontains: value } : path || value }];
    case "no_file":
      return [{ no_file: path || value }];
    case "skill_loaded":
      return [{ skill_loaded: value.toLowerCase() !== "false" }];
    case "rubric":
      return /\p{L}/u.test(value) ? [{ rubric: value }] : [];
    default:
      return [{ [kind]: value }];
  }
}
