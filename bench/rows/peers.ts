import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { writeSuites } from "../inputs/suites.ts";
import { figure, section, within } from "../markdown.ts";
import { CLI, execute, interleave, scratch, type Variables } from "../measure.ts";

const ROUNDS = 3;
const REPORT_MEMORY =
  'data:text/javascript,process.on("exit",()=>console.log(`peak ${process.resourceUsage().maxRSS}`))';

/** `skillmend test` beside promptfoo and Vally. PEERS holds their node_modules, and PEERS_NODE is Node 22 or later. */
export async function peers(): Promise<string> {
  const { PEERS, PEERS_NODE = process.execPath } = process.env;
  // promptfoo calls home even with its telemetry off.
  const isCutOff = Object.values(networkInterfaces()).every((addresses) =>
    addresses?.every(({ internal }) => internal),
  );
  if (!PEERS || !isCutOff) return "The row `peers` needs PEERS, and a network namespace that has only loopback.";
  const url = await startModel();
  const peer = (name: string, ...args: string[]) => [
    PEERS_NODE,
    join(PEERS, "node_modules/.bin", name),
    "eval",
    ...args,
  ];
  const rivals = {
    text: { name: "promptfoo", command: peer("promptfoo", "-c", "peers/promptfoo.yaml", "--no-cache", "--no-table") },
    workspace: { name: "Vally", command: peer("vally", "-e", "peers/vally.yaml", "--workers", "4", "--require-pass") },
  };
  const rows = [];
  for (const kind of ["text", "workspace"] as const) {
    for (const count of [20, 200]) {
      const folder = await writeSuites(kind, count, url);
      const home = {
        HOME: scratch(),
        OPENAI_API_KEY: "fake",
        PROMPTFOO_DISABLE_TELEMETRY: "1",
        PROMPTFOO_DISABLE_UPDATE: "1",
      };
      const own = (SKILLMEND_SANDBOX: string) => () =>
        measure([process.execPath, "--import", REPORT_MEMORY, CLI, "test"], folder, {
          ...{ SKILLMEND_MODEL: "compatible/scripted", SKILLMEND_MODEL_URL: url, SKILLMEND_SANDBOX },
        });
      const sandboxes = kind === "text" ? ["auto"] : ["system", "virtual"];
      const { rival, ...ours } = await interleave<string, Awaited<ReturnType<typeof measure>>>(ROUNDS, {
        rival: () => measure(rivals[kind].command, folder, home),
        ...Object.fromEntries(sandboxes.map((sandbox) => [sandbox, own(sandbox)])),
      });
      for (const [sandbox, { cpu, megabytes }] of Object.entries(ours)) {
        const name = `${count} ${kind} cases${kind === "text" ? "" : `, ${sandbox}`}`;
        const theirs = `${rivals[kind].name}, ${rival!.cpu.toFixed(2)} s`;
        rows.push([name, `${cpu.toFixed(2)} s`, theirs, ...within(0.5, cpu, rival!.cpu), `${figure(megabytes)} MB`]);
      }
    }
  }
  const method = `CPU of every process, medians of ${ROUNDS}, four cases at a time, beside one scripted model on loopback.
    A workspace case has an input file, \`git init\`, one command of the agent's and one file check. Vally runs its default agent, Copilot.`;
  return section(
    "`test` beside other evaluators",
    method,
    ["Suite", "skillmend", "Peer", "Ratio", "Target", "Peak memory"],
    rows,
  );
}

/** As the first process of a namespace, the shell reaps every orphan, so its children's times are complete. */
async function measure(command: string[], cwd: string, env: Variables) {
  const shell = ["unshare", "--pid", "--fork", "--mount-proc", "bash", "-c", '"$@" && sleep 0.2 && times', "bash"];
  const printed = await execute([...shell, ...command], { cwd, env });
  const times = [
    ...printed
      .trim()
      .split("\n")
      .at(-1)!
      .matchAll(/(\d+)m([\d.]+)s/g),
  ];
  const peaks = [...printed.matchAll(/^peak (\d+)$/gm)].map(([, kilobytes]) => Number(kilobytes) / 1000);
  return {
    cpu: times.reduce((sum, [, minutes, seconds]) => sum + 60 * Number(minutes) + Number(seconds), 0),
    megabytes: Math.max(0, ...peaks),
  };
}

/** It copies a file with one command when it is asked to, and then says "Done". */
async function startModel(): Promise<string> {
  const server = createServer((request, response) => {
    void json(request).then((body) => {
      const { messages, stream } = body as { messages: { role: string }[]; stream?: boolean };
      const acts = JSON.stringify(messages).includes("Copy number") && messages.at(-1)?.role !== "tool";
      const call = { name: "bash", arguments: JSON.stringify({ command: "cp in.txt out.txt", description: "Copy" }) };
      const message = {
        role: "assistant",
        ...(acts ? { tool_calls: [{ index: 0, id: "1", type: "function", function: call }] } : { content: "Done." }),
      };
      const choices = [
        { index: 0, [stream ? "delta" : "message"]: message, finish_reason: acts ? "tool_calls" : "stop" },
      ];
      const reply = JSON.stringify({
        id: "1",
        model: "scripted",
        choices,
        usage: { prompt_tokens: 9, completion_tokens: 1, total_tokens: 10 },
      });
      response.setHeader("content-type", stream ? "text/event-stream" : "application/json");
      response.end(stream ? `data: ${reply}\n\ndata: [DONE]\n\n` : reply);
    });
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
}
