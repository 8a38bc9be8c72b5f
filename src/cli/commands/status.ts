import { hasCode } from "../../base/errors.ts";
import type { Project } from "../../engine/project.ts";
import type { Issue } from "../../forge/forge.ts";
import { recordedReporter } from "../../forge/markers.ts";
import { activeIds, mergedIdsBySkill } from "../../ledger/candidates.ts";
import type { Kind } from "../../ledger/kinds.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { viewsOf } from "../../ledger/views.ts";
import { reportKey } from "../../plan/intake.ts";
import { documentOf, readAccount } from "../document.ts";
import { openToLook, readLedger, type Globals } from "../session.ts";
import { printAccount } from "../summary.ts";
import { printJson } from "../terminal.ts";

const KINDS_SHOWN: Kind[] = ["reports", "proposals", "candidates", "rankings", "executions", "states", "receipts"];

export async function status(options: Globals): Promise<void> {
  const project = await openToLook(options);
  const [ledger, filed] = await Promise.all([readCurrentLedger(project, KINDS_SHOWN), readFiled(project)]);
  const account = await readAccount(project, ledger, ledger.subjects("reports"), ledger.subjects("states"));
  account.evidence.push(...(await readUnrecorded(project, ledger, filed)));
  account.views.sort((a, b) => (a.candidate.timestamp < b.candidate.timestamp ? -1 : 1));
  if (options.json) printJson({ ...documentOf(account), ...viewsOf(account.views) });
  else printAccount(account);
}

/** On GitHub the next pass comes by itself. */
async function readFiled({ hosted, forge }: Project): Promise<Issue[]> {
  return hosted ? [] : (await forge.readOverview()).issues.filter(({ body }) => recordedReporter(body) !== null);
}

/** A command that was stopped may have filed a report and not told the ledger. This is what a pass would make of it. */
export async function readUnrecorded(project: Project, ledger: Ledger, issues: Issue[]) {
  const keys = issues.map(({ number }) => reportKey(number)).filter((key) => ledger.count("reports", key) === 0);
  if (keys.length === 0) return [];
  const { reconcile } = await import("../../engine/pass.ts");
  const preview = await reconcile(project, { dryRun: true, recordOnly: true });
  return (await readAccount(project, preview.ledger, keys, [])).evidence;
}

/** The ledger as a pass would leave its candidates, since git may have moved on. Nothing is written. */
export async function readCurrentLedger(project: Project, wanted: Kind[] = []): Promise<Ledger> {
  const ledger = await readLedger(project);
  await ledger.preload(wanted);
  const hasActive = activeIds(ledger).length > 0;
  if (!hasActive && mergedIdsBySkill(ledger).size === 0) return ledger;
  const { reconcile } = await import("../../engine/pass.ts");
  const preview = await reconcile(project, { dryRun: true, candidatesOnly: true }).catch((error: unknown) => {
    if (hasActive || !hasCode(error, "config")) throw error;
  });
  return preview?.ledger ?? ledger;
}
