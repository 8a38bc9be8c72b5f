import { loadCases } from "../../evaluation/cases/load.ts";
import { compareChange } from "../../evaluation/compare.ts";
import type { Version } from "../../evaluation/context.ts";
import { RunStore } from "../../evaluation/run-store.ts";
import { git } from "../../git/command.ts";
import type { Repository } from "../../git/repository.ts";
import { describeExample } from "../../messages/example.ts";
import { renderRunsPage, type PageSection } from "../../messages/runs-page.ts";
import { SkillmendError } from "../../records/errors.ts";
import type { Run } from "../../records/run.ts";
import { findSkills } from "../../skills/catalog.ts";
import { redactRun } from "../../text/redact-run.ts";
import { maskCredentials } from "../../text/redact.ts";
import { describeSpend, openContext, openWorkingTree, printEstimate, writeReport } from "../case-runs.ts";
import type { Globals } from "../session.ts";
import { paint, print, printJson, printProgress, printable } from "../terminal.ts";

interface Options extends Globals {
  base?: string;
  html?: string;
}

const COLOURS = { better: "green", same: "green", worse: "red", unclear: "yellow", error: "red" } as const;
/** Each case about once on each version, and once more where they disagree. */
const RUNS_PER_CASE = 3;

/** Compares each changed skill of the working tree with a commit. It writes no branch. */
export async function compare(wanted: string[], options: Options): Promise<void> {
  const { repository, files, skills, config } = await openWorkingTree(wanted, options);
  const { name, commit } = await findBase(repository, files.root, options.base);
  const [tree, changed] = await Promise.all([repository.readTree(commit), listChanges(files.root, commit)]);
  const pairs = skills.flatMap((skill) => {
    const earlier = findSkills(tree).get(skill.path);
    const paths = [...skill.files, ...(earlier?.files ?? [])];
    // What a link leads to is compared once it is read.
    const mayDiffer = paths.some((path) => changed.has(path) || (changed.size > 0 && files.isSymlink(path)));
    const before: Version | null = earlier ? { files: tree, skill: earlier } : null;
    return mayDiffer || wanted.length > 0 ? { before, version: { files, skill } } : [];
  });
  const suites = await Promise.all(
    pairs.map(async (pair) => ({ ...pair, ...(await loadCases(files, pair.version.skill, config.cases)) })),
  );
  const context = await openContext(config.cases);
  writeReport(options.html);
  await printEstimate(context, suites, RUNS_PER_CASE);

  const mask = (run: Run) => redactRun(run, maskCredentials);
  const comparisons = [];
  const sections: PageSection[] = [];
  for (const { before, version, cases, faults } of suites) {
    const skill = version.skill.path;
    const runs = new RunStore();
    const unreadable = faults.flatMap(({ unreadable, file }) => (unreadable ? file : []));
    const onProgress = (message: string) => printProgress(`${skill}: ${message}`);
    const { verdict, supplied, identical, example, ...found } = await compareChange(
      { ...context, hide: [files.root], runs, onProgress },
      { before, after: version, cases, unreadable },
    );
    if (identical && wanted.length === 0) continue;
    const shown = example && { ...example, before: await mask(example.before), after: await mask(example.after) };
    comparisons.push({ skill, ...found, example: shown });
    sections.push({
      skill,
      result: found.reason,
      columns: { before: before ? name : "Without the skill", after: "Working tree" },
      runs: await Promise.all(runs.all.map(async (kept) => ({ ...kept, run: await mask(kept.run) }))),
      notRun: found.not_run,
    });
  }

  process.exitCode = comparisons.some(({ result }) => result === "worse" || result === "error") ? 1 : 0;
  writeReport(options.html, () => renderRunsPage(`skillmend compare: the working tree against ${name}`, sections));
  if (options.json) return printJson({ comparisons });
  for (const { skill, result, reason, example, not_run } of comparisons) {
    const lines = [
      reason,
      ...(example && result !== "same" ? ["", ...describeExample(example)] : []),
      ...not_run.map((line) => `Not run: ${line}`),
    ];
    print(
      `${paint(COLOURS[result], result)}  ${paint("bold", skill)}`,
      printable(lines.join("\n").replace(/^(?=.)/gm, "  ")),
      "",
    );
  }
  print(
    comparisons.length > 0
      ? `It took ${describeSpend(context.budget.spent)}.`
      : `No skill differs from ${printable(name)}.`,
  );
}

async function findBase(repository: Repository, root: string, given: string | undefined) {
  const name = given ?? repository.defaultAmong(await repository.readBranches());
  const commit = await git(root, ["rev-parse", "--verify", "--end-of-options", `${name}^{commit}`]).catch(() => "");
  if (!commit)
    throw new SkillmendError("no_base", `There is no commit ${name} to compare with.`, "Name one with --base.");
  return { name, commit: commit.trim() };
}

/** Git knows which differences are only the line ends of a checkout. */
async function listChanges(root: string, commit: string): Promise<Set<string>> {
  const listings = await Promise.all([
    git(root, ["--no-optional-locks", "diff", "--name-only", "--no-renames", "-z", commit, "--"]),
    git(root, ["ls-files", "-z", "--others", "--exclude-standard"]),
  ]);
  return new Set(listings.join("").split("\0").filter(Boolean));
}
