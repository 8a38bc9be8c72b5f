import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { SkillmendError } from "../base/errors.ts";
import { catFile } from "./command.ts";

/** For the whole process, so that one busy repository may take what idle ones do not need. */
const cache = new LRUCache<string, Buffer>({
  maxSize: 128_000_000,
  sizeCalculation: (content, key) => content.length + key.length,
});
let lastOwner = 0;

/** Reads objects by id. Reads started in the same turn of the event loop share one git process. */
export class Blobs {
  /** What git does not have, and so must not be evicted. */
  readonly unsaved = new Map<string, Buffer>();
  /** No repository is given an object that only another has. */
  readonly #owner = ++lastOwner;
  #batch: { ids: Set<string>; objects: Promise<Map<string, Buffer>> } | null = null;

  constructor(
    private readonly directory: string,
    private readonly download: (ids: string[]) => Promise<void>,
  ) {}

  async read(id: string): Promise<Buffer> {
    const cached = cache.get(`${this.#owner} ${id}`) ?? this.unsaved.get(id);
    if (cached) return cached;
    const batch = (this.#batch ??= this.#startBatch());
    batch.ids.add(id);
    const content = (await batch.objects).get(id);
    if (content) return content;
    throw new SkillmendError("object_missing", `Git no longer has the object ${id}.`, "Fetch it, or restore a backup.");
  }

  remember(id: string, content: Buffer): void {
    cache.set(`${this.#owner} ${id}`, content);
  }

  #startBatch() {
    const ids = new Set<string>();
    const objects = new Promise((resolve) => setImmediate(resolve)).then(async () => {
      this.#batch = null;
      const found = await this.#readPresent([...ids]);
      const missing = [...ids].filter((id) => !found.has(id));
      if (missing.length === 0) return found;
      await this.download(missing);
      return new Map([...found, ...(await this.#readPresent(missing))]);
    });
    return { ids, objects };
  }

  async #readPresent(ids: string[]): Promise<Map<string, Buffer>> {
    const output = await catFile(this.directory, ids);
    const found = new Map<string, Buffer>();
    let offset = 0;
    for (const id of ids) {
      const headerEnd = output.indexOf("\n", offset);
      const size = output.toString("latin1", offset, headerEnd).split(" ")[2];
      offset = headerEnd + 1;
      if (size === undefined) continue;
      // A copy, so that one cached object does not keep the whole batch alive.
      const content = Buffer.from(output.subarray(offset, offset + Number(size)));
      offset += content.length + 1;
      found.set(id, content);
      this.remember(id, content);
    }
    return found;
  }
}

/** The id git gives this content, in a repository whose ids look like `sample`. */
export function blobId(content: Buffer, sample: string): string {
  const hash = createHash(sample.length === 64 ? "sha256" : "sha1");
  return hash.update(`blob ${content.length}\0`).update(content).digest("hex");
}
