import * as z from "zod";
import { CHECK_NAME, CONCLUSIONS, type CheckState, type Pull } from "../forge.ts";
import type { Api } from "./api.ts";
import { isBot } from "./conventions.ts";
import type { Row } from "./replies.ts";

/** Of pull requests, and of people. The rest are asked for singly. */
const SURVEYED = 100;

const FRAGMENT = `fragment Details on PullRequest {
  state updatedAt closedAt isDraft isCrossRepository headRefName headRefOid baseRefName
  reviews(states: [CHANGES_REQUESTED, COMMENTED]) { totalCount }
  commits(last: 1) { nodes { commit { oid statusCheckRollup { contexts(first: 100) { totalCount nodes {
    ... on CheckRun { name conclusion title checkSuite { app { slug } } }
  } } } } } }
}`;

const listOf = <Item extends z.ZodType>(item: Item) =>
  z.object({ nodes: z.array(item) }).transform(({ nodes }) => nodes);
/** A token may be refused any part, which is then as if it had not been asked for. */
const ifGiven = <Part extends z.ZodType>(part: Part) => part.nullable().catch(null);

const Run = z.object({
  name: z.string(),
  conclusion: z.string().nullable(),
  title: z.string().nullable(),
  checkSuite: z.object({ app: z.object({ slug: z.string() }) }),
});
const Contexts = z.object({ totalCount: z.int().max(100), nodes: z.array(z.union([Run, z.strictObject({})])) });
const Commit = z.object({ oid: z.string(), statusCheckRollup: z.object({ contexts: Contexts }) });
const Details = z.object({
  state: z.enum(["OPEN", "CLOSED", "MERGED"]),
  updatedAt: z.string(),
  closedAt: z.string().nullable(),
  isDraft: z.boolean(),
  isCrossRepository: z.boolean(),
  headRefName: z.string(),
  headRefOid: z.string(),
  baseRefName: z.string(),
  reviews: ifGiven(z.object({ totalCount: z.int() })),
  commits: ifGiven(listOf(z.object({ commit: Commit }))),
});
const Collaborators = z.object({
  edges: z.array(z.object({ permission: z.string(), node: z.object({ login: z.string() }) })),
});
const Parts = z.looseObject({
  isInOrganization: z.boolean(),
  labels: ifGiven(listOf(z.object({ name: z.string() }))),
});
const SurveyReply = z.object({ repository: Parts });

/** Only what the reply shows beyond doubt. Whatever is missing is read as usual, when it is needed. */
export interface Survey {
  pulls: { row: Row; branch: string | null; pull: Pull | null; isUnreviewed: boolean; check: CheckState | null }[];
  canWrite: Map<string, boolean>;
  labels: string[];
}

/**
 * One query for what a forge with no memory would ask about each thread: a pull request's branch, reviews and check,
 * and a reporter's permission. `null` if GitHub will not answer it.
 */
export async function readSurvey(api: Api, self: string, rows: Row[]): Promise<Survey | null> {
  const openFirst = rows.toSorted((a, b) => b.issue.state.localeCompare(a.issue.state));
  const pulls = openFirst.filter(({ isPull }) => isPull).slice(0, SURVEYED);
  const authors = rows.flatMap(({ isPull, issue }) => (!isPull && issue.state === "open" ? issue.author : []));
  const logins = [...new Set(authors)].filter((login) => !isBot(login)).slice(0, SURVEYED);
  const query = renderQuery(
    pulls.map(({ issue }) => issue.number),
    logins.length,
  );
  const variables = Object.fromEntries(logins.map((login, at) => [`login${at}`, login]));
  // An error holds the parts that were answered.
  const reply = await api.query(query, variables).catch((error: { data?: unknown }) => error.data);
  const parts = SurveyReply.safeParse(reply).data?.repository;
  if (!parts) return null;

  const canWrite = new Map<string, boolean>();
  logins.forEach((login, at) => {
    const edges = Collaborators.safeParse(parts[`login${at}`]).data?.edges;
    const { permission = "" } = edges?.find(({ node }) => node.login === login) ?? {};
    if (["ADMIN", "MAINTAIN", "WRITE"].includes(permission)) canWrite.set(login, true);
    // The list may leave out what an organisation's teams grant.
    else if (edges && !parts.isInOrganization) canWrite.set(login, false);
  });
  return {
    pulls: pulls.flatMap((row) => {
      const details = Details.safeParse(parts[`pull${row.issue.number}`]).data;
      return details?.updatedAt === row.issue.updatedAt ? describe(row, details, self) : [];
    }),
    canWrite,
    labels: parts.labels?.map(({ name }) => name) ?? [],
  };
}

function renderQuery(pulls: number[], logins: number): string {
  const names = Array.from({ length: logins }, (_, at) => `login${at}`);
  return `query ($owner: String!, $repo: String!${names.map((name) => `, $${name}: String!`).join("")}) {
  repository(owner: $owner, name: $repo) {
    isInOrganization labels(first: 100) { nodes { name } }
    ${pulls.map((number) => `pull${number}: pullRequest(number: ${number}) { ...Details }`).join(" ")}
    ${names.map((name) => `${name}: collaborators(login: $${name}, first: 1) { edges { permission node { login } } }`).join(" ")}
  }
} ${pulls.length > 0 ? FRAGMENT : ""}`;
}

function describe(row: Row, details: z.output<typeof Details>, self: string): Survey["pulls"][number] {
  const { state, closedAt, isDraft, headRefOid: head, baseRefName: base } = details;
  const branch = details.isCrossRepository ? null : details.headRefName;
  const more = { ...(isDraft && { draft: true }), ...(closedAt && { closedAt }) };
  // The commit of a merge is needed to revert it, so only the REST API's word is taken for that.
  const isAsListed = state.toLowerCase() === row.issue.state;
  const pull = isAsListed ? { ...row.issue, branch, base, head, mergeCommit: null, ...more } : null;
  const { commit } = details.commits?.find((one) => one.commit.oid === head) ?? {};
  const runs = commit?.statusCheckRollup.contexts.nodes.flatMap((node) => Run.safeParse(node).data ?? []) ?? [];
  const [run, another] = runs.filter(
    ({ name, checkSuite }) => name === CHECK_NAME && `${checkSuite.app.slug}[bot]` === self,
  );
  const conclusion = another ? undefined : CONCLUSIONS.find((one) => one === run?.conclusion?.toLowerCase());
  const check = conclusion ? { conclusion, title: run?.title ?? "" } : null;
  return { row, branch, pull, isUnreviewed: details.reviews?.totalCount === 0, check };
}
