import { readFileSync } from "node:fs";
import * as z from "zod";

const DEPENDABOT = "dependabot[bot]";

const side = z.object({ repo: z.object({ id: z.number() }).nullable() });
const eventSchema = z.object({
  ref: z.string().nullish(),
  repository: z.object({ default_branch: z.string().optional() }).optional(),
  pull_request: z.object({ head: side, base: side, user: z.object({ login: z.string() }).nullish() }).optional(),
});
type Event = z.infer<typeof eventSchema>;

type Run = { skipped: string } | { sweep: boolean; byHand: boolean; ensuresLabels: boolean };

/** The payload only tells whether a run is worth making, so a run can do without it. */
export function readEvent(path: string | undefined): Event {
  try {
    return eventSchema.parse(JSON.parse(readFileSync(path ?? "", "utf8")));
  } catch {
    return {};
  }
}

/** Repeats the workflow's `if` where it matters, since people edit workflows. */
export function decideRun(name: string, actor: string | undefined, event: Event): Run {
  const { pull_request: pull, repository, ref } = event;
  const isFork = pull && name !== "pull_request_target" && pull.head.repo?.id !== pull.base.repo?.id;
  // Without the model that other runs have, a pass would take every receipt for void.
  if (isFork || actor === DEPENDABOT || pull?.user?.login === DEPENDABOT) {
    return {
      skipped: "A run for a fork or for Dependabot can neither write nor read secrets. The next run does its work.",
    };
  }
  if (name === "push" && repository?.default_branch && ref !== `refs/heads/${repository.default_branch}`) {
    return { skipped: "Only a push to the default branch matters." };
  }
  const byHand = name === "workflow_dispatch";
  const sweep = byHand || name === "schedule";
  return { sweep, byHand, ensuresLabels: sweep || name === "push" };
}
