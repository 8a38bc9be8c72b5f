import { existsSync, realpathSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";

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
  /** Where commands see the places. */
  inside(host: Places): Places;
  /** Folders of programs, in order. */
  path: readonly string[];
  wrap(argv: readonly string[], view: View): { file: string; args: string[] };
}

export const realPaths = (paths: readonly string[]) =>
  paths.filter(existsSync).map((path) => realpathSync.native(path));

/** What must stay hidden even if it lies among the system's programs. */
export function privateFolders(more: readonly string[]): string[] {
  const folders = [homedir(), tmpdir(), process.cwd(), process.env.SKILLMEND_CACHE ?? "", ...more];
  for (let folder = process.cwd(); folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, ".git"))) folders.push(folder);
  }
  return [...new Set(realPaths(folders))];
}

/** This Node and its npm, and no more of the folder that they are in. */
export function nodeInstallation(): { paths: string[]; programs: Record<string, string> } {
  const node = realpathSync.native(process.execPath);
  const npm = join(node, "../../lib/node_modules/npm");
  if (!existsSync(npm)) return { paths: [node], programs: { node } };
  const programs = { node, npm: join(npm, "bin/npm-cli.js"), npx: join(npm, "bin/npx-cli.js") };
  return { paths: [node, npm], programs };
}
