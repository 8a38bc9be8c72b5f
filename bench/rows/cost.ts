import assert from "node:assert/strict";
import { cp, rm } from "node:fs/promises";
import { draftIssues, fileIssues } from "../../src/cli/filing.ts";
import { commandBy } from "../../src/cli/session.ts";
import { drive } from "../../src/engine/drive.ts";
import { improve } from "../../src/engine/improve.ts";
import type { PassResult } from "../../src/engine/pass.ts";
import { openLocalProject, type Project } from "../../src/engine/project.ts";
import { readOperator } from "../../src/engine/projects/operator.ts";
import { readCandidates } from "../../src/ledger/candidates.ts";
import { MIGRATION } from "../../test/support/script.ts";
import type { Script } from "../../test/support/scripted-model.ts";
import type { Rates } from "../gate-worlds.ts";
import { noisyScript, writeNoisySkill, type Suite } from "../inputs/noisy-skill.ts";
import { figure, outcome, section } from "../markdown.ts";
import { scratch } from "../measure.ts";
import { billedFor, fetchFromStandIn, standInFor, totalOf } from "../providers/stand-in.ts";
import { WIRES, type Provider } from "../providers/wires.ts";

const PROVIDERS = Object.keys(WIRES) as Provider[];
const EDITS = { useless: [0.6, 0.6], good: [0.1, 0.9], modest: [0.6, 0.9] } satisfies Record<string, Rates>;
const TRIES = { useless: 200, good: 20, modest: 200 };
/** The pass rate of the cases that a fault does not show in. */
const STEADY = 0.97;
const percent = (share: number) => `${Math.round(100 * share)}%`;

type Start = (project: Project) => Promise<PassResult>;
const byImprove: Start = async (project) => (await improve(project, "release-notes", 3)).pass;
const byReport: Start = async (project) => {
  const texts = [{ source: "-", text: `# ${MIGRATION.title}\n\n${MIGRATION.body}` }];
  const issues = await fileIssues(project, await draftIssues(project, ".", texts, "bench"));
  return drive(project, { commands: issues.map(({ number }) => commandBy("bench", "propose", { thread: number })) });
};

/** The product in this process, under its defaults, on a copy of the repository and with an empty cache. */
async function tryOnce(original: string, provider: Provider, script: Script, ...starts: Start[]) {
  const folder = scratch();
  await cp(original, folder, { recursive: true });
  const { model, calls } = standInFor(provider, script);
  const operator = { ...(await readOperator({ SKILLMEND_SANDBOX: "virtual" })), model };
  const project = await openLocalProject(folder, { operator, now: () => new Date(), onProgress: () => undefined });
  let pass: PassResult | undefined;
  for (const start of starts) pass = await start(project);
  assert.deepEqual([...pass!.stalled.values()], []);
  const views = await readCandidates(pass!.ledger, pass!.ledger.subjects("states"));
  await rm(folder, { recursive: true });
  const evaluations = views.flatMap(({ evaluation }) => evaluation ?? []);
  return { calls, evaluations, isAccepted: evaluations.some(({ verdict }) => verdict === "passed") };
}

async function repeat(count: number, original: string, provider: Provider, rates: Rates, start: Start) {
  const tries = [];
  for (let seed = 1; seed <= count; seed++)
    tries.push(await tryOnce(original, provider, noisyScript(rates, seed), start));
  const accepted = tries.filter(({ isAccepted }) => isAccepted).length;
  return { accepted, calls: tries.flatMap(({ calls }) => calls) };
}

/** These count tokens and runs, so other work on the machine does not move them. */
export const COST_ROWS = Object.fromEntries(
  Object.entries({ caching, billed, acceptance, unopened, suites: largeSuites }).map(([name, measure]) => [
    name,
    async () => {
      const { fetch } = globalThis;
      globalThis.fetch = fetchFromStandIn;
      return measure().finally(() => (globalThis.fetch = fetch));
    },
  ]),
);

async function caching(): Promise<string> {
  const suites: [string, Suite][] = [
    ["7 KB, text", { cases: 20 }],
    ["7 KB, workspace", { cases: 20, inWorkspace: true }],
    ["20 KB, text", { cases: 20, length: 3 }],
    ["20 KB, workspace", { cases: 20, length: 3, inWorkspace: true }],
  ];
  const rows = [];
  for (const [name, suite] of suites) {
    const [folder, row] = [await writeNoisySkill(suite), [name]];
    for (const provider of PROVIDERS) {
      const { calls, isAccepted } = await tryOnce(folder, provider, noisyScript([0, 1], 1, suite, 1), byReport);
      assert(isAccepted);
      const evaluating = calls.filter(({ role }) => role !== "proposer" && role !== "critic");
      const share = totalOf(evaluating, "read") / totalOf(evaluating, "input");
      row.push(outcome(percent(share), share >= 0.8));
    }
    rows.push(row);
  }
  return section(
    "Input tokens that can be read from the cache",
    `Of the agent, the judge and the examiner, from a report to a verdict on 20 cases and the drafts. The target is 80%.
    A workspace case takes five commands and a rubric.`,
    ["Skill and cases", ...PROVIDERS],
    rows,
  );
}

