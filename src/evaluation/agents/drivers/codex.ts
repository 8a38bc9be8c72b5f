import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import * as z from "zod";
import { readCodexEvents } from "../events/codex.ts";
import type { Driver, Ending, Setting } from "./driver.ts";

const lineSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("thread.started"), thread_id: z.string() }),
  z.object({ type: z.literal("turn.completed") }),
  z.object({ type: z.literal("turn.failed"), error: z.object({ message: z.string() }) }),
]);

const SETTINGS = [
  'approval_policy="never"',
  'web_search="disabled"',
  // By default the model sees only the skills' names.
  "features.omit_skill_descriptions=false",
  "features.unbounded_connection_retries=false",
  "features.apps=false",
  "analytics.enabled=false",
  "features.plugins=false",
];

/** A JSON string is a TOML string too. */
const quote = (text: string) => JSON.stringify(text);

function settingsFor({ proxy }: Setting): string[] {
  if (proxy) {
    const provider = `{name="skillmend",base_url="${proxy.url}/v1",env_key="SKILLMEND_PROXY_TOKEN",wire_api="responses"}`;
    return ['model_provider="skillmend"', `model_providers.skillmend=${provider}`, 'sandbox_mode="danger-full-access"'];
  }
  const { CODEX_HOME, OPENAI_BASE_URL } = process.env;
  const homes = [join(homedir(), ".agents", "skills"), join(CODEX_HOME || join(homedir(), ".codex"), "skills")];
  const copies = homes
    .filter(existsSync)
    .flatMap((home) => readdirSync(home).map((name) => join(home, name, "SKILL.md")));
  return [
    // Plain `workspace-write` leaves `.git` read-only, so that no commit could be made.
    'default_permissions="skillmend"',
    'permissions.skillmend={extends=":workspace",filesystem={":workspace_roots"={".git"="write"}}}',
    // It would list a skill of the same name in the home folder beside the project's.
    `skills.config=[${copies.map((path) => `{path=${quote(path)},enabled=false}`).join(",")}]`,
    ...(OPENAI_BASE_URL ? [`openai_base_url=${quote(OPENAI_BASE_URL)}`] : []),
  ];
}

export const codex: Driver = {
  invoke: (setting) => ({
    args: [
      ...["exec", "--json", "--skip-git-repo-check", "--ignore-user-config", "--ignore-rules"],
      ...[...SETTINGS, ...settingsFor(setting)].flatMap((line) => ["-c", line]),
      ...(setting.model ? [`--model=${setting.model}`] : []),
    ],
    env: { ...(setting.proxy && { SKILLMEND_PROXY_TOKEN: setting.proxy.token }) },
  }),

  connect(start) {
    let thread: string | undefined;
    return async (prompt): Promise<Ending> => {
      const channel = await start(thread ? ["resume", thread, "-"] : ["-"]);
      channel.end(prompt);
      for (;;) {
        const line = lineSchema.safeParse(await channel.next()).data;
        if (line?.type === "thread.started") thread = line.thread_id;
        else if (line) {
          // The thread is saved as it exits.
          await channel.exited;
          return line.type === "turn.failed" ? { end: "error", said: line.error.message } : { end: "done" };
        }
      }
    };
  },

  read: readCodexEvents,
  companions: ["codex-code-mode-host", "../codex-path", "../codex-resources", "../codex-package.json"],
};
