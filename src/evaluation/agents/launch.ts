import type { Launch, Sandbox } from "../sandboxes/sandbox.ts";
import type { Setting } from "./drivers/driver.ts";
import { namedVariables } from "./environment.ts";
import { hostEnvironment } from "./host.ts";
import type { Installation } from "./installation.ts";
import { behindBridge } from "./proxy/bridge.ts";
import type { ModelChoice } from "./upstream.ts";

export interface NamedProgram extends Installation, ModelChoice {
  name: string;
  /** SKILLMEND_AGENT_ENV. */
  names: string | undefined;
}

/** How to start a named program: in the sandbox if it has a proxy, and else on the host. */
export async function prepareLaunch(
  program: NamedProgram,
  sandbox: Sandbox,
  setting: Setting,
  more: string[],
): Promise<Launch> {
  const { file, driver, names, upstream } = program;
  const invocation = driver.invoke(setting);
  const args = [...invocation.args, ...more];
  const settings = Object.entries(
    invocation.settings ? { "settings.json": JSON.stringify(invocation.settings), ".gitignore": "*" } : {},
  ).map(([name, text]) => ({ path: `${driver.settingsFolder}/${name}`, bytes: Buffer.from(text) }));
  if (!setting.proxy) {
    await sandbox.write(settings);
    return { file, args, env: { ...(await hostEnvironment(setting.workspace, names)), ...invocation.env } };
  }
  const key = upstream?.key;
  const named = Object.entries(namedVariables(process.env, names)).filter(([, value]) => !key || !value.includes(key));
  return sandbox.launch!(behindBridge(setting.proxy.socket, [file, ...args]), {
    env: { ...Object.fromEntries(named), ...program.env, ...invocation.env },
    share: [...program.share, setting.proxy.socket],
    home: settings,
  });
}
