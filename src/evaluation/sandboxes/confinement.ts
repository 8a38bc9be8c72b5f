import { existsSync, realpathSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { isWithin } from "./paths.ts";
import type { Outcome } from "./process.ts";
import type { Launch } from "./sandbox.ts";

const NOT_PROGRAMS = [
  ...["/usr/src", "/usr/home", "/usr/etc", "/usr/local/src", "/usr/local/etc", "/usr/local/var"],
  ...["/opt/homebrew/etc", "/opt/homebrew/var"],
];

/** The sandbox's own folders. */
export interface Places {
  workspace: string;
  home: string;
  tmp: string;
  /** Read-only but for its `journal`. It holds the stubs. */
  control: string;
}

/** What one start of a program may see. */
export interface View {
  host: Places;
  hide: readonly string[];
  share: readonly string[];
  /** A folder of the host, read-only, by the workspace's folder that shows it. */
  mounts: ReadonlyMap<string, string>;
}

/** A platform's way to shut a program in. */
export interface Confinement {
  canMount: boolean;
  /** The kernel counts a sandbox's processes apart from the user's others. */
  countsProcesses: boolean;
  lacksOf?(outcome: Outcome): string | null;
  /** Where commands see the places. */
  inside(host: Places): Places;
  /** Folders of programs, in order. */
  path: readonly string[];
  wrap(argv: readonly string[], env: Record<string, string>, view: View): Launch;
}

export const realPaths = (paths: readonly string[]) =>
  paths.filter(existsSync).map((path) => realpathSync.native(path));

/** What must stay hidden even if it lies among the system's programs. */
export function privateFolders(more: readonly string[]): string[] {
  const folders = [...NOT_PROGRAMS, homedir(), tmpdir(), process.cwd(), process.env.SKILLMEND_CACHE ?? "", ...more];
  for (let folder = process.cwd(); folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, ".git"))) folders.push(folder);
  }
  return [...new Set(realPaths(folders))];
}

/** The outermost of the folders that lie in a shared root. One that holds the system's programs cannot be hidden. */
export function hiddenAmong(roots: readonly string[], folders: readonly string[]): string[] {
  const essential = [...roots, "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/local/bin"];
  const shared = folders.filter(
    (folder) => roots.some((root) => isWithin(root, folder)) && !essential.some((path) => isWithin(folder, path)),
  );
  return shared.filter((folder) => !shared.some((other) => other !== folder && isWithin(other, folder)));
}

/** This Node and its npm, and no more of the folder that they are in. */
export function nodeInstallation(): { paths: string[]; programs: Record<string, string> } {
  const node = realpathSync.native(process.execPath);
  const npm = join(node, "../../lib/node_modules/npm");
  if (!existsSync(npm)) return { paths: [node], programs: { node } };
  const programs = { node, npm: join(npm, "bin/npm-cli.js"), npx: join(npm, "bin/npx-cli.js") };
  return { paths: [node, npm], programs };
}
