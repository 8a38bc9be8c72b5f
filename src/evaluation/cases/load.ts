import { posix } from "node:path";
import type { Files, Skill } from "../../records/files.ts";
import { LIMITS } from "../../records/limits.ts";
import { folderOf } from "../../skills/catalog.ts";
import { findFile } from "../find-file.ts";
import type { Case, Entry } from "./case.ts";
import { describeUnsupported, unsupported } from "./checks.ts";
import { BrokenFile, parseSource } from "./document.ts";
import { findCaseFiles } from "./find.ts";
import { parseAnyFormat } from "./formats/detect.ts";
import { parseOwn } from "./formats/own.ts";
import { readInputs } from "./inputs.ts";

interface Fault {
  file: string;
  line: number;
  message: string;
  /** The file is broken, as against holding something that is merely unsupported. */
  unreadable: boolean;
}

interface Loaded {
  cases: Case[];
  faults: Fault[];
}

/** A skill's cases in every format. One that cannot be run is among both the cases and the faults. */
export async function loadCases(files: Files, skill: Skill, globs: readonly string[]): Promise<Loaded> {
  const paths = findCaseFiles(files, skill, globs);
  const loaded = await Promise.all(paths.map((path) => loadFile(files, skill, path)));
  const cases = withUniqueIds(loaded.flatMap((each) => each.cases));
  const faults = loaded.flatMap((each) => each.faults);
  const [excess] = cases.splice(LIMITS.casesPerSkill);
  if (excess) {
    const message = `The skill has more than ${LIMITS.casesPerSkill} cases. Remove some.`;
    faults.push({ file: excess.file, line: 1, message, unreadable: true });
  }
  return { cases, faults };
}

/** skillmend's own format. */
export function parseCaseFile(path: string, text: string): Case[] {
  const { data, validate } = parseSource(path, text);
  return withUniqueIds(validate([], () => parseOwn(data)).map((entry, index) => caseOf(entry, path, index)));
}

async function loadFile(files: Files, skill: Skill, file: string): Promise<Loaded> {
  try {
    const target = await findFile(files, file);
    if (target === null || !files.has(target)) throw new BrokenFile(file, 1, "It links to no file of the repository");
    const source = parseSource(file, await files.read(target));
    const parsed = parseAnyFormat(source, file, skill.name);
    if ("unsupported" in parsed) {
      return { cases: [], faults: [{ file, line: 1, message: parsed.unsupported, unreadable: false }] };
    }
    const folders = [folderOf(skill), posix.dirname(file), "."];
    const cases = await Promise.all(
      parsed.entries.map((entry, index) =>
        readInputs(files, folders, entry.inputPaths ?? [], caseOf(entry, file, index)),
      ),
    );
    const faults = cases.flatMap(({ id, checks }, index) => {
      const why = describeUnsupported(checks);
      if (!why) return [];
      const line = source.lineOf([...parsed.keys, index]);
      return { file, line, message: `Case ${id} cannot be run: ${why}.`, unreadable: false };
    });
    return { cases, faults };
  } catch (error) {
    if (!(error instanceof BrokenFile)) throw error;
    return { cases: [], faults: [{ file, line: error.line, message: `${error.fault}.`, unreadable: true }] };
  }
}

function caseOf(entry: Entry, file: string, index: number): Case {
  const { prompt, checks = [], trigger = null } = entry;
  const type = entry.type ?? (trigger === false ? "neighbor" : undefined);
  return {
    id: entry.id?.replace(/\s+/g, " ").trim().slice(0, 100) ?? `${posix.basename(file).split(".")[0]}-${index + 1}`,
    file,
    type: type ?? "normal",
    untyped: type === undefined,
    critical: entry.critical ?? false,
    modelWritten: entry.modelWritten ?? false,
    heldOut: entry.heldOut ?? true,
    prompt,
    laterTurns: entry.laterTurns ?? [],
    setup: entry.setup ?? null,
    stubs: entry.stubs ?? {},
    checks: checks.length === 0 && trigger === null ? [unsupported("no check")] : checks,
    inputs: entry.inputs ?? [],
    trigger,
  };
}

/** The first case keeps a shared id. Later ones get their file's name, then a number. */
function withUniqueIds(cases: Case[]): Case[] {
  const taken = new Set<string>();
  return cases.map((each, position) => {
    const qualified = `${posix.basename(each.file)}#${each.id}`;
    let id = taken.has(each.id) ? qualified : each.id;
    for (let number = position + 1; taken.has(id); number++) id = `${qualified}-${number}`;
    taken.add(id);
    return { ...each, id };
  });
}
