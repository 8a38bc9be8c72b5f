// Times the built product beside baselines, and prints Markdown for docs/benchmarks.md.
// Usage: npm run bench -- [ROW...]
import { availableParallelism, cpus, loadavg, totalmem, type } from "node:os";
import { figure } from "./markdown.ts";
import { git, timed } from "./measure.ts";
import { candidates } from "./rows/candidates.ts";
import { COST_ROWS } from "./rows/cost.ts";
import { features } from "./rows/features.ts";
import { growth } from "./rows/growth.ts";
import { harvest } from "./rows/harvest.ts";
import { ledger } from "./rows/ledger.ts";
import { peers } from "./rows/peers.ts";
import { requests } from "./rows/requests.ts";
import { routing } from "./rows/routing.ts";
import { startup } from "./rows/startup.ts";
import { ten } from "./rows/ten.ts";
import { webhooks } from "./rows/webhooks.ts";

const ROWS = new Map(
  Object.entries({
    ten,
    startup,
    requests,
    webhooks,
    ledger,
    candidates,
    routing,
    growth,
    harvest,
    features,
    ...COST_ROWS,
    peers,
  }),
);

const names = process.argv.slice(2);
const unknown = names.find((name) => !ROWS.has(name));
if (unknown !== undefined) {
  console.error(`There is no row "${unknown}". Choose from: ${[...ROWS.keys()].join(", ")}.`);
  process.exit(2);
}

const machine = `${availableParallelism()} cores of ${cpus()[0]?.model.trim()}, ${figure(totalmem() / 2 ** 30)} GiB`;
const tools = `${type()}, Node ${process.versions.node}, ${(await git(".", "--version")).trim()}`;
console.log(`Measured on ${machine}, ${tools}. Load average at the start: ${loadavg()[0]?.toFixed(1)}.`);

for (const [name, measure] of ROWS) {
  if (names.length > 0 && !names.includes(name)) continue;
  const { ms, result } = await timed(measure);
  console.log(`\n${result}`);
  console.error(`${name} took ${figure(ms / 1000)} s`);
}
