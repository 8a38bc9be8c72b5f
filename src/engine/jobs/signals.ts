import { setTimeout as sleep } from "node:timers/promises";
import type { Unpublished } from "./unpublished.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** GitHub kills a cancelled Action after ten seconds too. */
const PATIENCE_MILLISECONDS = 10_000;

/** However `work` ends, what was paid for is published. A signal then ends the process as it would have. */
export async function publishingOnSignal<Result>(unpublished: Unpublished, work: () => Promise<Result>) {
  let stopping: Promise<void> | undefined;
  const stopListening = () => SIGNALS.forEach((signal) => process.off(signal, stop));
  // A second signal changes nothing: npx passes on the terminal's, and a runner follows SIGINT with SIGTERM.
  function stop(signal: NodeJS.Signals): void {
    stopping ??= Promise.race([unpublished.stop().catch(() => null), sleep(PATIENCE_MILLISECONDS)]).then(() => {
      stopListening();
      process.kill(process.pid, signal);
      // The signal is on its way, and nothing may be reported as done before it.
      return sleep(PATIENCE_MILLISECONDS);
    });
  }
  for (const signal of SIGNALS) process.on(signal, stop);
  try {
    return await work();
  } catch (error) {
    // What it cannot push stays on disk, and the first error is the one to report.
    await unpublished.publish().catch(() => null);
    throw error;
  } finally {
    await stopping;
    stopListening();
  }
}
