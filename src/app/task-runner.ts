import { fork } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { constants, getPriority, setPriority } from "node:os";
import type { Perform, Task } from "./queue/queue.ts";
import { readOperator, type Environment } from "../engine/projects/operator.ts";
import { SkillmendError } from "../base/errors.ts";
import { claimFolder, touch } from "./cache-folder.ts";
import { Cache } from "./cache.ts";
import { openGitHubApp } from "./github-app.ts";
import { createLog, fieldsOf } from "./log.ts";
import { parseSettings } from "./settings.ts";
import type { Resident } from "./tasks.ts";

export interface TaskRunner {
  perform: Perform;
  /** Running tasks start no further job. */
  drain(): void;
  /** Publishes what the running jobs have so far. */
  interrupt(): Promise<void>;
  close(): void;
}

type Order = Task | "drain" | "interrupt";

const TIDY_MILLISECONDS = 300_000;

/** Runs tasks in this process. */
export async function openTaskRunner(env: Environment, write: (line: string) => void): Promise<TaskRunner> {
  const settings = parseSettings(env);
  const log = createLog(settings.LOG_LEVEL, write);
  const [{ Tasks }, operator, app] = await Promise.all([
    import("./tasks.ts"),
    readOperator(env),
    openGitHubApp(env, settings),
  ]);
  const folder = await claimFolder(settings.SKILLMEND_CACHE);
  const limits = { count: settings.SKILLMEND_CACHE_REPOSITORIES, bytes: settings.SKILLMEND_CACHE_MEGABYTES * 1e6 };
  const cache = await Cache.open<Resident>(folder, limits);
  const tasks = new Tasks({ app, cache, operator, log });
  const tidy = setInterval(() => {
    Promise.all([touch(folder), cache.trim()]).catch((error) => log("error", "The cache failed", fieldsOf(error)));
  }, TIDY_MILLISECONDS).unref();
  return {
    perform: (task) => tasks.perform(task),
    drain: () => tasks.drain(),
    interrupt: () => tasks.interrupt(),
    close: () => clearInterval(tidy),
  };
}

/**
 * Runs tasks in a child process of lower priority. Starting git and reading Markdown block a thread for long enough
 * to keep a webhook waiting. If the child dies, so does this process, for its supervisor to start again.
 */
export async function forkTaskRunner(): Promise<TaskRunner> {
  // A pass makes much short-lived garbage, for which V8 would otherwise grow the heap by 40 MB.
  const child = fork(process.argv[1] ?? "", ["tasks"], { execArgv: [...process.execArgv, "--max-semi-space-size=2"] });
  const hasStarted = await Promise.race([
    once(child, "message").then(() => true),
    once(child, "exit").then(() => false),
  ]);
  if (!hasStarted) throw new SkillmendError("environment", "The task process did not start.", "Its error is above.");
  const waiting = new Map<number, (following: Task[]) => void>();
  let lastId = 0;
  const die = () => process.exit(1);
  child.on("exit", die).on("message", ({ id, following }: { id: number; following: Task[] }) => {
    waiting.get(id)?.(following);
    waiting.delete(id);
  });
  const send = (order: Order) =>
    new Promise<Task[]>((resolve) => waiting.set(++lastId, resolve) && child.send({ id: lastId, order }));
  return {
    perform: send,
    drain: () => void send("drain"),
    interrupt: async () => void (await send("interrupt")),
    close: () => child.off("exit", die).disconnect(),
  };
}

/** The child's side. It lives exactly as long as its parent wants it, whatever signals their group gets. */
export async function serveTasks(): Promise<void> {
  process.on("disconnect", () => process.exit());
  for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, () => undefined);
  try {
    const runner = await openTaskRunner(process.env, (line) => process.stdout.write(line));
    process.on("message", ({ id, order }: { id: number; order: Order }) => {
      const work = typeof order === "string" ? runner[order]() : runner.perform(order);
      void Promise.resolve(work).then((following) => process.send?.({ id, following }));
    });
    lowerPriority();
    process.send?.("ready");
  } catch (error) {
    process.channel?.unref();
    throw error;
  }
}

/** On Linux each thread has its own, and V8's compilers and collectors have been started by now. */
function lowerPriority(): void {
  const priority = Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL);
  setPriority(priority);
  try {
    for (const thread of readdirSync("/proc/self/task")) setPriority(Number(thread), priority);
  } catch {
    // Elsewhere the process has one for all.
  }
}
