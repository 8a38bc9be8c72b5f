import { isUtf8 } from "node:buffer";
import { posix } from "node:path";
import type { Case } from "./cases/case.ts";
import type { Runner } from "./context.ts";
import type { Run, ToolEvent } from "./run-record.ts";
import type { SkillSet } from "./skill-set.ts";
import { touchesSkills } from "./transcript.ts";

// A run that never opened a changed file would have gone the same way on the other version. Any doubt counts as opened.

/** In place of a list of files, where a run may have opened any. */
export const ANY_FILE = "*";
const ENTRY = "SKILL.md";
/** A shorter line may stand in a command's output by chance. */
const TELLING_LINE = 20;

/** The skill's own files, beside its entry, that a run or its checks may have read. */
export function findOpened({ agent }: Runner, skills: SkillSet, each: Case, { events, changes }: Run): string[] {
  const entry = String(skills.own.find(({ path }) => path === ENTRY)?.bytes ?? "");
  const others = skills.own.filter(({ path }) => path !== ENTRY).map(({ path }) => path);
  const named = (text: string) => others.filter((path) => text.includes(posix.basename(path)));
  // A program may put a file into the prompt with no event, where the skill has `@path` or a command after `!`.
  const isUnseen =
    agent && (!agent.program.showsActions || /!`|```!/.test(entry) || named(mentionsIn(entry)).length > 0);
  // A script of the case's, or one that the agent wrote, may read the skill's files.
  const inputs = each.inputs.map(({ bytes }) => String(bytes));
  const scripts = JSON.stringify([each.checks, each.stubs, each.setup, each.prompt, each.laterTurns, inputs, changes]);
  if (isUnseen || touchesSkills(scripts)) return [ANY_FILE];
  const opened = events.flatMap((event) => {
    if (event.type !== "tool") return [];
    const files = named(event.input);
    if (event.kind === "read" && files.length > 0 && !event.input.includes("*")) return files;
    return files.length > 0 || mayReadAny(event, skills) ? ANY_FILE : [];
  });
  return [...new Set(opened)];
}

function mentionsIn(text: string): string {
  return text.match(/@\S+/g)?.join(" ") ?? "";
}

/** A subagent's own steps are not among the events, and a script or a search can reach files that it does not name. */
function mayReadAny({ kind, input, output }: ToolEvent, { lines }: SkillSet): boolean {
  if (kind === "other") return true;
  if (kind === "read" && input.endsWith(ENTRY)) return false;
  const quotesSkill = output.split("\n").some((line) => line.length >= TELLING_LINE && lines.has(line.trim()));
  return quotesSkill || touchesSkills(input) || touchesSkills(output);
}

/** The files that differ, or null if every run would meet the difference. */
export function findChangedFiles({ before, after }: Record<"before" | "after", SkillSet>): string[] | null {
  if (!before.tested || before.tested.name !== after.tested?.name || before.othersHash !== after.othersHash)
    return null;
  const lackedBy = (side: SkillSet, { own }: SkillSet) =>
    own.filter((file) => {
      const twin = side.own.find(({ path }) => path === file.path);
      return !twin?.bytes.equals(file.bytes) || twin.executable !== file.executable;
    });
  const changed = [...lackedBy(before, after), ...lackedBy(after, before)];
  const isPlain = changed.every(({ path, bytes }) => path !== ENTRY && isUtf8(bytes));
  return isPlain ? changed.map(({ path }) => path) : null;
}
