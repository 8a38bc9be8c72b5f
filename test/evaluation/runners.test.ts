import { existsSync } from "node:fs";
import { afterEach, describe, expect, it, vi } from "vitest";
import type { Version } from "../../src/evaluation/lab.ts";
import { converse } from "../../src/evaluation/runners/converse.ts";
import type { Message } from "../../src/models/model.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { ENTRY, labOf, versionOf } from "./support.ts";

const version = versionOf({
  [ENTRY]: "the skill\r\n",
  "skills/commit/references/a.md": "reference",
  "skills/commit/evals/a.cases.yaml": "answers",
  "skills/commit/shared": { link: "../../shared" },
  "skills/commit/peek.md": { link: "evals/a.cases.yaml" },
  "skills/commit/out.md": { link: "../../../outside.md" },
  "shared/b.md": "linked",
});
const hello: Message[] = [{ role: "user", content: "hello $(date) 你好" }];
const run = (agent: string, of: Version = version, messages = hello) => converse(labOf({ agent }), of, messages);

afterEach(() => vi.unstubAllEnvs());

describe("the model runner", () => {
  it("can read the skill's other files, and nothing else", async () => {
    const paths = ["./references/a.md", "shared/b.md", "evals/a.cases.yaml", "peek.md", "../../shared/b.md"];
    const model = scriptedModel({ agent: ({ readFile }) => Promise.all(paths.map(readFile!)) });
    const refused = "The skill has no such file.";
    expect(JSON.parse(await converse(labOf({ model }), version, hello))).toEqual([
      "reference",
      "linked",
      refused,
      refused,
      refused,
    ]);
  });

  it("shows input files with the prompt", async () => {
    const model = scriptedModel({ agent: ({ messages }) => messages[0]!.content });
    expect(await converse(labOf({ model }), version, hello, [{ name: "a.csv", bytes: Buffer.from("1,2") }])).toMatch(
      /a.csv:\n<file>\n1,2/,
    );
  });
});

describe.skipIf(process.platform === "win32")("the agent command", () => {
  it("gets the skill without its cases, the inputs and the prompt, in a folder that is then removed", async () => {
    const lab = labOf({ agent: "pwd; find . ! -type d | LC_ALL=C sort; cat .claude/skills/commit/SKILL.md -" });
    const answer = await converse(lab, version, hello, [{ name: "data/a.csv", bytes: Buffer.from("") }]);
    const [folder, ...lines] = answer.split("\n");
    const inside = ["SKILL.md", "references/a.md", "shared/b.md"];
    const skills = [".agents", ".claude"].flatMap((top) => inside.map((name) => `./${top}/skills/commit/${name}`));
    expect(lines).toEqual([...skills, "./data/a.csv", "the skill\r", hello[0]!.content]);
    expect(existsSync(folder!)).toBe(false);
    expect(lab.budget.spent.calls).toBe(1);
  });

  it("finds an instruction file at the root", async () => {
    expect(await run("cat AGENTS.md CLAUDE.md", versionOf({ "AGENTS.md": "rule." }, "AGENTS.md"))).toBe("rule.rule.");
  });

  it("is told the earlier turns", async () => {
    const turns: Message[] = [...hello, { role: "assistant", content: "hi" }, { role: "user", content: "more" }];
    expect(await run("cat", version, turns)).toMatch(/hello[^]*<assistant>\nhi[^]*more/);
  });

  it("keeps its own key and is denied the repository's", async () => {
    const withheld = [
      "GITHUB_TOKEN",
      "GH_TOKEN",
      "PRIVATE_KEY",
      "WEBHOOK_SECRET",
      "ACTIONS_RUNTIME_TOKEN",
      "INPUT_TOKEN",
      "DATABASE_URL",
    ];
    for (const name of [...withheld, "MY_AGENT_KEY"]) vi.stubEnv(name, "marker");
    vi.stubEnv("ODD_NAME", "ghp" + "_marker" + "x".repeat(30));
    expect(await run("env | grep marker")).toBe("MY_AGENT_KEY=marker\n");
  });

  it.each([
    ["cat >&2; exit 3", /^SKILLMEND_AGENT exited with 3\. It starts/],
    ["yes", /printed over/],
  ])("fails on: %s", async (command, message) => {
    await expect(run(command)).rejects.toThrow(message);
  });

  it("is stopped at its deadline", async () => {
    const lab = labOf({ agent: "sleep 60 & wait", timeoutSeconds: 0.1 });
    await expect(converse(lab, version, hello)).rejects.toThrow(/did not answer within/);
  });

  it("has what it left in the background killed, which would otherwise hold its output open", async () => {
    expect(await run("sleep 60 & echo done")).toBe("done\n");
  });
});
