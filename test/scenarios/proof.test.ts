import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { scratchFolder, startScene } from "../support/scene.ts";
import { HELPFUL, MIGRATION } from "../support/script.ts";
import { scriptedModel } from "../support/scripted-model.ts";

const TOKEN = "ghp_" + "a1B2c3D4e5".repeat(4).slice(0, 36);
const SAID = `Okapi @everyone fixes #1 \`\`\` ${TOKEN}`;

it("opens with the result and one case, whose runs are redacted, outside the ledger, and expire", async () => {
  const model = scriptedModel({ ...HELPFUL, agent: (request) => `${String(HELPFUL.agent!(request))}\n${SAID}` });
  const scene = await startScene({}, { model });
  const { repo } = scene;
  scene.report(MIGRATION);
  await scene.settle();
  const pull = repo.pulls[0]!;
  const opening =
    /\*\*Evaluation passed:\*\* Better on (\d+) of the \d+ cases run on both.*\n\n\*\*Case `\w+`.*\n\n> \w+: .*\n\n\*\*Before: failed[^]*✗ .*lacks "Migration"[^]*After: passed[^]*Migration: steps[^]*✓/;
  expect(pull.body.slice(0, pull.body.indexOf("### Evidence"))).toMatch(opening);
  expect(JSON.stringify(repo.latestChecks(pull.head))).toContain("Migration: steps");
  expect(pull.body).toMatch(/````text\n[^`]*Okapi @everyone fixes #\u200b1 ``` \[redacted/);

  const store = () => repo.branches().filter((name) => name.startsWith("skillmend-runs/"));
  const history = (branch: string) => repo.bare.git("log", "--patch", branch);
  expect(history(store()[0]!)).toContain("Okapi");
  expect(history("--all")).not.toContain(TOKEN);
  expect(history("skillmend-ledger")).not.toContain("Okapi");

  scene.advance(40 * 86_400);
  await scene.settle();
  expect(store()).toHaveLength(1);
  repo.comment(pull.number, "maintainer", "/skillmend reject");
  await scene.settle();
  expect(store()).toEqual([]);
});

it("keeps its verdict when the runs are deleted", async () => {
  const model = scriptedModel(HELPFUL);
  const scene = await startScene({}, { model });
  scene.report(MIGRATION);
  await scene.settle();
  const paid = model.requests.length;
  scene.repo.bare.git(
    "branch",
    "-D",
    scene.repo.branches().find((name) => name.startsWith("skillmend-runs/"))!,
  );
  scene.project = scene.open();
  await scene.settle();
  const { labels, body } = scene.repo.pulls[0]!;
  expect([labels, model.requests.length]).toEqual([expect.arrayContaining(["eval:passed"]), paid]);
  expect(body).toContain("Evaluation passed");
  expect(body).not.toContain("Migration: steps");
});

it("records its verdict where a rule refuses the branch of runs", async () => {
  const scene = await startScene({}, { model: scriptedModel(HELPFUL) });
  const hooks = scratchFolder();
  writeFileSync(join(hooks, "pre-receive"), "#!/bin/sh\n! grep -q skillmend-runs/\n", { mode: 0o755 });
  scene.repo.bare.git("config", "core.hooksPath", hooks);
  scene.report(MIGRATION);
  await scene.settle();
  expect(scene.repo.pulls[0]?.labels).toContain("eval:passed");
  expect(scene.repo.branches().join()).not.toContain("skillmend-runs");
});
