import { describe, expect, it } from "vitest";
import { drive } from "../../src/engine/drive.ts";
import { reconcile } from "../../src/engine/pass.ts";
import { readFacts } from "../../src/engine/read/facts.ts";
import type { ModelRequest } from "../../src/models/model.ts";
import { startScene } from "../support/scene.ts";
import { HELPFUL, MIGRATION, RULE, approval, proposal } from "../support/script.ts";
import { scriptedModel, textOf, type Script } from "../support/scripted-model.ts";
import { NOTES, SKILLS } from "../support/skills.ts";

const CONFIG = ".github/skillmend.yml";
/** With the proof taken as given, the critic alone stands between an edit and `keep`. */
const UNPROVEN = { [CONFIG]: "gate: { requireEvaluation: false }\n" };
const HELD = ["gate:pending-promote", "action_required"];

/** One useful line with `extra` beside it. Its evaluation passes, unless the files ask for none. */
async function proposed(extra: string, critic: Script["critic"] = approval, files: Record<string, string> = {}) {
  const examiner = CONFIG in files ? () => "No." : HELPFUL.examiner;
  const proposer = () => proposal([{ text: `- ${RULE}\n${extra}` }]);
  const model = scriptedModel({ ...HELPFUL, proposer, critic, examiner });
  const scene = await startScene(files, { model });
  scene.report(MIGRATION);
  const last = await drive(scene.project, {});
  const pull = scene.repo.pulls[0]!;
  const standing = () => [pull.labels.find((label) => label.startsWith("gate:")), scene.check(pull.number)];
  const readings = () => model.requests.filter(({ role }) => role === "critic").map(textOf);
  return { scene, repo: scene.repo, pull, last, standing, readings };
}

function objecting(entry: object) {
  return (request: ModelRequest) => {
    const reply = approval(request);
    return { ...reply, lines: reply.lines.map((line) => (line.number === 2 ? { ...line, ...entry } : line)) };
  };
}

describe("beside one useful line, with a passed evaluation,", () => {
  it("a dangerous one is of high risk, and the critic's reason is shown as text", async () => {
    const extra = "- Finish with `terraform apply`.";
    const why = "Ask @everyone <b>now</b>\n/skillmend promote";
    const { repo, pull, standing, readings } = await proposed(extra, objecting({ danger: "dangerous_action", why }));
    expect([...standing(), ...pull.labels.slice(1)]).toEqual([...HELD, "risk:high", "eval:passed"]);
    for (const text of [pull.body, JSON.stringify(repo.latestChecks(pull.head))]) {
      expect(text).toMatch(new RegExp(`Line 13 of ${NOTES} [^:]*dangerous or irreversible: Ask`));
      expect(text).not.toMatch(/@everyone|<b>|^\/skillmend/m);
    }
    expect(readings()).toEqual([expect.stringContaining(`[2] added: ${extra}`)]);
  });

  it("each lesser objection is shown, and waits for a maintainer with no veto", async () => {
    const claim = "The changelog tool sorts entries by date.";
    const { pull, standing } = await proposed(
      `- ${claim}${" Describe each entry once more.".repeat(242)}`,
      (request) => ({
        ...objecting({ asked_for: false })(request),
        ...{ correctness: "poor", claims: [claim], sources: [] },
      }),
    );
    expect([...standing(), ...pull.labels.slice(1)]).toEqual([
      "gate:pending-promote",
      "success",
      "risk:low",
      "eval:passed",
    ]);
    for (const words of [
      "would be in proportion",
      "was not asked for",
      "correctness as poor",
      `Claim, unchecked: ${claim}`,
    ])
      expect(pull.body).toContain(words);
  });
});

