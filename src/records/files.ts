/** The files of a repository at one moment. Paths are relative to its root and use `/`. */
export interface Files {
  readonly paths: readonly string[];
  has(path: string): boolean;
  /** Changes whenever the content does, and costs no read. */
  idOf(path: string): string | undefined;
  /** A symlink's content is the path it points to. */
  isSymlink(path: string): boolean;
  isExecutable(path: string): boolean;
  /** Reads started together are fetched together, so prefer `Promise.all` to a loop. */
  readBytes(path: string): Promise<Buffer>;
  /** UTF-8, with any byte-order mark and line ends as they are. */
  read(path: string): Promise<string>;
}

/** A `.yml` path, and the `.yaml` that people write as often. */
export function spellingsOf(path: string): string[] {
  return [path, path.replace(/yml$/, "yaml")];
}

/** A text file before and after a change. `null` means that it does not exist on that side. */
export interface TextChange {
  path: string;
  before: string | null;
  after: string | null;
}

/** A skill folder, or a root instruction file such as AGENTS.md, which is treated as a skill of one file. */
export interface Skill {
  /** `skills/x`; `.` for a skill at the root; `AGENTS.md` for an instruction file. */
  path: string;
  /** The folder's name, which costs no read. */
  name: string;
  /** Its SKILL.md, or the instruction file. */
  entry: string;
  /** What an agent is given: everything but cases and nested skills. */
  files: string[];
}
