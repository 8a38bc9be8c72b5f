import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import { createServer as createTcpServer, type AddressInfo, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import * as z from "zod";
import { appRoutes } from "./app-routes.ts";
import { Bare } from "./bare.ts";
import { serveConnection } from "./git-daemon.ts";
import { ownerOf } from "./replies.ts";
import { repositoryRoutes } from "./repository-routes.ts";
import { LoopbackRepository } from "./repository.ts";
import { dispatch, type Answer, type Call } from "./routing.ts";
import { settingsRoutes } from "./settings-routes.ts";
import { serveGit } from "./smart-http.ts";
import { found, Refusal, type Settings } from "./state.ts";

export interface LoggedRequest {
  method: string;
  /** With its query. */
  path: string;
  /** 0 until it is answered. */
  status: number;
  conditional: boolean;
  git: boolean;
  /** An API write or a push. Minting a token is not one, nor is a GraphQL query. */
  write: boolean;
}

export interface Fault extends Answer {
  /** The request takes effect, and then fails. */
  afterEffect?: boolean;
}

export interface WebhookEvent {
  id: string;
  name: string;
  payload: Record<string, unknown>;
}

export interface GitHubOptions {
  now?: () => Date;
  /** Of clone URLs. `git` is far cheaper, and takes everyone for the app. Only `http` has tokens and statuses. */
  transport?: "http" | "git";
}

const APP = "skillmend[bot]";
const DEFAULTS: Settings = {
  defaultBranch: "main",
  archived: false,
  hasIssues: true,
  mergeMethods: ["merge", "squash", "rebase"],
  requiredChecks: [],
  requireUpToDate: false,
  rules: [],
};

/**
 * Without `now`, each change takes a second of its repository's time. With it, times are exactly the clock's:
 * advance it before counting an idle pass, since a forge looks again at what changed in the current second.
 */
export async function startGitHub(options: GitHubOptions = {}): Promise<LoopbackGitHub> {
  const github = new LoopbackGitHub(await mkdtemp(join(tmpdir(), "loopback-github-")), options.now);
  await once(github.server.listen(0, "127.0.0.1"), "listening");
  if (options.transport === "git") await once(github.daemon.listen(0, "127.0.0.1"), "listening");
  return github;
}

export class LoopbackGitHub {
  readonly tokens = { app: `ghs_${randomUUID()}`, workflow: `ghs_${randomUUID()}`, personal: `ghp_${randomUUID()}` };
  readonly repositories: LoopbackRepository[] = [];
  readonly server = createServer({ keepAliveTimeout: 0 }, (request, response) => void this.serve(request, response));
  readonly daemon = createTcpServer({ noDelay: true }, (socket) => void this.connect(socket));
  requests: LoggedRequest[] = [];
  events: WebhookEvent[] = [];
  intercept: ((request: LoggedRequest) => Fault | undefined) | undefined;
  onEvent: ((event: WebhookEvent) => void) | undefined;
  private readonly root: string;
  private readonly now: (() => Date) | undefined;
  private readonly minted = new Map<string, number>();
  private readonly sockets = new Set<Socket>();
  private lastId = 0;

  constructor(root: string, now?: () => Date) {
    this.root = root;
    this.now = now;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  /** No files give an empty repository. */
  createRepository(
    fullName: string,
    files: Record<string, string> | { from: string },
    options: Partial<Settings> = {},
  ): Promise<LoopbackRepository> {
    const id = ++this.lastId;
    const settings = structuredClone({ ...DEFAULTS, ...options });
    const { from } = files;
    const bare = new Bare(join(this.root, `${id}.git`), from ? { from } : { branch: settings.defaultBranch });
    if (from) settings.defaultBranch = bare.git("symbolic-ref", "--short", "HEAD");
    else if (Object.keys(files).length > 0) {
      bare.commit(`refs/heads/${settings.defaultBranch}`, undefined, files, "maintainer", "Start");
    }
    const installation = this.repositories.find((repo) => fullName.startsWith(`${ownerOf(repo)}/`))?.installation ?? id;
    const send = (name: string, payload: WebhookEvent["payload"]) => {
      const event = { id: randomUUID(), name, payload };
      this.events.push(event);
      this.onEvent?.(event);
    };
    const gitUrl = this.daemon.listening ? `git://127.0.0.1:${(this.daemon.address() as AddressInfo).port}` : this.url;
    const host = { url: this.url, gitUrl, now: this.now, send };
    const repo = new LoopbackRepository({ id, installation, fullName, settings, bare, host });
    this.repositories.push(repo);
    return Promise.resolve(repo);
  }

  async close(): Promise<void> {
    this.server.close().closeAllConnections();
    this.daemon.close();
    for (const socket of this.sockets) socket.destroy();
    await rm(this.root, { recursive: true, force: true, maxRetries: 3 });
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = "GET", url: path = "/", headers } = request;
    const logged = this.log(method, path, headers);
    const input = await buffer(request).catch(() => null);
    if (input === null) return;
    const reply = await this.reply(logged, headers, input);
    response.writeHead(reply.status, reply.headers).end(reply.body);
  }

  private async connect(socket: Socket): Promise<void> {
    const headers = { authorization: `Bearer ${this.tokens.app}`, "git-protocol": "version=2" };
    this.sockets.add(socket);
    // A client may be killed at any time.
    await serveConnection(socket, (method, path, input) =>
      this.reply(this.log(method, path, headers), headers, input),
    ).catch(() => undefined);
    this.sockets.delete(socket);
  }

  private log(method: string, path: string, headers: IncomingHttpHeaders): LoggedRequest {
    const git = /^\/[^/]+\/[^/]+\/(info\/refs\?|git-(upload|receive)-pack$)/.test(path);
    const write = git
      ? path.endsWith("/git-receive-pack")
      : method !== "GET" && !/\/(access_tokens|graphql)$/.test(path);
    const logged = { method, path, status: 0, conditional: "if-none-match" in headers, git, write };
    this.requests.push(logged);
    return logged;
  }

  private async reply(logged: LoggedRequest, headers: IncomingHttpHeaders, input: Buffer) {
    const { method, git } = logged;
    const fault = this.intercept?.(logged);
    const real = fault && !fault.afterEffect ? fault : await this.answer(headers, input, logged).catch(refuse);
    const answer = fault ? { body: { message: "Server Error" }, ...fault } : real;
    const body = Buffer.isBuffer(answer.body) ? answer.body : (JSON.stringify(answer.body) ?? "");
    const etag =
      !git && method === "GET" && answer.status === 200 && `W/"${createHash("sha1").update(body).digest("hex")}"`;
    logged.status = etag === headers["if-none-match"] ? 304 : answer.status;
    const type = !Buffer.isBuffer(body) && { "content-type": "application/json" };
    return { status: logged.status, headers: { ...type, ...(etag && { etag }), ...answer.headers }, body };
  }

  private async answer(headers: IncomingHttpHeaders, input: Buffer, request: LoggedRequest): Promise<Answer> {
    const { method, git, write } = request;
    const url = new URL(request.path, this.url);
    const token = parseToken(headers.authorization);
    const login = this.loginOf(token, url.pathname);
    if (!login) return { ...refuse(new Refusal(401, "Bad credentials")), headers: { "www-authenticate": "Basic" } };
    const call: Call = { method, url, login, body: git ? input : JSON.parse(input.toString() || "null") };

    const [, name, path = ""] =
      (git ? /^\/([^/]+\/[^/]+?)(?:\.git)?(\/.*)$/ : /^\/repos\/([^/]+\/[^/]+)(.*)$/).exec(url.pathname) ?? [];
    if (!name) {
      const mint = (installation: number) => {
        const minted = `${this.tokens.app}.${installation}`;
        this.minted.set(minted, installation);
        return minted;
      };
      const routes = appRoutes(this.repositories, call, { installation: this.minted.get(token), mint });
      return dispatch(routes, method, url.pathname);
    }

    const current = this.repositories.find((repo) => repo.fullName.toLowerCase() === name.toLowerCase());
    const repo = current ?? found(this.repositories.find((other) => other.formerNames.includes(name)));
    if (write && repo.settings.archived) throw new Refusal(403, "Repository was archived so is read-only.");
    if (git) {
      const answer = await serveGit(repo.dir, path, call, headers, repo.settings.refusedBranches);
      if (write) repo.followRefs(login);
      return answer;
    }
    if (!current) return { status: write ? 307 : 301, headers: { location: url.href.replace(name, repo.fullName) } };
    const answer = dispatch({ ...repositoryRoutes(repo, call), ...settingsRoutes(repo, call) }, method, path);
    return { ...answer, headers: { date: repo.now().toUTCString(), ...answer.headers } };
  }

  private loginOf(token: string, path: string): string | undefined {
    // The app's own endpoints take a JSON Web Token, whose signature is not checked here.
    if (/^\/app\b|^\/repos\/[^/]+\/[^/]+\/installation$/.test(path) && token.split(".").length === 3) return APP;
    if (token === this.tokens.app || this.minted.has(token)) return APP;
    if (token === this.tokens.workflow) return "github-actions[bot]";
    return token === this.tokens.personal ? "maintainer" : undefined;
  }
}

function parseToken(authorization = ""): string {
  const [scheme = "", value = ""] = authorization.split(" ");
  return scheme.toLowerCase() === "basic" ? (Buffer.from(value, "base64").toString().split(":")[1] ?? "") : value;
}

function refuse(error: unknown): Answer {
  const status = error instanceof Refusal ? error.status : error instanceof z.ZodError ? 422 : 500;
  return { status, body: { message: error instanceof Error ? error.message : String(error) } };
}
