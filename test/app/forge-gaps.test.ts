import { expect, it } from "vitest";
import { setUp } from "../forge/harness.ts";

it("finds a pull request that the list of issues leaves out, and comments without their list", async () => {
  const { github, repo, newForge, openPull } = await setUp();
  const { number } = await openPull("fix");
  repo.comment(number, "maintainer", "Hello");
  github.intercept = ({ path }) => {
    if (path.includes("/issues/comments?")) return { status: 404 };
    return path.includes("/issues?") ? { status: 200, body: [] } : undefined;
  };
  const forge = newForge();
  expect(await forge.findPull("fix")).toMatchObject({ number });
  expect(await forge.readComments(number)).toMatchObject([{ body: "Hello" }]);
});

it("asks once for a permission that many want at once, and forgets a failure", async () => {
  const { github, forge, requestsOf } = await setUp();
  await forge.readOverview();
  github.intercept = () => ({ status: 403 });
  await expect(forge.canWrite("maintainer")).rejects.toThrow(/forbade/);
  github.intercept = undefined;
  expect(await requestsOf(() => Promise.all([1, 2, 3].map(() => forge.canWrite("maintainer"))))).toHaveLength(1);
});

it("does not let a cancelled run of its own workflow block a merge", async () => {
  const { repo, forge, openPull } = await setUp({ token: "workflow", ownRunId: 42 });
  const pull = await openPull();
  repo.addCheck(pull.head, "skillmend", "cancelled", { author: "github-actions[bot]" });
  expect(await forge.readMergeObstacle(pull)).toBeNull();
  repo.addCheck(pull.head, "skillmend", "failure", { author: "other[bot]" });
  expect(await forge.readMergeObstacle(pull)).not.toBeNull();
});
