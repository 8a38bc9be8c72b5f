import picomatch from "picomatch";
import type { Files, Skill } from "../../records/files.ts";
import { findSkills, isCaseFile, isInstructionFile, skillHolding } from "../../skills/catalog.ts";
import { escapePattern } from "./checks.ts";

const DATA_FILE = /\.(?:json|ya?ml)$/i;
const OWN_FORMAT = /\.cases\.ya?ml$/i;
/** What lies around cases: their inputs, the output of earlier runs, and tooling. */
const NOT_CASES =
  /(?:^|\/)(?:(?:files|fixtures?|inputs?|outputs?|results?|node_modules)\/|(?:package|tsconfig)[^/]*$)/i;
/** Customary places outside a skill's folder. Each captures the skill's name. */
const NAMED_PLACES = [
  /(?:^|\/)(?:evals?|evaluations?|task_suites?)\/(?:(?:tests|cases|skills)\/)?([^/]+)\/(?:evals\/)?[^/]+$/i,
  /(?:^|\/)tests?\/([^/]+)\/(?:evals|trigger[\w-]*|task_suite|promptfooconfig|[^/]+\.cases)\.\w+$/i,
  /(?:^|\/)(?:evals?|task_suites?)\/([^/.]+)(?:\.cases|\.evals?)?\.\w+$/i,
];
const ROOT_CASES = /^evals?\/[^/]+$/i;

interface Index {
  bySkill: Map<string, string[]>;
  /** The files that a glob matches for any skill. */
  byGlob: Map<string, string[]>;
}

const indexes = new WeakMap<Files, Index>();

/** Beside the skill, in customary places, and by globs in which `{skill}` is its name. It reads no file. */
export function findCaseFiles(files: Files, skill: Skill, globs: readonly string[]): string[] {
  const index = indexes.get(files) ?? { bySkill: indexBySkill(files), byGlob: new Map<string, string[]>() };
  indexes.set(files, index);
  const configured = globs.flatMap((glob) => {
    const possible = index.byGlob.get(glob) ?? matching(files.paths.filter(isDataFile), glob, "*");
    index.byGlob.set(glob, possible);
    if (!glob.includes("{skill}")) return possible;
    return matching(
      possible.filter((path) => path.includes(skill.name)),
      glob,
      escapePattern(skill.name),
    );
  });
  return [...new Set([...(index.bySkill.get(skill.path) ?? []), ...configured])].sort();
}

function isDataFile(path: string): boolean {
  return DATA_FILE.test(path);
}

function matching(paths: string[], glob: string, name: string): string[] {
  if (paths.length === 0) return [];
  const isMatch = picomatch(glob.split("{skill}").join(name), { dot: true });
  return paths.filter((path) => isMatch(path));
}

function indexBySkill(files: Files): Map<string, string[]> {
  const skills = findSkills(files);
  const byName = new Map<string, Skill[]>();
  for (const skill of skills.values()) append(byName, skill.name, skill);
  const bySkill = new Map<string, string[]>();
  for (const path of files.paths.filter(isDataFile)) {
    for (const owner of ownersOf(path, skills, byName)) append(bySkill, owner.path, path);
  }
  return bySkill;
}

function append<Value>(lists: Map<string, Value[]>, key: string, value: Value): void {
  const list = lists.get(key) ?? [];
  list.push(value);
  lists.set(key, list);
}

function ownersOf(path: string, skills: ReadonlyMap<string, Skill>, byName: Map<string, Skill[]>): Skill[] {
  const holder = skillHolding(skills, path);
  // One skill may keep suites for others, each in a folder of that skill's name.
  if (holder && !/\/task_suites\/[^/]+\//i.test(path)) {
    const inside = holder.path === "." ? path : path.slice(holder.path.length);
    return isCaseFile(holder, path) && !NOT_CASES.test(inside) ? [holder] : [];
  }
  if (path.includes("node_modules/")) return [];
  const named = NAMED_PLACES.flatMap((place) => byName.get(place.exec(path)?.[1] ?? "") ?? []);
  if (named.length > 0) return nearest(named, path);
  if (!ROOT_CASES.test(path) || NOT_CASES.test(path)) return [];
  const root = skills.get(".");
  if (root) return [root];
  return OWN_FORMAT.test(path) ? [...skills.values()].filter(isInstructionFile) : [];
}

/** Two plugins may each have a skill of one name. */
function nearest(skills: Skill[], path: string): Skill[] {
  const depths = skills.map((skill) => sharedDepth(skill.path, path));
  const deepest = Math.max(...depths);
  return skills.filter((_, index) => depths[index] === deepest);
}

/** How many leading folders two paths have in common. */
export function sharedDepth(one: string, other: string): number {
  const parts = other.split("/");
  return [...one.split("/"), null].findIndex((part, index) => part !== parts[index]);
}
