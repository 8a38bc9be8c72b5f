import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { Worker } from "node:worker_threads";
import { LIMITS } from "../../../records/limits.ts";
import { codeOf } from "../folder.ts";
import { LACKS_MEMORY } from "../lacks.ts";
import { TIMED_OUT } from "../process.ts";
import type { Job, Result } from "./job.ts";

const MAX_WORKERS = 8;
/** A worker costs as much to start as a hundred commands, so a command first waits for a busy one. */
const PATIENCE_MILLISECONDS = 1000;
const IDLE_MILLISECONDS = 30_000;
/** The shell stops itself at the deadline and keeps its files. This is for when it cannot. */
const GRACE_MILLISECONDS = 1000;
const KILLED = 137;

interface Member {
  worker: Worker;
  ready: Promise<unknown>;
  sets: Set<number>;
  retire?: NodeJS.Timeout;
}

const members = new Set<Member>();
const idle: Member[] = [];
const waiting: ((member: Member) => void)[] = [];

export async function runJob(job: Job, signal: AbortSignal): Promise<Result> {
  const member = await acquire();
  try {
    await member.ready;
    if (signal.aborted) return stopped(KILLED);
    const sets = new Map([...job.sets].map(([id, tree]) => [id, member.sets.has(id) ? null : tree]));
    if (sets.size > 0) member.sets = new Set(sets.keys());
    const result = await send(member, { ...job, sets }, signal);
    // What ran out of time may still be running.
    if (result.exitCode === TIMED_OUT || result.exitCode === KILLED) await discard(member);
    return result;
  } catch (error) {
    await discard(member);
    throw error;
  } finally {
    release(member);
  }
}

function stopped(exitCode: number, lacks: string | null = null): Result {
  return { exitCode, stdout: "", stderr: "", lacks, changes: new Map(), calls: [] };
}

function send({ worker }: Member, job: Job, signal: AbortSignal): Promise<Result> {
  let stopListening = () => {};
  return new Promise<Result>((resolve, reject) => {
    const deadline = setTimeout(() => resolve(stopped(TIMED_OUT)), job.seconds * 1000 + GRACE_MILLISECONDS);
    const abort = () => resolve(stopped(KILLED));
    const fail = (error: Error) =>
      codeOf(error) === "ERR_WORKER_OUT_OF_MEMORY" ? resolve(stopped(KILLED, LACKS_MEMORY)) : reject(error);
    stopListening = () => {
      clearTimeout(deadline);
      signal.removeEventListener("abort", abort);
      worker.off("message", resolve).off("error", fail);
    };
    signal.addEventListener("abort", abort);
    worker.on("message", resolve).on("error", fail).postMessage(job);
  }).finally(() => stopListening());
}

function acquire(): Promise<Member> {
  const member = idle.pop() ?? (members.size === 0 ? start() : undefined);
  if (member) {
    clearTimeout(member.retire);
    member.worker.ref();
    return Promise.resolve(member);
  }
  return new Promise((resolve) => {
    const take = (member: Member) => {
      clearInterval(patience);
      waiting.splice(waiting.indexOf(take), 1);
      resolve(member);
    };
    const patience = setInterval(() => {
      if (waiting[0] === take && members.size < MAX_WORKERS) take(start());
    }, PATIENCE_MILLISECONDS);
    waiting.push(take);
  });
}

function release(member: Member): void {
  if (waiting[0]) return waiting[0](members.has(member) ? member : start());
  if (!members.has(member)) return;
  member.worker.unref();
  member.retire = setTimeout(() => void discard(member), IDLE_MILLISECONDS).unref();
  idle.push(member);
}

async function discard(member: Member): Promise<void> {
  members.delete(member);
  if (idle.includes(member)) idle.splice(idle.indexOf(member), 1);
  await member.worker.terminate();
}

function start(): Member {
  const worker = new Worker(entry(), {
    env: {},
    execArgv: [],
    resourceLimits: { maxOldGenerationSizeMb: LIMITS.virtualMemoryBytes / 2 ** 20, maxYoungGenerationSizeMb: 16 },
  });
  const ready = new Promise((resolve, reject) => worker.once("message", resolve).on("error", reject));
  const member: Member = { worker, ready, sets: new Set() };
  worker.on("error", () => void discard(member));
  members.add(member);
  return member;
}

function entry(): URL {
  if (!import.meta.url.endsWith(".ts")) return new URL("sandbox-worker.mjs", import.meta.url);
  // Run from source, a thread needs a TypeScript loader of its own.
  const loader = pathToFileURL(createRequire(import.meta.url).resolve("tsx/package.json"));
  const code = `(await import(${JSON.stringify(new URL("dist/esm/api/index.mjs", loader))})).register();
    await import(${JSON.stringify(new URL("worker.ts", import.meta.url))});`;
  return new URL(`data:text/javascript,${encodeURIComponent(code)}`);
}
