import { describe, expect, it } from "vitest";
import { SkillmendError } from "../../src/base/errors.ts";
import { reconcile } from "../../src/engine/pass.ts";
import { startScene } from "../support/scene.ts";
import { GROUPING_CASES, HELPFUL, MIGRATION, RULE, proposal } from "../support/script.ts";
import { scriptedModel, taking, textOf, useTool, type Script } from "../support/scripted-model.ts";
import { COMMITS, NOTES, SKILLS } from "../support/skills.ts";

async function reported(script: Script = {}, files: Record<string, string> = {}) {
  const model = scriptedModel({ ...HELPFUL, ...script });
  const scene = await startScene(files, { model });
  const issue = scene.report(MIGRATION);
  const asked = (role: string) => model.requests.filter((request) => request.role === role);
  return { scene, repo: scene.repo, model, issue, asked };
}

describe("a skill with no cases", () => {
  it("is proven on drafted cases, which join the candidate's one commit", async () => {
    const { scene, repo, asked } = await reported();
    await scene.settle();
    const [view] = await scene.views();
    const pull = repo.pulls[0]!;
    expect(pull.labels).toEqual(["gate:keep", "risk:low", "eval:passed"]);
    expect(pull.body).toMatch(/model-written \| 0 of \d+ \| (\d+) of \1/);
    expect(repo.readFile(pull.branch, `skills/release-notes/evals/${view?.id}.cases.yaml`)?.match(/id: \w+/g)).toEqual([
      "id: zebra",
      "id: xerus",
      "id: walrus",
    ]);
    expect(repo.bare.git("rev-list", "--count", `main..${pull.branch}`)).toBe("1");
    expect(view?.execution.changed_lines).toBe(1);
    expect(asked("examiner").map(textOf).join()).not.toContain(RULE);
    expect(scene.writes().filter((write) => /pulls|labels|check-runs/.test(write))).toHaveLength(3);
  });

  it("gets one candidate from a model that shortens the path and repeats its fix", async () => {
    const file = "release-notes/SKILL.md";
    const { scene } = await reported({
      proposer: () => proposal([{ file }], [{ file, op: "replace", anchor: "# Release notes" }]),
    });
    await scene.settle();
    expect((await scene.views()).map(({ candidate }) => [candidate.targets, candidate.risk_level])).toEqual([
      [[NOTES], "low"],
    ]);
  });

  it("never makes a pass wait for the model", async () => {
    const { scene, model } = await reported();
    const pass = await reconcile(scene.project);
    expect(pass.jobs.map(({ key }) => key.split(" ")[0])).toEqual(["propose"]);
    expect(model.requests).toEqual([]);
  });
});

describe("a failed evaluation", () => {
  it("vetoes the edit and gives the proposer one more try, with the runs that failed, which then prove nothing", async () => {
    const edits = [`- ${RULE} Stop grouping entries.`, `- ${RULE}`];
    const { scene, repo, asked } = await reported(
      { proposer: () => proposal([{ text: edits.shift() }]) },
      GROUPING_CASES,
    );
    await scene.settle();
    const outcomes = (await scene.views()).map(({ receipt, state }) => [receipt?.decision, state.veto]);
    expect(outcomes).toEqual(
      expect.arrayContaining([
        ["revert", true],
        ["keep", false],
      ]),
    );
    expect(repo.pulls).toHaveLength(1);
    expect(asked("examiner").length).toBeGreaterThan(1);
    expect(textOf(asked("proposer")[2]!)).toContain("vetoed_edits");
    const [first = "", , second = ""] = asked("proposer").map(textOf);
    expect([first.match(/Zebra|Quokka/), second]).toEqual([
      null,
      expect.stringMatching(/failed_edit[^]*Stop grouping[^]*Things/),
    ]);
    const { evaluation } = (await scene.views()).find(({ candidate }) => candidate.attempt === 2)!;
    const counted = evaluation!.cases.filter(({ aimed, held_out }) => aimed && held_out);
    expect(counted.filter(({ id }) => second.toLowerCase().includes(`${id}: announce`))).toEqual([]);
  });

  it("stops after the configured number of tries", async () => {
    let tries = 0;
    const { scene, repo } = await reported({ proposer: () => proposal([{ text: `- Be brief, take ${++tries}.` }]) });
    await scene.settle();
    expect([tries, repo.pulls.length]).toEqual([2, 0]);
  });
});

