import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { MemoryQueue } from "./queue/memory.ts";
import type { Perform, Queue } from "./queue/queue.ts";
import type { Environment } from "../engine/projects/operator.ts";
import { SkillmendError } from "../base/errors.ts";
import { openGitHubApp } from "./github-app.ts";
import { handleHealth, handleWebhooks, listen } from "./http.ts";
import { createLog, fieldsOf, type Log } from "./log.ts";
import { parseSettings, requireWebhookSecret, type Settings } from "./settings.ts";
import { keepSweeping } from "./sweep.ts";
import { openTaskRunner } from "./task-runner.ts";

/** Both run tasks. Only `serve` takes webhooks and sweeps. */
export type Role = "serve" | "worker";

export interface Service {
  /** A worker listens, for its health endpoint, only if it is given a PORT. */
  port: number | undefined;
  /** Resolves to whether the running tasks ended in time. What was cut short goes on after a restart. */
  stop(): Promise<boolean>;
}

const DEFAULT_PORT = 3000;
/** With the default wait before it, this fits the 30 seconds that supervisors usually give. */
const INTERRUPT_MILLISECONDS = 4500;

export async function startService(
  role: Role,
  env: Environment,
  write: (line: string) => void,
  openRunner = openTaskRunner,
): Promise<Service> {
  if (role === "serve") requireWebhookSecret(env);
  const settings = parseSettings(env);
  if (role === "worker" && !settings.DATABASE_URL) {
    const cause = "A worker takes its tasks from PostgreSQL, and DATABASE_URL is unset.";
    throw new SkillmendError("environment", cause, "Set it to the database that `skillmend serve` uses.");
  }
  const log = createLog(settings.LOG_LEVEL, write);
  const app = await openGitHubApp(env, settings);
  const runner = await openRunner(env, write);
  const abandon = (error: unknown) => {
    runner.close();
    throw error;
  };
  const queue = await openQueue(settings, runner.perform, log).catch(abandon);

  const handlers = [handleHealth(queue)];
  if (role === "serve") handlers.push(await handleWebhooks(app, settings.WEBHOOK_PATH, queue, log));
  const wantedPort = settings.PORT ?? (role === "serve" ? DEFAULT_PORT : null);
  const listening = wantedPort === null ? null : listen(settings.HOST, wantedPort, handlers);
  const server = await listening?.catch((error: unknown) => queue.stop().then(() => abandon(error)));
  const port = (server?.address() as AddressInfo | undefined)?.port;
  log("info", "Started", { role, login: app.login, port, queue: settings.DATABASE_URL ? "postgres" : "memory" });

  const stopping = new AbortController();
  if (role === "serve") void keepSweeping(app, queue, log, settings.SKILLMEND_SWEEP_MINUTES * 60_000, stopping.signal);

  async function stop(): Promise<boolean> {
    log("info", "Stopping");
    stopping.abort();
    runner.drain();
    server?.close();
    const isClean = await new Promise<boolean>((resolve, reject) => {
      setTimeout(resolve, settings.SKILLMEND_SHUTDOWN_SECONDS * 1000, false).unref();
      queue.stop().then(() => resolve(true), reject);
    });
    if (!isClean) await Promise.race([runner.interrupt(), sleep(INTERRUPT_MILLISECONDS, null, { ref: false })]);
    server?.closeAllConnections();
    runner.close();
    log(isClean ? "info" : "warn", isClean ? "Stopped" : "Stopped before every task had ended");
    return isClean;
  }
  return { port, stop };
}

async function openQueue(settings: Settings, perform: Perform, log: Log): Promise<Queue> {
  const slots = { pass: settings.SKILLMEND_PASS_SLOTS, work: settings.SKILLMEND_WORK_SLOTS };
  if (!settings.DATABASE_URL) return new MemoryQueue({ perform, slots });
  const { openPostgresQueue } = await import("./queue/postgres.ts");
  const onError = (error: unknown) => log("error", "The database failed", fieldsOf(error));
  return openPostgresQueue({ connectionString: settings.DATABASE_URL, perform, slots, onError });
}
