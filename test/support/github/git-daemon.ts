import { createHash } from "node:crypto";
import type { Socket } from "node:net";
import { packet } from "./smart-http.ts";

/** Takes one request of smart HTTP. */
type Ask = (method: "GET" | "POST", path: string, input: Buffer) => Promise<{ status: number; body: Buffer | string }>;

const CHECKSUM_BYTES = 20;

/**
 * One `git://` connection, turned into the requests that git would have made over HTTP. Git speaks this protocol
 * itself, while for HTTP it starts up to three more processes and loads a TLS library.
 */
export async function serveConnection(socket: Socket, ask: Ask): Promise<void> {
  let pending = Buffer.alloc(0);
  let [service, repository] = ["", ""];
  for await (const chunk of socket) {
    pending = Buffer.concat([pending, chunk as Buffer]);
    const isGreeting = service === "";
    if (isGreeting ? pending.length !== sizeAt(pending, 0) : !isWholeRequest(pending, service)) continue;
    if (isGreeting) [service = "", repository = ""] = pending.toString("utf8", 4).split(/[ \0]/);
    const { status, body } = isGreeting
      ? await ask("GET", `${repository}/info/refs?service=${service}`, Buffer.alloc(0))
      : await ask("POST", `${repository}/${service}`, pending);
    pending = Buffer.alloc(0);
    const title = `${packet(`# service=${service}\n`)}0000`;
    if (status !== 200) socket.end(packet(`ERR ${status}`));
    else socket.write(Buffer.from(body).subarray(body.includes(title) ? title.length : 0));
  }
}

/** Packets up to a flush, and then a pack if it pushes anything but deletions. A flush alone only takes leave. */
function isWholeRequest(input: Buffer, service: string): boolean {
  let end = 0;
  while (sizeAt(input, end) > 0) end += Math.max(sizeAt(input, end), 4);
  if (end === 0 || sizeAt(input, end) !== 0) return false;
  const hasPack = service === "git-receive-pack" && / (?!0{40})\w{40} refs\//.test(input.toString("latin1", 0, end));
  const checksum = createHash("sha1").update(input.subarray(end + 4, -CHECKSUM_BYTES));
  return !hasPack || checksum.digest().equals(input.subarray(-CHECKSUM_BYTES));
}

/** NaN where it has not arrived yet. */
function sizeAt(input: Buffer, at: number): number {
  return at + 4 > input.length ? NaN : parseInt(input.toString("latin1", at, at + 4), 16);
}
