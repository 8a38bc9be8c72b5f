import type { FileChange } from "../git/tree.ts";
import type { Dossier } from "../ledger/dossier.ts";
import type { Model } from "../models/model.ts";
import type { Pass } from "../reconcile/pass.ts";
import { reviewEdit } from "../roles/critic-review.ts";
import type { Site } from "../roles/executor.ts";
import { readSources } from "./evaluate.ts";

const REPORTS_SHOWN = 5;

/** Has the critic read a candidate's present version against all that asked for it. */
export async function critique(
  pass: Pass,
  dossier: Dossier,
  { site, changes }: { site: Site; changes: FileChange[] },
  model: Model,
) {
  const { vouched, rationale, wishes = [] } = dossier.candidate;
  // An outsider's words had no part in a maintainer's edit, so they cannot call for a line of it.
  const sources = (await readSources(pass, dossier)).filter(({ report }) => report.vouched || !vouched);
  const reports = sources.slice(0, REPORTS_SHOWN).map(({ problem }) => problem.text);
  const requests = [...(reports.length > 0 ? reports : [rationale]), ...wishes];
  return reviewEdit(model, site, changes, requests);
}
