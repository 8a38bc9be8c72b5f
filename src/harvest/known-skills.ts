import type { Files, Skill } from "../base/files.ts";
import { wordsOf } from "../base/text/words.ts";
import { parseBlocks } from "../evidence/blocks.ts";
import { findSkills, hashFiles, isInstructionFile } from "../skills/catalog.ts";
import { parseFields, readDescription } from "../skills/frontmatter.ts";
import { linesOf } from "../skills/lines.ts";
import { isMarkdown } from "../skills/markdown.ts";

/** One of the repository's skills, with what a transcript is compared to. */
export interface KnownSkill {
  path: string;
  /** As an agent or a user would call it, in lower case. */
  names: string[];
  /** Changes with its content. */
  version: string;
  /** Its Markdown, SKILL.md first. */
  pages: { path: string; text: string }[];
  files: string[];
  /** Its code spans, and the lines of its code blocks. */
  commands: string[];
  /** The files that it names. */
  paths: string[];
  /** The words of its name and description. Empty for a skill that only a user may invoke. */
  subject: Set<string>;
}

const SHELLS = /^(?:|(?:ba|z)?sh|shell|console|powershell|pwsh)$/;
const PATH =
  /(?<![\w:/.@-])(?:\.\/)?((?:[\p{L}\p{N}_.-]{1,100}\/){0,10}[\p{L}\p{N}_-][\p{L}\p{N}_.-]{0,100}\.[a-z][a-z\d]{1,7})(?![\w/])/gu;

/** By each of their names. Of copies with one name, the original is taken to be the one outside a hidden folder. */
export async function readKnownSkills(files: Files): Promise<Map<string, KnownSkill>> {
  const isCopy = ({ path }: Skill) => Number(/(?:^|\/)\.\w/.test(path));
  const skills = [...findSkills(files).values()].filter((skill) => !isInstructionFile(skill));
  const known = await Promise.all(skills.sort((a, b) => isCopy(b) - isCopy(a)).map((skill) => readSkill(files, skill)));
  return new Map(known.flatMap((skill) => skill.names.map((name) => [name, skill])));
}

async function readSkill(files: Files, skill: Skill): Promise<KnownSkill> {
  const markdown = new Set([skill.entry, ...skill.files.filter(isMarkdown)]);
  const pages = await Promise.all(
    [...markdown].map(async (path) => ({ path, text: linesOf(await files.read(path)).join("\n") })),
  );
  const entry = pages[0]!.text;
  const fields = new Map(parseFields(linesOf(entry)).map(({ key, value }) => [key, value]));
  const names = [skill.name, fields.get("name")].flatMap((name) =>
    typeof name === "string" && name ? name.toLowerCase() : [],
  );
  const isUserOnly = /^true$/i.test(String(fields.get("disable-model-invocation")));
  const commands = pages.flatMap(({ text }) =>
    parseBlocks(text).flatMap(({ raw, literal, language }) => {
      if (language === null) return Array.from(raw.matchAll(/`([^`\n]+)`/g), ([, span]) => span!);
      return SHELLS.test(language) ? literal!.replaceAll("\\\n", " ").split("\n") : [];
    }),
  );
  return {
    ...{
      path: skill.path,
      names: [...new Set(names)],
      version: hashFiles(files, skill.files),
      pages,
      files: skill.files,
    },
    commands: [...new Set(commands.map((command) => command.trim().replace(/^\$ /, "")))],
    paths: [...new Set(pages.flatMap(({ text }) => Array.from(text.matchAll(PATH), ([, path]) => path!)))],
    subject: new Set(isUserOnly ? [] : wordsOf(`${names.join(" ")} ${readDescription(entry) ?? ""}`)),
  };
}
