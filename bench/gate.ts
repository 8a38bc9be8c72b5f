// How often each gate rule passes an edit when runs are noisy, and how many runs it spends.
// Usage: npm run bench:gate -- [repetitions]
import { BASELINE_RULES, skillmend, type Rule } from "./gate-rules.ts";
import { seededRandom, TARGET_WORLDS, UNTUNED_WORLDS, withCriticalCase, type World } from "./gate-worlds.ts";

const SIZES = [5, 10, 20, 50];
const SHARE_TARGETS = { useless: { atMost: 0.05 }, harmful: { atMost: 0.03 }, good: { atLeast: 0.9 } };
const RUNS_TARGET = { size: 20, atMost: 50 };

interface Cell {
  world: World;
  size: number;
  share: number;
  runs: number;
}

const repetitions = Number(process.argv[2] ?? 2000);
if (!Number.isInteger(repetitions) || repetitions < 1) {
  console.error(`Repetitions must be a positive whole number, not "${process.argv[2]}".`);
  process.exit(2);
}

function simulate(rule: Rule, world: World, size: number): Cell {
  // A stream for each cell, so that adding a world or a rule changes no other figure.
  const random = seededRandom(size);
  let [passes, runs] = [0, 0];
  for (let turn = 0; turn < repetitions; turn++) {
    const passed = rule(world.draw(size, random), (simulated, arm) => {
      runs++;
      return random() < simulated[arm];
    });
    if (passed) passes++;
  }
  return { world, size, share: passes / repetitions, runs: runs / repetitions };
}

function percent(share: number): string {
  return `${(100 * share).toFixed(1)}%`;
}

function meanRuns(cells: Cell[]): number {
  return cells.reduce((sum, cell) => sum + cell.runs, 0) / cells.length;
}

function printTable(title: string, header: string[], rows: string[][]): void {
  const lines = [header, header.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |`);
  console.log(`\n## ${title}\n\n${lines.join("\n")}`);
}

/** Prints each rule's results in these worlds, and returns skillmend's. */
function compareRules(title: string, worlds: World[], others: Record<string, Rule>): Cell[] {
  const rows = SIZES.flatMap((size) =>
    Object.entries({ ...others, skillmend }).map(([name, rule]) => {
      return { size, name, rule, cells: worlds.map((world) => simulate(rule, world, size)) };
    }),
  );
  printTable(
    title,
    ["Cases", "Rule", ...worlds.map((world) => world.name), "Mean runs"],
    rows.map(({ size, name, cells }) => [
      String(size),
      name,
      ...cells.map((cell) => `${percent(cell.share)} (${cell.runs.toFixed(0)})`),
      meanRuns(cells).toFixed(1),
    ]),
  );
  return rows.filter((row) => row.rule === skillmend).flatMap((row) => row.cells);
}

function checkTargets(cells: Cell[]): { target: string; found: string; met: boolean }[] {
  const shares = Object.entries(SHARE_TARGETS).map(([edit, bound]) => {
    const [sign, limit, words] = "atMost" in bound ? [1, bound.atMost, "at most"] : [-1, bound.atLeast, "at least"];
    const ofEdit = cells.filter((cell) => cell.world.edit === edit);
    const { share, world, size } = ofEdit.reduce((a, b) => (sign * b.share > sign * a.share ? b : a));
    const error = 1.96 * Math.sqrt((share * (1 - share)) / repetitions);
    return {
      target: `${edit} edits pass ${words} ${percent(limit)}`,
      found: `${percent(share)} ± ${percent(error)} (${world.name}; ${size} cases)`,
      met: sign * share <= sign * limit,
    };
  });
  const { size, atMost } = RUNS_TARGET;
  const runs = meanRuns(cells.filter((cell) => cell.size === size));
  return [
    ...shares,
    { target: `at most ${atMost} runs at ${size} cases`, found: runs.toFixed(1), met: runs <= atMost },
  ];
}

console.log(`# Gate rules\n\nSimulated, ${repetitions} edits a cell. Each cell: share passed (mean runs).`);
const suites = {
  "no critical case": compareRules("Six worlds", TARGET_WORLDS, BASELINE_RULES),
  "one critical case": compareRules("Six worlds, one critical case", TARGET_WORLDS.map(withCriticalCase), {}),
};
compareRules("Two worlds added after tuning", UNTUNED_WORLDS, BASELINE_RULES);

const checks = Object.entries(suites).flatMap(([suite, cells]) =>
  checkTargets(cells).map((check) => ({ suite, ...check })),
);
printTable(
  "Targets in the six worlds",
  ["Suite", "Target", "Worst result, with 95% interval", "Met"],
  checks.map(({ suite, target, found, met }) => [suite, target, found, met ? "yes" : "**no**"]),
);
if (checks.some((check) => !check.met)) process.exitCode = 1;
