import { posix } from "node:path";
import type { Edit, ProposerAnswer } from "../../records/edits.ts";
import { LIMITS } from "../../records/limits.ts";
import { folderOf, isInstructionFile } from "../../skills/catalog.ts";
import { frontmatterLength, isReadable, quoteBrokenFields } from "../../skills/frontmatter.ts";
import { decodePath, isDead, linksOf, pathBetween, retarget, type Link } from "../../skills/links.ts";
import { parseOutline } from "../../skills/markdown.ts";
import { checkSpecification } from "../../skills/specification.ts";
import { sentencesOf } from "../../skills/statements.ts";
import { resolvePath } from "../../skills/symlinks.ts";
import { alreadyFixed, needsDetail, proposed, replaceLines, type Page, type Task } from "./task.ts";

const LINK = /\blinks?\b|链接|死链/i;
const DEAD =
  /\b(?:dead|broken|dangling|404s?|nowhere|not found|no such file|non-?existent|(?:not|n['’]t|no longer) (?:exists?|there|resolve))\b|死链|失效|不存在|找不到|打不开/i;
const GONE = /\b(?:missing|moved|renamed|gone|wrong|(?:not|n['’]t|cannot) (?:find|open|read|work))\b|缺失|改名/i;
const FRONTMATTER = /front[- ]?matter|元数据/i;
const UNREADABLE = /\b(?:invalid|unreadable|malformed|broken|pars\w+|not valid|syntax)\b|解析|无效|语法/i;
const FAILS_TO_LOAD =
  /\byaml\b|front[- ]?matter|mapping values|(?:not|n['’]t|fails? to|failed to|never) load|(?:无法|不能)加载|加载失败/i;

type Found = Link & { page: Page; line: number };

export async function proposeLinkRepair(task: Task, pages: readonly Page[]): Promise<ProposerAnswer | null> {
  const report = reportOf(task);
  if (!DEAD.test(report) && !GONE.test(report)) return null;
  const complaints = sentencesOf(report).filter((sentence) => LINK.test(sentence) && DEAD.test(sentence));
  const names = new Set(report.toLowerCase().match(/[\w%-][\w.%-]{0,200}\.[a-z]\w{0,7}\b/g));
  names.delete("skill.md");
  const links: Found[] = [];
  for (const page of pages) {
    const lower = page.text.toLowerCase();
    if (complaints.length === 0 && ![...names].some((name) => lower.includes(name))) continue;
    links.push(...linksOf(await parseOutline(page.text)).map((link) => ({ ...link, page })));
  }
  const dead = new Set<Found>();
  for (const link of links) if (await isDead(task.files, task.skill, link.page.path, link)) dead.add(link);
  const named = links.filter(
    ({ target }) =>
      names.has(posix.basename(target).toLowerCase()) || (target.includes("/") && report.includes(target)),
  );
  const reported = named.filter((link) => dead.has(link));
  if (reported.length > 0) return relink(task, reported);
  if (complaints.length === 0 || /https?:\/\//.test(complaints.join())) return null;
  const inFile = [...dead].filter(({ page, form }) => page === pages[0] && form !== "mention");
  if (names.size === 0) return inFile.length > 0 ? relink(task, inFile) : null;
  const [sound] = named;
  return sound && inFile.length === 0 ? alreadyFixed(sound.page.path, sound.line, sound.line + 1) : null;
}

export async function proposeFrontmatterRepair(task: Task, pages: readonly Page[]): Promise<ProposerAnswer | null> {
  const { files, skill } = task;
  const report = reportOf(task);
  const isNamed = sentencesOf(report).some((sentence) => FRONTMATTER.test(sentence) && UNREADABLE.test(sentence));
  if (isInstructionFile(skill) || !(isNamed || FAILS_TO_LOAD.test(report))) return null;
  const entry = await resolvePath(files, skill.entry);
  const page = pages.find(({ path }) => path === entry);
  const lines = page?.text.split("\n") ?? [];
  const length = frontmatterLength(lines);
  if (!page || length === 0) return null;
  if (isReadable(lines)) {
    const isSound = checkSpecification(lines, null).every(({ severity }) => severity !== "error");
    return isNamed && isSound ? alreadyFixed(entry, 0, length) : null;
  }
  const quoted = quoteBrokenFields(lines.slice(0, length));
  if (!quoted)
    return needsDetail(`Quoting a value does not mend the frontmatter of ${entry}. Give its corrected text.`);
  return proposed(
    `Make the frontmatter of ${skill.name} readable`,
    `Quotes a value in the frontmatter of ${entry}, and keeps its wording.`,
    `The frontmatter of ${entry} is not valid YAML, so agents may fail to load the skill.`,
    [replaceLines(page, 0, length, quoted)],
  );
}

function reportOf({ problem }: Task): string {
  return [problem.summary, problem.observed, problem.text].join(". ");
}

function relink(task: Task, links: readonly Found[]): ProposerAnswer | null {
  const edits: Edit[] = [];
  const drafts = new Map(links.map(({ page }) => [page, { ...page }]));
  // From the end, so that each link is still where it was found.
  for (const link of links.slice(0, LIMITS.editsPerCandidate).reverse()) {
    const fitting = onlyFitting(task, link);
    const draft = drafts.get(link.page);
    if (!draft || (!fitting && link.form !== "inline")) continue;
    const folder = link.form === "mention" ? folderOf(task.skill) : posix.dirname(draft.path);
    const repaired = fitting ? retarget(link, pathBetween(folder, fitting)) : link.label;
    const lines = draft.text.split("\n");
    const line = lines[link.line] ?? "";
    const mended = line.slice(0, link.start) + repaired + line.slice(link.start + link.source.length);
    edits.push(replaceLines(draft, link.line, link.line + 1, [mended]));
    draft.text = lines.with(link.line, mended).join("\n");
  }
  if (edits.length === 0) return null;
  const targets = [...new Set(edits.map(({ file }) => file))].join(", ");
  return proposed(
    `Repair ${edits.length > 1 ? "dead links" : "a dead link"} in ${task.skill.name}`,
    `In ${targets}, points each reported link to the one file that fits, or unlinks it where there is none.`,
    `A link in ${targets} points to a file that does not exist.`,
    edits,
  );
}

/** The one file that a dead link can have meant, trying the closest likeness first. */
function onlyFitting({ files, skill, problem }: Task, { target, page }: Found): string | undefined {
  const wanted = `/${decodePath(target).replace(/^(?:\.{1,2}\/)+/, "")}`;
  const stemOf = (path: string) =>
    posix
      .parse(path)
      .name.toLowerCase()
      .replace(/[-_ ]|s$/g, "");
  const own = skill.files.filter((path) => path !== page.path && path !== skill.entry);
  // Another skill's references/guide.md is not this skill's.
  const pointsOutside = isInstructionFile(skill) || target.startsWith("../");
  const fits = [
    own.filter((path) => posix.basename(path).toLowerCase() === posix.basename(wanted).toLowerCase()),
    own.filter((path) => stemOf(path) === stemOf(wanted)),
    own.filter(
      (path) =>
        problem.text.includes(posix.relative(`/${folderOf(skill)}`, `/${path}`)) &&
        !page.text.includes(posix.basename(path)),
    ),
    pointsOutside ? files.paths.filter((path) => path !== page.path && `/${path}`.endsWith(wanted)) : [],
  ].find((paths) => paths.length > 0);
  return fits?.length === 1 ? fits[0] : undefined;
}
