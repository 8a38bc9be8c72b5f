import { SkillmendError } from "../../base/errors.ts";
import { describeSpend } from "../../base/spend.ts";
import { counted } from "../../base/text/markdown.ts";
import type { Case } from "../../evaluation/cases/case.ts";
import { loadCases } from "../../evaluation/cases/load.ts";
import { compareChange } from "../../evaluation/compare.ts";
import type { Version } from "../../evaluation/context.ts";
import { hashCase } from "../../evaluation/ensure-run.ts";
import { describeExample } from "../../evaluation/report/example.ts";
import { renderRunsPage, type PageSection } from "../../evaluation/report/runs-page.ts";
import type { CaseResult } from "../../evaluation/results.ts";
import { RunStore } from "../../evaluation/run-store.ts";
import { git } from "../../git/command.ts";
import type { Repository } from "../../git/repository.ts";
import { describeTallies } from "../../plan/render/results.ts";
import { findSkills } from "../../skills/catalog.ts";
import { maskRun, openContext, openWorkingTree, printEstimate } from "../case-runs.ts";
import { writeReport } from "../report-file.ts";
import type { Globals } from "../session.ts";
import { paint, print, printJson, printProgress, printable } from "../terminal.ts";

interface Options extends Globals {
  base?: string;
  html?: string;
}

const COLOURS = { better: "green", same: "green", worse: "red", unclear: "yellow", error: "red" } as const;
/** On a suite whose cases do not vary. */
const RUNS_PER_CASE = 4;
const CASES_LISTED = 10;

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
  const removed = wanted.length > 0 ? [] : [...findSkills(tree).keys()].filter((path) => !findSkills(files).has(path));
  for (const path of removed) printProgress(`${path} was removed, so it is not compared.`);
  const context = await openContext(config.cases);
  writeReport(options.html);
  await printEstimate(context, suites, RUNS_PER_CASE, ", and several times that if cases are flaky");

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
    const shown = example && { ...example, before: await maskRun(example.before), after: await maskRun(example.after) };
    if (before) found.reason += await describeChangedCases(before, cases, config.cases, name);
    comparisons.push({ skill, ...found, example: shown });
    sections.push({
      skill,
      result: found.reason,
      columns: { before: before ? name : "Without the skill", after: "Working tree" },
      runs: await Promise.all(runs.all.map(async (kept) => ({ ...kept, run: await maskRun(kept.run) }))),
      notRun: found.not_run,
    });
  }

  process.exitCode = comparisons.some(({ result }) => result === "worse" || result === "error") ? 1 : 0;
  writeReport(options.html, () => renderRunsPage(`skillmend compare: the working tree against ${name}`, sections));
  if (options.json) return printJson({ comparisons });
  for (const { skill, result, reason, example, not_run, cases } of comparisons) {
    const worstFirst = cases.filter(gainOf).sort((a, b) => gainOf(a) - gainOf(b));
    const lines = [
      reason,
      ...worstFirst.slice(0, CASES_LISTED).map((one) => `- ${describeTallies(one)}`),
      ...(example && result !== "same" ? ["", ...describeExample(example)] : []),
      ...not_run.map((line) => `Not run: ${line}`),
    ];
    const heading = `${paint(COLOURS[result], result)}  ${paint("bold", skill)}`;
    print(heading, printable(lines.join("\n").replace(/^(?=.)/gm, "  ")), "");
  }
  if (comparisons.length > 0) print(`It took ${describeSpend(context.budget.spent)}.`);
  else print(`No ${removed.length > 0 ? "other " : ""}skill differs from ${printable(name)}.`);
}

function gainOf({ before, after }: CaseResult): number {
  return after.passes / after.runs - before.passes / before.runs || 0;
}

/** The working tree's cases judge, so a reader must know which of them the change took away. It starts with a space. */
async function describeChangedCases({ files, skill }: Version, cases: Case[], globs: string[], base: string) {
  const present = new Set(cases.map(hashCase));
  const earlier = await loadCases(files, skill, globs);
  const gone = earlier.cases.flatMap((each) => (present.has(hashCase(each)) ? [] : each.id));
  const named = gone.slice(0, CASES_LISTED).join(", ");
  return gone.length > 0 ? ` Removed or changed since ${base}: ${counted(gone.length, "case")} (${named}).` : "";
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
