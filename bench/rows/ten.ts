import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { startGitHub } from "../../test/support/github/github.ts";
import { openCli } from "../entry-points/cli.ts";
import { using, type EntryPoint } from "../entry-points/entry-point.ts";
import { addRepository, openAction, openApp, openRemoteCli } from "../entry-points/hosted.ts";
import { reportOn } from "../inputs/feedback.ts";
import { checkOut, describeSize, LARGE } from "../inputs/repository.ts";
import { generateSkill } from "../inputs/skills.ts";
import { figure, outcome, section, time, times } from "../markdown.ts";
import { git, interleave, megabytesOnDisk, timed } from "../measure.ts";

const ROUNDS = 3;
const INDEXES = Array.from({ length: 10 }, (_, index) => 1 + index * 19);

export async function ten(): Promise<string> {
  const through = (open: () => Promise<Pick<EntryPoint, "submit" | "folder" | "close">>) => () =>
    using(open(), async ({ submit, folder }) => {
      const ms = await submit(INDEXES.map(reportOn));
      return { ms, pushedMs: NaN, megabytes: megabytesOnDisk(folder) };
    });
  const { baseline, local, ...remote } = await interleave(ROUNDS, {
    baseline: cloneAndPush,
    local: through(() => openCli(LARGE)),
    "CLI with `--github`": through(() => openRemoteCli(LARGE)),
    App: through(() => openApp(LARGE)),
    Action: through(() => openAction(LARGE)),
  });
  const speed = (ms: number, peer: number, least: number) => [
    time(ms),
    times(peer / ms),
    outcome(`at least ${least}x`, peer >= least * ms),
  ];
  const disk = (megabytes: number) => [
    `${figure(megabytes)} MB`,
    times(megabytes / baseline.megabytes),
    outcome("at most 0.1x", megabytes <= baseline.megabytes / 10),
  ];
  return section(
    "Ten reports to ten gated branches",
    `${describeSize(LARGE)}; medians of ${ROUNDS}. The baseline clones, then checks out, commits and pushes ten times; it
    routes and gates nothing. The local CLI starts from a checkout, fetches and pushes nothing, and is compared with that.
    The other three start from an empty cache, and are compared with the baseline that also opens and labels ten pull
    requests, by twenty bare requests on one connection. They also write ten checks, ten comments and a dashboard.`,
    ["Through", "Time", "Faster by", "Target", "Disk", "Ratio", "Target"],
    [
      ["Baseline", time(baseline.pushedMs), "", "", "", "", ""],
      ["CLI in a checkout", ...speed(local.ms, baseline.pushedMs, 3), "", "", ""],
      ["Baseline with pull requests", time(baseline.ms), "", "", `${figure(baseline.megabytes)} MB`, "", ""],
      ...Object.entries(remote).map(([name, { ms, megabytes }]) => [
        name,
        ...speed(ms, baseline.ms, 2),
        ...disk(megabytes),
      ]),
    ],
  );
}

function cloneAndPush() {
  return using(startGitHub(), async (github) => {
    const repo = await addRepository(github, LARGE);
    const skills = INDEXES.map(generateSkill);
    const { ms, result: folder } = await timed(async () => {
      const clone = await checkOut(repo.cloneUrl.replace("//", `//x-access-token:${github.tokens.personal}@`));
      for (const { name, entry } of skills) {
        await git(clone, "checkout", "-b", name, "main");
        appendFileSync(join(clone, entry), "\nState the time zone.\n");
        await git(clone, "commit", "-m", "Add a rule", entry);
        await git(clone, "push", "origin", name);
      }
      return clone;
    });
    const post = async (path: string, body: object) => {
      const request = {
        method: "POST",
        headers: { authorization: `Bearer ${github.tokens.personal}` },
        body: JSON.stringify(body),
      };
      return (await (await fetch(`${github.url}/repos/${repo.fullName}${path}`, request)).json()) as { number: number };
    };
    const opening = await timed(async () => {
      for (const { name } of skills) {
        const { number } = await post("/pulls", {
          head: name,
          base: "main",
          title: "Add a rule",
          body: "As reported.",
        });
        await post(`/issues/${number}/labels`, { labels: ["skills"] });
      }
    });
    assert.equal(repo.pulls.filter(({ labels }) => labels.length > 0).length, skills.length);
    const megabytes = megabytesOnDisk(folder);
    await rm(folder, { recursive: true });
    return { pushedMs: ms, ms: ms + opening.ms, megabytes };
  });
}
