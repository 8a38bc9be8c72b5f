import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { utimes } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Job } from "../plan/steps.ts";
import { publishingOnSignal } from "./jobs/signals.ts";
import { Unpublished } from "./jobs/unpublished.ts";
import { reconcile, type PassRequest, type PassResult } from "./pass.ts";
import { runnerOf, type Project } from "./project.ts";

/** Takes a project as far as it can go, for an entry point that can wait: a pass, then jobs, until none is left. */
export function drive(project: Project, request: PassRequest, isWanted: (job: Job) => boolean = () => true) {
  const { operator, now } = project;
  if (request.dryRun) return reconcile(project, request);
  const tried = new Set<string>();
  const chooseNext = (jobs: Job[]) =>
    operator.deadline && now() >= operator.deadline
      ? undefined
      : jobs.find((one) => !tried.has(one.key) && isWanted(one));

  async function work(): Promise<PassResult> {
    const unpublished = await Unpublished.open(project);
    let pass = await reconcile(project, request);
    const { replies, touched } = pass;
    const look = async (more: PassRequest) => {
      const result = await reconcile(project, { ...request, commands: [], steps: [], ...more });
      for (const id of result.touched) touched.add(id);
      return result;
    };
    const chain = { unpublished, look, chooseNext, onJobDone: ({ key }: Job) => void tried.add(key) };
    for (let job; (job = chooseNext(pass.jobs)) && !unpublished.isStopped;) {
      const { runChain } = await import("./jobs/chain.ts");
      pass = await publishingOnSignal(unpublished, runChain.bind(null, pass, job, chain));
    }
    return { ...pass, replies, touched };
  }
  return runnerOf(operator) ? inTurn(project, work) : work();
}

const HEARTBEAT_MS = 10_000;

/** Two processes on one repository would pay for the same jobs, so the later waits, and finds them done. */
async function inTurn({ repository, onProgress }: Project, work: () => Promise<PassResult>): Promise<PassResult> {
  const lock = join(repository.directory, "skillmend", "running");
  mkdirSync(dirname(lock), { recursive: true, mode: 0o700 });
  for (let tries = 0; !claim(lock); await sleep(100))
    if (tries++ === 0) onProgress("Waiting for another skillmend that is at work on this repository");
  const touch = () => void utimes(lock, new Date(), new Date()).catch(() => null);
  const heartbeat = setInterval(touch, HEARTBEAT_MS).unref();
  return work().finally(() => {
    clearInterval(heartbeat);
    rmSync(lock, { force: true });
  });
}

/** A lock is void once its process has ended, or has not touched it for so long that the id may be another's. */
function claim(lock: string): boolean {
  try {
    writeFileSync(lock, String(process.pid), { flag: "wx" });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
  const touchedAt = statSync(lock, { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
  if (Date.now() - touchedAt > 6 * HEARTBEAT_MS || hasEnded(lock)) rmSync(lock, { force: true });
  return false;
}

function hasEnded(lock: string): boolean {
  try {
    return !process.kill(Number(readFileSync(lock, "utf8")) || process.pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}
