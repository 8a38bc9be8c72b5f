import { spawn, type ChildProcess } from "node:child_process";
import { LIMITS } from "../../records/limits.ts";

const STDERR_CHARACTERS = 8192;
const HAS_PROCESS_GROUPS = process.platform !== "win32";
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

interface Options {
  folder: string;
  input: string;
  env: NodeJS.ProcessEnv;
  seconds: number;
}

interface Outcome {
  stdout: string;
  /** Its end. */
  stderr: string;
  /** Completes "The command …". */
  failure: string | null;
}

const running = new Set<ChildProcess>();

/** Runs a command in a process group of its own, none of which outlives the call. */
export function runShell(command: string, { folder, input, env, seconds }: Options): Promise<Outcome> {
  return new Promise((resolve) => {
    const child = spawn(command, {
      shell: true,
      cwd: folder,
      env: { ...env, PWD: folder },
      detached: HAS_PROCESS_GROUPS,
    });
    const output = { stdout: "", stderr: "" };
    const finish = (failure: string | null) => {
      if (!running.has(child)) return;
      clearTimeout(deadline);
      kill(child);
      untrack(child);
      child.stdout.destroy();
      child.stderr.destroy();
      resolve({ ...output, failure });
    };
    const deadline = setTimeout(() => finish(`did not answer within ${seconds} seconds`), seconds * 1000);
    track(child);
    child.stdout.setEncoding("utf8").on("data", (chunk: string) => {
      output.stdout += chunk;
      if (output.stdout.length > LIMITS.answerCharacters) finish(`printed over ${LIMITS.answerCharacters} characters`);
    });
    child.stderr.setEncoding("utf8").on("data", (chunk: string) => {
      output.stderr = (output.stderr + chunk).slice(-STDERR_CHARACTERS);
    });
    // A command is free not to read its input.
    child.stdin.on("error", () => {}).end(input);
    child.on("error", (error) => finish(`could not be started (${error.message})`));
    // Whatever it left in the background would hold the pipes open.
    child.on("exit", () => kill(child));
    child.on("close", (code, signal) => finish(code === 0 ? null : `exited with ${code ?? signal}`));
  });
}

function kill(child: ChildProcess): void {
  try {
    if (child.pid) process.kill(HAS_PROCESS_GROUPS ? -child.pid : child.pid, "SIGKILL");
  } catch {
    // It has already gone.
  }
}

/** Ctrl-C does not reach another process group, so it is passed on while any command runs. */
function track(child: ChildProcess): void {
  if (running.size === 0) for (const signal of SIGNALS) process.once(signal, interrupt);
  running.add(child);
}

function untrack(child: ChildProcess): void {
  running.delete(child);
  if (running.size === 0) for (const signal of SIGNALS) process.off(signal, interrupt);
}

function interrupt(signal: NodeJS.Signals): void {
  running.forEach(kill);
  // Listening took away the signal's default effect.
  if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
}
