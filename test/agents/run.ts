// `npm run test:agents [-- --harvest] [PROGRAM…]`: the real agent programs, through the built CLI, against a scripted model.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { findProgram } from "../../src/evaluation/agents/executables.ts";
import { PROGRAM_NAMES } from "../../src/evaluation/agents/upstream.ts";

const { PATH } = process.env;
const asked = process.argv.slice(2).filter((word) => word !== "--harvest");
const scripts = process.argv.includes("--harvest") ? ["harvest"] : ["show", "harvest"];
const found = await Promise.all(PROGRAM_NAMES.map(async (name) => ((await findProgram(name, PATH)) ? [name] : [])));
const names = asked.length > 0 ? asked : found.flat();
if (names.length === 0 || names.some((name) => !found.flat().some((each) => each === name))) {
  console.error(`Put the programs to test on the PATH: any of ${PROGRAM_NAMES.join(", ")}.`);
  process.exit(2);
}

// With no network but loopback, no variables and an empty home, no real key or login can be used.
const home = mkdtempSync(join(tmpdir(), "skillmend-agents-"));
const isolate = [
  "--map-root-user",
  "--net",
  "sh",
  "-c",
  'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"',
  "sh",
];
for (const script of scripts) {
  const inside = [process.execPath, "--import", "tsx", `test/agents/${script}.ts`, ...names];
  const { status, error } = spawnSync("unshare", [...isolate, ...inside], {
    env: { PATH, HOME: home },
    stdio: "inherit",
  });
  if (error) console.error("This needs Linux, with unshare and ip.");
  process.exitCode ||= status ?? 2;
}
rmSync(home, { recursive: true, force: true });
