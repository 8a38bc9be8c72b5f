import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { drive } from "../../src/engine/drive.ts";
import { CLI, localRepository } from "../support/local.ts";
import { startScene, type Scene } from "../support/scene.ts";
import { COMMITS, DEAD_LINK, NOTES, SKILLS, expecting } from "../support/skills.ts";

const openPull = ({ repo }: Scene) => repo.pulls.find(({ state }) => state === "open")!.number;

/** The main scenario: what people do, each step followed by whatever the bot makes of it. */
const STEPS: ((scene: Scene) => unknown)[] = [
  (scene) => scene.report(DEAD_LINK),
  (scene) => scene.repo.mergePull(openPull(scene), "squash"),
  ({ repo }) => repo.comment(repo.pulls[0]!.number, "maintainer", "/skillmend revert"),
  (scene) => scene.repo.mergePull(openPull(scene), "merge"),
];

/** All that people can see, without numbers and commit ids. */
async function endState(scene: Scene) {
  const { repo } = scene;
  const threads = [...repo.issues, ...repo.pulls].map(({ number, title, state, labels }) => ({
    title,
    state,
    labels: labels.toSorted(),
    said: scene.said(number).map((text) => text.replace(/#\d+|\b[0-9a-f]{10,}\b/g, "")),
  }));
  const states = (await scene.views()).map(({ state }) => [state.state, state.veto, state.settled]);
  return { threads, states, branches: repo.branches(), skill: repo.readFile("main", COMMITS) };
}

async function play(run: (scene: Scene) => Promise<unknown>) {
  const scene = await startScene();
  for (const step of STEPS) {
    step(scene);
    scene.advance(2);
    await run(scene);
    scene.advance(2);
  }
  scene.github.intercept = undefined;
  const written = scene.writes().length;
  await scene.settle();
  expect(scene.writes().slice(written)).toEqual([]);
  return { end: await endState(scene), written };
}

describe("the main scenario", () => {
  let played: ReturnType<typeof play> | undefined;
  const plainly = () => (played ??= play((scene) => drive(scene.project, {})));

  it("ends the same when it is stopped after each single write, and restarted with an empty cache", async () => {
    const clean = await plainly();
    let stops = 0;
    const stopped = await play(async (scene) => {
      for (let hasWritten = true; hasWritten; stops += Number(hasWritten)) {
        hasWritten = false;
        // The write takes effect, and the instance never hears of it or of anything after it.
        scene.github.intercept = ({ write }) => {
          if (hasWritten) return { status: 401 };
          hasWritten = write;
          return write ? { status: 502, afterEffect: true } : undefined;
        };
        await drive(scene.open(), {}).catch((error: unknown) => expect(hasWritten, String(error)).toBe(true));
      }
    });
    expect(stopped.end).toEqual(clean.end);
    expect(stops).toBeGreaterThanOrEqual(clean.written - 2);
    expect(clean.end.skill).toBe(SKILLS[COMMITS]);
  }, 180_000);

  it("ends the same when two instances race", async () => {
    const [clean, raced] = [
      await plainly(),
      await play(async (scene) => {
        await Promise.all([drive(scene.open(), {}), drive(scene.open(), {})]);
        await drive(scene.project, {});
      }),
    ];
    // GitHub cannot create an issue only if it is absent. Both may open a dashboard, and the later one is then closed.
    const threads = raced.end.threads.filter(({ title, state }) => title !== "Skill dashboard" || state === "open");
    expect({ ...raced.end, threads }).toEqual(clean.end);
  }, 120_000);
});

describe("a repository that cannot be written", () => {
  it("reports a refused push, opens nothing, and goes on once it is allowed", async () => {
    const scene = await startScene({}, {}, "http");
    scene.report(DEAD_LINK);
    scene.github.intercept = ({ git, write }) => (git && write ? { status: 403 } : undefined);
    await expect(drive(scene.project, {})).rejects.toMatchObject({ code: "push_refused" });
    scene.github.intercept = ({ git, write }) => (git && write ? { status: 502 } : undefined);
    await expect(drive(scene.project, {})).rejects.toMatchObject({ code: "git_failed" });
    expect(scene.repo.pulls).toEqual([]);
    scene.github.intercept = undefined;
    await scene.settle();
    expect(scene.repo.pulls).toHaveLength(1);
  });

  it("is left alone when it is archived", async () => {
    const scene = await startScene();
    scene.report(DEAD_LINK);
    scene.repo.settings.archived = true;
    await expect(drive(scene.project, {})).rejects.toMatchObject({ code: "dormant" });
    expect(scene.writes()).toEqual([]);
  });

  it("serves other issues while one is locked", async () => {
    const scene = await startScene();
    const [locked, other] = [
      scene.report(DEAD_LINK),
      scene.report(expecting("release-notes", "List breaking changes first.")),
    ];
    scene.github.intercept = ({ path, write }) =>
      write && path.endsWith(`/${locked}/comments`) ? { status: 403 } : undefined;
    await expect(drive(scene.project, {})).rejects.toThrow();
    expect([scene.repo.pulls.length, scene.said(other).length]).toEqual([2, 1]);
  });
});

it("loses nothing when the command line is killed after any git command that writes", async () => {
  const local = localRepository({ "feedback.md": "release-notes\n\nExpected: List breaking changes first.\n" });
  const realGit = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
  // Stands in front of git, and kills skillmend as soon as a branch has moved.
  local.write(
    ".git/bin/git",
    `#!/bin/sh\n${realGit} "$@"; code=$?\ncase "$3" in update-ref|merge) kill -9 $PPID;; esac\nexit $code\n`,
  );
  chmodSync(join(local.dir, ".git/bin/git"), 0o755);
  let kills = 0;
  const untilItSurvives = async (...first: string[]) => {
    for (let args = first; ; args = ["run"], kills++) {
      const env = { PATH: `${join(local.dir, ".git/bin")}:${process.env.PATH}` };
      const [, signal] = (await once(
        spawn(process.execPath, [CLI, ...args], { cwd: local.dir, env, stdio: "ignore" }),
        "exit",
      )) as unknown[];
      if (signal !== "SIGKILL") return (await local.json("status")).candidates;
    }
  };
  const [candidate, ...others] = await untilItSurvives("run", "feedback.md");
  expect(await untilItSurvives("adopt", candidate!.id, "--confirm", candidate!.confirm!)).toMatchObject([
    { state: "adopted" },
  ]);
  expect(await untilItSurvives("revert", candidate!.id)).toMatchObject([{ state: "reverted" }]);
  expect([others, local.read(NOTES), local.git("status", "--porcelain")]).toEqual([[], SKILLS[NOTES], ""]);
  expect(kills).toBeGreaterThanOrEqual(8);
});
