// How often the verdict rule passes an edit when runs are noisy, and how many runs it spends.
// Usage: npm run bench:gate -- [least edits a cell] [seed] [slim, for that table alone]
import { testComparison, testRegression } from "../src/evaluation/verdict/decide.ts";
import { applies, measureCell, randomFor, TARGETS, type Cell, type Target } from "./gate-cells.ts";
import { BASELINE_RULES } from "./gate-rules.ts";
import { CONDITIONS, drive, simulate, SUPPLIES, type Setting, type Simulation } from "./gate-simulation.ts";
import { SLIMMING_SETTINGS, SLIMMING_WORLDS, measureSlimming } from "./gate-slimming.ts";
import { SUITES, WORLDS, type World } from "./gate-worlds.ts";
import { section } from "./markdown.ts";

const TARGET_SIZE = 20;
const MOST_RUNS = { mean: 50, goodOnMature: 60 };
const SLIMMING_TARGETS = { broken: { bound: "at most", limit: 0.05 }, harmless: { bound: "at least", limit: 0.85 } };
/** Three cases cannot rule out luck, so no rule that holds useless edits to their target can pass good ones here. */
const TOO_FEW = "fixed, 3 aimed";

const [edits = 150, seed = 1] = process.argv.slice(2, 4).map(Number);
if (![edits, seed].every((each) => Number.isInteger(each) && each > 0)) {
  console.error(
    `The edits a cell and the seed must be positive whole numbers, not "${process.argv.slice(2).join(" ")}".`,
  );
  process.exit(2);
}

const supplies = Object.keys(SUPPLIES) as Setting["supply"][];
const suites = Object.keys(SUITES) as Setting["suite"][];
const percent = (share: number) => `${(100 * share).toFixed(1)}%`;
const mean = (values: number[]) => values.reduce((sum, each) => sum + each, 0) / values.length;
const worldNamed = (name: string) => WORLDS.find((world) => world.name === name)!;

function print(...table: Parameters<typeof section>): void {
  console.log(`\n${section(...table)}`);
}

function measure(size: number, supply: Setting["supply"]): Cell[] {
  return suites.flatMap((suite) =>
    CONDITIONS.filter((condition) => size === TARGET_SIZE || condition === "drift").flatMap((condition) =>
      // A broad world has no drafts and draws its own cases, so once is enough.
      WORLDS.filter(({ broad }) => !broad || (supply === "fixed, 12 aimed" && suite === "young"))
        .filter(({ copies }) => !copies || supply === "drafted")
        .map((world) => measureCell(world, { size, supply, suite, condition }, seed, edits)),
    ),
  );
}

function worstOf(target: Target, cells: Cell[]): Cell {
  const sign = target.bound === "at most" ? 1 : -1;
  const held = cells.filter(({ world }) => applies(target, world));
  return held.reduce((a, b) => (sign * b[target.figure] > sign * a[target.figure] ? b : a));
}

function judge(met: boolean): string {
  if (!met) process.exitCode = 1;
  return met ? "yes" : "**no**";
}

function checkTarget(target: Target, cells: Cell[]): string[] {
  const { name, figure, bound, limit } = target;
  const worst = worstOf(target, cells);
  const share = worst[figure];
  const error = 1.96 * Math.sqrt((share * (1 - share)) / worst.edits);
  const tooFew = mean(cells.filter(({ world }) => applies(target, world)).map((cell) => cell.tooFew));
  return [
    `${name} ${bound} ${100 * limit}%`,
    `${percent(share)} ± ${percent(error)}`,
    `${worst.world.name}; ${worst.suite}; ${worst.condition}`,
    worst.supply === TOO_FEW && bound === "at least"
      ? `impossible; ${percent(tooFew)} end as \`too_few\``
      : judge(bound === "at most" ? share <= limit : share >= limit),
  ];
}

function checkRuns(name: string, limit: number, cells: Cell[]): string[] {
  const placeOf = ({ suite, condition }: Cell) => `${suite}; ${condition}`;
  const means = [...new Set(cells.map(placeOf))].map((place) => {
    return { place, runs: mean(cells.filter((cell) => placeOf(cell) === place).map((cell) => cell.runs)) };
  });
  const [best, worst] = [means.sort((a, b) => a.runs - b.runs)[0]!, means.at(-1)!];
  const found = `${worst.runs.toFixed(0)} (best ${best.runs.toFixed(0)})`;
  return [`${name} at most ${limit} runs`, found, worst.place, judge(worst.runs <= limit)];
}

