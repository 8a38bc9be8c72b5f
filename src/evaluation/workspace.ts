import { isUtf8 } from "node:buffer";
import { SkillmendError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import { patchOf } from "../base/text/diff.ts";
import type { WorkspaceChange } from "./run-record.ts";
import { SKILL_FOLDERS } from "./agents/agent.ts";
import type { Case } from "./cases/case.ts";
import type { EvaluationContext } from "./context.ts";
import { chooseSandbox, openSandbox } from "./sandboxes/open.ts";
import type { Sandbox, FileStates } from "./sandboxes/sandbox.ts";
import type { SkillSet } from "./skill-set.ts";
import { shorten } from "./transcript.ts";

const EXCLUDE = ".git/info/exclude";
const DIFF_CHARACTERS = 20_000;

/** The case, not the skill, is why there is no result. The message completes "The case cannot be run: …". */
export class NotRunnable extends SkillmendError {
  /** `output` is what its set-up printed, which may quote the case. */
  constructor(
    why: string,
    readonly output = "",
  ) {
    super("not_run", why, "");
    this.message = why;
  }
}

export type Workspace = ReturnType<typeof lazyWorkspace>;

/** One run's sandbox. It opens only when something needs it, which a case of plain text never does. */
export function lazyWorkspace(context: EvaluationContext, skills: SkillSet, each: Case, onDisk: boolean) {
  const options = { stubs: each.stubs, onDisk, hide: context.hide };
  let opening: Promise<Sandbox> | undefined;
  let start: Promise<FileStates> | undefined;
  let end: Promise<FileStates> | undefined;

  async function open(): Promise<Sandbox> {
    opening ??= chooseSandbox(context.sandbox).then((kind) => openSandbox(kind, options));
    await (start ??= opening.then((sandbox) => prepare(sandbox, each, skills, context.timeoutSeconds)));
    return opening;
  }
  /** The files as the agent left them. */
  const readFinal = () => (end ??= open().then((sandbox) => sandbox.snapshot()));
  return {
    open,
    readFinal,
    readChanges: async () => (start ? diffSnapshots(await start, await readFinal()) : []),
    takeStubCalls: async () => (await opening)?.takeStubCalls() ?? [],
    close: async () => (await opening?.catch(() => undefined))?.close(),
  };
}

/** Lays out a case's files, runs its set-up, and installs the skills. Returns the files that the agent starts with. */
async function prepare(sandbox: Sandbox, each: Case, skills: SkillSet, seconds: number): Promise<FileStates> {
  await sandbox.write(each.inputs.map(({ name, ...file }) => ({ path: name, ...file })));
  if (each.setup !== null) {
    // Otherwise only its last line could fail, and the skill would be graded on half a workspace.
    const { exitCode, stdout, stderr, lacks } = await sandbox.exec(`set -e\n${each.setup}`, seconds);
    if (lacks || exitCode !== 0)
      throw new NotRunnable(lacks ?? `its setup exited with ${exitCode}. Mend the case`, `${stdout}${stderr}`.trim());
    await sandbox.takeStubCalls();
  }
  // The skills come last, so that nothing replaces them, and are ignored, so that git sees the tree that the case made.
  const ignored = [...SKILL_FOLDERS, ...skills.rootFiles.map(({ path }) => path)].map((path) => `/${path}\n`).join("");
  const isRepository = (await sandbox.read(".git/HEAD")) !== null;
  const exclude = isRepository
    ? [{ path: EXCLUDE, bytes: Buffer.from(`${String((await sandbox.read(EXCLUDE)) ?? "")}\n${ignored}`) }]
    : [];
  await sandbox.write([...skills.rootFiles, ...exclude]);
  await sandbox.install(await skills.readInstalled(), SKILL_FOLDERS);
  return sandbox.snapshot();
}

function diffSnapshots(before: FileStates, after: FileStates): WorkspaceChange[] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((path) => before.get(path)?.id !== after.get(path)?.id)
    .sort((a, b) => a.split("/").length - b.split("/").length || (a < b ? -1 : 1))
    .slice(0, LIMITS.changesPerRun)
    .map((path) => ({
      path,
      status: !before.has(path) ? "added" : after.has(path) ? "changed" : "deleted",
      diff: diffFile(before.get(path)?.bytes, after.get(path)?.bytes),
    }));
}

function diffFile(before: Buffer | null = Buffer.alloc(0), after: Buffer | null = Buffer.alloc(0)): string {
  if (!before || !after || !isUtf8(before) || !isUtf8(after)) return "(not text, or too large to show)";
  const added = () => String(after).replace(/\n$/, "").replace(/^/gm, "+");
  const patch = before.length > 0 && patchOf(String(before), String(after), 2);
  return shorten(patch ? patch.map(({ lines }) => lines.join("\n")).join("\n@@\n") : added(), DIFF_CHARACTERS);
}
