import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writePrivateJson } from "../../base/write-json.ts";
import type { Repository } from "../../git/repository.ts";
import { isAbandoned, keepTouching } from "./heartbeat.ts";

/** In a container, a killed process and the next one have the same id. */
const inUse = new Set<string>();

const folderOf = ({ directory }: Repository) => join(directory, "skillmend", "spending");

/** What a running job has spent and not yet recorded, for the next process to record if this one is killed. */
export class SpendJournal {
  readonly #file: string;
  readonly #stopTouching: () => void;

  constructor(repository: Repository) {
    this.#file = join(folderOf(repository), `${process.pid}-${randomUUID()}.json`);
    this.#stopTouching = keepTouching(this.#file);
    inUse.add(this.#file);
  }

  /** A job that is still running records its own spend, so its journal is not among these. */
  static findAbandoned(repository: Repository): string[] {
    const folder = folderOf(repository);
    return (existsSync(folder) ? readdirSync(folder) : []).flatMap((name) => {
      const [file, pid] = [join(folder, name), parseInt(name)];
      const isLeft = pid === process.pid ? !inUse.has(file) : isAbandoned(file, () => pid);
      return isLeft && name.endsWith(".json") ? file : [];
    });
  }

  write(content: object): void {
    if (inUse.has(this.#file)) writePrivateJson(this.#file, content);
  }

  /** Once all of it is recorded. */
  discard(): void {
    this.abandon();
    rmSync(this.#file, { force: true });
  }

  /** Leaves whatever it holds to the next job. */
  abandon(): void {
    this.#stopTouching();
    inUse.delete(this.#file);
  }
}
