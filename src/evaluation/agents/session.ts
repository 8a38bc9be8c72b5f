import { asData } from "../../models/ask.ts";
import { LIMITS } from "../../records/limits.ts";
import type { TranscriptEvent } from "../../records/run.ts";
import { redact } from "../../text/redact.ts";
import { startProcess, type Started } from "../sandboxes/process.ts";
import { SKILL_FOLDERS, type AgentSession, type AgentTask, type Turn } from "./agent.ts";
import { Exited, openChannel } from "./channel.ts";
import type { Driver, Setting } from "./drivers/driver.ts";
import { namedVariables } from "./environment.ts";
import { hostEnvironment, refuseUnsafeWorkspace } from "./host.ts";
import type { Installation } from "./installation.ts";
import { behindBridge, PROXY_URL } from "./proxy/bridge.ts";
import { isRejection, unavailable, type Forwarded } from "./proxy/forward.ts";
import { openProxy } from "./proxy/proxy.ts";
import { decideEnd, REFUSED, type Stop, type TurnFacts } from "./turn.ts";
import type { ModelChoice } from "./upstream.ts";

const ONE_CALL = { calls: 1, tokens: 0 };

export interface NamedProgram extends Installation, ModelChoice {
  name: string;
  /** SKILLMEND_AGENT_ENV. */
  names: string | undefined;
}

/** A conversation with a named program: in the sandbox if it has an upstream, and else on the host. */
export async function startSession(program: NamedProgram, task: AgentTask): Promise<AgentSession> {
  const { name, driver, upstream, model } = program;
  const { tested, others } = task.skills;
  const sandbox = await task.sandbox();
  const refusal = upstream ? null : await refuseUnsafeWorkspace(sandbox.folder!);
  const running: Started[] = [];
  let turn = { lines: [] as unknown[], calls: 0, lastCall: null as Forwarded | null };
  let turns = 0;
  let hasActed = false;
  let stopped: Stop | undefined;
  let onStop = () => {};
  const stop = (why: Stop) => {
    stopped ??= why;
    onStop();
  };

  const hasChosen = () => driver.read(turn.lines).some((event) => event.type === "skill" && event.name === tested?.name);
  const proxy =
    upstream &&
    (await openProxy(upstream, task.budget, {
      admit() {
        if (task.loading === "choice" && hasChosen()) stop({ end: "done" });
        if (++turn.calls > LIMITS.programCallsPerTurn) stop({ end: "timeout", reason: `${name} did not finish within ${LIMITS.programCallsPerTurn} model calls.` });
        return !stopped;
      },
      called(call, isMain) {
        if (call.end === "abandoned") return;
        if (isMain) turn.lastCall = call;
        if (isMain && call.end === "refused") stop(REFUSED);
        if (call.end === "failed" && !isRejection(call)) stop(unavailable(call));
      },
      failed: (error) => stop(error as Error),
    }));
  const setting: Setting = {
    proxy: proxy && { url: PROXY_URL, token: proxy.token, wire: upstream.wire },
    model,
    workspace: proxy ? sandbox.workspace : sandbox.folder!,
    skills: [...(tested ? [tested] : []), ...others].map((skill) => skill.name),
  };

  async function start(more: string[] = []) {
    const { args, env, home = {} } = driver.invoke(setting);
    const launch = proxy
      ? await sandbox.launch!(behindBridge(proxy.socket, [program.file, ...args, ...more]), {
          env: { ...withoutKey(namedVariables(process.env, program.names), upstream.key), ...program.env, ...env },
          share: [...program.share, proxy.socket],
          home: Object.entries(home).map(([path, text]) => ({ path, bytes: Buffer.from(text) })),
        })
      : { file: program.file, args: [...args, ...more], env: { ...(await hostEnvironment(sandbox.folder!, program.names)), ...env } };
    if (stopped) throw new Exited("was stopped", "");
    running.push(startProcess(launch, sandbox.folder!));
    return openChannel(running.at(-1)!, (line) => turn.lines.push(line));
  }
  const play = driver.connect(start, setting);

  async function race(prompt: string): Promise<TurnFacts["outcome"]> {
    const late: Stop = { end: "timeout", reason: `${name} did not finish within ${task.seconds} seconds.` };
    const deadline = setTimeout(() => stop(late), task.seconds * 1000);
    const interrupted = new Promise<{ stop: Stop }>((resolve) => (onStop = () => resolve({ stop: stopped! })));
    try {
      return stopped ? { stop: stopped } : await Promise.race([interrupted, play(prompt)]);
    } catch (error) {
      if (error instanceof Exited) return error;
      throw error;
    } finally {
      clearTimeout(deadline);
    }
  }

  async function send(text: string): Promise<Turn> {
    if (refusal) return refusal;
    turn = { lines: [], calls: 0, lastCall: null };
    const { prompt, loaded } = turns++ === 0 ? await tellSkill(driver, task, text) : { prompt: text, loaded: [] };
    const paid = async () => ({ ...ONE_CALL, outcome: await race(prompt) });
    const { outcome } = await (proxy ? paid() : task.budget.pay(ONE_CALL, paid));
    if (stopped) await kill();
    await proxy?.settle();
    const events = driver.read(turn.lines);
    hasActed ||= events.length > 0;
    const end = decideEnd({ name, onHost: !proxy, outcome, lastCall: turn.lastCall, hasActed });
    const said = (turn.lastCall?.end === "failed" && turn.lastCall.said) || (outcome instanceof Exited ? outcome.stderr : "said" in outcome && outcome.said);
    // It may quote the case, so it goes to the log and not into a reason that may be published.
    if (said && (end instanceof Error || end.end !== "done")) task.log(`${name} said: ${(await redact(said)).trim().slice(-500)}`);
    if (end instanceof Error) throw end;
    return { ...end, events: [...loaded, ...events], lacks: end.lacks ?? (await sandbox.takeLacks?.()) };
  }

  async function kill(): Promise<void> {
    for (const each of running) each.kill();
    await Promise.all(running.map(({ exited }) => exited));
  }
  return { send, close: () => kill().then(() => proxy?.close()) };
}

function withoutKey(variables: Record<string, string>, key: string): Record<string, string> {
  return Object.fromEntries(Object.entries(variables).filter(([, value]) => !key || !value.includes(key)));
}

/** A model may not be allowed to load the skill, so a program that has no proven command for it is given the text. */
async function tellSkill(driver: Driver, { skills, loading }: AgentTask, prompt: string): Promise<{ prompt: string; loaded: TranscriptEvent[] }> {
  const name = loading === "told" ? skills.tested?.name : undefined;
  const text = name && (await skills.read(`${name}/SKILL.md`))?.toString();
  if (!name || !text) return { prompt, loaded: [] };
  const invoked = driver.invokeSkill?.(name, text, prompt);
  if (invoked) return { prompt: invoked, loaded: [] };
  const opening = `Follow this skill, which is already loaded. Its other files are in ${SKILL_FOLDERS[0]}/${name}/.`;
  return { prompt: `${opening}\n${asData("skill", text)}\n\n${prompt}`, loaded: [{ type: "skill", name }] };
}
