import { spawn } from "node:child_process";
import { createHmac, generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import type { WebhookEvent } from "../../test/support/github/github.ts";
import { BARE_ENVIRONMENT, type Variables } from "../measure.ts";

const WEBHOOK_SECRET = "a secret for the benchmark";
const PATIENCE_MILLISECONDS = 120_000;
let privateKey: string | undefined;

export type Server = Awaited<ReturnType<typeof startServer>>;

export interface Delivery {
  headers: Record<string, string>;
  body: string;
}

export function sign({ id, name, payload }: WebhookEvent): Delivery {
  const body = JSON.stringify(payload);
  const headers = {
    "content-type": "application/json",
    "x-github-delivery": id,
    "x-github-event": name,
    "x-hub-signature-256": `sha256=${createHmac("sha256", WEBHOOK_SECRET).update(body).digest("hex")}`,
  };
  return { headers, body };
}

export async function until(isDone: () => unknown): Promise<void> {
  const deadline = Date.now() + PATIENCE_MILLISECONDS;
  while (!(await isDone())) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${isDone.toString()}`);
    await sleep(10);
  }
}

/** A GitHub App in a process of its own, which logs JSON lines, one of them with its port. */
export async function startServer(args: string[], env: Variables = {}) {
  privateKey ??= generateKeyPairSync("rsa", { modulusLength: 2048 })
    .privateKey.export({ type: "pkcs1", format: "pem" })
    .toString();
  const app = { APP_ID: "1", PRIVATE_KEY: privateKey, WEBHOOK_SECRET, HOST: "127.0.0.1", PORT: "0" };
  const child = spawn(process.execPath, args, {
    env: { ...BARE_ENVIRONMENT, ...app, ...env },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const kill = () => child.kill("SIGKILL");
  process.on("exit", kill);
  const exit = once(child, "exit").finally(() => process.off("exit", kill));
  const log: { msg?: string; port?: number; ms?: number; sweep?: boolean }[] = [];
  createInterface(child.stdout).on("line", (line) => log.push(JSON.parse(line) as (typeof log)[number]));
  await until(() => log.some(({ port }) => port));
  const url = `http://127.0.0.1:${log.find(({ port }) => port)?.port}`;

  const readChildren = () => readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, "utf8").match(/\d+/g) ?? [];

  return {
    url,
    pid: child.pid ?? NaN,
    webhookUrl: `${url}/api/github/webhooks`,
    log,
    /** With its task process. Linux only. */
    readPeakMegabytes() {
      const peakOf = (pid: unknown) =>
        Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${String(pid)}/status`, "utf8"))?.[1]);
      return ([child.pid, ...readChildren()].reduce<number>((sum, pid) => sum + peakOf(pid), 0) * 1024) / 1e6;
    },
    /** How long its main thread has run, and how long it has waited for a core. */
    readSchedule() {
      const [ran = NaN, waited = NaN] = readFileSync(`/proc/${child.pid}/schedstat`, "utf8").split(" ").map(Number);
      return { ranMs: ran / 1e6, waitedMs: waited / 1e6 };
    },
    async close(): Promise<void> {
      child.kill();
      await exit;
    },
  };
}
