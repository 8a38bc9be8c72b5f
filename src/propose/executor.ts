import { hasCode, SkillmendError } from "../base/errors.ts";
import type { TextChange } from "../base/files.ts";
import type { FileChange } from "../git/tree.ts";
import type { Edit } from "../skills/edit.ts";
import { applyEdits, type Format } from "../skills/edits.ts";
import { findOrigin } from "../skills/generated.ts";
import { restoreLineEnds } from "../skills/line-ends.ts";
import { plainOf } from "../skills/lines.ts";
import { isMarkdown, readMarkdown } from "../skills/markdown.ts";
import { resolvePath } from "../skills/symlinks.ts";
import { withCopies } from "./copies.ts";
import { findPathFault } from "./paths.ts";
import type { SkillAtCommit } from "./skill-at-commit.ts";
import { carryOver, findBuild, type Build } from "./templates.ts";

/** The error codes that mean "a person has to do this", as against "this edit is wrong". */
export const UNSUPPORTED = ["unsupported", "forbidden_path", "limit"];

const BY_A_PERSON = "A person has to make this change.";

/** Turns edits into changed files, of any skill and its copies. No change means that the text already says it. */
export async function execute(skillAt: SkillAtCommit, given: readonly Edit[]): Promise<FileChange[]> {
  const { tree, skill } = skillAt;
  const edits = await Promise.all(given.map(async (edit) => ({ ...edit, file: await resolvePath(tree, edit.file) })));
  const files = [...new Set(edits.map(({ file }) => file))];
  const formats = new Map<string, Format>();
  for (const file of files) {
    const build = await checkTarget(skillAt, file, files);
    formats.set(file, isMarkdown(build?.output ?? file) ? "markdown" : "text");
  }
  return complete(skillAt, await applyEdits(tree, skill, edits, formats), edits);
}

/** A person's own edit: the whole new file. It keeps the old one's line ends, which a checkout may have converted. */
export async function executeWholeFile(skillAt: SkillAtCommit, path: string, text: string): Promise<FileChange[]> {
  const { tree } = skillAt;
  await checkTarget(skillAt, path, []);
  const before = tree.has(path) ? await readMarkdown(tree, path) : null;
  const after = before === null ? text : restoreLineEnds(before, plainOf(text));
  return after === before ? [] : complete(skillAt, [{ path, before, after }], []);
}

/** Whole new texts of Markdown files. */
export function executeTexts(skillAt: SkillAtCommit, changes: TextChange[]): Promise<FileChange[]> {
  return complete(skillAt, changes, []);
}

/** Adds what must stay in step: templates, what is built from them, and copies. */
async function complete(skillAt: SkillAtCommit, changes: TextChange[], edits: readonly Edit[]): Promise<FileChange[]> {
  const drafts = new Map(changes.map((change) => [change.path, change]));
  const builds: Build[] = [];
  for (const change of changes) {
    const build = await checkTarget(skillAt, change.path, [...drafts.keys()]);
    if (!build) continue;
    const own = edits.filter(({ file }) => file === change.path);
    const other = change.path === build.output ? build.template : build.output;
    drafts.set(other, await carryOver(skillAt, { ...build, change, edits: own }, drafts.get(other)));
    builds.push(build);
  }
  const changed = [...drafts.values()].filter(({ before, after }) => before !== after);
  const all = await withCopies(skillAt, changed, builds);
  return Promise.all(all.map(({ path, after }) => skillAt.tree.change(path, after)));
}

/** Throws unless a path may be edited. Gives the build that it is part of. */
async function checkTarget(skillAt: SkillAtCommit, path: string, others: readonly string[]): Promise<Build | null> {
  const build = await findBuild(skillAt, path, others);
  for (const each of build ? [build.output, build.template] : [path]) {
    const fault = findPathFault(skillAt, each, each === build?.template);
    if (fault) throw unsupported(`${each} ${fault}.`, BY_A_PERSON);
    if (build || !isMarkdown(each)) await checkText(skillAt, each);
  }
  const origin = build ? null : await findOrigin(skillAt.tree, path);
  if (origin) {
    const remedy = `A person has to change its source${origin.named ? `, ${origin.named},` : ""} and generate it again.`;
    throw unsupported(`${path} is marked as generated.`, remedy);
  }
  if (build) checkScriptsAllowed(skillAt, `${build.output} is built from the template ${build.template}.`);
  else if (!isMarkdown(path)) checkScriptsAllowed(skillAt, `${path} is not Markdown.`);
  return build;
}

async function checkText({ tree }: SkillAtCommit, path: string): Promise<void> {
  await readMarkdown(tree, path).catch((error: unknown) => {
    throw hasCode(error, "bad_edit") ? unsupported(`${path} is not UTF-8 text.`, BY_A_PERSON) : error;
  });
}

/** A pushed branch can run in the repository's CI, so no stranger's report may reach a script. */
function checkScriptsAllowed({ mayEditScripts, scriptsForbidden }: SkillAtCommit, cause: string): void {
  if (scriptsForbidden) throw unsupported(cause, `\`gate.editScripts\` forbids editing it. ${BY_A_PERSON}`);
  if (!mayEditScripts) throw unsupported(cause, "A maintainer's `/skillmend propose` allows editing it.");
}

function unsupported(cause: string, remedy: string): SkillmendError {
  return new SkillmendError("unsupported", cause, remedy);
}