function printTargets(supply: string, cells: Cell[]): void {
  const good = cells.filter(({ world, suite }) => world.name === "good" && suite === "mature");
  const method = "The worst cell of each kind, with its 95% interval. The mean of runs is over the worlds.";
  print(
    `${TARGET_SIZE} cases, ${supply}`,
    method,
    ["Target", "Worst", "Where", "Met"],
    [
      ...TARGETS.map((target) => checkTarget(target, cells)),
      checkRuns(
        "The mean is",
        MOST_RUNS.mean,
        cells.filter(({ world }) => !world.beyondClaims),
      ),
      checkRuns("A good edit on a mature suite takes", MOST_RUNS.goodOnMature, good),
    ],
  );
}

function printWorlds(cells: Cell[]): void {
  const columns = [
    ["mature", "history"],
    ["mature", "drift"],
    ["young", "history"],
    ["young", "drift"],
  ];
  const rows = WORLDS.filter(({ broad }) => !broad).map((world) => {
    const row = columns.map(([suite, condition]) => {
      return cells.find((cell) => cell.world === world && cell.suite === suite && cell.condition === condition)!;
    });
    const shares = row.map((cell) => `${percent(cell.passed)} (${cell.runs.toFixed(0)})`);
    const meanOf = (key: "vetoed" | "drafts" | "batches") => mean(row.map((cell) => cell[key]));
    return [
      world.name,
      ...shares,
      percent(meanOf("vetoed")),
      meanOf("drafts").toFixed(1),
      meanOf("batches").toFixed(0),
    ];
  });
  const header = ["World", ...columns.map((column) => column.join(", ")), "Vetoed", "Drafts", "Batches"];
  print("Each world, drafted", "Share passed (mean runs), and the mean requests for drafts and runs.", header, rows);
}

function printSizes(): void {
  const sizes = [5, 50].flatMap((size) =>
    supplies.filter((supply) => SUPPLIES[supply] < size && supply !== TOO_FEW).map((supply) => measure(size, supply)),
  );
  print(
    "5 and 50 cases",
    "The worst cell of each kind, with drift.",
    ["", ...sizes.map(([cell]) => `${cell!.size}, ${cell!.supply}`)],
    [
      ...TARGETS.map((target) => [
        target.name,
        ...sizes.map((cells) => percent(worstOf(target, cells)[target.figure])),
      ]),
      ["Mean runs", ...sizes.map((cells) => mean(cells.map((cell) => cell.runs)).toFixed(0))],
    ],
  );
}

/** The share of simulations in which `holds` is true, with their mean runs. */
function renderShare(world: World, setting: Setting, holds: (simulation: Simulation) => boolean): string {
  const random = randomFor(seed, [world.name, setting.suite].join());
  const simulations = Array.from({ length: 5 * edits }, () => simulate(world, setting, random));
  const share = mean(simulations.map((each) => Number(holds(each))));
  return `${percent(share)} (${mean(simulations.map((each) => each.spent.runs)).toFixed(0)})`;
}

function printOtherTests(): void {
  const harmless: World = { name: "harmless", kind: "useless", aimed: () => [0.99, 0.99] };
  const harms = ["one case breaks", "one case turns flaky", "all sag by a fifth"].map(worldNamed);
  const worlds = [harmless, ...harms.map((world) => ({ ...world, aimed: harmless.aimed }))];
  const tests: Record<string, (simulation: Simulation) => boolean> = {
    "The watch fails": (each) => drive(testRegression(each.cases), each).verdict === "failed",
    "A comparison says `worse`": (each) => drive(testComparison(each.cases), each).result === "worse",
    "A comparison says `same`": (each) => drive(testComparison(each.cases), each).result === "same",
  };
  const rows = Object.entries(tests).flatMap(([name, holds]) =>
    (["mature", "young"] as const).map((suite) => {
      const setting: Setting = { size: TARGET_SIZE, supply: TOO_FEW, suite, condition: "history" };
      return [name, suite, ...worlds.map((world) => renderShare(world, setting, holds))];
    }),
  );
  const header = ["Outcome", "Suite", ...worlds.map((world) => world.name)];
  print("The watch and comparisons", "Share (mean runs) at 20 cases, for edits with no gain.", header, rows);
}

