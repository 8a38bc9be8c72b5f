import { createHmac, generateKeyPairSync } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished } from "vitest";
import { startService } from "../../src/app/service.ts";
import type { Environment } from "../../src/engine/projects/operator.ts";
import { startGitHub, type GitHubOptions, type LoopbackGitHub, type WebhookEvent } from "./github/github.ts";
import { scratchFolder } from "./scene.ts";

const WEBHOOK_SECRET = "a secret for the tests";
let privateKey: string | undefined;

export async function openGitHub(transport?: GitHubOptions["transport"]): Promise<LoopbackGitHub> {
  const github = await startGitHub({ transport });
  onTestFinished(() => github.close());
  return github;
}

export function appEnvironment(github: LoopbackGitHub, more: Environment = {}) {
  privateKey ??= generateKeyPairSync("rsa", { modulusLength: 2048 })
    .privateKey.export({ type: "pkcs1", format: "pem" })
    .toString();
  return {
    APP_ID: "1",
    PRIVATE_KEY: privateKey,
    WEBHOOK_SECRET,
    HOST: "127.0.0.1",
    PORT: "0",
    GITHUB_API_URL: github.url,
    SKILLMEND_PACE_WRITES: "false",
    SKILLMEND_CACHE: scratchFolder(),
    ...more,
  };
}

export async function until(isDone: () => unknown, milliseconds = 20): Promise<void> {
  while (!(await isDone())) await sleep(milliseconds);
}

/** The real app, in this process, until the test ends. It has begun its first sweep. */
export async function startApp(github: LoopbackGitHub, more: Environment = {}) {
  const env = appEnvironment(github, more);
  const log: Record<string, unknown>[] = [];
  const service = await startService("serve", env, (line) => log.push(JSON.parse(line) as Record<string, unknown>));
  let stopped: Promise<boolean> | undefined;
  const stop = () => (stopped ??= service.stop());
  onTestFinished(async () => void (await stop()));
  const url = `http://127.0.0.1:${service.port}`;
  await until(() => log.some(({ msg }) => msg === "Sweeping" || msg === "The sweep failed"));

  async function deliver({ id, name, payload }: WebhookEvent, secret = WEBHOOK_SECRET): Promise<number> {
    const body = JSON.stringify(payload);
    const headers = {
      "content-type": "application/json",
      "x-github-delivery": id,
      "x-github-event": name,
      "x-hub-signature-256": `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`,
    };
    const response = await fetch(`${url}/api/github/webhooks`, { method: "POST", headers, body });
    await response.text();
    return response.status;
  }

  const countTasks = async () => ((await (await fetch(`${url}/healthz`)).json()) as { tasks: number }).tasks;
  const idle = () => until(async () => (await countTasks()) === 0);

  /** Delivers GitHub's events, and those that the app causes, until there are none. Returns them. */
  async function settle(): Promise<WebhookEvent[]> {
    const delivered: WebhookEvent[] = [];
    for (await idle(); github.events.length > 0; await idle()) {
      for (const event of github.events.splice(0)) {
        await deliver(event);
        delivered.push(event);
      }
    }
    return delivered;
  }

  return { url, log, cache: env.SKILLMEND_CACHE, deliver, countTasks, idle, settle, stop };
}
