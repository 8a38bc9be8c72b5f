import { ownerOf, repositoryReply, user, type Reply } from "./replies.ts";
import type { LoopbackRepository } from "./repository.ts";
import { ok, paged, type Call, type Routes } from "./routing.ts";
import { Refusal } from "./state.ts";

interface Caller {
  /** Of the installation token that was shown, if it was minted here. */
  installation: number | undefined;
  mint: (installation: number) => string;
}

const PERMISSIONS = { checks: "write", contents: "write", issues: "write", pull_requests: "write" } as const;

/** The endpoints outside a repository. Each owner has one installation. */
export function appRoutes(repos: LoopbackRepository[], { url, login }: Call, caller: Caller): Routes {
  return {
    "GET /app": () => ok({ id: 1, slug: "skillmend", name: "skillmend" } satisfies Reply<"integration">),
    "GET /app/installations": () =>
      paged(url, [...new Map(repos.map((repo) => [repo.installation, ownerOf(repo)]))], (page) =>
        page.map(([id, owner]): Reply<"installation"> => ({ id, account: user(owner), suspended_at: null })),
      ),
    "POST /app/installations/:/access_tokens": (id) => {
      const token: Reply<"installation-token"> = {
        token: caller.mint(Number(id)),
        expires_at: new Date(Date.now() + 3_600_000).toISOString(),
        permissions: PERMISSIONS,
        repository_selection: "all",
      };
      return ok(token, 201);
    },
    "GET /installation/repositories": () => {
      const own = repos.filter((repo) => repo.installation === (caller.installation ?? repo.installation));
      return paged(url, own, (page) => ({ total_count: own.length, repositories: page.map(repositoryReply) }));
    },
    "GET /user": () => {
      if (login.endsWith("[bot]")) throw new Refusal(403, "Resource not accessible by integration");
      return ok(user(login));
    },
  };
}
