import { SkillmendError } from "../../base/errors.ts";
import { describeSpend } from "../../base/spend.ts";
import { counted } from "../../base/text/markdown.ts";
import { loadCases } from "../../evaluation/cases/load.ts";
import type { EvaluationContext } from "../../evaluation/context.ts";
import { renderJUnit } from "../../evaluation/report/junit.ts";
import { renderRunsPage, type PageSection } from "../../evaluation/report/runs-page.ts";
import { brief, decidingChecks, requestOf, summariseRun } from "../../evaluation/report/steps.ts";
import { countPassed, type Run } from "../../evaluation/run-record.ts";
import { listCase, testSuites, type Suite, type TestedCase } from "../../evaluation/test-suite.ts";
import { maskRun, openContext, openWorkingTree, printEstimate } from "../case-runs.ts";
import { writeReport } from "../report-file.ts";
import type { Globals } from "../session.ts";
import { paint, print, printJson, printProgress, printable } from "../terminal.ts";

interface Options extends Globals {
  case?: string[];
  runs: number;
  baseline?: "none";
  list?: boolean;
  junit?: string;
  html?: string;
}

const COLOURS = { passed: "green", ready: "green", failed: "red", error: "red", not_run: "yellow" } as const;

/** Runs cases on the working tree. It writes nothing to git. */
export async function test(wanted: string[], options: Options): Promise<void> {
  const { suites, unread, caseGlobs, root } = await readSuites(wanted, options);
  for (const path of [options.junit, options.html]) writeReport(path);
  const { tested, spent } = options.list
    ? { tested: suites.flatMap(({ version, cases }) => cases.map((each) => listCase(version, each))), spent: "" }
    : await run({ ...(await openContext(caseGlobs)), hide: [root] }, suites, options);
  const cases = [...unread, ...(await Promise.all(tested.map(masked)))];

  process.exitCode = cases.every(({ status }) => status === "passed" || status === "ready") ? 0 : 1;
  writeReport(options.junit, () => renderJUnit(cases));
  writeReport(options.html, () => renderRunsPage("skillmend test", sectionsOf(cases, options)));
  if (options.json) return printJson({ cases });
  const shown = cases.filter(({ status }) => status !== "passed");
  print(...shown.map(renderCase), `${options.list ? "\n" : ""}${summarise(cases)}${spent}`);
}

async function readSuites(wanted: string[], options: Options) {
  const { files, skills, config } = await openWorkingTree(wanted, options);
  const loaded = await Promise.all(
    skills.map(async (skill) => ({ version: { files, skill }, ...(await loadCases(files, skill, config.cases)) })),
  );
  // A file that cannot be read stands for the cases that it holds.
  const unread = loaded.flatMap(({ version: { skill }, faults }) =>
    faults.flatMap(({ unreadable, file, line, message }): TestedCase[] => {
      const reason = `line ${line}: ${message}`;
      return unreadable ? [{ skill: skill.path, id: file, file, status: "not_run", reason, runs: [] }] : [];
    }),
  );
  const suites = loaded
    .map(({ version, cases }) => ({ version, cases: cases.filter(({ id }) => options.case?.includes(id) ?? true) }))
    .filter(({ cases }) => cases.length > 0);
  const unknown = options.case?.find((id) => !suites.some(({ cases }) => cases.some((each) => each.id === id)));
  if (unknown !== undefined)
    throw new SkillmendError("no_case", `There is no case ${unknown}.`, '"skillmend test --list" lists them.');
  if (suites.length + unread.length === 0 && !(options.list && options.json)) {
    const folder = skills.length === 1 ? skills[0]!.path : "<skill>";
    const remedy = `Write some in ${folder}/evals/basic.cases.yaml; docs/cases.md shows how.`;
    throw new SkillmendError("no_cases", "There are no cases to run.", remedy);
  }
  return { suites, unread: options.case ? [] : unread, caseGlobs: config.cases, root: files.root };
}

async function run(context: EvaluationContext, suites: Suite[], { runs, baseline }: Options) {
  const withBaseline = baseline === "none";
  await printEstimate(context, suites, runs * (withBaseline ? 2 : 1));
  const total = suites.reduce((sum, { cases }) => sum + cases.length, 0);
  let done = 0;
  const onCase = (one: TestedCase) => printProgress(`[${++done}/${total}] ${one.status.padEnd(7)} ${nameOf(one)}`);
  const tested = await testSuites(context, suites, { runs, withBaseline, onCase });
  const { spent } = context.budget;
  return { tested, spent: spent.calls > 0 ? ` It took ${describeSpend(spent)}.` : "" };
}

async function masked(one: TestedCase): Promise<TestedCase> {
  const mask = (runs: Run[]) => Promise.all(runs.map(maskRun));
  return { ...one, runs: await mask(one.runs), ...(one.baseline && { baseline: await mask(one.baseline) }) };
}

function nameOf({ skill, id, status, runs, baseline }: TestedCase): string {
  if (status === "not_run") return `${skill}: ${id}`;
  const tally = (some: Run[]) => `${countPassed(some)} of ${some.length}`;
  const notes = [
    (runs.length > 1 || baseline) && `${tally(runs)} passed`,
    baseline && `${tally(baseline)} without the skill`,
  ].filter(Boolean);
  return `${skill}: ${id}${notes.length > 0 ? ` (${notes.join("; ")})` : ""}`;
}

function renderCase(one: TestedCase): string {
  const heading = `${paint(COLOURS[one.status], one.status.padEnd(7))} ${printable(nameOf(one))}`;
  const failed = one.runs.find(({ passed, end }) => !passed && (one.status !== "failed" || end === "done"));
  const lines = [
    one.reason,
    failed?.events[0] &&
      `User: ${brief(requestOf(failed), 300)}\n${summariseRun(failed, { steps: 15, answer: 800 }).replace(/^/gm, "│ ")}`,
    ...(failed ? decidingChecks(failed).map(({ check, why }) => `✗ ${check} ${why}`) : []),
  ].filter(Boolean);
  return lines.length > 0 ? `${heading}\n${printable(lines.join("\n").replace(/^/gm, "  "))}\n` : heading;
}

function summarise(cases: TestedCase[]): string {
  const counts = Object.keys(COLOURS).flatMap((status) => {
    const { length } = cases.filter((one) => one.status === status);
    return length > 0 ? `${length} ${status === "error" ? "with an error" : status.replace("_", " ")}` : [];
  });
  const bare = cases.flatMap(({ status, baseline }) =>
    baseline && status !== "not_run" ? [baseline.length > 0 && baseline.every(({ passed }) => passed)] : [],
  );
  const without = bare.length > 0 ? ` Without the skill, ${bare.filter(Boolean).length} of ${bare.length} passed.` : "";
  return `${counted(cases.length, "case")}: ${counts.join(", ")}.${without}`;
}

function sectionsOf(cases: TestedCase[], { baseline }: Options): PageSection[] {
  return [...new Set(cases.map(({ skill }) => skill))].map((skill) => {
    const own = cases.filter((one) => one.skill === skill);
    const runsOf = (id: string, arm: "before" | "after", runs: Run[] = []) =>
      runs.filter(({ events }) => events.length > 0).map((one) => ({ id, arm, run: one }));
    return {
      skill,
      result: summarise(own),
      columns: { before: baseline && "Without the skill", after: "With the skill" },
      runs: own.flatMap(({ id, runs, baseline }) => [...runsOf(id, "before", baseline), ...runsOf(id, "after", runs)]),
      notRun: own.flatMap(({ id, reason }) => (reason ? `${id}: ${reason}` : [])),
    };
  });
}
