import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { drive } from "../../src/engine/drive.ts";
import type { PassResult } from "../../src/engine/pass.ts";
import type { Operator } from "../../src/engine/project.ts";
import { openGitHubProject } from "../../src/engine/projects/github.ts";
import { createClient } from "../../src/forge/github/client.ts";
import { readCandidates } from "../../src/ledger/candidates.ts";
import { startGitHub, type GitHubOptions } from "./github/github.ts";
import { SKILLS } from "./skills.ts";

export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "skillmend-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

export type Scene = Awaited<ReturnType<typeof startScene>>;

/** The core on a loopback GitHub with a real repository and a clock of its own. `files` go over the usual skills. */
export async function startScene(
  files: Record<string, string> = {},
  given: Partial<Operator> = {},
  transport: GitHubOptions["transport"] = "git",
) {
  let time = Date.parse("2027-03-01T09:00:00Z");
  const now = () => new Date(time);
  const github = await startGitHub({ now, transport });
  onTestFinished(() => github.close());
  const repo = await github.createRepository("acme/skills", { ...SKILLS, ...files });
  const operator: Operator = {
    model: null,
    agent: null,
    sandbox: "auto",
    concurrency: 4,
    timeoutSeconds: 20,
    ...given,
  };

  /** A new instance, with an empty cache. */
  const open = () => {
    const token = () => Promise.resolve(github.tokens.app);
    const client = createClient({ baseUrl: github.url, token, throttleId: "test", pace: false, patienceSeconds: 0 });
    const self = { login: "skillmend[bot]", checks: true };
    const access = {
      client,
      token,
      self,
      owner: "acme",
      repo: "skills",
      directory: scratchFolder(),
      cloneUrl: repo.cloneUrl,
    };
    return openGitHubProject(access, { operator, now, onProgress: () => undefined });
  };
  let last: PassResult | undefined;

  const scene = {
    github,
    repo,
    operator,
    open,
    project: open(),
    advance: (seconds: number) => void (time += seconds * 1000),
    writes: () => github.requests.filter(({ write }) => write).map(({ method, path }) => `${method} ${path}`),
    /** Takes everything as far as it goes, then shows that a second pass writes nothing. */
    async settle(): Promise<PassResult> {
      scene.advance(2);
      await drive(scene.project, { sweep: true });
      const written = scene.writes().length;
      scene.advance(2);
      last = await drive(scene.project, { sweep: true });
      expect(scene.writes().slice(written)).toEqual([]);
      scene.advance(2);
      return last;
    },
    report: (issue: { title: string; body: string }, author = "maintainer") =>
      repo.openIssue({ ...issue, author, labels: ["skill-feedback"] }).number,
    /** As of the last `settle`, oldest first. */
    async views() {
      const all = last ? await readCandidates(last.ledger, last.ledger.subjects("states")) : [];
      const born = await Promise.all(
        all.map(async ({ id }) => (await last?.ledger.all("states", id))?.[0]?.timestamp ?? ""),
      );
      return all.toSorted((a, b) => (born[all.indexOf(a)] ?? "").localeCompare(born[all.indexOf(b)] ?? ""));
    },
    /** What the bot has written on a thread. */
    said: (thread: number) =>
      repo
        .comments(thread)
        .filter(({ author }) => author === "skillmend[bot]")
        .map(({ body }) => body),
    /** The conclusion of the gate's check on a pull request's head. */
    check: (pull: number) =>
      repo.latestChecks(repo.pull(pull).head).find(({ name }) => name === "skillmend/gate")?.conclusion,
  };
  return scene;
}
