import { execFile } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { GIT_ENV } from "../support/github/bare.ts";
import { setUp } from "./harness.ts";

test("git fetches and pushes with a token, and pull requests follow", async () => {
  const { github, repo, openPull } = await setUp();
  const cwd = await mkdtemp(join(tmpdir(), "clone-"));
  onTestFinished(() => rm(cwd, { recursive: true }));
  const header = `http.extraheader=Authorization: Basic ${btoa(`x-access-token:${github.tokens.app}`)}`;
  const run = (...args: string[]) =>
    promisify(execFile)("git", args, { cwd, env: { ...GIT_ENV, GIT_TERMINAL_PROMPT: "0" } });
  const git = async (...args: string[]) => (await run("-c", header, ...args)).stdout.trim();
  const { head } = await openPull();

  await expect(run("ls-remote", repo.cloneUrl)).rejects.toThrow("Username");
  await git("clone", "--bare", "--depth=1", "--filter=blob:none", repo.cloneUrl, ".");
  await git("fetch", "origin", head);
  expect(await git("show", `${head}:fix.md`)).toBe("new");
  const next = await git("commit-tree", `${head}^{tree}`, "-p", head, "-m", "Again");
  github.intercept = ({ write }) => (write ? { status: 502, afterEffect: true } : undefined);
  await expect(git("push", "origin", `${next}:refs/heads/fix`)).rejects.toThrow("502");

  expect(await git("ls-remote", "origin", "refs/pull/1/head")).toContain(next);
  expect(github.requests.filter((request) => request.git && request.write)).toHaveLength(1);
  expect(github.events.slice(-2)).toMatchObject([
    { name: "push", payload: { after: next, sender: { login: "skillmend[bot]" }, installation: { id: 1 } } },
    { name: "pull_request", payload: { action: "synchronize", pull_request: { head: { sha: next } } } },
  ]);
  expect((await github.createRepository("acme/copy", { from: repo.dir })).branches()).toEqual(["fix", "main"]);
});

test("an installation's token sees its owner's repositories, and is no user", async () => {
  const { github } = await setUp();
  await github.createRepository("other/skills", {});
  const call = (path: string, token: string, method = "GET") =>
    fetch(github.url + path, { method, headers: { authorization: `Bearer ${token}` } });
  expect(await (await call("/app/installations", "a.b.c")).json()).toMatchObject([{ id: 1 }, { id: 2 }]);
  const { token } = (await (await call("/app/installations/2/access_tokens", "a.b.c", "POST")).json()) as {
    token: string;
  };
  const listed: unknown = await (await call("/installation/repositories", token)).json();
  expect(listed).toMatchObject({ repositories: [{ full_name: "other/skills" }] });
  expect((await call("/user", token)).status).toBe(403);
  expect(github.requests.filter(({ write }) => write)).toEqual([]);
});
