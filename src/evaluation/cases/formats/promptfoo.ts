import * as z from "zod";
import { textSchema, type Check, type Entry } from "../case.ts";
import { contains, equals, matches, rubric, startsWith, unknownCheck, unsupported } from "../checks.ts";

const PROMPT_VARIABLES = ["prompt", "query", "question", "input", "message", "request", "task"];
const VARIABLE = /\{\{ ?(\w+) ?\}\}/g;
/** Content that promptfoo would load or compute. */
const DYNAMIC = /^file:\/\/|\{%/;

const assertionSchema = z.object({
  type: z.string().default("$ref"),
  value: z.unknown().optional(),
  transform: z.unknown().optional(),
});
type Assertion = z.infer<typeof assertionSchema>;

const testSchema = z.object({
  vars: z.record(z.string(), z.unknown()).default({}),
  assert: z.array(assertionSchema).default([]),
  metadata: z.object({ type: z.unknown().optional() }).optional(),
  options: z.object({ transform: z.unknown().optional() }).optional(),
});
type Test = z.infer<typeof testSchema>;

const configSchema = z.object({ prompts: z.unknown().optional(), defaultTest: testSchema.prefault({}) });

/** A promptfoo configuration, or a bare list of its tests. */
export function parsePromptfoo(list: unknown, data: unknown, path: string, skillName: string): Entry[] {
  const { prompts, defaultTest } = configSchema.parse(Array.isArray(data) ? {} : data);
  const [template] = [prompts].flat();
  return z
    .array(z.union([z.string(), testSchema]))
    .parse(list)
    .map((own) => {
      if (typeof own === "string") return { prompt: own, checks: [unsupported("its tests in another file")] };
      const vars = { ...defaultTest.vars, ...own.vars };
      const test = { ...defaultTest, ...own, vars, assert: [...defaultTest.assert, ...own.assert] };
      const prompt = template === undefined ? promptAmong(vars) : fill(template, vars);
      if (!prompt) return { prompt: "", checks: [unsupported("a prompt that is not plain text")] };
      const route = routeOf(test, path);
      if (route) return { prompt, trigger: route.value === skillName };
      if (test.options?.transform) return { prompt, checks: [unsupported("a transform")] };
      return { prompt, checks: test.assert.flatMap((assertion) => checksOf(assertion, vars)) };
    });
}

function promptAmong(vars: Test["vars"]): string | null {
  const names = Object.keys(vars);
  const name = names.length === 1 ? names[0] : PROMPT_VARIABLES.find((each) => each in vars);
  return name === undefined ? null : plainText(vars[name]);
}

function plainText(value: unknown): string | null {
  const text = textSchema.safeParse(value).data;
  return text === undefined || DYNAMIC.test(text) ? null : text;
}

/** Null where the template needs more than its variables put in. */
function fill(template: unknown, vars: Test["vars"]): string | null {
  const text = plainText(template);
  if (text === null || text.replace(VARIABLE, "").includes("{{")) return null;
  if ([...text.matchAll(VARIABLE)].some(([, name = ""]) => plainText(vars[name]) === null)) return null;
  return text.replace(VARIABLE, (_, name: string) => String(vars[name]));
}

/** A routing test expects the name of the skill that should be chosen. */
function routeOf({ metadata, assert }: Test, path: string): Assertion | undefined {
  const label = typeof metadata?.type === "string" ? metadata.type : path.slice(path.lastIndexOf("/") + 1);
  return /trigger|routing/i.test(label) && assert.length === 1
    ? assert.find(({ type }) => type === "equals")
    : undefined;
}

function checksOf({ type, value, transform }: Assertion, vars: Test["vars"]): Check[] {
  if (transform) return [unsupported("a transform")];
  if (type === "is-json" && value === undefined) return [{ kind: "json" }];
  const negated = type.startsWith("not-");
  const name = negated ? type.slice(4) : type;
  const values = typeof value === "string" && /-a(?:ny|ll)$/.test(name) ? value.split(/, ?/) : [value].flat();
  const texts = values.map((each) => fill(each, vars));
  if (!texts.every((text) => text !== null)) return [unknownCheck(type)];
  const ignoreCase = name.startsWith("icontains");
  if (/^i?contains(?:-any)?$/.test(name)) return [contains(texts, { ignoreCase, negated })];
  if (/^i?contains-all$/.test(type)) return texts.map((text) => contains([text], { ignoreCase }));
  if (name === "equals") return texts.map((text) => equals(text, negated));
  if (name === "starts-with") return texts.map((text) => startsWith(text, negated));
  if (name === "regex") return texts.map((text) => matches(text, negated));
  if (["llm-rubric", "g-eval", "model-graded-closedqa"].includes(type)) return texts.map(rubric);
  return [unknownCheck(type)];
}
