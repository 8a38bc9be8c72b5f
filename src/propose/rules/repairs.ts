import { posix } from "node:path";
import type { Skill } from "../../base/files.ts";
import type { Edit } from "../../skills/edit.ts";
import { LIMITS } from "../../base/limits.ts";
import { wordsOf } from "../../base/text/words.ts";
import { fileNamesIn, says, TOPICS, type ReportedFault } from "../../evidence/faults.ts";
import { folderOf, isInstructionFile } from "../../skills/catalog.ts";
import { frontmatterLength, parseFields, quoteBrokenFields } from "../../skills/frontmatter.ts";
import { isDead, linksOf, pathBetween, pathsIn, retarget } from "../../skills/links.ts";
import { targetOf } from "../../skills/lint.ts";
import { isMarkdown, parseOutline } from "../../skills/markdown.ts";
import { findMeantFile } from "../../skills/meant-file.ts";
import { checkSpecification } from "../../skills/specification.ts";
import { resolvePath } from "../../skills/symlinks.ts";
import { alreadyFixed, readPages, replaceLines, type Finding, type Page, type RuleInput } from "./task.ts";

/** Gives the edit for one fault and brings the page up to date, or `null` where the answer is not evident. */
type Repair = (task: RuleInput, page: Page, fault: ReportedFault) => Edit | null | Promise<Edit | null>;

