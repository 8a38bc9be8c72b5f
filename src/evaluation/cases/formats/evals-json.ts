import * as z from "zod";
import { textSchema, type Check, type Entry } from "../case.ts";
import { contains, matches, rubric, unknownCheck } from "../checks.ts";

const assertionSchema = z.union([
  textSchema,
  z.object({ type: z.string(), value: textSchema, text: textSchema, description: textSchema }).partial(),
]);

const evalSchema = z.object({
  id: textSchema.optional(),
  prompt: textSchema,
  expected_output: z.string().nullish(),
  assertions: z.array(assertionSchema).nullish(),
  expectations: z.array(assertionSchema).nullish(),
  files: z.array(z.string()).nullish(),
});

/** `evals/evals.json`, as Anthropic's skill-creator and the Agent Skills guide write it. */
export function parseEvalsJson(list: unknown): Entry[] {
  return z
    .array(evalSchema)
    .parse(list)
    .map((each) => {
      const checks = [...(each.assertions ?? []), ...(each.expectations ?? [])].map(checkOf);
      if (checks.length === 0 && each.expected_output?.trim()) {
        checks.push(rubric(`The answer fits this description: ${each.expected_output}`));
      }
      const id = each.id?.replace(/^\d+$/, "eval-$&");
      return { id, prompt: each.prompt, checks, inputPaths: each.files ?? [] };
    });
}

function checkOf(assertion: z.infer<typeof assertionSchema>): Check {
  if (typeof assertion === "string") return rubric(assertion);
  const { type = "", value, text = assertion.description } = assertion;
  if (value && /^(?:not[-_])?contains$/.test(type)) return contains([value], { negated: type !== "contains" });
  if (value && type === "regex") return matches(value);
  // A judge reads only the answer, so it cannot stand in for a script or a look at the disk.
  return text && !/script|python|command|file/i.test(type) ? rubric(text) : unknownCheck(type || "unnamed");
}
