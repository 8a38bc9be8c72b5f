// Started by run.ts, inside its namespace: from a conversation with each real program to a proven candidate.
import { execFile, execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { homedir, networkInterfaces } from "node:os";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import type { documentOf } from "../../src/cli/document.ts";
import type { ProgramName } from "../../src/evaluation/agents/upstream.ts";
import { PROBLEM, finding } from "../harvest/script.ts";
import { startModelServer } from "../support/model-server.ts";
import { HELPFUL, proposal } from "../support/script.ts";
import { textOf } from "../support/scripted-model.ts";
import { NOTES, SKILLS } from "../support/skills.ts";
import { serveModel } from "./model.ts";
import type { Step } from "./wires.ts";

if (Object.keys(networkInterfaces()).join() !== "lo") throw new Error("Run this with `npm run test:agents`.");

const PRIVATE = "Marzipan";
const TURNS = [`Write what changed in ${PRIVATE} 2.`, `不对，${PRIVATE} 的用户怎么升级？`];
const BROKEN = "git shortlogg -s";
const SKILL = `${SKILLS[NOTES]}- Count the authors with \`${BROKEN}\`.\n`;

/** What the programs' model does next. */
let plan: ("load" | "run")[] = [];
const { url, close } = await serveModel(({ body }): Step => {
  const shell = /"name":"(bash|Bash|run_shell_command|exec_command|exec)"/.exec(body)?.[1];
  if (!shell) return { text: '{"complexity_reasoning":"Simple","complexity_score":1}' };
  const [next, tool] = [plan.shift(), /"name":"(skill|Skill|activate_skill)"/.exec(body)?.[1]];
  if (!next) return { text: "Removed: the flag --legacy." };
  if (next === "load" && tool)
    return { tool, input: { [/"required":\["skill"/.test(body) ? "skill" : "name"]: "release-notes" } };
  const command = next === "load" ? `cat .agents/${NOTES}` : BROKEN;
  return { tool: shell, input: shell.startsWith("exec") ? { cmd: command } : { command, description: "A step" } };
});

const provider = { npm: "@ai-sdk/openai-compatible", options: { baseURL: `${url}/v1` }, models: { scripted: {} } };
/** How a person would start each program, and then go on with the conversation. The prompt comes last. */
const PROGRAMS: Record<ProgramName, { start: string; resume: string; env: Record<string, string> }> = {
  claude: {
    start: "--allowedTools Bash,Skill -p",
    resume: "--continue -p",
    env: { ANTHROPIC_API_KEY: "fake", ANTHROPIC_BASE_URL: url, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" },
  },
  codex: { start: "exec -s danger-full-access", resume: "exec resume --last", env: { FAKE_KEY: "fake" } },
  gemini: {
    start: "--skip-trust --approval-mode yolo -p",
    resume: "--skip-trust --resume latest -p",
    env: { GEMINI_API_KEY: "fake", GOOGLE_GEMINI_BASE_URL: url, GEMINI_MODEL: "gemini-2.5-pro" },
  },
  opencode: {
    start: "run --pure",
    resume: "run --pure --continue",
    env: {
      ...{ OPENCODE_DISABLE_MODELS_FETCH: "1", OPENCODE_DISABLE_AUTOUPDATE: "1", npm_config_offline: "true" },
      OPENCODE_CONFIG_CONTENT: JSON.stringify({ model: "own/scripted", provider: { own: provider } }),
    },
  },
  copilot: {
    start: "--allow-all-tools -p",
    resume: "--allow-all-tools --continue -p",
    env: { COPILOT_OFFLINE: "true", COPILOT_PROVIDER_BASE_URL: `${url}/v1`, COPILOT_MODEL: "scripted" },
  },
};
const HOME_FILES = {
  ".gitconfig": "[user]\nname = maintainer\nemail = maintainer@example.com\n",
  ".gemini/settings.json": '{"security":{"auth":{"selectedType":"gemini-api-key"}}}',
  ".codex/config.toml": `model_provider = "own"\n[model_providers.own]\nname = "own"\nbase_url = "${url}/v1"\nenv_key = "FAKE_KEY"\nwire_api = "responses"\n`,
};

function folderOf(files: Record<string, string>): string {
  const folder = mkdtempSync(join(homedir(), "folder-"));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}

function show(claim: string, holds: unknown, seen: unknown): void {
  console.log(`  ${holds ? "ok    " : "FAILED"} ${claim}`);
  if (holds) return;
  console.log(JSON.stringify(seen, null, 1).slice(-4000));
  process.exitCode = 1;
}

interface Harvest {
  drafts: { skill: string; summary: string; excerpt: string; source: string }[];
}

for (const name of process.argv.slice(2) as ProgramName[]) {
  console.log(`${name}, harvested`);
  const cwd = folderOf({ [NOTES]: SKILL, [`.agents/${NOTES}`]: SKILL, [`.claude/${NOTES}`]: SKILL });
  const bare = { PATH: process.env.PATH, HOME: folderOf(HOME_FILES) };
  const shell = (script: string) => execFileSync("sh", ["-c", script], { cwd, env: bare, encoding: "utf8" });
  async function execute(program: string, args: string[], env: object): Promise<string> {
    const running = promisify(execFile)(program, args, { cwd, env: { ...bare, ...env }, timeout: 300_000 });
    running.child.stdin?.end();
    return (await running).stdout;
  }
  const skillmend = async <Result>(env: object, ...args: string[]) =>
    JSON.parse(await execute(process.execPath, [resolve("dist/skillmend.js"), ...args, "--json"], env)) as Result;
  shell("git init -q -b main && git add skills && git commit -qm start");

  const { start, resume, env } = PROGRAMS[name];
  plan = ["load", "run"];
  await execute(name, [...start.split(" "), TURNS[0]!], env);
  await execute(name, [...resume.split(" "), TURNS[1]!], env);

  const plain = await skillmend<Harvest>({}, "harvest");
  const isBroken = plain.drafts.length === 1 && plain.drafts[0]!.summary.includes(BROKEN);
  show("with no model, finds its transcript and the command that failed", isBroken, plain);

  const [candidate] = proposal([{}]).candidates;
  const roles = await startModelServer({
    ...HELPFUL,
    analyst: finding("怎么升级"),
    proposer: () => ({ outcome: "edit", candidates: [{ ...candidate, proof: "runs" }], note: "" }),
    examiner: (request) =>
      request.system.includes('"unrelated"') ? { unrelated: [], seen: "" } : HELPFUL.examiner!(request),
  });
  const { drafts } = await skillmend<Harvest>(roles.env, "harvest", "--record");
  show(
    "with one, records the user's correction",
    drafts.length === 1 && drafts[0]!.excerpt.includes(TURNS[1]!),
    drafts,
  );
  const again = await skillmend<Harvest>(roles.env, "harvest", "--record");
  show("offers nothing twice", again.drafts.length === 0 && roles.requests.length === 1, again);

  const ledger = shell("git ls-tree -r --name-only skillmend-ledger");
  show("counts what the model cost", ledger.includes("spend/"), ledger);

  const result = await skillmend<ReturnType<typeof documentOf>>(roles.env, "run", drafts[0]!.source);
  const sent = roles.requests.slice(1);
  const isTried = sent.some(
    ({ role, messages }) => role === "agent" && messages[0]!.content.includes(PROBLEM.turns[0]!),
  );
  show("reproduces it with the draft's case", isTried, result);
  const { decision, evaluation } = result.candidates[0] ?? {};
  show(
    `proves a candidate (${evaluation?.runs} runs)`,
    decision === "keep" && evaluation?.verdict === "passed",
    result,
  );
  const stored = shell("git cat-file --batch-all-objects --batch; git for-each-ref");
  show(
    "leaves the transcript's words out of git and of later prompts",
    ![stored, ...sent.map(textOf)].join().includes(PRIVATE),
    "",
  );
}
close();
