import { expect, it } from "vitest";
import { drive } from "../../src/engine/drive.ts";
import { openWithToken } from "../../src/engine/projects/token.ts";
import { createClient } from "../../src/forge/github/client.ts";
import { GitHubForge } from "../../src/forge/github/forge.ts";
import { scratchFolder, startScene } from "../support/scene.ts";
import { DEAD_LINK, expecting } from "../support/skills.ts";

const self = { login: "skillmend[bot]", checks: true };

it("sweeps from nothing with four requests, and misses nothing that single requests show", async () => {
  const scene = await startScene();
  const { github, repo } = scene;
  scene.report(DEAD_LINK);
  scene.report(expecting("release-notes", "List breaking changes first."));
  await drive(scene.project, {});
  scene.advance(2);
  const env = { GITHUB_API_URL: github.url, GITHUB_TOKEN: github.tokens.app, SKILLMEND_LOGIN: self.login };
  const settings = { ...env, SKILLMEND_CACHE: scratchFolder(), SKILLMEND_PACE_WRITES: "false" };
  const { operator, now } = scene.project;
  github.requests = [];
  await drive(await openWithToken("acme", "skills", settings, { operator, now, onProgress() {} }), { sweep: true });
  expect([false, true].map((isGit) => github.requests.filter(({ git }) => git === isGit).length)).toEqual([4, 8]);

  const [reviewed, closed] = repo.pulls;
  repo.requestChanges(reviewed!.number, "maintainer", "Shorter, please.");
  repo.addCheck(reviewed!.head, "skillmend/gate", "failure", { author: "other[bot]" });
  repo.closePull(closed!.number);
  repo.openPull({ branch: closed!.branch, author: "stranger", fork: { "a.md": "A\n" } });
  scene.report(DEAD_LINK, "visitor");
  scene.advance(2);
  async function readAll(surveys: boolean) {
    const token = () => Promise.resolve(github.tokens.app);
    const client = createClient({ baseUrl: github.url, token, throttleId: "test", pace: false, patienceSeconds: 0 });
    const forge = new GitHubForge({ client, owner: "acme", repo: "skills", self, surveys });
    const { issues, pulls } = await forge.readOverview();
    return Promise.all([
      forge.findPull(closed!.branch).then((found) => [found, ...pulls]),
      ...issues.map(({ author }) => forge.canWrite(author)),
      ...pulls.flatMap(({ number, head }) => [forge.readChangeRequests(number), forge.readCheck(head)]),
    ]);
  }
  const singly = await readAll(false);
  expect(await readAll(true)).toEqual(singly);
  github.intercept = ({ path }) => (path === "/graphql" ? { status: 403 } : undefined);
  expect(await readAll(true)).toEqual(singly);
});
