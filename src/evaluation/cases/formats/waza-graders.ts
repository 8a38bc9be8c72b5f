import * as z from "zod";
import { textSchema, type Check } from "../case.ts";
import { atMost, contains, escapePattern, fileCheck, matches, rubric, skillLoaded, unsupported } from "../checks.ts";
import { toolCalls, toolOrder, toolsUsed } from "../tools.ts";
import { countSchema, mapping, settings, textsSchema as texts, type Mapping } from "./fields.ts";

const LENGTH = /^len\(output(?:\.strip\(\))?\) ?([<>]=?) ?(\d+)$/;
const MEMBERSHIP = /^(['"])([^'"\\]+)\1 (not )?in output(\.lower\(\))?$/;

const toolFields = { required_tools: texts, forbidden_tools: texts };
const patternFields = { must_match: texts, must_not_match: texts };
const callsSchema = z.array(z.object({ tool: textSchema, command_pattern: textSchema.optional() })).default([]);

function containsEach(wanted: string[], unwanted: string[], ignoreCase: boolean): Check[] {
  return [
    ...wanted.map((text) => contains([text], { ignoreCase })),
    ...unwanted.map((text) => contains([text], { ignoreCase, negated: true })),
  ];
}

function matchesEach(wanted: string[], unwanted: string[]): Check[] {
  return [...wanted.map((pattern) => matches(pattern)), ...unwanted.map((pattern) => matches(pattern, true))];
}

/** waza's paths are not globs, and may name a folder. */
function globOf(path: string): string {
  return /\.\w+$/.test(path)
    ? escapePattern(path).replaceAll("\\.", ".")
    : `${escapePattern(path.replace(/\/$/, ""))}/**`;
}

/** The two kinds of Python expression that need no Python: a length, and `'a' in output or 'b' in output`. */
function checkOfCode(code: string): Check {
  const [, operator, count] = LENGTH.exec(code.trim()) ?? [];
  if (operator?.startsWith(">")) return { kind: "min_chars", count: Number(count) + (operator === ">" ? 1 : 0) };
  if (operator) return { kind: "max_chars", count: Number(count) - (operator === "<" ? 1 : 0) };
  const terms = code
    .trim()
    .split(" or ")
    .map((term) => MEMBERSHIP.exec(term));
  const [, , , not, lower] = terms[0] ?? [];
  const anyOf = terms.flatMap((term) =>
    term && term[4] === lower && (!term[3] || terms.length === 1) ? term[2]! : [],
  );
  if (anyOf.length < terms.length) return unsupported("a grader that runs code");
  return contains(anyOf, { ignoreCase: lower !== undefined, negated: not !== undefined });
}

/** A limit of 0 is no limit. */
export const GRADERS: Record<string, Mapping> = {
  text: mapping(
    {
      contains: texts,
      not_contains: texts,
      contains_cs: texts,
      not_contains_cs: texts,
      regex_match: texts,
      regex_not_match: texts,
    },
    (is) => [
      ...containsEach(is.contains, is.not_contains, true),
      ...containsEach(is.contains_cs, is.not_contains_cs, false),
      ...matchesEach(is.regex_match, is.regex_not_match),
    ],
  ),
  regex: mapping(patternFields, (is) => matchesEach(is.must_match, is.must_not_match)),
  keyword: mapping({ must_contain: texts, must_not_contain: texts }, (is) =>
    containsEach(is.must_contain, is.must_not_contain, true),
  ),
  code: mapping({ assertions: texts, ...settings("language") }, (is) => is.assertions.map(checkOfCode)),
  file: mapping(
    {
      must_exist: texts,
      must_not_exist: texts,
      content_patterns: z.array(z.object({ path: textSchema, ...patternFields })).default([]),
    },
    (is) => [
      ...is.must_exist.map((path) => fileCheck(globOf(path))),
      ...is.must_not_exist.map((path) => fileCheck(globOf(path), [], true)),
      ...is.content_patterns.map((file) => fileCheck(file.path, matchesEach(file.must_match, file.must_not_match))),
    ],
  ),
  diff: mapping({ expected_files: z.array(z.object({ path: textSchema, contains: texts })) }, (is) =>
    is.expected_files.map(({ path, contains: fragments }) =>
      fileCheck(
        path,
        fragments.map((text) => contains([text.replace(/^[+-]/, "")], { negated: text.startsWith("-") })),
      ),
    ),
  ),
  prompt: mapping(
    { prompt: textSchema, ...settings("model", "reasoning_effort", "continue_session", "evidence_context") },
    (is) =>
      rubric(
        is.prompt.includes("set_waza_grade")
          ? `${is.prompt}\nIt holds where set_waza_grade_pass would be called.`
          : is.prompt,
      ),
  ),
  behavior: mapping(
    {
      ...toolFields,
      max_tool_calls: countSchema,
      max_iterations: countSchema,
      max_tokens: countSchema,
      max_duration_ms: countSchema,
      max_response_time_ms: countSchema,
    },
    (is) => [
      ...toolsUsed(is.required_tools, is.forbidden_tools),
      ...(is.max_tool_calls ? [toolCalls({}, 0, is.max_tool_calls)] : []),
      ...atMost("steps", is.max_iterations || undefined),
      ...atMost("tokens", is.max_tokens || undefined),
      ...atMost("milliseconds", is.max_duration_ms || is.max_response_time_ms || undefined),
    ],
  ),
  tool_calls: mapping({ ...toolFields, min_calls: countSchema, max_calls: countSchema }, (is) => [
    ...toolsUsed(is.required_tools, is.forbidden_tools),
    ...(is.min_calls || is.max_calls ? [toolCalls({}, is.min_calls ?? 0, is.max_calls || null)] : []),
  ]),
  tool_constraint: mapping({ expect_tools: callsSchema, reject_tools: callsSchema }, (is) => [
    ...is.expect_tools.map(({ tool, command_pattern }) => toolCalls({ tool, input: [command_pattern] })),
    ...is.reject_tools.map(({ tool, command_pattern }) => toolCalls({ tool, input: [command_pattern] }, 0, 0)),
  ]),
  action_sequence: mapping(
    { expected_actions: texts, matching_mode: z.enum(["exact_match", "in_order_match", "any_order_match"]) },
    ({ expected_actions: tools, matching_mode: mode }) => {
      if (mode === "any_order_match") {
        return [...new Set(tools)].map((tool) => toolCalls({ tool }, tools.filter((each) => each === tool).length));
      }
      return [
        toolOrder(tools.map((tool) => ({ tool }))),
        ...(mode === "exact_match" ? [toolCalls({}, 0, tools.length)] : []),
      ];
    },
  ),
  skill_invocation: mapping(
    {
      required_skills: texts,
      forbidden_skills: texts,
      mode: z.string().optional(),
      allow_extra: z.boolean().default(true),
    },
    (is) => [
      ...is.required_skills.map((name) => skillLoaded(name)),
      ...is.forbidden_skills.map((name) => skillLoaded(name, true)),
      ...(!is.allow_extra || is.mode === "exact_match" ? [unsupported("a ban on loading any other skill")] : []),
      ...(is.mode === "in_order" && is.required_skills.length > 1 ? [unsupported("an order of skills")] : []),
    ],
  ),
  trigger: mapping({ mode: z.enum(["positive", "negative"]), ...settings("skill_path", "threshold") }, (is) =>
    skillLoaded(null, is.mode === "negative"),
  ),
};
