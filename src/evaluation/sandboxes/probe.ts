import { existsSync, readFileSync } from "node:fs";
import { messageOf } from "../../records/errors.ts";
import { bubblewrap } from "./bubblewrap.ts";
import type { Confinement } from "./confinement.ts";
import type { Sandbox, SandboxOptions } from "./sandbox.ts";
import { openSystem } from "./system.ts";

const PROBE_SECONDS = 30;
const APPARMOR = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";

let confinement: Confinement | undefined;

export function openOnThisPlatform(options: SandboxOptions): Sandbox {
  return openSystem((confinement ??= bubblewrap()), options);
}

/** Starts a real command, since much can forbid it that no look at the system would show. */
export async function probe(): Promise<{ cause: string; remedy: string } | null> {
  if (process.platform !== "linux") {
    return { cause: "The system sandbox needs Linux or macOS.", remedy: "On Windows, run skillmend in WSL 2." };
  }
  const failure = await tryCommand().catch(messageOf);
  if (failure === null) return null;
  return { cause: `The system sandbox does not start here (${failure}).`, remedy: remedyFor(failure) };
}

async function tryCommand(): Promise<string | null> {
  const sandbox = openOnThisPlatform({ stubs: {}, onDisk: false });
  try {
    const { exitCode, stderr } = await sandbox.exec("true", PROBE_SECONDS);
    return exitCode === 0 ? null : stderr.trim().split("\n", 1)[0]!.slice(0, 200) || `exit code ${exitCode}`;
  } finally {
    await sandbox.close();
  }
}

function remedyFor(failure: string): string {
  if (failure.endsWith("bwrap ENOENT")) return 'Install bubblewrap, as with "sudo apt-get install bubblewrap".';
  if (existsSync(APPARMOR) && readFileSync(APPARMOR, "utf8").trim() === "1") {
    return 'Give bwrap an AppArmor profile, or run "sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0".';
  }
  return "It needs bash and unprivileged user namespaces, which most containers forbid. Allow them, or run outside the container.";
}
