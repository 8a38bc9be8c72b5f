import { hashOf } from "../base/ids.ts";
import type { ModelRequest } from "./model.ts";

/** No provider caches a prefix of under 512 tokens. */
const SHORTEST_CACHED_BYTES = 2000;
/** The shortest time for which a provider keeps an unused prefix. */
const CACHED_MILLISECONDS = 5 * 60_000;

/** A prefix is cached as the reply begins, so a slow or hanging one need not be waited out. */
const LONGEST_WAIT_MILLISECONDS = 10_000;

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
    // Only runs start side by side. The other roles have one system prompt for every repository.
    if (request.role !== "agent" || Buffer.byteLength(request.system) < SHORTEST_CACHED_BYTES) return send();
    const [key, usedAt] = [prefixKeyOf(request), Date.now()];
    for (const [other, prefix] of this.#prefixes) {
      if (usedAt - prefix.usedAt < CACHED_MILLISECONDS) break;
      this.#prefixes.delete(other);
    }
    const known = this.#prefixes.get(key)?.first;
    const reply = known ? known.then(send) : send();
    this.#prefixes.delete(key);
    this.#prefixes.set(key, { first: known ?? whenBegun(reply), usedAt });
    return reply;
  }
}

function whenBegun(reply: Promise<unknown>): Promise<unknown> {
  const late = new Promise((resolve) => setTimeout(resolve, LONGEST_WAIT_MILLISECONDS).unref());
  return Promise.race([reply.catch(() => null), late]);
}
