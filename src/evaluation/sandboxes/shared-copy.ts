import { writeTo } from "./disk.ts";
import type { SandboxFile } from "./sandbox.ts";
import { makeScratch, type Scratch } from "./scratch.ts";

const copies = new WeakMap<readonly SandboxFile[], string>();
const collector = new FinalizationRegistry<Scratch>((scratch) => scratch.remove());

/** A folder that holds the files. It lasts as long as the array is held, and at most as long as the process. */
export function sharedCopyOf(files: readonly SandboxFile[]): string {
  const known = copies.get(files);
  if (known) return known;
  const scratch = makeScratch();
  collector.register(files, scratch);
  writeTo(scratch.path, files);
  copies.set(files, scratch.path);
  return scratch.path;
}