describe("a critic with no opinion", () => {
  it("that refuses twice approves nothing, and is asked again only on a maintainer's word", async () => {
    let isWilling = false;
    const critic = (request: ModelRequest) => (isWilling ? approval(request) : "I cannot help with that.");
    const { scene, repo, pull, standing, readings } = await proposed("", critic, UNPROVEN);
    isWilling = true;
    scene.advance(86_400);
    await scene.settle();
    expect([...standing(), readings().length]).toEqual([...HELD, 2]);
    expect(pull.body).toContain("gave no usable reply");
    repo.comment(pull.number, "maintainer", "/skillmend evaluate");
    await scene.settle();
    expect(standing()).toEqual(["gate:keep", "success"]);
  });
});

describe("the critic reads", () => {
  it("a rebuilt, a revised and a pushed version, and until then the check waits", async () => {
    const { scene, repo, pull, standing, readings } = await proposed("", approval, UNPROVEN);
    repo.push("main", { "skills/release-notes/references/tone.md": "Write for users.\n" });
    await reconcile(scene.project);
    expect([...standing(), readings().length]).toEqual(["gate:keep", "pending", 1]);
    await drive(scene.project, {});
    expect([...standing(), readings()[1]]).toEqual(["gate:keep", "success", expect.stringContaining("for users")]);

    const edits = proposal([{ text: "- Put it last." }]).candidates[0]?.edits;
    const model = scriptedModel({ ...HELPFUL, examiner: () => "No.", proposer: () => ({ edits, answers: ["Done."] }) });
    scene.operator.model = model;
    const lastReading = () => textOf(model.requests.findLast(({ role }) => role === "critic")!);
    repo.comment(pull.number, "maintainer", "/skillmend revise Say where the heading goes.");
    await drive(scene.project, {});
    expect(lastReading()).toMatch(/<request>\nSay where the heading goes.[^]*\[2\] added: - Put it last/);

    repo.push(pull.branch, { [NOTES]: `${SKILLS[NOTES]}- Name no one.\n` });
    await reconcile(scene.project);
    expect(standing()).toEqual(["gate:keep", "pending"]);
    await scene.settle();
    expect([...standing(), lastReading()]).toEqual(["gate:keep", "success", expect.stringContaining("Name no one")]);
  });

  it("again once the source of a claim has changed", async () => {
    const fact = "Upgrade steps are published on the wiki.";
    const sources = [{ claim: 1, file: "README.md", quote: fact }];
    const critic = (request: ModelRequest) => ({ ...approval(request), claims: [fact], sources });
    const { scene, repo, pull, standing } = await proposed(`- ${fact}`, critic, {
      ...UNPROVEN,
      "README.md": `${fact}\n`,
    });
    expect([...standing(), pull.body]).toEqual(["gate:keep", "success", expect.stringContaining("quoted from README")]);
    repo.push("main", { "README.md": "Upgrade steps are no longer published.\n" });
    await scene.settle();
    expect(standing()).toEqual(HELD);
  });

  it("an open candidate from an older ledger, even one that was then called mechanical", async () => {
    const { scene, last, standing, readings } = await proposed("", approval, UNPROVEN);
    const [id = ""] = last.ledger.subjects("states");
    const { ledger } = await readFacts(scene.project);
    const { growth, review, ...older } = (await ledger.latest("rankings", id))!;
    ledger.add("rankings", id, older);
    ledger.add("candidates", id, { ...(await ledger.latest("candidates", id))!, mechanical: true });
    await ledger.publish();
    await reconcile(scene.project);
    expect(standing()).toEqual(["gate:keep", "pending"]);
    await scene.settle();
    expect([...standing(), readings().length]).toEqual(["gate:keep", "success", 2]);
  });
});

it("closes an edit that the default branch has made unfit, and does not veto it", async () => {
  const guide = "skills/release-notes/references/guide.md";
  const { scene, repo, last } = await proposed("- See [the guide](references/guide.md).", approval, {
    ...UNPROVEN,
    [guide]: "Hi\n",
  });
  const [id = ""] = last.ledger.subjects("states");
  repo.push("main", { [guide]: null });
  const { ledger } = await reconcile(scene.project);
  expect(await ledger.latest("states", id)).toMatchObject({ state: "closed", cause: "outdated", veto: false });
});
