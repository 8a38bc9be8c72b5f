import { posix } from "node:path";
import { uniqueBy } from "../../base/collections.ts";
import type { DirectProof } from "../../ledger/records/candidate.ts";
import type { Hunk } from "../../base/text/diff.ts";
import { restoreLineEnds } from "../../skills/line-ends.ts";
import { isProse, type EditToProve, type FileDiff } from "./edit.ts";
import { QUOTE_CHARACTERS } from "./result.ts";
import type { Outcome, Run } from "./run-command.ts";

/** Each costs a sandbox. */
const MAX_HUNKS = 10;
/** No shell, language or data format takes a file that starts with this. */
const SYNTAX_ERROR = "]) ";
const COMMENT_MARKS: [RegExp, string][] = [
  [/^(?:|\.(?:(?:ba|z)?sh|py|rb|pl|ps1|r|ya?ml|toml))$/i, "#"],
  [/^\.(?:[cm]?[jt]s|[jt]sx)$/i, "//"],
];
/** The sandbox notices a missing program, but not a missing package or a program that is called by its path. */
const MISSING = /ModuleNotFoundError|Cannot find (?:module|package) '[^./]/;
const NOT_FOUND = 127;

/** One file in another version, with which the command must end as given. */
interface Control {
  diff: FileDiff;
  text: string;
  succeeds: boolean;
  otherwise: string;
}

/** A command fails on the scripts as they were and succeeds on the edited ones, by running them, and needs each change. */
export async function proveByCommand({ diffs }: EditToProve, command: string, run: Run): Promise<DirectProof | null> {
  // A command can show only that prose has some words in it.
  if (diffs.some((diff) => diff.kind !== "script" || isProse(diff))) return null;
  const result = (verdict: DirectProof["verdict"], reason: string, shown?: Outcome): DirectProof => ({
    kind: "command",
    verdict,
    reason,
    quote: shown?.output.slice(-QUOTE_CHARACTERS) ?? null,
  });
  const keyOf = ({ before, after }: FileDiff) => JSON.stringify([before, after]);
  const distinct = uniqueBy(diffs, keyOf);
  if (distinct.flatMap(({ hunks }) => hunks).length > MAX_HUNKS)
    return result("inconclusive", `The edit changes over ${MAX_HUNKS} places, too many to try one by one.`);
  const runEdited = (control?: Control) =>
    run(command, (path) => {
      const diff = diffs.find((each) => each.path === path);
      return diff && control && keyOf(diff) === keyOf(control.diff) ? control.text : diff?.after;
    });

  const before = await run(command, () => undefined);
  if (before.obstacle) return result("inconclusive", before.obstacle);
  const after = await runEdited();
  if (after.obstacle) return result("inconclusive", after.obstacle);
  if (after.exitCode !== 0) {
    if (after.exitCode === NOT_FOUND || MISSING.test(after.output))
      return result("inconclusive", "The command needs something that the sandbox does not have.", after);
    return result("failed", `The command fails after the edit, with exit code ${after.exitCode}: ${command}`, after);
  }
  if (before.exitCode === 0) return result("inconclusive", `The command succeeds before the edit too: ${command}`);
  for (const control of distinct.flatMap(controlsFor)) {
    const { exitCode, obstacle } = await runEdited(control);
    if (obstacle) return result("inconclusive", obstacle);
    if ((exitCode === 0) !== control.succeeds) return result("inconclusive", control.otherwise);
  }
  const reason = `The command fails before the edit, succeeds after it, and needs every change: ${command}`;
  return result("passed", reason, before);
}

/** The proposer wrote the command, which might only look for the new text, or try a part of the edit. */
function controlsFor(diff: FileDiff): Control[] {
  const { path, hunks } = diff;
  const [before, after] = [diff.before ?? "", diff.after ?? ""];
  const otherwise = `The command looks at the text of ${path}, rather than at what it does.`;
  const controls: Control[] = [{ diff, text: SYNTAX_ERROR + after, succeeds: false, otherwise }];
  const mark = COMMENT_MARKS.find(([extension]) => extension.test(posix.extname(path)))?.[1];
  if (mark) {
    const commented = (lines: FileDiff["added"]) => lines.map(({ text }) => `\n${mark} ${text}`).join("");
    controls.push(
      { diff, text: before + commented(diff.added), succeeds: false, otherwise },
      { diff, text: `${after}\n${mark}${commented(diff.removed)}`, succeeds: true, otherwise },
    );
  }
  const needless = (line: number) =>
    `The command succeeds without the change at ${path}:${line}, so that is not proven.`;
  if (hunks.length === 0) return [...controls, { diff, text: before, succeeds: false, otherwise: needless(1) }];
  return [
    ...controls,
    ...hunks.map((hunk) => ({ diff, text: without(diff, hunk), succeeds: false, otherwise: needless(hunk.after + 1) })),
  ];
}

function without({ old, fresh, after }: FileDiff, hunk: Hunk): string {
  const lines = fresh.toSpliced(hunk.after, hunk.added, ...old.slice(hunk.before, hunk.before + hunk.removed));
  return restoreLineEnds(after ?? "", lines.join("\n") + (after?.endsWith("\n") ? "\n" : ""));
}
