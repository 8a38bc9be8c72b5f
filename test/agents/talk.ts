import { SKILL_FOLDERS, type AgentTask, type Turn } from "../../src/evaluation/agents/agent.ts";
import { openProgram } from "../../src/evaluation/agents/program.ts";
import { openSandbox } from "../../src/evaluation/sandboxes/open.ts";
import { Budget } from "../../src/models/budget.ts";

export interface Talk extends Partial<Pick<AgentTask, "loading" | "seconds" | "budget" | "log">> {
  env?: Record<string, string>;
  /** The SKILL.md of `notes`. */
  skill?: string;
  /** Runs in the sandbox first. */
  setup?: string;
}

/** Plays some turns with the agent that a setting names. */
export async function talk(setting: string, prompts: string[], options: Talk = {}): Promise<Turn[]> {
  const { env = {}, skill = "The text of the skill.", setup, ...rest } = options;
  const program = openProgram(setting, env);
  const sandbox = await openSandbox(program.onHost ? "virtual" : "system", {
    stubs: {},
    onDisk: program.onHost,
  });
  try {
    const prepared = setup ? await sandbox.exec(setup, 30) : null;
    if (prepared?.exitCode) throw new Error(prepared.stderr);
    const bytes = Buffer.from(skill);
    await sandbox.install([{ path: "notes/SKILL.md", bytes }], SKILL_FOLDERS);
    const tested = { name: "notes", description: "Keeps release notes." };
    const session = await program.start({
      skills: { tested, others: [], instructions: null, read: () => Promise.resolve(bytes) },
      ...{ loading: "free", inputs: [], stubs: [], seconds: 50, budget: new Budget([]), log: () => {}, ...rest },
      sandbox: () => Promise.resolve(sandbox),
    });
    try {
      const turns: Turn[] = [];
      for (const prompt of prompts) turns.push(await session.send(prompt));
      return turns;
    } finally {
      await session.close();
    }
  } finally {
    await sandbox.close();
  }
}
