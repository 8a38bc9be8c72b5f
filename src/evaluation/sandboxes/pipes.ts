import { execFileSync } from "node:child_process";
import { closeSync, constants, openSync } from "node:fs";
import { join } from "node:path";
import { makeScratch } from "./scratch.ts";

const BATCH = 32;

const spare: { reader: number; writer: number }[] = [];

/**
 * A real pipe. Node gives a child sockets, with which `echo >/dev/stderr` fails on Linux.
 * Only a program can make one, so they are made in batches.
 */
export function takePipe(): { reader: number; writer: number } {
  if (spare.length === 0) {
    const scratch = makeScratch();
    try {
      const paths = Array.from({ length: BATCH }, (_, index) => join(scratch.path, String(index)));
      execFileSync("mkfifo", paths, { stdio: "ignore" });
      for (const path of paths) {
        const reader = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
        try {
          spare.push({ reader, writer: openSync(path, constants.O_WRONLY) });
        } catch (error) {
          closeSync(reader);
          throw error;
        }
      }
    } finally {
      scratch.remove();
    }
  }
  return spare.pop()!;
}
