import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { buildSync } from "esbuild";
import type { WebhookEvent } from "../../test/support/github/github.ts";
import { startModelServer } from "../../test/support/model-server.ts";
import { HELPFUL, MIGRATION } from "../../test/support/script.ts";
import { using } from "../entry-points/entry-point.ts";
import { addRepository, countGated, fileReport, openApp } from "../entry-points/hosted.ts";
import { sign, startServer, type Server } from "../entry-points/server.ts";
import { TINY } from "../inputs/repository.ts";
import { figure, outcome, section, time, times, within } from "../markdown.ts";
import { execute, interleave, quantile } from "../measure.ts";

const ROUNDS = 3;
const PER_SECOND = 200;
const SECONDS = 5;
const WARM_UP = 100;
const REPOSITORIES = 4;
/** So that the jobs last as long as the load. */
const AGENT_MILLISECONDS = 150;
const ENTRY_POINTS = join(import.meta.dirname, "../entry-points");

/** All that this process starts stays off the last core, which is left to whatever answers and sends webhooks. */
export async function webhooks(): Promise<string> {
  const all = (await execute(["taskset", "-cp", String(process.pid)])).trim().split(" ").at(-1) ?? "";
  const cores = all.split(",").flatMap((range) => {
    const [from = 0, to = from] = range.split("-").map(Number);
    return Array.from({ length: to - from + 1 }, (_, index) => from + index);
  });
  await pin(process.pid, cores.slice(0, Math.max(cores.length - 1, 1)).join());
  return compare(String(cores.at(-1))).finally(() => pin(process.pid, all));
}

function pin(pid: number, cores: string): Promise<string> {
  return execute(["taskset", "-acp", cores, String(pid)]);
}

async function compare(freeCore: string): Promise<string> {
  const model = await startModelServer({
    ...HELPFUL,
    agent: (request) => sleep(AGENT_MILLISECONDS, HELPFUL.agent?.(request)),
  });
  let events: WebhookEvent[] = [];
  let lost = 0;

  const loadApp = () =>
    using(openApp(TINY, model.env), async ({ github, server, answer, submit }) => {
      // A server loads its libraries once, which is not what this row is about.
      await submit([MIGRATION], "passed");
      for (let made = 0; made < REPOSITORIES; made++) fileReport(await addRepository(github, TINY), MIGRATION);
      events = github.events.splice(0);
      const callsBefore = model.requests.length;
      const figures = await load(server, events, freeCore);
      const calls = model.requests.length - callsBefore;
      await answer("issues");
      lost += figures.lost + github.repositories.filter((repo) => countGated(repo, "passed") !== 1).length;
      return { ...figures, calls, megabytes: server.readPeakMegabytes() };
    });
  // Compiled first, since a TypeScript loader would add to the baseline's memory.
  const [compiled] = buildSync({ entryPoints: [join(ENTRY_POINTS, "empty-probot.ts")], write: false }).outputFiles;
  const loadEmpty = () =>
    using(startServer(["--input-type=module", "-e", compiled?.text ?? ""]), async (server) => {
      const figures = await load(server, events, freeCore);
      assert.equal(figures.lost, 0);
      return { ...figures, calls: 0, megabytes: server.readPeakMegabytes() };
    });

  const { app, empty } = await interleave(ROUNDS, { app: loadApp, empty: loadEmpty });
  const memory = [`${figure(empty.megabytes)} MB`, `${figure(app.megabytes)} MB`];
  return section(
    "Webhooks while jobs run",
    `${PER_SECOND} signed \`issues\` events a second for ${SECONDS} s, over ${REPOSITORIES} repositories that each have a report to take to a
    verdict, on a server that has reached one before; medians of ${ROUNDS}. The process that answers and
    the sender have one core; the jobs, the stand-in and the model have the others. Lost is every answer but 200 and every report left
    without a verdict, in all rounds. Memory is that of the server's two processes, without git's.`,
    ["Figure", "Empty Probot app", "`skillmend serve`", "Ratio", "Target"],
    [
      ["Model calls during the load", "", app.calls, "", outcome("jobs run", app.calls > 0)],
      ["CPU for each webhook", time(empty.ran), time(app.ran), times(app.ran / empty.ran), ""],
      ["Waiting for a core", time(empty.waited), time(app.waited), times(app.waited / empty.waited), ""],
      ["Median", time(empty.median), time(app.median), times(app.median / empty.median), ""],
      ["p99", time(empty.p99), time(app.p99), ...within(2, app.p99, empty.p99)],
      ["Lost", empty.lost, lost, "", outcome("none", lost === 0)],
      [
        "Peak resident memory",
        ...memory,
        times(app.megabytes / empty.megabytes),
        outcome("under 300 MB", app.megabytes < 300),
      ],
    ],
  );
}

async function load(server: Server, events: WebhookEvent[], core: string) {
  await pin(server.pid, core);
  const deliveries = Array.from({ length: WARM_UP + PER_SECOND * SECONDS }, (_, index) => {
    const { name, payload } = events[index % events.length] as WebhookEvent;
    // Nothing acts on a ping, so the jobs start with the measured part.
    return sign({ id: randomUUID(), name: index < WARM_UP ? "ping" : name, payload });
  });
  const input = JSON.stringify({ url: server.webhookUrl, perSecond: PER_SECOND, deliveries });
  const before = server.readSchedule();
  const printed = await execute(
    ["taskset", "-c", core, process.execPath, "--import", "tsx", join(ENTRY_POINTS, "send-webhooks.ts")],
    {
      input,
    },
  );
  const after = server.readSchedule();
  const [ran, waited] = [
    (after.ranMs - before.ranMs) / deliveries.length,
    (after.waitedMs - before.waitedMs) / deliveries.length,
  ];
  const latencies = (JSON.parse(printed) as (number | null)[]).slice(WARM_UP);
  const answered = latencies.filter((ms) => ms !== null);
  return {
    ran,
    waited,
    median: quantile(answered, 0.5),
    p99: quantile(answered, 0.99),
    lost: latencies.length - answered.length,
  };
}
