import { spawn } from "node:child_process";
import type { IncomingHttpHeaders } from "node:http";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { GIT_ENV, readHeads } from "./bare.ts";
import type { Answer, Call } from "./routing.ts";

/** In protocol 2 the first reply lists no ref, so it is the same for every repository here. */
let capabilities: Promise<Buffer> | undefined;
let pushCapabilities: Promise<string> | undefined;

/**
 * Git's smart HTTP, for the part of the URL after `.git`. `git http-backend` would do it with two more processes for
 * each request, and the tests make thousands.
 */
export async function serveGit(
  dir: string,
  path: string,
  call: Call,
  headers: IncomingHttpHeaders,
  refused?: RegExp,
): Promise<Answer> {
  const isGreeting = call.method === "GET";
  const service = isGreeting ? call.url.searchParams.get("service") : path.slice(1);
  if (service !== "git-upload-pack" && service !== "git-receive-pack") return { status: 404, body: Buffer.alloc(0) };
  const GIT_PROTOCOL = headers["git-protocol"]?.toString();
  const run = (input: Buffer, ...more: string[]) => {
    const child = spawn("git", [service.slice(4), "--stateless-rpc", ...more, dir], {
      stdio: ["pipe", "pipe", "ignore"],
      env: { ...GIT_ENV, GIT_PROTOCOL },
    });
    // It may refuse before it has read its input; its reply says why.
    child.stdin.on("error", () => undefined).end(input);
    return buffer(child.stdout);
  };
  const reply = (kind: string, body: Buffer) => ({
    status: 200,
    headers: { "content-type": `application/x-${service}-${kind}` },
    body,
  });
  const listHeads = (afterFirst = "") => {
    const lines = [...readHeads(dir)].map(
      ([name, commit], at) => `${commit} refs/heads/${name}${at ? "" : afterFirst}\n`,
    );
    return Buffer.from(`${lines.map(packet).join("")}0000`);
  };
  if (!isGreeting) {
    const input = headers["content-encoding"] === "gzip" ? gunzipSync(call.body as Buffer) : (call.body as Buffer);
    const prefixes = input.includes("command=ls-refs") ? String(input).match(/(?<=ref-prefix ).*/g) : null;
    if (service === "git-upload-pack" && prefixes?.join() === "refs/heads/") return reply("result", listHeads());
    const refusal = service === "git-receive-pack" && refused && refusePush(input, refused);
    return reply("result", refusal || (await run(input)));
  }

  const advertise = () => run(Buffer.alloc(0), "--advertise-refs");
  if (service === "git-upload-pack" && GIT_PROTOCOL === "version=2")
    return reply("advertisement", await (capabilities ??= advertise()));
  const title = Buffer.from(`${packet(`# service=${service}\n`)}0000`);
  if (service === "git-upload-pack" || readHeads(dir).size === 0)
    return reply("advertisement", Buffer.concat([title, await advertise()]));
  pushCapabilities ??= advertise().then((refs) => /\0.*/.exec(String(refs))![0]);
  return reply("advertisement", Buffer.concat([title, listHeads(await pushCapabilities)]));
}

/** What a ruleset answers if the push names a refused branch. No ref of that push moves. */
function refusePush(input: Buffer, refused: RegExp): Buffer | undefined {
  const branches: string[] = [];
  for (let at = 0, size; (size = parseInt(input.toString("latin1", at, at + 4), 16)) > 0; at += size) {
    branches.push(...(/(?<= refs\/heads\/)[^\0\n]+/.exec(input.toString("utf8", at + 4, at + size)) ?? []));
  }
  if (!branches.some((branch) => refused.test(branch))) return undefined;
  const lines = branches.map((branch) => `ng refs/heads/${branch} push declined due to repository rule violations\n`);
  // The report travels on side band 1.
  return Buffer.from(`${packet(`\x01${["unpack ok\n", ...lines].map(packet).join("")}0000`)}0000`);
}

export function packet(text: string): string {
  return (Buffer.byteLength(text) + 4).toString(16).padStart(4, "0") + text;
}
