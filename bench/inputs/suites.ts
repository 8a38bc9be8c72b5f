import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { stringify } from "yaml";
import { git, scratch } from "../measure.ts";

const SKILL = "---\nname: notes\ndescription: Keeps notes.\n---\n\n# Notes\n\n- Answer briefly.\n";
const INPUT = "one\ntwo\n";

/** One suite, written for skillmend, promptfoo and Vally. In a workspace, each case has a file, a set-up and a command. */
export async function writeSuites(kind: "text" | "workspace", count: number, modelUrl: string): Promise<string> {
  const prompts = Array.from({ length: count }, (_, at) => `${kind === "text" ? "Greet" : "Copy"} number ${at}`);
  const named = prompts.map((prompt, at) => ({ name: `case-${at}`, prompt }));
  const setup = "git init -b main";
  const provider = { baseUrl: modelUrl, type: "openai", apiKeyEnv: "OPENAI_API_KEY" };
  const documents = {
    "skills/notes/evals/a.cases.yaml": {
      cases: named.map(({ name, prompt }) => ({
        id: name,
        prompt,
        ...(kind === "text"
          ? { expect: [{ contains: "Done" }] }
          : { files: { "in.txt": INPUT }, setup, expect: [{ file: { path: "out.txt", contains: "two" } }] }),
      })),
    },
    "peers/promptfoo.yaml": {
      prompts: [`${SKILL}\n{{prompt}}`],
      providers: [{ id: "openai:chat:scripted", config: { apiBaseUrl: modelUrl } }],
      tests: prompts.map((prompt) => ({ vars: { prompt }, assert: [{ type: "contains", value: "Done" }] })),
    },
    "peers/vally.yaml": {
      name: "notes",
      defaults: { runs: 1, model: "scripted", executor: { name: "copilot-sdk", config: { provider } } },
      scoring: { threshold: 1 },
      stimuli: named.map((one) => ({
        ...one,
        environment: { skills: ["../skills/notes"], files: [{ src: "in.txt", dest: "in.txt" }], commands: [setup] },
        graders: [{ type: "file-contains", config: { path: "out.txt", value: "two" } }],
      })),
    },
  };
  const texts = Object.entries(documents).map(
    ([path, data]) => [path, stringify(data, { aliasDuplicateObjects: false })] as const,
  );
  const folder = scratch();
  for (const [path, text] of [...texts, ["skills/notes/SKILL.md", SKILL], ["peers/in.txt", INPUT]]) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  await git(folder, "init", "--quiet");
  return folder;
}
