import { statSync } from "node:fs";
import { utimes } from "node:fs/promises";

const HEARTBEAT_MS = 10_000;

/** Shows that a file's process is at work, until the result is called. */
export function keepTouching(file: string): () => void {
  const touch = () => void utimes(file, new Date(), new Date()).catch(() => null);
  const heartbeat = setInterval(touch, HEARTBEAT_MS).unref();
  return () => clearInterval(heartbeat);
}

/** Its process has ended, or has not touched it for so long that the id may be another's. */
export function isAbandoned(file: string, readPid: () => number): boolean {
  const touchedAt = statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
  try {
    return Date.now() - touchedAt > 6 * HEARTBEAT_MS || !process.kill(readPid() || process.pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}