describe("an evaluation that cannot finish", () => {
  it("is an error, not a veto, and resumes on another machine without paying again", async () => {
    const clean = await reported();
    await clean.scene.settle();
    let runs = 0;
    const agent: Script["agent"] = (request) => {
      if (++runs > 5 && isDown) throw new SkillmendError("model_unavailable", "The model is down.", "Wait.");
      answered++;
      return HELPFUL.agent?.(request);
    };
    let [isDown, answered] = [true, 0];
    const { scene, repo } = await reported({ agent });
    await scene.settle();
    expect(repo.pulls[0]?.labels).toEqual(["gate:pending-promote", "risk:low", "eval:error"]);
    expect(scene.check(repo.pulls[0]!.number)).toBe("action_required");
    isDown = false;
    scene.advance(600);
    scene.project = scene.open();
    await scene.settle();
    expect(repo.pulls[0]?.labels.toSorted()).toEqual(["eval:passed", "gate:keep", "risk:low"]);
    expect(answered).toBe(clean.asked("agent").length);
  });

  it("is inconclusive at the daily cap, and goes on the next day", async () => {
    const { scene, repo, model } = await reported(
      {},
      { ".github/skillmend.yml": "budget:\n  perDay:\n    calls: 20\n" },
    );
    await scene.settle();
    expect(model.requests.length).toBeLessThanOrEqual(20);
    expect(repo.pulls[0]?.body).toContain("budget.perDay.calls");
    for (let day = 0; day < 2; day++) {
      scene.advance(86_400);
      await scene.settle();
    }
    expect(repo.pulls[0]?.labels).toContain("eval:passed");
  });

  it("goes on from its runs once the candidate's cap is raised", async () => {
    const { scene, repo, asked } = await reported(
      {},
      { ".github/skillmend.yml": "budget: { perCandidate: { calls: 20 } }\n" },
    );
    await scene.settle();
    expect(repo.pulls[0]?.labels).toContain("eval:inconclusive");
    repo.push("main", { ".github/skillmend.yml": "" });
    await scene.settle();
    expect([repo.pulls[0]?.labels.includes("eval:passed"), asked("examiner").length]).toEqual([true, 1]);
  });

  it("reports a proposer that twice talks nonsense, and tries again only when asked", async () => {
    const { scene, repo, issue, asked } = await reported({
      proposer: () => proposal([{ op: "replace", anchor: "nowhere" }]),
    });
    await scene.settle();
    scene.advance(86_400 * 3);
    await scene.settle();
    expect(asked("proposer")).toHaveLength(2);
    expect(scene.said(issue)[0]).toContain("unusable twice");
    repo.comment(issue, "maintainer", "/skillmend propose");
    await scene.settle();
    expect(asked("proposer")).toHaveLength(4);
  });
});