function printBaselines(cells: Cell[]): void {
  const worlds = ["useless, flaky", "one case breaks", "one case turns flaky", "all sag by a fifth", "good", "modest"];
  const setting: Setting = { size: TARGET_SIZE, supply: "fixed, 12 aimed", suite: "young", condition: "history" };
  const ours = cells.filter(({ suite, condition }) => suite === setting.suite && condition === setting.condition);
  const method =
    "Share passed (mean runs) on a young, fixed suite with 12 of 20 cases aimed. Only skillmend faces a retry.";
  print(
    "Beside fixed rules",
    method,
    ["Rule", ...worlds],
    [
      ...Object.entries(BASELINE_RULES).map(([name, rule]) => [
        name,
        ...worlds.map((world) => renderShare(worldNamed(world), setting, rule)),
      ]),
      [
        "skillmend",
        ...worlds
          .map((name) => ours.find(({ world }) => world.name === name)!)
          .map((cell) => `${percent(cell.passed)} (${cell.runs.toFixed(0)})`),
      ],
    ],
  );
}

function printGrowth(): void {
  const sizes = [20, 100, 500];
  const rows = (["mature", "young"] as const).map((suite) => [
    suite,
    ...sizes.map((size) => {
      const cell = measureCell(
        worldNamed("good"),
        { size, supply: "drafted", suite, condition: "history" },
        seed,
        edits,
        false,
      );
      return `${percent(cell.passed)} (${(cell.runs / size).toFixed(1)})`;
    }),
  ]);
  print("Large suites", "Good edits passed (runs for each case).", ["Suite", ...sizes.map(String)], rows);
}

function printSlimming(): void {
  const rows = SLIMMING_WORLDS.flatMap((world) => {
    // The cases that cover no cut have little bearing on whether a break is missed.
    const settings = SLIMMING_SETTINGS.filter(({ others }) => !world.fallsTo || others === 4);
    const { bound, limit } = world.fallsTo ? SLIMMING_TARGETS.broken : SLIMMING_TARGETS.harmless;
    const sign = bound === "at most" ? 1 : -1;
    const cells = settings.map((setting) => measureSlimming(world, setting, seed, edits));
    const runs = cells.map((cell) => cell.runs);
    const figures = world.fallsTo ? (["first"] as const) : (["first", "whole"] as const);
    return figures.map((figure) => {
      // The worst of many small cells is mostly noise, so the likeliest few are measured again, afresh.
      const likeliest = cells.toSorted((a, b) => sign * (b[figure] - a[figure])).slice(0, world.withinMargin ? 1 : 3);
      const [worst] = likeliest
        .map(({ setting }) => measureSlimming(world, setting, seed + 1, 10 * edits))
        .sort((a, b) => sign * (b[figure] - a[figure]));
      const { cuts, others, suite, drift } = worst!.setting;
      const share = worst![figure];
      return [
        figure === "whole" ? "harmless, and no covered cut is put back" : world.name,
        `${percent(share)} ± ${percent(1.96 * Math.sqrt((share * (1 - share)) / (10 * edits)))}`,
        `cuts: ${cuts}; others: ${others}; ${suite}${drift ? "; drift" : ""}`,
        world.withinMargin ? "within the margin" : `${bound} ${100 * limit}%: ${judge(sign * share <= sign * limit)}`,
        percent(Math.min(...cells.filter(({ setting }) => setting.cuts > 1).map((cell) => cell.rest))),
        `${Math.min(...runs).toFixed(0)} to ${Math.max(...runs).toFixed(0)}`,
      ];
    });
  });
  const method =
    "How often a cut ends up proven, in the worst cell. Each cut has two cases, which pass at 0.95 before a fall.";
  print("Slimming", method, ["World", "Passes", "Where", "Met", "Other cuts pass, at worst", "Runs"], rows);
}

console.log(`Simulated with seed ${seed}: ${edits} edits a cell, and more where a figure is near its target.`);
printSlimming();
if (process.argv[4] === "slim") process.exit();
const measured = new Map(supplies.map((supply) => [supply, measure(TARGET_SIZE, supply)]));
for (const [supply, cells] of measured) printTargets(supply, cells);
printWorlds(measured.get("drafted")!);
printSizes();
printGrowth();
printOtherTests();
printBaselines(measured.get("fixed, 12 aimed")!);
