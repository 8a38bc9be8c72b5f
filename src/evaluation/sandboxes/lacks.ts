import type { SandboxKind } from "./sandbox.ts";
import { PROGRAM_NAME } from "./stubs.ts";

const USE_SYSTEM = 'Use the system sandbox ("skillmend doctor" says how)';

/** Null for a word that is no program's name, such as a path or a line of prose. */
export function lacksProgram(kind: SandboxKind, name: string): string | null {
  if (!PROGRAM_NAME.test(name)) return null;
  const remedy = kind === "virtual" ? USE_SYSTEM : "Install it for the whole system";
  return `it needs ${name}, which the ${kind} sandbox lacks. ${remedy}, or give the case a stub`;
}

/** Something other than a whole program, such as `the Python module yaml`. Its name is shown only if it is plain. */
export function lacksFeature(kind: string, name: string): string {
  const what = /^[\w@%-][\w@%./: -]{0,39}$/.test(name) ? `${kind} ${name}` : `${kind} that it names`;
  return `it needs ${what}, which the virtual sandbox lacks. ${USE_SYSTEM}, or give the case a stub`;
}

export const LACKS_ROOM = `it needs more memory or work than the virtual sandbox allows. ${USE_SYSTEM}`;
