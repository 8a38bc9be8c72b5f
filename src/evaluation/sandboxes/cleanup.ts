const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

const pending = new Set<() => void>();

/** Runs a synchronous clean-up if the process exits or a signal ends it, newest first. The result cancels it. */
export function onExit(cleanUp: () => void): () => void {
  const entry = () => cleanUp();
  if (pending.size === 0) {
    process.on("exit", runAll);
    // First in line, because a `once` listener that has run can no longer be counted.
    for (const signal of SIGNALS) process.prependListener(signal, interrupt);
  }
  pending.add(entry);
  return () => {
    if (pending.delete(entry) && pending.size === 0) stopListening();
  };
}

function stopListening(): void {
  process.off("exit", runAll);
  for (const signal of SIGNALS) process.off(signal, interrupt);
}

function runAll(): void {
  for (const cleanUp of [...pending].reverse()) {
    try {
      cleanUp();
    } catch {
      // The others must still run.
    }
  }
  pending.clear();
  stopListening();
}

function interrupt(signal: NodeJS.Signals): void {
  // Another listener, such as a server that drains, decides when the process exits.
  if (process.listenerCount(signal) > 1) return;
  runAll();
  process.kill(process.pid, signal);
}
