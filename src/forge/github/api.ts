import type { paths } from "@octokit/openapi-types";
import type { Octokit } from "@octokit/rest";
import { LRUCache } from "lru-cache";
import type * as z from "zod";
import { SkillmendError } from "../../base/errors.ts";
import { PullReply, RepositoryReply, type PullDetails, type Repository } from "./replies.ts";

/** The paths under a repository for which GitHub's own description has this method. */
type Route<Method extends "get" | WriteMethod> = {
  [Path in keyof paths]: Path extends `/repos/{owner}/{repo}${infer Rest}`
    ? undefined extends paths[Path][Method & keyof paths[Path]]
      ? never
      : Rest
    : never;
}[keyof paths];

type WriteMethod = "post" | "patch" | "put" | "delete";
type Params = Record<string, unknown>;

export interface Page<T> {
  items: T[];
  more: boolean;
  /** GitHub's clock when it answered, in milliseconds but to the second. */
  time: number;
}

interface Cached {
  etag: string;
  value: unknown;
  size: number;
}

export const PAGE_SIZE = 100;
/** Of one repository, besides the replies that every pass asks for. */
const CACHE_CHARACTERS = 1_000_000;

/** The REST API of one repository. Every read is conditional, since a 304 costs no quota. */
export class Api {
  private readonly pinned = new Map<string, Cached>();
  private readonly cache = new LRUCache<string, Cached>({
    maxSize: CACHE_CHARACTERS,
    sizeCalculation: ({ size }) => size,
  });

  private url: string | undefined;

  constructor(
    private readonly client: Octokit,
    public owner: string,
    private repo: string,
  ) {}

  get fullName(): string {
    return `${this.owner}/${this.repo}`;
  }

  /** It follows a rename, so that later requests need no redirect. */
  async readRepository(): Promise<Repository> {
    const { value } = await this.fetch("", {}, RepositoryReply, true);
    [this.owner = this.owner, this.repo = this.repo] = value.fullName.split("/");
    this.url = value.url;
    return value;
  }

  /** Of its page, as last read. */
  async readUrl(): Promise<string> {
    return this.url ?? (await this.readRepository()).url;
  }

  readPull(pull_number: number): Promise<PullDetails> {
    return this.read("/pulls/{pull_number}", { pull_number }, PullReply);
  }

  /** Replies are cached as parsed, so a route must always be read with the same schema. */
  async read<T>(route: Route<"get">, params: Params, schema: z.ZodType<T>): Promise<T> {
    return (await this.fetch(route, params, schema, false)).value;
  }

  /** A pinned page is never evicted. */
  async readPage<T>(route: Route<"get">, params: Params, schema: z.ZodType<T[]>, pin = false): Promise<Page<T>> {
    const { value: items, headers } = await this.fetch(route, { ...params, per_page: PAGE_SIZE }, schema, pin);
    // A full page can gain a successor while its own ETag stays the same.
    const more = items.length >= PAGE_SIZE || /rel="next"/.test(headers.link ?? "");
    return { items, more, time: Date.parse(headers.date ?? "") || Math.floor(Date.now() / 1000) * 1000 };
  }

  /** Every page, or those up to the first that has an item that is `enough`. */
  async readAll<T>(route: Route<"get">, params: Params, schema: z.ZodType<T[]>, enough?: (item: T) => boolean) {
    const all: T[] = [];
    for (let page = 1; ; page++) {
      const { items, more } = await this.readPage(route, { ...params, page }, schema);
      all.push(...items);
      if (!more || (enough && items.some(enough))) return all;
    }
  }

  async write<Method extends WriteMethod, T>(
    method: Method,
    route: Route<Method>,
    params: Params,
    schema: z.ZodType<T>,
  ): Promise<T> {
    return parseReply(route, schema, (await this.request(method, route, params)).data);
  }

  /** GraphQL, given `$owner` and `$repo`. Octokit knows where Enterprise Server has it. */
  query(query: string, variables: Params): Promise<unknown> {
    return this.client.graphql(query, { owner: this.owner, repo: this.repo, ...variables });
  }

  private request(method: string, route: string, params: Params) {
    const { owner, repo } = this;
    return this.client.request(`${method.toUpperCase()} /repos/{owner}/{repo}${route}`, { owner, repo, ...params });
  }

  private async fetch<T>(route: string, params: Params, schema: z.ZodType<T>, pin: boolean) {
    const key = `${route} ${JSON.stringify(params)}`;
    const store = pin ? this.pinned : this.cache;
    const known = store.get(key);
    const conditional = known?.etag ? { headers: { "if-none-match": known.etag } } : {};
    const reply = await this.request("get", route, { ...params, ...conditional });
    let cached = reply.status === 304 ? known : undefined;
    if (!cached) {
      const value = parseReply(route, schema, reply.data);
      cached = { etag: reply.headers.etag ?? "", value, size: key.length + JSON.stringify(value).length };
    }
    store.set(key, cached);
    return { value: cached.value as T, headers: reply.headers };
  }
}

function parseReply<T>(route: string, schema: z.ZodType<T>, data: unknown): T {
  const result = schema.safeParse(data);
  if (result.success) return result.data;
  const place = result.error.issues[0]?.path.join(".") || "the top";
  throw new SkillmendError(
    "unreadable_reply",
    `The reply from /repos/{owner}/{repo}${route} is not what GitHub documents, at ${place}.`,
    "Check that the API address is GitHub's (on Enterprise Server it ends in /api/v3), then try again.",
  );
}
