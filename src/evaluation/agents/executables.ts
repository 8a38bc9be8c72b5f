import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { readFile, realpath, stat } from "node:fs/promises";
import { basename, delimiter, isAbsolute, join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Variables } from "./environment.ts";

const SCRIPT = /\.(?:sh|bash|[cm]?[jt]s|py|rb|pl|php|ps1|jar)$/i;
const INTERPRETER = /^(?:(?:ba|z|da)?sh|node|python[\d.]*|ruby|perl)$/;
const WORD = /(>\s*)?((?:[^\s;&|()<>`"']|"[^"]*"|'[^']*')+)/g;

/** The real path of the program that a shell would start for this name; or null. */
export async function findProgram(name: string, path = ""): Promise<string | null> {
  for (const folder of path.split(delimiter).filter(isAbsolute)) {
    if (await isExecutable(join(folder, name))) return realpath(join(folder, name));
  }
  return null;
}

/** A hash of each program and script that a command names. Other files, such as its log, are no part of it. */
export async function hashNamedPrograms(command: string, env: Variables): Promise<string[]> {
  const words = splitWords(command, env);
  const files = await Promise.all(
    words.map(async (word, index) => {
      if (!isAbsolute(word)) return word.includes("/") ? null : findProgram(word, env.PATH);
      const before = words.slice(0, index).findLast((other) => !other.startsWith("-")) ?? "";
      const isCode = SCRIPT.test(word) || INTERPRETER.test(basename(before)) || (await isExecutable(word));
      return isCode ? realpath(word).catch(() => null) : null;
    }),
  );
  return Promise.all([...new Set(files)].filter((file) => file !== null).map(hashProgram));
}

/** Without the targets of redirections. A quoted word may be a command of its own, as after `sh -c`. */
function splitWords(command: string, env: Variables): string[] {
  return [...command.matchAll(WORD)].flatMap(([, redirection, word = ""]) => {
    if (redirection) return [];
    const bare = word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2");
    const expanded = bare.replace(/^~(?=\/)/, "$HOME").replace(/\$\{?(\w+)\}?/g, (_, name: string) => env[name] ?? "");
    return bare !== word && /\s/.test(bare) ? [expanded, ...splitWords(bare, env)] : [expanded];
  });
}

async function hashProgram(file: string): Promise<string> {
  const hash = createHash("sha256");
  // An npm package's program is often a loader that stays the same from one version to the next.
  const [folder] = /^.*[\\/]node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/.exec(file) ?? [];
  if (folder) hash.update(await readFile(join(folder, "package.json")).catch(() => ""));
  return pipeline(createReadStream(file), hash).then(
    () => hash.digest("hex"),
    () => "unreadable",
  );
}

async function isExecutable(file: string): Promise<boolean> {
  const found = await stat(file).catch(() => null);
  return found !== null && found.isFile() && (found.mode & 0o111) !== 0;
}
