import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import { git } from "./command.ts";
import { Repository, type BranchUpdate } from "./repository.ts";

export interface Remote {
  url(): Promise<string>;
  /** Asked for before every command, so that a long job outlives a token. */
  token(): Promise<string>;
}

const HISTORY_DEPTH = 1000;
/** It costs a request, which is wasted where nothing that is here can make the answer smaller. */
const NO_NEGOTIATION = { "fetch.negotiationAlgorithm": "noop" };

/**
 * A bare, shallow, blobless copy of a remote repository. It is only a cache: branches are read from the remote
 * and written to it, and objects are downloaded when first needed.
 */
export class Mirror extends Repository {
  readonly #present = new Set<string>();
  /** Git allows one shallow fetch at a time. */
  readonly #inTurn = pLimit(1);

  constructor(
    directory: string,
    private readonly remote: Remote,
  ) {
    super(directory);
  }

  override async readBranches(): Promise<Map<string, string>> {
    const listing = await this.#online(["ls-remote", "--heads", "origin"]);
    const refs = [...listing.matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm)];
    return new Map(refs.map(([, commit = "", branch = ""]) => [branch, commit]));
  }

  override async writeCommits(...args: Parameters<Repository["writeCommits"]>): Promise<string[]> {
    const commits = await super.writeCommits(...args);
    for (const commit of commits) this.#present.add(commit);
    return commits;
  }

  override async downloadCommit(commit: string, withBlobs = false): Promise<void> {
    if (this.#present.has(commit)) return;
    // The ref tells the next fetch what is here already.
    const ref = `refs/seen/${withBlobs ? "whole" : "blobless"}`;
    const config = existsSync(join(this.directory, ref)) ? {} : NO_NEGOTIATION;
    await this.#fetch(["--depth=1", withBlobs ? "--no-filter" : "--filter=blob:none"], [`+${commit}:${ref}`], config);
    this.#present.add(commit);
  }

  override async downloadUnpushed(commit: string): Promise<void> {
    // With its parents, since a server refuses to move a branch to where a shallow history ends.
    await this.#fetch(["--depth=2", "--filter=blob:none"], [commit]);
    this.#present.add(commit);
  }

  override async downloadHistory(commits: string[]): Promise<void> {
    await this.#fetch([`--depth=${HISTORY_DEPTH}`, "--filter=blob:none"], commits);
    for (const commit of commits) this.#present.add(commit);
  }

  protected override async downloadBlobs(ids: string[]): Promise<void> {
    await this.#fetch(["--filter=blob:none"], ids, NO_NEGOTIATION);
  }

  protected override async moveBranches(updates: readonly BranchUpdate[]): Promise<void> {
    const leases = updates.map(({ branch, from }) => `--force-with-lease=refs/heads/${branch}:${from ?? ""}`);
    const refspecs = updates.map(({ branch, to }) => `${to ?? ""}:refs/heads/${branch}`);
    await this.#online(["push", "--atomic", "--porcelain", ...leases, "origin", ...refspecs]);
  }

  async #fetch(options: string[], wanted: string[], config = {}): Promise<void> {
    // --progress, because simple-git waits 50 ms for a command that prints nothing.
    const args = ["fetch", "--progress", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", ...options];
    await this.#online([...args, "--stdin", "origin"], `${wanted.join("\n")}\n`, config);
  }

  /** Only these commands know the remote, so no other can start downloading objects one by one. */
  #online(args: string[], input?: string, extraConfig = {}): Promise<string> {
    return this.#inTurn(async () => {
      if (!existsSync(join(this.directory, "HEAD"))) {
        await mkdir(this.directory, { recursive: true, mode: 0o700 });
        await this.git(["init", "--bare", "--object-format=sha1"]);
      }
      const [url, token] = await Promise.all([this.remote.url(), this.remote.token()]);
      const credential = Buffer.from(`x-access-token:${token}`).toString("base64");
      const config = {
        "remote.origin.url": url,
        "remote.origin.promisor": "true",
        "remote.origin.partialCloneFilter": "blob:none",
        [`http.${new URL(url).origin}/.extraHeader`]: `Authorization: Basic ${credential}`,
        ...extraConfig,
      };
      return git(this.directory, args, { input, config });
    });
  }
}
