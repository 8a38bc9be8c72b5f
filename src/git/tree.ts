import { SkillmendError } from "../base/errors.ts";
import type { Files, TextChange } from "../base/files.ts";
import { blobId, type Blobs } from "./blobs.ts";

const REGULAR = "100644";
const SUBMODULE = "160000";

/** A file before and after a change, as bytes. `null` means that it does not exist on that side. */
export interface FileChange {
  path: string;
  mode: string;
  before: Buffer | null;
  after: Buffer | null;
}

interface TreeEntry {
  mode: string;
  id: string;
  /** Of a file that is not in git yet. */
  content?: Buffer;
}

/** The files of a commit, with any changes laid over them in memory. Nothing is checked out. */
export class Tree implements Files {
  #paths: readonly string[] | undefined;
  #submodules: readonly string[] | undefined;

  constructor(
    readonly commit: string,
    private readonly blobs: Blobs,
    private readonly entries: ReadonlyMap<string, TreeEntry>,
    private readonly changed: ReadonlyMap<string, TreeEntry | null> = new Map(),
    readonly readNewPath?: Files["readNewPath"],
    /** The commit's own tree, whose lists this one shares as far as it can. */
    private readonly unchanged?: Tree,
  ) {}

  /** From `git ls-tree -r -z`. */
  static parse(commit: string, blobs: Blobs, listing: string, readNewPath: Files["readNewPath"]): Tree {
    const entries = new Map<string, TreeEntry>();
    for (const line of listing.split("\0")) {
      const tab = line.indexOf("\t");
      if (tab > 0)
        entries.set(line.slice(tab + 1), { mode: line.slice(0, 6), id: line.slice(tab - commit.length, tab) });
    }
    return new Tree(commit, blobs, entries, new Map(), readNewPath);
  }

  get paths(): readonly string[] {
    return (this.#paths ??= this.#listPaths());
  }

  get submodules(): readonly string[] {
    const all = this.unchanged?.submodules ?? this.entries.keys();
    return (this.#submodules ??= [...all].filter((path) => this.modeOf(path) === SUBMODULE));
  }

  has(path: string): boolean {
    const mode = this.#entry(path)?.mode;
    return mode !== undefined && mode !== SUBMODULE;
  }

  idOf(path: string): string | undefined {
    return this.#entry(path)?.id;
  }

  modeOf(path: string): string {
    return this.#entry(path)?.mode ?? REGULAR;
  }

  isSymlink(path: string): boolean {
    return this.modeOf(path) === "120000";
  }

  isExecutable(path: string): boolean {
    return this.modeOf(path) === "100755";
  }

  async readBytes(path: string): Promise<Buffer> {
    const entry = this.#entry(path);
    if (!entry) throw new SkillmendError("no_file", `${path} is not on the default branch.`, "Commit it there first.");
    return entry.content ?? this.blobs.read(entry.id);
  }

  async readIfPresent(path: string): Promise<Buffer | null> {
    return this.has(path) ? this.readBytes(path) : null;
  }

  async read(path: string): Promise<string> {
    return (await this.readBytes(path)).toString();
  }

  with(changes: readonly FileChange[]): Tree {
    const changed = new Map(this.changed);
    for (const { path, mode, after } of changes) {
      changed.set(path, after && { mode, id: blobId(after, this.commit), content: after });
    }
    return new Tree(this.commit, this.blobs, this.entries, changed, this.readNewPath, this.unchanged ?? this);
  }

  /** The change that gives a file this content and keeps its mode. */
  async change(path: string, content: string | Buffer | null): Promise<FileChange> {
    for (let end = path.lastIndexOf("/"); end > 0; end = path.lastIndexOf("/", end - 1)) {
      const folder = path.slice(0, end);
      if (this.#entry(folder))
        throw new SkillmendError("bad_edit", `${folder} is not a folder.`, "Choose another path.");
    }
    const before = await this.readIfPresent(path);
    return { path, mode: this.modeOf(path), before, after: content === null ? null : Buffer.from(content) };
  }

  /** What turns this tree into another. */
  diff(other: Tree): Promise<FileChange[]> {
    const paths = [...new Set([...this.paths, ...other.paths])].filter((path) => this.idOf(path) !== other.idOf(path));
    return Promise.all(
      paths.map(async (path) => {
        const [before, after] = await Promise.all([this.readIfPresent(path), other.readIfPresent(path)]);
        return { path, mode: (after ? other : this).modeOf(path), before, after };
      }),
    );
  }

  #listPaths(): readonly string[] {
    const { unchanged } = this;
    if (unchanged && [...this.changed.keys()].every((path) => this.has(path) === unchanged.has(path)))
      return unchanged.paths;
    const added = [...this.changed.keys()].filter((path) => !this.entries.has(path));
    return [...this.entries.keys(), ...added].filter((path) => this.has(path));
  }

  #entry(path: string): TreeEntry | null | undefined {
    return this.changed.has(path) ? this.changed.get(path) : this.entries.get(path);
  }
}

export function asText({ path, before, after }: FileChange): TextChange {
  return { path, before: before?.toString() ?? null, after: after?.toString() ?? null };
}
