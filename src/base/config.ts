import * as z from "zod";
import { SkillmendError, hasCode } from "./errors.ts";
import { decodeText, spellingsOf, type Files } from "./files.ts";
import { LIMITS } from "./limits.ts";

export const CONFIG_PATH = ".github/skillmend.yml";

const count = (fallback: number, meaning: string, least = 1) => z.int().min(least).default(fallback).describe(meaning);
const flag = (fallback: boolean, meaning: string) => z.boolean().default(fallback).describe(meaning);
/** To YAML these marks are part of the text, so a label or glob that has them would silently match nothing. */
const name = z
  .string()
  .min(1)
  .refine((text) => !/^[“”‘’「＂]/.test(text), 'it has curly or full-width quotes; type " instead');
const glob = name.refine((text) => !/[，、；＊／]/.test(text), "it has full-width punctuation; type , * or / instead");
const globs = (meaning: string) => z.array(glob).default([]).describe(meaning);
const reviewer = z.string().regex(/^@?[\w.-]+(?:\/[\w.-]+|\[bot\])?$/, "write a login, or a team as org/team");
const section = <Shape extends z.ZodRawShape>(shape: Shape) => {
  const schema = z.strictObject(shape);
  return schema.prefault({} as z.input<typeof schema>);
};
const UNITS = { calls: "Model calls and agent runs.", tokens: "Tokens in and out. A cached one counts as a tenth." };
const limit = (meaning: string) => z.int().min(0).optional().describe(meaning);
/** A cap that a person set is firm. The default grows with a large suite, whose every case has to run. */
const capPerCandidate = section({ calls: limit(UNITS.calls), tokens: limit(UNITS.tokens) }).transform(
  ({ calls, tokens }) => ({
    calls: calls ?? 2000,
    tokens: tokens ?? 4_000_000,
    perCase: { calls: calls === undefined ? 40 : 0, tokens: tokens === undefined ? 80_000 : 0 },
  }),
);
const capPerDay = section({ calls: count(10_000, UNITS.calls, 0), tokens: count(15_000_000, UNITS.tokens, 0) });

export const configSchema = z.strictObject({
  feedback: section({
    label: name.max(50).default("skill-feedback").describe("Issues with this label are feedback."),
    everyIssue: flag(false, "Read every issue, and stay silent on those that are not feedback."),
    reporters: count(2, "How many people must report a problem before an edit is proposed."),
    dailyCap: count(5, "Reports and edits read per day from one person without write permission."),
  }),
  gate: section({
    requireEvaluation: flag(true, "Only a proven candidate can be keep."),
    maxChangedLines: count(120, "A larger candidate is rejected. Drafted cases do not count."),
    retries: count(1, "Further tries that the proposer gets after a failed evaluation.", 0),
    editScripts: flag(true, "On a maintainer's word, a skill's scripts, templates and .mdx files may be edited."),
  }),
  protected: globs("Files whose candidates always wait for a maintainer's promotion."),
  cases: globs("Case files outside a skill's folder. {skill} stands for the folder's name."),
  budget: section({ perCandidate: capPerCandidate, perDay: capPerDay }),
  pulls: section({
    open: count(10, "Open candidate PRs at a time. The rest queue by rank."),
    perHour: count(5, "New candidate PRs an hour."),
    reviewers: z
      .array(reviewer)
      .max(15)
      .default([])
      .describe("Users, and teams as org/team, asked to review a new PR."),
    labels: z.array(name.max(50)).max(20).default([]).describe("Further labels for a new PR."),
  }),
  commits: section({
    prefix: z
      .string()
      .max(50)
      .regex(/^\P{Cc}*$/u, "it must be one line")
      .default("")
      .describe("Starts each commit's subject and each PR's title, such as fix(skills):."),
    signoff: flag(false, "End each commit's message with its author's Signed-off-by."),
  }),
  afterEdit: z
    .array(z.string().min(1))
    .max(10)
    .default([])
    .describe("Commands that run in the sandbox after an edit. Their changes join its commit."),
  autoMerge: flag(false, "Merge keep candidates whose evidence came from maintainers, once the other checks pass."),
  review: flag(true, "Comment on each pull request that changes a skill."),
  watch: flag(true, "Re-run adopted candidates' cases when their skill or the model changes."),
  dashboard: flag(true, "Keep one dashboard issue."),
});
export type Config = z.infer<typeof configSchema>;

/** The repository's own file and no other, so that nothing can be inherited. Every fault is reported at once. */
export async function readConfig(files: Files): Promise<Config> {
  const wanted = spellingsOf(CONFIG_PATH);
  const path =
    wanted.find((each) => files.has(each)) ?? files.paths.find((each) => wanted.includes(each.toLowerCase()));
  if (!path) return configSchema.parse({});
  const parsed = wanted.includes(path)
    ? await parseConfig(await files.readBytes(path))
    : { faults: [`letter case matters; rename it to ${CONFIG_PATH}`] };
  if ("value" in parsed) return parsed.value;
  const cause = `${path} cannot be used:\n${parsed.faults.map((fault) => `  ${fault}\n`).join("")}`;
  throw new SkillmendError("config", cause, "Mend it on the default branch. Until then, skillmend changes nothing.");
}

async function parseConfig(bytes: Buffer): Promise<{ value: Config } | { faults: string[] }> {
  if (bytes.length > LIMITS.fileBytes) return { faults: ["the file is too large"] };
  const { parseYaml } = await import("./yaml.ts");
  try {
    return parseYaml(decodeText("the file", bytes), configSchema);
  } catch (error) {
    if (hasCode(error, "encoding")) return { faults: [error.message] };
    throw error;
  }
}
