import * as z from "zod";
import { ownerOf, repositoryReply, user, type Reply } from "./replies.ts";
import type { LoopbackRepository } from "./repository.ts";
import { ok, paged, type Call, type Routes } from "./routing.ts";
import { Refusal } from "./state.ts";
import { answerSurvey } from "./survey.ts";

interface Caller {
  /** Of the installation token that was shown, if it was minted here. */
  installation: number | undefined;
  mint: (installation: number) => string;
}

const PERMISSIONS = { checks: "write", contents: "write", issues: "write", pull_requests: "write" } as const;

const LastEditQuery = z.object({
  query: z.string().regex(/^query\b.*\blastEditedAt\b.*\bRENAMED_TITLE_EVENT\b/s),
  variables: z.object({ owner: z.string(), repo: z.string(), number: z.int() }),
});

const ProtectionQuery = z.object({
  query: z.string().regex(/^query\b.*\brefUpdateRule\b.*\brules\b/s),
  variables: z.object({ owner: z.string(), repo: z.string(), ref: z.string() }),
});

function answerProtection(repos: LoopbackRepository[], body: unknown) {
  const { owner, repo, ref } = ProtectionQuery.safeParse(body).data?.variables ?? {};
  const settings = repos.find(({ fullName }) => fullName === `${owner}/${repo}`)?.settings;
  if (!settings) return null;
  const isDefault = ref === `refs/heads/${settings.defaultBranch}`;
  const refUpdateRule = isDefault && settings.requireSignatures ? { requiresSignatures: true } : null;
  const nodes = isDefault ? settings.rules.map((type) => ({ type: type.toUpperCase() })) : [];
  return { data: { repository: { ref: { refUpdateRule, rules: { nodes } } } } };
}

/** As on GitHub, what is not found is an error inside a 200. */
function answerLastEdit(repos: LoopbackRepository[], body: unknown) {
  const { owner, repo, number } = LastEditQuery.parse(body).variables;
  const issue = repos
    .find(({ fullName }) => fullName === `${owner}/${repo}`)
    ?.issues.find((one) => one.number === number);
  if (!issue)
    return { data: { repository: { issue: null } }, errors: [{ type: "NOT_FOUND", message: "No such issue" }] };
  const nodes = issue.renamedAt ? [{ createdAt: issue.renamedAt }] : [];
  return { data: { repository: { issue: { lastEditedAt: issue.editedAt ?? null, timelineItems: { nodes } } } } };
}

/** The endpoints outside a repository. Each owner has one installation. */
export function appRoutes(repos: LoopbackRepository[], { url, login, body }: Call, caller: Caller): Routes {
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
    "POST /graphql": () =>
      ok(answerSurvey(repos, body) ?? answerProtection(repos, body) ?? answerLastEdit(repos, body)),
    "GET /user": () => {
      if (login.endsWith("[bot]")) throw new Refusal(403, "Resource not accessible by integration");
      return ok(user(login));
    },
  };
}
