import { existsSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { SkillmendError, messageOf } from "../../base/errors.ts";
import { writePrivateJson } from "../../base/write-json.ts";
import { CONCLUSIONS } from "../forge.ts";

const commentSchema = z
  .object({ id: z.int(), thread: z.int(), author: z.string(), body: z.string(), createdAt: z.string() })
  .extend({ updatedAt: z.string().optional() })
  .transform(({ updatedAt, ...comment }) => ({ ...comment, updatedAt: updatedAt ?? comment.createdAt }));

const threadSchema = z.object({
  number: z.int(),
  url: z.string(),
  title: z.string(),
  body: z.string(),
  author: z.string(),
  labels: z.array(z.string()),
  createdAt: z.string(),
  updatedAt: z.string(),
  state: z.enum(["open", "closed", "merged"]),
  comments: z.array(commentSchema),
  pull: z
    .object({ branch: z.string(), base: z.string(), head: z.string(), mergeCommit: z.string().nullable() })
    .nullable(),
});
export type StoredThread = z.infer<typeof threadSchema>;

const checkSchema = z.object({ conclusion: z.enum(CONCLUSIONS), title: z.string() });

/** One JSON file per thread or check. Open threads have their own folder, so finished ones cost a pass nothing. */
export class Store {
  readonly #folder: string;
  /** What a read-only store has in place of writes. `null` is a file that was removed. */
  readonly #unsaved: Map<string, unknown> | null;

  constructor(folder: string, readOnly: boolean) {
    this.#folder = folder;
    this.#unsaved = readOnly ? new Map() : null;
  }

  readOpen(): StoredThread[] {
    const folder = join(this.#folder, "open");
    const saved = existsSync(folder) ? readdirSync(folder).map((name) => `open/${name}`) : [];
    const threads = [...new Set([...saved, ...(this.#unsaved?.keys() ?? [])])]
      .filter((name) => /^open\/.*\.json$/.test(name))
      .flatMap((name) => this.#read(name, threadSchema) ?? []);
    return threads.sort((a, b) => a.createdAt.localeCompare(b.createdAt) || a.url.localeCompare(b.url));
  }

  readThread(number: number): StoredThread | null {
    return this.#read(`open/${number}.json`, threadSchema) ?? this.#read(`closed/${number}.json`, threadSchema);
  }

  writeThread(thread: StoredThread): void {
    const [kept, dropped] = thread.state === "open" ? ["open", "closed"] : ["closed", "open"];
    this.#write(`${kept}/${thread.number}.json`, thread);
    this.#write(`${dropped}/${thread.number}.json`, null);
  }

  readCheck(commit: string) {
    return this.#read(`checks/${commit}.json`, checkSchema);
  }

  writeCheck(commit: string, check: z.infer<typeof checkSchema>): void {
    this.#write(`checks/${commit}.json`, checkSchema.parse(check));
  }

  #read<Value>(name: string, schema: z.ZodType<Value>): Value | null {
    if (this.#unsaved?.has(name)) return schema.nullable().parse(this.#unsaved.get(name));
    const path = join(this.#folder, name);
    try {
      return schema.parse(JSON.parse(readFileSync(path, "utf8")));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ENOENT") return null;
      const cause = `${path} cannot be read: ${messageOf(error)}.`;
      throw new SkillmendError("forge_unreadable", cause, "Mend or delete it.");
    }
  }

  #write(name: string, value: unknown): void {
    if (this.#unsaved) return void this.#unsaved.set(name, value);
    const path = join(this.#folder, name);
    if (value === null) return rmSync(path, { force: true });
    writePrivateJson(path, value);
  }
}
