import type { Octokit } from "@octokit/rest";
import type { Self } from "../../forge/github/checks.ts";
import { GitHubForge } from "../../forge/github/forge.ts";
import { Mirror } from "../../git/mirror.ts";
import type { Project, Surroundings } from "../project.ts";

export interface GitHubAccess {
  client: Octokit;
  token: () => Promise<string>;
  self: Self;
  owner: string;
  repo: string;
  /** Where its mirror is kept. Deleting it loses nothing. */
  directory: string;
  /** Where the door knows it, which spares a request. */
  cloneUrl?: string;
  ownRunId?: string;
  surveys?: boolean;
}

export type GitHubProject = Project & { forge: GitHubForge };

/** Keep it between passes: what its forge and mirror remember makes them cheap. */
export function openGitHubProject(access: GitHubAccess, surroundings: Surroundings): GitHubProject {
  const forge = new GitHubForge(access);
  let { cloneUrl } = access;
  const url = async () => (cloneUrl ??= await forge.readCloneUrl());
  const repository = new Mirror(access.directory, { url, token: access.token });
  return { ...surroundings, forge, repository, hosted: true };
}
