import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { makeWorkerUtils } from "graphile-worker";
import { onTestFinished, type TestContext } from "vitest";
import type { ModelRequest } from "../../src/models/model.ts";
import type { Environment } from "../../src/engine/projects/operator.ts";
import type { LoopbackGitHub } from "../support/github/github.ts";
import type { LoopbackRepository } from "../support/github/repository.ts";
import { CLI } from "../support/local.ts";
import { startModelServer } from "../support/model-server.ts";
import { HELPFUL, proposal } from "../support/script.ts";
import { textOf } from "../support/scripted-model.ts";
import { DEAD_LINK, SKILLS } from "../support/skills.ts";

export const ONBOARDING = "skillmend/onboarding";
/** With a configuration, so that no onboarding pull request comes. */
export const CONFIGURED = { ...SKILLS, ".github/skillmend.yml": "dashboard: false\n" };

export function report(repo: LoopbackRepository, issue = DEAD_LINK): number {
  return repo.openIssue({ ...issue, labels: ["skill-feedback"] }).number;
}

export function writesOf(github: LoopbackGitHub): string[] {
  return github.requests.filter(({ write }) => write).map(({ method, path }) => `${method} ${path}`);
}

/** A helpful model, as environment variables. Its proposer waits for `beforeProposing`. */
export async function startModel(beforeProposing: (request: string) => unknown = () => null): Promise<Environment> {
  async function proposer(request: ModelRequest) {
    await beforeProposing(textOf(request));
    return proposal([{}]);
  }
  return (await startModelServer({ ...HELPFUL, proposer })).env;
}

/** The address of a new database, which is dropped after the test. */
export async function scratchDatabase({ skip }: TestContext): Promise<string> {
  const connectionString = process.env.SKILLMEND_TEST_DATABASE_URL;
  if (!connectionString) return skip("needs PostgreSQL: set SKILLMEND_TEST_DATABASE_URL");
  const name = `skillmend_${randomUUID().replaceAll("-", "")}`;
  await query(connectionString, `create database ${name}`);
  onTestFinished(() => query(connectionString, `drop database ${name} with (force)`));
  return Object.assign(new URL(connectionString), { pathname: name }).href;
}

async function query(connectionString: string, statement: string): Promise<void> {
  const utils = await makeWorkerUtils({ connectionString });
  await utils.withPgClient((client) => client.query(statement));
  await utils.release();
}

/** The command line, in a process of its own. */
export function spawnCommand(command: string, env: Environment) {
  const child = spawn(process.execPath, [CLI, command], {
    env: { PATH: process.env.PATH, NO_COLOR: "1", ...env },
  });
  const exit = once(child, "close").then(([code]) => code as number | null);
  const spawned = { child, exit, output: "" };
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (spawned.output += String(chunk)));
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await exit;
  });
  return spawned;
}
