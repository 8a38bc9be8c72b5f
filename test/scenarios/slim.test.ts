import { expect, it } from "vitest";
import type { ModelRequest } from "../../src/models/model.ts";
import { localRepository } from "../support/local.ts";
import { startModelServer } from "../support/model-server.ts";
import { PADDED, PADDED_TEXT, PASSAGES, SLIMMER, SLIM_TEXT } from "../support/padded-skill.ts";
import { startScene } from "../support/scene.ts";
import { scriptedModel, textOf } from "../support/scripted-model.ts";

const CODES = "skills/tickets/references/codes.md";

it("removes a skill's padding from the command line, and keeps every rule that matters", async () => {
  const server = await startModelServer(SLIMMER);
  const local = localRepository({ [PADDED]: PADDED_TEXT }, server.env);
  const preview = await local.cli("slim", "tickets", "--dry-run");
  expect(preview.stdout).toContain(`-${PASSAGES.polite}`);
  expect(preview.stdout).toMatch(/A real run would spend about \d+ model calls/);
  expect([local.git("branch", "--list", "skillmend*"), server.requests.length]).toEqual(["", 3]);

  const [candidate] = (await local.json("slim", "tickets")).candidates;
  expect(candidate).toMatchObject({ decision: "pending_promote", evaluation: { verdict: "passed" } });
  expect(candidate!.slimming!.kept.map(({ excerpt, cause }) => [cause, excerpt.slice(0, 12)])).toEqual([
    ["boundary", "Never close "],
    ["boundary", "Leave the cu"],
    ["uncovered", "This skill w"],
    ["needed", "- End with a"],
  ]);
  const examined = server.requests.filter(({ role }) => role === "examiner").map(textOf);
  expect(examined.join()).not.toMatch(/\bcut\b|shorte|It is not needed/);

  await local.json("adopt", candidate!.id, "--confirm", candidate!.confirm!);
  expect([local.read(PADDED), local.read(CODES)]).toEqual([SLIM_TEXT, `${PASSAGES.codes}\n`]);
  expect(local.read(`skills/tickets/evals/${candidate!.id}.cases.yaml`).match(/- id:/g)).toHaveLength(3);
});

it("takes /skillmend slim, puts back a cut that fails beside the others, and never merges by itself", async () => {
  // Either passage keeps it polite, so neither cut breaks a case when it is tried alone.
  const agent = (request: ModelRequest) => {
    const isTold = [PASSAGES.polite, PASSAGES.repeat].some((text) => request.system.includes(text));
    const answer = SLIMMER.agent(request);
    return typeof answer === "string" && !isTold ? answer.replace("polite", "nothing") : answer;
  };
  const text = PADDED_TEXT.replace(`\n${PASSAGES.codes}\n`, "");
  const config = "autoMerge: true\ngate: { requireEvaluation: false }\n";
  const model = scriptedModel({ ...SLIMMER, agent });
  const scene = await startScene({ [PADDED]: text, ".github/skillmend.yml": config }, { model });
  const { repo } = scene;
  const { number } = repo.openIssue({ title: "Too long", body: "", author: "maintainer" });
  repo.comment(number, "maintainer", "/skillmend slim tickets");
  await scene.settle();
  const pull = repo.pulls[0]!;
  expect(scene.said(number)).toEqual([expect.stringContaining("shortens `skills/tickets`")]);
  expect(pull.labels).toEqual(["gate:pending-promote", "risk:medium", "eval:passed"]);
  expect(pull.body).toMatch(/^<!--.*-->\n## Saves about 23 tokens on each load .*\n\nEstimated at/m);
  expect(pull.body).toContain("There were 2 evaluations in all; the others: failed.");
  expect(pull.body).toMatch(/Stays: "Write in clear.*its cases fail without it/);
  expect(repo.readFile(pull.branch, PADDED)).toBe(text.replace(`\n${PASSAGES.repeat}\n`, ""));

  const longer = text.replace("# Tickets\n", "# Tickets\n\nUse the tracker.\n");
  repo.push("main", { [PADDED]: longer });
  await scene.settle();
  expect(repo.readFile(pull.branch, PADDED)).toBe(longer.replace(`\n${PASSAGES.repeat}\n`, ""));
  repo.comment(pull.number, "maintainer", "/skillmend promote");
  await scene.settle();
  expect(repo.pull(pull.number)).toMatchObject({
    state: "open",
    labels: expect.arrayContaining(["gate:keep", "eval:passed"]) as unknown,
  });
});