async function billed(): Promise<string> {
  const [folder, rows] = [await writeNoisySkill({ cases: 10 }), []] as [string, string[][]];
  for (const [name, start] of Object.entries({ "`improve`": byImprove, "From a report": byReport })) {
    for (const provider of PROVIDERS) {
      const { accepted, calls } = await repeat(TRIES.good, folder, provider, EDITS.good, start);
      const all = totalOf(calls, "input") + totalOf(calls, "output");
      const totals = [calls.length, all, billedFor(calls), billedFor(calls, 0.25)];
      rows.push([name, provider, ...totals.map((total) => figure(total / accepted))]);
    }
  }
  return section(
    "Tokens for one accepted good edit",
    `One skill of 7 KB and ten text cases, whose pass rate goes from 0.1 to 0.9; means of ${TRIES.good} tries. Billed counts
    a cached token as a tenth. The last column adds the quarter that Anthropic and OpenAI charge for writing to the cache.`,
    ["Through", "Provider", "Calls", "Tokens", "Billed", "With writes"],
    rows,
  );
}

async function acceptance(): Promise<string> {
  const [folder, rows] = [await writeNoisySkill({ cases: 10 }), []] as [string, string[][]];
  for (const name of Object.keys(EDITS) as (keyof typeof EDITS)[]) {
    const [rates, tries] = [EDITS[name], TRIES[name]];
    const { accepted, calls } = await repeat(tries, folder, "Anthropic", rates, byImprove);
    const share = accepted / tries;
    const target = name === "useless" ? outcome("at most 5%", share <= 0.05) : outcome("at least 90%", share >= 0.9);
    const costs = [calls.length, billedFor(calls)].map((total) => figure(total / tries));
    rows.push([`${name}, ${rates.join(" → ")}`, `${accepted} of ${tries}`, target, ...costs]);
  }
  return section(
    "What `improve` accepts",
    "The same skill and cases, under Anthropic's rules. A try counts as accepted if any edit of its three rounds passes.",
    ["Edit", "Accepted", "Target", "Calls a try", "Billed tokens a try"],
    rows,
  );
}

async function unopened(): Promise<string> {
  const suite = { cases: 40, inReference: true };
  const folder = await writeNoisySkill(suite);
  const again: Start = async (project) => {
    const { ledger } = await drive(project, {});
    const commands = ledger
      .subjects("states")
      .map((candidate) => commandBy("bench", "evaluate", { candidate, fresh: true }));
    return drive(project, { commands });
  };
  const rows = [];
  for (const [name, starts] of Object.entries({ "With no recorded runs": [byReport], Again: [byReport, again] })) {
    const { evaluations } = await tryOnce(folder, "Anthropic", noisyScript([0, 1], 1, suite, STEADY), ...starts);
    const { verdict, cases } = evaluations[0]!;
    const others = cases.filter(({ id }) => /^case-\d*[1-9]$/.test(id));
    const runs = others.reduce((sum, { before, after }) => sum + before.runs + after.runs, 0);
    rows.push([name, verdict, `${runs} on ${others.length} cases`]);
  }
  return section(
    "Cases that never open the edited file",
    "An edit to a reference, which 4 of 40 cases read.",
    ["Evaluation", "Verdict", "Runs of the others"],
    rows,
  );
}

async function largeSuites(): Promise<string> {
  const rows = [];
  for (const suite of [{ cases: 300 }, { cases: 300, inWorkspace: true }, { cases: 500 }]) {
    const script = noisyScript([0, 1], 1, suite, STEADY);
    const { calls, evaluations } = await tryOnce(await writeNoisySkill(suite), "Anthropic", script, byReport);
    const { verdict, runs, capped_at } = evaluations[0]!;
    const name = `${suite.cases} ${suite.inWorkspace ? "workspace" : "text"} cases`;
    rows.push([name, outcome(verdict, !capped_at), ...[runs, calls.length, billedFor(calls)].map(figure)]);
  }
  return section(
    "A large suite under the default caps",
    `A good edit from a report, under Anthropic's rules. Each of the suite's cases passes ${percent(STEADY)} of its runs.`,
    ["Suite", "Verdict", "Runs", "Calls", "Billed tokens"],
    rows,
  );
}
