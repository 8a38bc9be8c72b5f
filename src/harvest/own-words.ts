import { findSecrets } from "../base/text/redact.ts";
import { containment } from "../base/text/words.ts";
import { asPublicText } from "../propose/public-text.ts";
import type { ReportedCase } from "../propose/reproduce/reported-case.ts";
import type { DescribedProblem } from "./analyst.ts";
import type { Complaint } from "./signals.ts";

/** Of a message's three-word sequences. Requests for one skill share some, so half is not yet a copy. */
const COPY = 0.6;
const CASE_CHARACTERS = 6000;
/** On GitHub these would notify a person, or link to an issue. */
const REFERENCE = /`[^`]*`|(?<!\w)(@[\w/-]+|#\d+)/g;

/** A model's account of a problem, with any passage of the transcript left out. A case that copies from it is dropped. */
export async function inOwnWords(
  problem: DescribedProblem,
  transcript: string,
): Promise<Complaint & { case: ReportedCase | null }> {
  const clean = async (text: string, length: number) =>
    (await asPublicText(text, transcript, length))
      .replace(REFERENCE, (all, reference) => (reference ? `\`${all}\`` : all))
      .replace(/^[#>~`]{3,}/, "");
  const { kind, turns, files, setup, rubric } = problem;
  const whole = [...turns, ...files.flatMap(({ path, content }) => [path, content]), setup, rubric].join("\n");
  const isInvented =
    whole.length <= CASE_CHARACTERS &&
    containment(turns[0] ?? "", transcript) < COPY &&
    (await asPublicText(whole, transcript, Infinity)) === (await asPublicText(whole, "", Infinity)) &&
    (await findSecrets(whole)).length === 0;
  const workspace =
    files.length > 0 ? Object.fromEntries(files.map(({ path, content }) => [path, content])) : undefined;
  return {
    kind,
    summary: await clean(problem.summary, 190),
    observed: await clean(problem.observed, 1000),
    expected: await clean(problem.expected, 1000),
    case:
      turns.length > 0 && isInvented
        ? { turns, files: workspace, setup: setup || undefined, rubric: rubric || undefined }
        : null,
  };
}