describe("a receipt", () => {
  it("is void once the skill, the cases or the policy changed", async () => {
    const changes = {
      skill: { [NOTES]: SKILLS[NOTES]!.replace("# Release notes", "# Release notes\n\nBe brief.") },
      cases: GROUPING_CASES,
      policy: { ".github/skillmend.yml": "gate:\n  maxChangedLines: 50\n" },
    };
    const { scene, repo } = await reported();
    await scene.settle();
    for (const [what, files] of Object.entries(changes)) {
      repo.push("main", files);
      await reconcile(scene.project);
      expect(scene.check(repo.pulls[0]!.number), what).toBe("pending");
      expect(repo.pulls[0]?.labels, what).toContain("gate:keep");
      await scene.settle();
      expect(scene.check(repo.pulls[0]!.number), what).toBe("success");
    }
  });

  it.each([
    ["a case's input file", "skills/release-notes/evals/files/log.txt"],
    ["a skill that a run loaded", COMMITS],
  ])("is void once %s changed", async (_, path) => {
    const evals = [
      {
        id: "log",
        prompt: "Quokka log",
        files: ["evals/files/log.txt"],
        assertions: [{ type: "contains", value: "Added" }],
      },
    ];
    const files = {
      "skills/release-notes/evals/evals.json": JSON.stringify({ evals }),
      "skills/release-notes/evals/files/log.txt": "one",
    };
    const agent: Script["agent"] = (request) =>
      taking(useTool("skill", { name: "commit-messages" }), String(HELPFUL.agent!(request)))(request);
    const { scene, repo } = await reported({ agent }, files);
    await scene.settle();
    expect(scene.check(repo.pulls[0]!.number)).toBe("success");
    repo.push("main", { [path]: `${SKILLS[COMMITS]}- More.\n` });
    await reconcile(scene.project);
    expect(scene.check(repo.pulls[0]!.number)).toBe("pending");
  });

  it("gives way to a fresh evaluation, with new runs of both versions, and the pull request counts them", async () => {
    const { scene, repo, asked } = await reported();
    await scene.settle();
    const onOldText = () => asked("agent").filter(({ system }) => !system.includes(RULE)).length;
    const first = onOldText();
    repo.comment(repo.pulls[0]!.number, "maintainer", "/skillmend evaluate");
    await scene.settle();
    expect([asked("examiner").length, onOldText() >= first + 8]).toEqual([2, true]);
    expect(repo.pulls[0]?.body).toMatch(/Evaluation passed.*There were 2 evaluations in all; the others: passed/);
  });

  it("is void under another model, and stands when an unrelated file changes", async () => {
    const { scene, repo, model } = await reported();
    await scene.settle();
    const [calls, writes] = [model.requests.length, scene.writes().length];
    repo.push("main", { "README.md": "Other\n" });
    await scene.settle();
    expect([model.requests.length, scene.writes().length]).toEqual([calls, writes]);
    scene.operator.model = scriptedModel(HELPFUL, "scripted/other");
    await reconcile(scene.project);
    expect(scene.check(repo.pulls[0]!.number)).toBe("pending");
  });
});

describe("after the merge", () => {
  async function adopted(agent = HELPFUL.agent) {
    const started = await reported({ agent });
    await started.scene.settle();
    started.repo.mergePull(started.repo.pulls[0]!.number, "squash");
    const calls = started.model.requests.length;
    await started.scene.settle();
    expect(started.model.requests).toHaveLength(calls);
    return started;
  }

  it("opens the revert, with the proof, of a candidate whose undoing cures a regression", async () => {
    const { scene, repo } = await adopted();
    repo.push("main", GROUPING_CASES);
    scene.operator.model = scriptedModel(
      { ...HELPFUL, agent: ({ system }) => (system.includes(RULE) ? "Migration" : "Added: things") },
      "scripted/newer",
    );
    await scene.settle();
    expect(repo.pulls[1]).toMatchObject({ state: "open", labels: ["gate:revert"] });
    expect(repo.pulls[1]?.body).toContain("### Proof");
  });

  it("files any other regression as evidence", async () => {
    const { scene, repo } = await adopted();
    scene.operator.model = scriptedModel(
      {
        ...HELPFUL,
        proposer: () => ({ outcome: "needs_detail", candidates: [], note: "Why?" }),
        agent: ({ messages }) =>
          JSON.stringify(messages).includes("Zebra") ? "Added: things" : "Added: things Migration",
      },
      "scripted/newer",
    );
    await scene.settle();
    expect(repo.pulls).toHaveLength(1);
    const findings = repo.issues.filter(({ body }) => body.startsWith("<!-- skillmend:finding regression"));
    expect(findings.map(({ body }) => body.includes("Zebra"))).toEqual([true]);
    expect(scene.said(findings[0]!.number)[0]).toContain("More detail needed");
  });
});
