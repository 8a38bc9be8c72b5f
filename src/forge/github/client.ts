import { setTimeout as sleep } from "node:timers/promises";
import { throttling } from "@octokit/plugin-throttling";
import { Octokit } from "@octokit/rest";
import pLimit from "p-limit";
import { SkillmendError } from "../../base/errors.ts";
import { RateLimited } from "../rate-limited.ts";
import { explainFailure, isRequestError } from "./failures.ts";

interface ClientOptions {
  baseUrl: string;
  /** Asked for before every request, so that it can be renewed. */
  token: () => Promise<string>;
  /** One queue per installation. */
  throttleId: string;
  /** `false`: no spacing of writes, for servers without limits and for tests. */
  pace: boolean;
  /** The longest rate-limit wait to sit out. */
  patienceSeconds: number;
}

/** Later versions drop `merge_commit_sha`, without which a merge cannot be reverted. */
const API_VERSION = "2022-11-28";
const TIMEOUT_MILLISECONDS = 30_000;
const RETRIES = 2;
const FIRST_RETRY_MILLISECONDS = 200;
const CONCURRENT_REQUESTS = 10;

const ignore = () => undefined;

/** A client whose failures are SkillmendErrors, and for which "304 Not Modified" is a reply like any other. */
export function createClient({ baseUrl, token, throttleId, pace, patienceSeconds }: ClientOptions): Octokit {
  let lastToken = "";

  // The token is added here, after any wait in the queue, and so is in nothing that Octokit keeps or throws.
  async function send(url: string, init: RequestInit): Promise<Response> {
    const secret = (lastToken = parseToken(await token()));
    const headers = new Headers(init.headers);
    headers.set("authorization", `Bearer ${secret}`);
    headers.set("x-github-api-version", API_VERSION);
    return fetch(url, { ...init, headers, signal: AbortSignal.timeout(TIMEOUT_MILLISECONDS) });
  }

  /** Octokit's retry plugin would do this, but its queue adds several timers to every request. */
  function decideWait(failure: unknown, status: number, method: string, retries: number): number | null {
    if (retries >= RETRIES) return null;
    if (failure instanceof RateLimited) {
      const wait = +failure.retryAt - Date.now();
      return wait <= patienceSeconds * 1000 && patienceSeconds > 0 ? wait : null;
    }
    // A write that failed with 502 may have taken effect. The next pass looks before it writes again.
    return method === "GET" && status >= 500 ? FIRST_RETRY_MILLISECONDS * (retries + 1) ** 2 : null;
  }

  const client = new (Octokit.plugin(throttling))({
    baseUrl: baseUrl.replace(/\/$/, ""),
    userAgent: "skillmend",
    log: { debug: ignore, info: ignore, warn: ignore, error: ignore },
    request: { fetch: send },
    throttle: pace ? { id: throttleId, onRateLimit: ignore, onSecondaryRateLimit: ignore } : { enabled: false },
  });

  // The throttle has the same limit.
  const limit = pLimit(pace ? Infinity : CONCURRENT_REQUESTS);
  client.hook.wrap("request", async (request, options) => {
    for (let retries = 0; ; retries++) {
      try {
        return await limit(request, options);
      } catch (error) {
        if (!isRequestError(error)) throw error;
        if (error.response?.status === 304) return error.response;
        const failure = error.cause instanceof SkillmendError ? error.cause : explainFailure(error, lastToken);
        const wait = decideWait(failure, error.status, options.method, retries);
        if (wait === null) throw failure;
        await sleep(Math.max(wait, 0));
      }
    }
  });
  return client;
}

function parseToken(text: string): string {
  const token = text.trim();
  if (/^[!-~]+$/.test(token)) return token;
  throw new SkillmendError("bad_token", "The GitHub token is empty or holds stray characters.", "Copy it again.");
}
