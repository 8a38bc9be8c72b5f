import * as z from "zod";
import type { LoopbackRepository } from "./repository.ts";
import type { StoredPull } from "./state.ts";

const SurveyQuery = z.object({
  query: z.string().regex(/^query\b.*\bisInOrganization\b/s),
  variables: z.object({ owner: z.string(), repo: z.string() }).catchall(z.string()),
});

/** Every owner here is an organisation. */
export function answerSurvey(repos: LoopbackRepository[], body: unknown) {
  const { query = "", variables } = SurveyQuery.safeParse(body).data ?? {};
  const repo = repos.find(({ fullName }) => fullName === `${variables?.owner}/${variables?.repo}`);
  if (!repo) return null;
  const repository: Record<string, unknown> = {
    isInOrganization: true,
    labels: { nodes: [...repo.labels.keys()].slice(0, 100).map((name) => ({ name })) },
  };
  for (const [, alias = "", number] of query.matchAll(/(\w+): pullRequest\(number: (\d+)\)/g))
    repository[alias] = pullNode(repo, repo.pull(Number(number)));
  for (const [, alias = "", variable = ""] of query.matchAll(/(\w+): collaborators\(login: \$(\w+)/g)) {
    const login = variables?.[variable] ?? "";
    const permission = repo.permissions[login]?.toUpperCase() ?? "NONE";
    repository[alias] = { edges: permission === "NONE" ? [] : [{ permission, node: { login } }] };
  }
  return { data: { repository } };
}

function pullNode(repo: LoopbackRepository, pull: StoredPull) {
  const nodes = repo.latestChecks(pull.head).map(({ kind, name, conclusion, title, author }) => {
    const checkSuite = { app: { slug: author.replace("[bot]", "") } };
    const run = { name, conclusion: conclusion === "pending" ? null : conclusion.toUpperCase(), title, checkSuite };
    return kind === "run" ? run : {};
  });
  const statusCheckRollup = nodes.length > 0 ? { contexts: { totalCount: nodes.length, nodes } } : null;
  return {
    ...{ state: pull.state.toUpperCase(), updatedAt: pull.updatedAt, closedAt: pull.closedAt ?? null },
    ...{ isDraft: pull.draft, isCrossRepository: pull.fork },
    ...{ headRefName: pull.branch, headRefOid: pull.head, baseRefName: pull.base },
    reviews: { totalCount: pull.reviews.filter(({ state }) => state !== "DISMISSED").length },
    commits: { nodes: [{ commit: { oid: pull.head, statusCheckRollup } }] },
  };
}
