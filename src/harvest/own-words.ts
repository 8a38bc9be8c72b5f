import { findSecrets } from "../base/text/redact.ts";
import { visibleText } from "../base/text/visible.ts";
import { containment } from "../base/text/words.ts";
import { asPublicText } from "../propose/public-text.ts";
import type { ReportedCase } from "../propose/reproduce/reported-case.ts";
import type { DescribedProblem } from "./analyst.ts";
import { cutCopiedLines } from "./copied-lines.ts";
import type { KnownSkill } from "./known-skills.ts";
import type { Complaint } from "./signals.ts";

/** Of a message's three-word sequences. Requests for one skill share some, so half is not yet a copy. */
const COPY = 0.6;
const CASE_CHARACTERS = 6000;
/** On GitHub these would notify a person, or link to an issue. */
const REFERENCE = /`[^`]*`|(?<!\w)(@[\w/-]+|#\d+)/g;
const OPENS_A_BLOCK = /^(?:#{1,6} |[~`]{3,})+/;

type Account = Complaint & { case: ReportedCase | null };

/** A model's account of a problem, with any line or passage of the transcript left out. A case that copies from it is dropped. */
export async function inOwnWords(problem: DescribedProblem, transcript: string, skill: KnownSkill): Promise<Account> {
  const clean = async (text: string, length: number) =>
    (await asPublicText(cutCopiedLines(text, transcript, textOfSkill(skill)), transcript, length))
      .replace(REFERENCE, (all, reference) => (reference ? `\`${all}\`` : all))
      .replace(OPENS_A_BLOCK, "");
  const { kind, turns, files, setup, rubric } = problem;
  const whole = textOfCase(problem);
  const isUsable =
    turns.length > 0 &&
    whole.length <= CASE_CHARACTERS &&
    !(await copiesCase(problem, transcript, skill)) &&
    (await findSecrets(whole)).length === 0;
  const workspace =
    files.length > 0 ? Object.fromEntries(files.map(({ path, content }) => [path, content])) : undefined;
  return {
    kind,
    summary: await clean(problem.summary, 190),
    observed: await clean(problem.observed, 1000),
    expected: await clean(problem.expected, 1000),
    case: isUsable ? { turns, files: workspace, setup: setup || undefined, rubric: rubric || undefined } : null,
  };
}

/** The fields that `inOwnWords` would cut or drop. */
export async function findCopies(problem: DescribedProblem, transcript: string, skill: KnownSkill): Promise<string[]> {
  const copies = (await copiesCase(problem, transcript, skill)) ? ["its test"] : [];
  for (const field of ["summary", "observed", "expected"] as const)
    if (await quotes(problem[field], transcript, skill)) copies.push(`"${field}"`);
  return copies;
}

function textOfSkill({ pages, files }: KnownSkill): string {
  return [...pages.map(({ text }) => text), ...files].join("\n");
}

function textOfCase({ turns, files, setup, rubric }: DescribedProblem): string {
  return [...turns, ...files.flatMap(({ path, content }) => [path, content]), setup, rubric].join("\n");
}

/** Later turns, such as "Go on", may well be the same. */
async function copiesCase(problem: DescribedProblem, transcript: string, skill: KnownSkill): Promise<boolean> {
  return containment(problem.turns[0] ?? "", transcript) >= COPY || quotes(textOfCase(problem), transcript, skill);
}

async function quotes(text: string, transcript: string, skill: KnownSkill): Promise<boolean> {
  if (cutCopiedLines(text, transcript, textOfSkill(skill)) !== visibleText(text)) return true;
  return (await asPublicText(text, transcript, Infinity)) !== (await asPublicText(text, "", Infinity));
}