const KINDS: Record<string, { repair: Repair; title: string; summary: string; fault: string }> = {
  link: {
    repair: relink,
    title: "Repair a dead link in %",
    summary: "In %, points each reported link to the file that it evidently means.",
    fault: "A link in % points to a file that does not exist.",
  },
  frontmatter: {
    repair: quoteValues,
    title: "Make the frontmatter of % readable",
    summary: "Quotes a value in the frontmatter of %, and keeps its wording.",
    fault: "The frontmatter of % is not valid YAML, so agents may fail to load the skill.",
  },
  name: {
    repair: rename,
    title: "Give % the name of its folder",
    summary: "Sets the name in % to the folder's. Renaming the folder would do as well.",
    fault: "The name in % breaks the Agent Skills specification.",
  },
};
const UNPARSED = /\b(?:invalid|unreadable|malformed|pars\w+|unquoted)\b|解析/i;
/** The words that say which link is meant: "the link to the runbook", "the runbook link". */
const WHICH_LINK =
  /(?<=\blinks? (?:to|for|about) )(?:\S+ ?){1,3}|(?<=\bthe )(?:\S+ ){1,2}(?=links?\b)|(?<=\blink )["“`[][^\n]{1,80}?["”`\]]|[^\s，。]{1,20}(?= ?的链接)/gi;

/** One suggestion for each kind of fault in each skill, and a question for the faults that have no evident repair. */
export async function proposeRepairs(task: RuleInput, faults: readonly ReportedFault[]): Promise<Finding[]> {
  const groups = new Map<string, [ReportedFault, ...ReportedFault[]]>();
  const kindOf = (fault: ReportedFault) => (targetOf(fault) ? "link" : fault.rule);
  for (const fault of faults) {
    const key = `${kindOf(fault)} ${fault.skill.path}`;
    if (!groups.get(key)?.push(fault)) groups.set(key, [fault]);
  }
  const findings: Finding[] = [];
  const left: ReportedFault[] = [];
  for (const group of groups.values()) {
    const [{ skill, rule }] = group;
    const kind = findings.length < LIMITS.problemsPerReport ? KINDS[kindOf(group[0])] : undefined;
    const pages = kind ? await readPages({ ...task, skill, file: skill.entry }) : [];
    const edits: Edit[] = [];
    for (const fault of group) {
      const path = await resolvePath(task.files, fault.file);
      const page = edits.length < LIMITS.editsPerCandidate && pages.find((each) => each.path === path);
      const edit = page && (await kind?.repair({ ...task, skill }, page, fault));
      if (edit) edits.push(edit);
      else if (rule !== "name" || edits.length === 0) left.push(fault);
    }
    if (kind && edits.length > 0) findings.push({ suggestion: describe(kind, skill, edits), isExact: rule !== "name" });
  }
  const [first] = left;
  if (!first) return findings;
  // A link is never removed: the text around it would then ask for something that is not there.
  const question =
    first.rule === "file-name"
      ? "Can a person do that?"
      : targetOf(first)
        ? "Which file is meant, or who can add it?"
        : "What is the corrected text?";
  return [
    ...findings,
    {
      question: `That is left as it is, since no one repair is evident. skillmend check says: ${first.message} ${question}`,
      places: left,
    },
  ];
}

/** A report may speak of one link while `check` finds another. */
export async function findOtherLink(
  { problem, files }: RuleInput,
  faults: readonly ReportedFault[],
): Promise<Finding[]> {
  const links = faults.filter((fault) => targetOf(fault));
  const names = fileNamesIn(problem);
  if (links.length === 0 || links.some((fault) => names.has(posix.basename(targetOf(fault) ?? "").toLowerCase())))
    return [];
  const labels = links.map(async (fault) => {
    const target = targetOf(fault) ?? "";
    const line = (await files.read(fault.file)).split("\n")[fault.line - 1] ?? "";
    return `${/\[[^[]*$/.exec(line.slice(0, line.lastIndexOf(target)))?.[0] ?? ""} ${target}`;
  });
  const known = new Set(wordsOf((await Promise.all(labels)).join(" ")));
  const general = new Set(wordsOf(`link skill file md ${links.map(({ skill }) => skill.name).join(" ")}`));
  const isOther = `${problem.summary}\n${problem.text}`.match(WHICH_LINK)?.some((said) => {
    const words = wordsOf(said.split(TOPICS["dead-link"] ?? "")[0] ?? "").filter((word) => !general.has(word));
    return words.length > 0 && !words.some((word) => known.has(word));
  });
  const question =
    "That link is dead, but may not be the one meant: the report describes another. If so, which file and line is it in?";
  return isOther ? [{ question, places: links }] : [];
}

function describe(kind: (typeof KINDS)[string], { name }: Skill, edits: Edit[]) {
  const targets = [...new Set(edits.map(({ file }) => file))].join(", ");
  const title = edits.length > 1 ? kind.title.replace("a dead link", "dead links") : kind.title;
  const fill = (text: string, value: string) => text.replace("%", () => value);
  return {
    title: fill(title, name),
    summary: fill(kind.summary, targets),
    rationale: fill(kind.fault, targets),
    edits,
  };
}

async function relink({ files, skill }: RuleInput, page: Page, fault: ReportedFault): Promise<Edit | null> {
  const line = page.text.split("\n")[fault.line - 1] ?? "";
  const link = pathsIn(line).find(({ target }) => target === targetOf(fault));
  const meant = link && (await findMeantFile(files, skill, page.path, link));
  if (!link || !meant) return null;
  const path = pathBetween(link.form === "mention" ? folderOf(skill) : posix.dirname(page.path), meant);
  const mended = line.slice(0, link.start) + retarget(link, path) + line.slice(link.start + link.source.length);
  return replaceLine(page, fault.line - 1, mended);
}

function quoteValues(_task: RuleInput, page: Page): Edit | null {
  const lines = page.text.split("\n");
  const length = frontmatterLength(lines);
  const quoted = length > 0 && quoteBrokenFields(lines.slice(0, length));
  return quoted ? replaceLines(page, 0, length, quoted) : null;
}

function rename({ skill }: RuleInput, page: Page): Edit | null {
  const lines = page.text.split("\n");
  const field = parseFields(lines).find(({ key }) => key === "name");
  const isPossible =
    field && field.value !== skill.name && skill.path !== "." && /^[a-z\d]+(?:-[a-z\d]+)*$/.test(skill.name);
  return isPossible && field.to === field.from + 1 ? replaceLine(page, field.from, `name: ${skill.name}`) : null;
}

function replaceLine(page: Page, index: number, text: string): Edit {
  const edit = replaceLines(page, index, index + 1, [text]);
  page.text = page.text.split("\n").with(index, text).join("\n");
  return edit;
}

/** For a report in which `check` finds no fault: what it calls broken, and is sound now or gone. */
export async function findSound(task: RuleInput): Promise<Finding[]> {
  const { problem, files, skill } = task;
  const isOfFrontmatter =
    !isInstructionFile(skill) && says(problem, TOPICS.frontmatter, UNPARSED, /front[- ]?matter|description|SKILL\.md/i);
  const isOfFile =
    says(problem, TOPICS["dead-link"], /\b(?:links?|files?)\b|链接/i) && !says(problem, TOPICS["dead-link"], /https?:/);
  const names = [...fileNamesIn(problem)].filter((name) => name !== "skill.md");
  const pages = isOfFrontmatter || isOfFile ? await readPages(task) : [];
  for (const { path, text } of pages) {
    const outline = await parseOutline(text);
    if (isOfFrontmatter && path === skill.entry && checkSpecification(outline.lines, null).length === 0) {
      return [alreadyFixed(path, 0, frontmatterLength(outline.lines))];
    }
    const isOfLink = isOfFile && says(problem, TOPICS["dead-link"], /\blinks?\b|链接/i);
    const link = linksOf(outline).find(
      ({ target }) => isOfLink && names.includes(posix.basename(target).toLowerCase()),
    );
    if (link && !(await isDead(files, skill, path, link))) return [alreadyFixed(path, link.line, link.line + 1)];
  }
  const cited = names.filter(
    (name) => isMarkdown(name) && !skill.files.some((path) => path.toLowerCase().endsWith(`/${name}`)),
  );
  const isGone =
    isOfFile && cited.length > 0 && !pages.some(({ text }) => cited.some((name) => text.toLowerCase().includes(name)));
  const question =
    "No line of it points to the file that the report names. Does the fault still show with the current version?";
  return isGone ? [{ question, places: [] }] : [];
}
