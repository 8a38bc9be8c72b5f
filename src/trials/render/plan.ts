import type { Parsed } from "../../base/errors.ts";
import type { Spend } from "../../base/spend.ts";
import { code, counted, fenced, listed, paragraphs, plain, table } from "../../base/text/markdown.ts";
import { marker } from "../../forge/markers.ts";
import type { Trial } from "../../ledger/records/trial.ts";
import type { PlanFile } from "../plan-file.ts";
import { HEADINGS } from "../request.ts";
import { countMostTurns } from "../schedule.ts";

/** A request as the issue form writes it. */
export function renderRequest(request: Record<Exclude<keyof typeof HEADINGS, "seeds">, string> & { seeds: string[] }) {
  const seeds = request.seeds.map((seed) => `- ${seed.trim().replaceAll("\n", "\n  ")}`).join("\n");
  const fields = Object.keys(HEADINGS) as (keyof typeof HEADINGS)[];
  return fields.map((field) => `### ${HEADINGS[field]}\n\n${{ ...request, seeds }[field]}`).join("\n\n");
}

export function renderTrialTitle({ skill, file }: Pick<Trial, "skill" | "file">): string {
  return `Trial of ${code(skill ?? file)}`;
}

export function renderPlanPull(trial: Trial, parsed: Parsed<PlanFile>, cap: Spend): string {
  return paragraphs(
    `${marker("plan", trial.id)}\n## A trial waits for your approval`,
    "**Nothing runs before approval.** Merge to approve, close to cancel, or request changes to have the plan revised.",
    ...("value" in parsed
      ? renderPlan(parsed.value, cap)
      : [`${code(trial.file)} cannot be run as it stands:`, fenced(parsed.faults.join("\n"))]),
    `The report will be posted on #${trial.issue}.`,
  );
}

export function renderPlan({ goal, time_window_hours, plan }: PlanFile, cap: Spend): string[] {
  const { budget } = plan;
  const turns = countMostTurns(plan);
  const facts = {
    Goal: plain(goal),
    Dimensions: listed(plan.dimensions.map(plain)),
    Conversations: `${plan.estimated_sessions}, over ${counted(time_window_hours, "hour")}`,
    Budget: `${counted(budget.max_turns_per_session, "turn")} each, and ${budget.total_max_turns} in all`,
    // A turn is a call for the user and one for the agent, and the report is one more.
    Cost: `about ${counted(2 * turns + 1, "model call")} for its ${counted(turns, "turn")} at most, and one more each time the agent uses a tool. The conversations stop at ${counted(cap.calls, "call")} or ${counted(cap.tokens, "token")} (\`budget.perCandidate\`)`,
    "Complete when": plain(plan.completion_criteria),
  };
  const lines = Object.entries(facts).map(([name, value]) => `- **${name}:** ${value}`);
  const users = plan.virtual_users.map(({ persona, goal }) => [plain(persona.name), persona.patience, plain(goal)]);
  const slots = plan.time_distribution.map((slot) => [slot.time_slot, `${slot.sessions}`, plain(slot.scenario)]);
  return [
    lines.join("\n"),
    table(["User", "Patience", "Goal"], users),
    table(["Hours from the start", "Conversations", "Scenario"], slots),
  ];
}
