import type { SandboxKind } from "./sandbox.ts";
import { PROGRAM_NAME } from "./stubs.ts";

const USE_SYSTEM = 'Use the system sandbox ("skillmend doctor" says how)';

/** Null for a word that is no program's name, such as a path or a line of prose. */
export function lacksProgram(kind: SandboxKind, name: string): string | null {
  if (!PROGRAM_NAME.test(name)) return null;
  const remedy = kind === "virtual" ? USE_SYSTEM : "Install it for the whole system";
  return `it needs ${name}, which the ${kind} sandbox lacks. ${remedy}, or give the case a stub`;
}
