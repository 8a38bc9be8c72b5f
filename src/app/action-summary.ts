import { activeIds, readDossiers } from "../ledger/dossier.ts";
import { code, counted, paragraphs, plain, table } from "../messages/text.ts";
import { describeStanding } from "../messages/verdict.ts";
import { runnerOf, type Pass } from "../reconcile/pass.ts";

/** The job summary: the candidates that are open or that this run changed, and what it left undone. */
export async function readSummary(pass: Pass): Promise<string> {
  const { ledger, project, reports, jobs, stalled, obstacles } = pass;
  const dossiers = await readDossiers(ledger, [...pass.touched, ...activeIds(ledger)]);
  const rows = dossiers.map((dossier) => {
    const { candidate, execution } = dossier;
    const pull = pass.pulls.get(execution.branch ?? "");
    const { headline, why } = describeStanding(dossier);
    const name = pull ? `[#${pull.number}](${pull.url})` : code(dossier.id);
    return [name, code(candidate.skill), plain(candidate.title), plain(`${headline}. ${why}`)];
  });
  const runner = runnerOf(project.operator);
  return paragraphs(
    `${counted(reports.length, "open report")}. ${runner ? `Cases run on ${code(runner)}.` : "No model is set."}`,
    rows.length > 0 && table(["Candidate", "Skill", "Edit", "Standing"], rows),
    list(
      "Left for the next run",
      jobs.map(({ description }) => description),
    ),
    list("Could not finish", [...stalled.values()]),
    list("Not merged", obstacles),
  );
}

function list(heading: string, items: string[]): string | false {
  return items.length > 0 && [`### ${heading}\n`, ...[...new Set(items)].map((item) => `- ${plain(item)}`)].join("\n");
}
