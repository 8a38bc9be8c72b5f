import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { asData } from "../../models/ask.ts";
import type { Message } from "../../models/model.ts";
import { SkillmendError } from "../../records/errors.ts";
import { isInstructionFile } from "../../skills/catalog.ts";
import { redact } from "../../text/redact.ts";
import type { InputFile } from "../cases/case.ts";
import type { Lab, Version } from "../lab.ts";
import { readContents } from "./contents.ts";
import { runShell } from "./shell.ts";

const SKILL_FOLDERS = [".agents/skills", ".claude/skills"];
/** Each agent reads only the name that it knows. */
const INSTRUCTION_NAMES = ["AGENTS.md", "CLAUDE.md", "GEMINI.md"];
/** What gives access to the repository or to skillmend's own state, and what points back to the real checkout. */
const WITHHELD_NAME =
  /^(?:GH_|GIT_|ACTIONS_|INPUT_|PG[A-Z]+$|(?:APP_ID|REDIS_URL|SSH_AUTH_SOCK|OLDPWD|INIT_CWD)$)|GITHUB|PRIVATE_KEY|WEBHOOK|DATABASE_URL/i;
const WITHHELD_VALUE = /\b(?:gh[opsur]_|github_pat_)\w{20}|PRIVATE KEY-----/;

/** Runs SKILLMEND_AGENT once, in a scratch folder of its own. */
export async function answerByCommand(
  lab: Lab,
  command: string,
  version: Version,
  messages: Message[],
  inputs: InputFile[],
): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), "skillmend-agent-"));
  try {
    await furnish(folder, version, inputs);
    const options = { folder, input: renderPrompt(messages), env: agentEnvironment(), seconds: lab.timeoutSeconds };
    const cost = { calls: 1, tokens: 0 };
    const { stdout, stderr, failure } = await lab.budget.pay(cost, async () => ({
      ...cost,
      ...(await runShell(command, options)),
    }));
    if (failure === null) return stdout;
    // Agents echo the prompt to stderr, so it goes to the log and not into an error that may be published.
    if (stderr.trim()) lab.onProgress(`SKILLMEND_AGENT said: ${(await redact(stderr)).trim().slice(-500)}`);
    throw new SkillmendError(
      "agent_failed",
      `SKILLMEND_AGENT ${failure}.`,
      "It starts in a scratch folder, so give a script its absolute path. Try it by hand, with a prompt on stdin.",
    );
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Writes regular files only, so nothing in the folder leads out of it. The skill goes last, so no input replaces it. */
async function furnish(folder: string, version: Version, inputs: InputFile[]): Promise<void> {
  const { files, skill } = version;
  const write = async (name: string, bytes: Buffer, executable = false) => {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await writeFile(join(folder, name), bytes, { mode: executable ? 0o755 : 0o644 });
  };
  for (const { name, bytes } of inputs) await write(name, bytes);
  const contents = [...(await readContents(version))];
  const read = await Promise.all(
    contents.map(async ([name, path]) => ({ name, path, bytes: await files.readBytes(path) })),
  );
  for (const { name, path, bytes } of read) {
    const places = isInstructionFile(skill)
      ? new Set([name, ...INSTRUCTION_NAMES])
      : SKILL_FOLDERS.map((skills) => join(skills, skill.name, name));
    for (const place of places) await write(place, bytes, files.isExecutable(path));
  }
}

/** The command keeps no state, so a later turn carries the conversation with it. */
function renderPrompt(messages: Message[]): string {
  if (messages.length === 1) return messages[0]!.content;
  const turns = messages.map(({ role, content }) => asData(role, content));
  return ["You are the assistant in this conversation. Write only your next reply.", ...turns].join("\n\n");
}

function agentEnvironment(): NodeJS.ProcessEnv {
  const variables = Object.entries(process.env);
  return Object.fromEntries(
    variables.filter(([name, value = ""]) => !WITHHELD_NAME.test(name) && !WITHHELD_VALUE.test(value)),
  );
}
