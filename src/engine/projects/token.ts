import { homedir } from "node:os";
import { join } from "node:path";
import * as z from "zod";
import { idOf } from "../../base/ids.ts";
import { createClient } from "../../forge/github/client.ts";
import { nullOn } from "../../forge/github/failures.ts";
import type { Surroundings } from "../project.ts";
import { openGitHubProject } from "./github.ts";
import { parseEnvironment, type Environment } from "./operator.ts";

/** What every door that talks to GitHub reads from the environment. */
export const gitHubSettings = z.object({
  GITHUB_API_URL: z.url().default("https://api.github.com"),
  SKILLMEND_PACE_WRITES: z.stringbool().default(true),
  SKILLMEND_CACHE: z.string().default(() => join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "skillmend")),
});

const tokenSettings = gitHubSettings.extend({
  GITHUB_TOKEN: z.string("a token that can write contents, issues and pull requests is needed"),
  GITHUB_RUN_ID: z.string().optional(),
  SKILLMEND_LOGIN: z.string().default("github-actions[bot]"),
});

/** A repository on GitHub, reached with one fixed token: a person's, or a workflow's. */
export async function openWithToken(owner: string, repo: string, env: Environment, surroundings: Surroundings) {
  const settings = parseEnvironment({ ...env, GITHUB_TOKEN: env.GITHUB_TOKEN || env.GH_TOKEN }, tokenSettings);
  const token = () => Promise.resolve(settings.GITHUB_TOKEN.trim());
  const { GITHUB_API_URL: baseUrl, SKILLMEND_PACE_WRITES: pace, GITHUB_RUN_ID: ownRunId } = settings;
  const client = createClient({ baseUrl, token, throttleId: "token", pace, patienceSeconds: 120 });
  // Only a person's token has a user, and only the others may write checks. An installation's says so in its prefix.
  const user = (await token()).startsWith("ghs_") ? null : await client.users.getAuthenticated().catch(nullOn(403));
  const self = { login: user?.data.login ?? settings.SKILLMEND_LOGIN, checks: user === null };
  const directory = join(settings.SKILLMEND_CACHE, idOf(baseUrl, `${owner}/${repo}`.toLowerCase()));
  return openGitHubProject({ client, token, self, owner, repo, directory, ownRunId, surveys: true }, surroundings);
}
