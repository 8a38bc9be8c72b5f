import { spawn } from "node:child_process";
import type { IncomingHttpHeaders } from "node:http";
import { buffer } from "node:stream/consumers";
import { GIT_ENV } from "./bare.ts";
import type { Answer, Call } from "./routing.ts";

/** Runs `git http-backend`, a CGI program, for the part of the URL after `.git`. */
export async function serveGit(dir: string, path: string, call: Call, headers: IncomingHttpHeaders): Promise<Answer> {
  const backend = spawn("git", ["http-backend"], {
    stdio: ["pipe", "pipe", "ignore"],
    env: {
      ...GIT_ENV,
      GIT_PROJECT_ROOT: dir,
      GIT_HTTP_EXPORT_ALL: "1",
      GIT_PROTOCOL: headers["git-protocol"]?.toString(),
      PATH_INFO: path,
      QUERY_STRING: call.url.search.slice(1),
      REQUEST_METHOD: call.method,
      REMOTE_USER: call.login,
      CONTENT_TYPE: headers["content-type"],
      HTTP_CONTENT_ENCODING: headers["content-encoding"],
    },
  });
  // The backend may refuse before it has read its input; its reply says why.
  backend.stdin.on("error", () => undefined).end(call.body);
  const output = await buffer(backend.stdout);
  const end = output.indexOf("\r\n\r\n");
  const lines = output.subarray(0, end).toString().split("\r\n");
  const { Status = "200", ...rest } = Object.fromEntries(lines.map((line) => line.split(": ") as [string, string]));
  return { status: parseInt(Status), headers: rest, body: output.subarray(end + 4) };
}
