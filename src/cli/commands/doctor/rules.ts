import type { Octokit } from "@octokit/rest";
import { nullOn } from "../../../forge/github/failures.ts";
import { LEDGER_BRANCH } from "../../../ledger/kinds.ts";
import { listed } from "../../../messages/text.ts";
import type { Outcome } from "./finding.ts";

export interface Hosting {
  client: Octokit;
  name: { owner: string; repo: string };
  settings: Awaited<ReturnType<Octokit["repos"]["get"]>>["data"] & { has_pull_requests?: boolean };
}

const AGAINST_PUSHES = [
  ...["creation", "update", "pull_request", "merge_queue", "workflows", "code_scanning"],
  ...["required_signatures", "required_status_checks", "required_deployments"],
];
/** A candidate's branch is also rebuilt, and deleted in the end. */
const AGAINST_CANDIDATES = [...AGAINST_PUSHES, "non_fast_forward", "deletion"];

export async function examineRules(hosting: Hosting): Promise<Outcome> {
  const ledger = await readRules(hosting, LEDGER_BRANCH);
  const candidates = await readRules(hosting, "skillmend/example-0123456789");
  const remedy = `In Settings > Rules, leave out ${LEDGER_BRANCH} and skillmend/*.`;
  if (!ledger || !candidates) return ["unchecked", `This plan or token does not show rulesets. ${remedy}`];
  const refusing = new Set([
    ...ledger.map(({ type }) => type).filter((type) => AGAINST_PUSHES.includes(type)),
    ...candidates.map(({ type }) => type).filter((type) => AGAINST_CANDIDATES.includes(type)),
  ]);
  if (refusing.size > 0)
    return ["failed", `Unless it may bypass them, these refuse its pushes: ${listed([...refusing])}. ${remedy}`];
  if ([...ledger, ...candidates].some(({ type }) => type.endsWith("_pattern")))
    return ["unchecked", `Rules on branch names or commits may refuse its pushes. ${remedy}`];
  return ["ok", "None stands in the way of skillmend's branches."];
}

export async function examineMerging(hosting: Hosting): Promise<Outcome> {
  const { allow_merge_commit: merge, allow_squash_merge: squash, allow_rebase_merge: rebase } = hosting.settings;
  if (merge === undefined) return ["unchecked", "GitHub does not show them to this token. Any one will do."];
  const rules = (await readRules(hosting, hosting.settings.default_branch)) ?? [];
  if (rules.some(({ type }) => type === "merge_queue"))
    return ["note", "There is a merge queue, so only a person can merge: adopt and autoMerge cannot."];
  const methods = Object.entries({ merge, squash, rebase }).flatMap(([method, isOn]) => {
    const isRuledOut = rules.some(({ type, parameters }) =>
      type === "required_linear_history"
        ? method === "merge"
        : parameters?.allowed_merge_methods?.includes(method) === false,
    );
    return isOn && !isRuledOut ? method : [];
  });
  if (methods.length > 0) return ["ok", `Allowed: ${listed(methods)}.`];
  return ["failed", "Settings and rules together allow none. Allow one in Settings > General > Pull Requests."];
}

function readRules({ client, name }: Hosting, branch: string) {
  type Rule = { type: string; parameters?: { allowed_merge_methods?: string[] } };
  const route = "GET /repos/{owner}/{repo}/rules/branches/{branch}" as string;
  return client.paginate<Rule>(route, { ...name, branch, per_page: 100 }).catch(nullOn(403, 404));
}
