import { hashOf } from "../../records/ids.ts";
import type { Agent } from "./agent.ts";
import { allowVariables } from "./environment.ts";

export interface Program extends Agent {
  /** Changes when the agent does, and is the same on two machines that have the same versions. It holds no secret. */
  identify(): Promise<string>;
}

/** The agent that SKILLMEND_AGENT names. Nothing is loaded or started until it is used. */
export function openProgram(setting: string, env: Record<string, string | undefined>): Program {
  const names = env.SKILLMEND_AGENT_ENV;
  let identity: Promise<string> | undefined;
  async function identify(): Promise<string> {
    const { hashNamedPrograms } = await import("./executables.ts");
    return `command ${hashOf(setting, await hashNamedPrograms(setting, allowVariables(process.env, names)))}`;
  }
  return {
    name: "SKILLMEND_AGENT",
    showsActions: false,
    onHost: true,
    describeObstacle: (_, { stubs }) => (stubs ? NO_STUBS : null),
    identify: () => (identity ??= identify()),
    start: async (task) => (await import("./shell-command.ts")).startShellCommand(setting, names, task),
  };
}

const NO_STUBS =
  "it has stubs, which only an agent inside a sandbox can call. Use the built-in agent, or name an agent program in SKILLMEND_AGENT and give it a key";
