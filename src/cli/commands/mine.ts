import { readGroups, readItems } from "../../reconcile/evidence.ts";
import { reconcile } from "../../reconcile/reconcile.ts";
import { openProject, type Globals } from "../session.ts";
import { indent } from "../summary.ts";
import { paint, print, printJson, printable } from "../terminal.ts";

export async function mine(options: Globals): Promise<void> {
  const pass = await reconcile(await openProject(options), { dryRun: true, recordOnly: true });
  const found = await readGroups(pass, await readItems(pass), () => true);
  const groups = found.map(({ skill, members, unanswered, threshold }) => ({
    skill,
    summary: members[0]?.problem.summary ?? "",
    evidence: members.map(({ evidence }) => evidence.id),
    sources: members.map(({ report }) => report.issue.url),
    reporters: new Set(members.map(({ report }) => report.reporter)).size,
    ready: threshold.ready,
    outcome: members[0]?.outcome ?? "waiting",
    answered: unanswered.length === 0,
    reason: threshold.ready ? `Ready because ${threshold.reason}.` : `It waits for ${threshold.reason}.`,
  }));
  if (options.json) return printJson({ groups });
  const blocks = groups.map(({ skill, summary, sources, ready, answered, outcome, reason }) => {
    const word = answered ? paint("dim", outcome) : ready ? paint("green", "ready") : paint("yellow", "waiting");
    return `${word}  ${printable(`${skill}: ${summary}\n${indent([!answered && reason, `From ${sources.join(", ")}`])}`)}`;
  });
  print(blocks.join("\n\n") || 'No open evidence. Add some with "skillmend record FILE".');
}
