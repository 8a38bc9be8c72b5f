import { spawn } from "node:child_process";
import { once } from "node:events";
import { describe, expect, it } from "vitest";
import { drive } from "../../src/engine/drive.ts";
import { CHECKPOINT_MILLISECONDS } from "../../src/engine/jobs/unpublished.ts";
import { reconcile } from "../../src/engine/pass.ts";
import { readSpend } from "../../src/engine/read/details.ts";
import type { ModelRequest } from "../../src/models/model.ts";
import { startApp } from "../support/app.ts";
import { CLI } from "../support/local.ts";
import { startModelServer } from "../support/model-server.ts";
import { scratchFolder, startScene, type Scene } from "../support/scene.ts";
import { HELPFUL, MIGRATION } from "../support/script.ts";
import { scriptedModel } from "../support/scripted-model.ts";

const countPushes = (scene: Scene) => scene.writes().filter((write) => write.endsWith("receive-pack")).length;
const readRuns = ({ repo }: Scene) =>
  repo
    .branches()
    .flatMap(
      (branch) => (branch.startsWith("skillmend-runs/") && repo.readFile(branch, "runs.jsonl")?.split("\n")) || [],
    )
    .filter((line) => line.includes('"run"'));

/** The judge is first asked in the evaluation, once in each run. */
function whileJudging(act: (judged: number) => unknown) {
  let judged = 0;
  return { ...HELPFUL, judge: async (request: ModelRequest) => (await act(++judged), HELPFUL.judge!(request)) };
}

async function reported(act: (scene: Scene, judged: number) => unknown) {
  const model = scriptedModel(whileJudging((judged) => act(scene, judged)));
  const scene: Scene = await startScene({}, { model, concurrency: 1 });
  scene.report(MIGRATION);
  return { scene, model };
}

describe("paid work on GitHub", () => {
  it("takes two pushes, and keeps its verdict though another pass writes meanwhile", async () => {
    const { scene } = await reported(async (running, judged) => {
      if (judged !== 1) return;
      running.repo.openIssue({ title: "Thanks", body: "Nice.", author: "visitor", labels: ["skill-feedback"] });
      await reconcile(running.open());
    });
    await drive(scene.project, {});
    expect(scene.repo.pulls[0]?.labels).toContain("eval:passed");
    expect(countPushes(scene)).toBe(2 + 1);
  });

  it("goes on from another instance's proposal where that came first, and keeps its own verdict on it", async () => {
    let rival: Promise<unknown> | undefined;
    async function proposer(request: ModelRequest) {
      if (!rival) await (rival = drive(scene.open(), {}, ({ kind }) => kind === "propose"));
      return HELPFUL.proposer!(request);
    }
    const scene: Scene = await startScene({}, { model: scriptedModel({ ...HELPFUL, proposer }) });
    scene.report(MIGRATION);
    await drive(scene.project, {});
    expect(scene.repo.pulls.map(({ labels }) => labels.at(-1))).toEqual(["eval:passed"]);
  });

  it("is pushed every ten minutes, and is kept on disk where the last push fails", async () => {
    let checkpoint: string[] = [];
    const { scene, model } = await reported(async (running, judged) => {
      if (judged === 3) running.advance(CHECKPOINT_MILLISECONDS / 1000);
      if (judged !== 4) return;
      await expect.poll(() => (checkpoint = readRuns(running)), { timeout: 30_000 }).not.toEqual([]);
      running.github.intercept = ({ git, write }) => (git && write ? { status: 502 } : undefined);
    });
    await expect(drive(scene.project, {})).rejects.toMatchObject({ code: "git_failed" });
    expect(checkpoint.length).toBeGreaterThanOrEqual(3);
    const calls = model.requests.length;
    await expect(drive(scene.project, {})).rejects.toMatchObject({ code: "git_failed" });
    scene.github.intercept = undefined;
    const { ledger, candidates } = await drive(scene.project, {});
    expect([scene.repo.pulls[0]?.labels, model.requests.length]).toEqual([
      expect.arrayContaining(["eval:passed"]),
      calls,
    ]);
    expect((await readSpend(ledger, [...candidates.keys()][0]!)).calls).toBe(calls);
  });

  it("is pushed when the Action is cancelled, while the model has not answered", async () => {
    const scene = await startScene();
    scene.report(MIGRATION);
    const server = await startModelServer(
      whileJudging((judged) => judged === 4 && new Promise(() => action.kill("SIGINT"))),
    );
    const env = {
      ...{ PATH: process.env.PATH, HOME: scratchFolder(), SKILLMEND_PACE_WRITES: "false", SKILLMEND_CONCURRENCY: "1" },
      ...{
        GITHUB_API_URL: scene.github.url,
        GITHUB_REPOSITORY: "acme/skills",
        INPUT_TOKEN: scene.github.tokens.workflow,
      },
    };
    const action = spawn(process.execPath, [CLI, "action"], { env: { ...env, ...server.env }, stdio: "ignore" });
    expect(await once(action, "exit")).toEqual([null, "SIGINT"]);
    const { ledger, candidates } = await reconcile(scene.project, { dryRun: true });
    const [view] = candidates.values();
    expect([view?.ranking.review, view?.evaluations, ledger.subjects("failures")]).toEqual([expect.anything(), [], []]);
    expect(readRuns(scene).length).toBeGreaterThanOrEqual(3);
    expect((await readSpend(ledger, view!.id)).calls).toBe(server.requests.length);
  });

  it("is pushed when the app's time to shut down is over", async () => {
    const scene = await startScene({ ".github/skillmend.yml": "dashboard: false\n" });
    scene.report(MIGRATION);
    let isHanging = false;
    const server = await startModelServer(
      whileJudging((judged) => judged >= 4 && new Promise(() => (isHanging = true))),
    );
    const app = await startApp(scene.github, {
      ...server.env,
      SKILLMEND_CONCURRENCY: "1",
      SKILLMEND_SHUTDOWN_SECONDS: "0",
    });
    await expect.poll(() => isHanging, { timeout: 50_000 }).toBe(true);
    expect([readRuns(scene), await app.stop()]).toEqual([[], false]);
    expect(readRuns(scene).length).toBeGreaterThanOrEqual(3);
  });

  it("counts where its branch is refused, and is not evaluated again before that clears", async () => {
    const { scene, model } = await reported(() => null);
    scene.repo.settings.refusedBranches = /^skillmend\//;
    const { ledger, stalled } = await drive(scene.project, {});
    expect([(await readSpend(ledger, "2027-03-01")).calls, stalled.size]).toEqual([model.requests.length, 1]);
    scene.advance(3600);
    model.requests.length = 0;
    await drive(scene.project, {});
    expect(model.requests.map(({ role }) => role)).toContain("proposer");
    expect(model.requests.map(({ role }) => role)).not.toContain("critic");
  });
});
