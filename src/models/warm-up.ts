import { hashOf } from "../base/ids.ts";
import type { ModelRequest } from "./model.ts";

/** No provider caches a prefix of under 512 tokens. */
const SHORTEST_CACHED_BYTES = 2000;
/** The shortest time for which a provider keeps an unused prefix. */
const CACHED_MILLISECONDS = 5 * 60_000;

/** The same for requests that begin alike. */
export function prefixKeyOf({ system, tools }: ModelRequest): string {
  return hashOf(
    system,
    tools?.map(({ name }) => name),
  ).slice(0, 32);
}

/** A prefix is cached only once a request with it is answered, so the first goes alone, and the rest then read it. */
export class WarmUp {
  /** In the order of their last use. */
  readonly #prefixes = new Map<string, { first: Promise<unknown>; usedAt: number }>();

  async run<Result>(request: ModelRequest, send: () => Promise<Result>): Promise<Result> {
    if (Buffer.byteLength(request.system) < SHORTEST_CACHED_BYTES) return send();
    const [key, usedAt] = [prefixKeyOf(request), Date.now()];
    for (const [other, prefix] of this.#prefixes) {
      if (usedAt - prefix.usedAt < CACHED_MILLISECONDS) break;
      this.#prefixes.delete(other);
    }
    const known = this.#prefixes.get(key)?.first;
    const reply = known ? known.then(send) : send();
    this.#prefixes.delete(key);
    this.#prefixes.set(key, { first: known ?? reply.catch(() => null), usedAt });
    return reply;
  }
}
