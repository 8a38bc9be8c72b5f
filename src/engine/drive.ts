import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Job } from "../plan/steps.ts";
import { isAbandoned, keepTouching } from "./jobs/heartbeat.ts";
import { publishingOnSignal } from "./jobs/signals.ts";
import { Unpublished } from "./jobs/unpublished.ts";
import { reconcile, type PassRequest, type PassResult } from "./pass.ts";
import { runnerOf, type Project } from "./project.ts";

/** Takes a project as far as it can go, for an entry point that can wait: a pass, then jobs, until none is left. */
export function drive(project: Project, request: PassRequest, isWanted: (job: Job) => boolean = () => true) {
  const { operator, now } = project;
  if (request.dryRun) return reconcile(project, { ...request, unpublished: Unpublished.preview(project) });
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

/** Two processes on one repository would pay for the same jobs, so the later waits, and finds them done. */
async function inTurn({ repository, onProgress }: Project, work: () => Promise<PassResult>): Promise<PassResult> {
  const lock = join(repository.directory, "skillmend", "running");
  mkdirSync(dirname(lock), { recursive: true, mode: 0o700 });
  for (let tries = 0; !claim(lock); await sleep(100))
    if (tries++ === 0) onProgress("Waiting for another skillmend that is at work on this repository");
  const stopTouching = keepTouching(lock);
  return work().finally(() => {
    stopTouching();
    rmSync(lock, { force: true });
  });
}

function claim(lock: string): boolean {
  try {
    writeFileSync(lock, String(process.pid), { flag: "wx" });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
  if (!isAbandoned(lock, () => Number(readFileSync(lock, "utf8")))) return false;
  rmSync(lock, { force: true });
  return claim(lock);
}
