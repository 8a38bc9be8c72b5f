import { idOf } from "../../base/ids.ts";
import { counted } from "../../base/text/markdown.ts";
import { redact } from "../../base/text/redact.ts";
import type { Project } from "../../engine/project.ts";
import { renderDraft, type Draft } from "../../harvest/drafts.ts";
import { FOR_PEOPLE, renderSteps } from "../../harvest/excerpt.ts";
import type { Memory } from "../../harvest/memory.ts";
import { HARVESTED, draftIssues, fileIssues } from "../filing.ts";
import { readPerson, type Globals } from "../session.ts";
import { paint, print, printProgress, printable } from "../terminal.ts";

/** Asks the user, or answers for one who has said `--record`. */
export type Consent = (question: string) => Promise<boolean>;

/** Shows each draft, the most frequent first, and files it on a yes. An answer is kept at once, so Ctrl-C loses none. */
export async function offerDrafts(
  project: Project,
  drafts: Draft[],
  terms: Globals & { memory: Memory; consent: Consent | null; onFiled: () => void },
) {
  const { memory, consent, json, github } = terms;
  const person = drafts.length > 0 ? await readPerson(project) : "";
  const offered = [];
  const ordered = drafts.toSorted((a, b) => b.conversations.size - a.conversations.size);
  for (const [at, draft] of ordered.entries()) {
    const { skill, kind, summary, conversations, ids } = draft;
    const excerpt = await redact((await renderSteps(draft.steps, FOR_PEOPLE, draft.episode)).join("\n"));
    const text = {
      source: `${HARVESTED}${idOf(skill.path, skill.version, summary)}`,
      text: renderDraft(draft, excerpt),
    };
    const [issue] = await draftIssues(project, terms.C, [text], person);
    const { title, body } = issue!;
    const heading = `${skill.path}, seen in ${counted(conversations.size, "conversation")}`;
    const shown = github
      ? `This is the whole issue, as all who can see ${github.join("/")} would read it.\n\nTitle: ${title}\n\n${body}`
      : body.slice(0, body.lastIndexOf("\n\n"));
    if (!json) print(paint("bold", heading), "", printable(shown), "");
    else if (github) printProgress(`${heading}\n\n${shown}\n`);

    const isWanted = await consent?.(
      `${github ? "File this issue" : "Record it"}? Either way, it is not offered again.`,
    );
    const [filed] = isWanted ? await fileIssues(project, [issue!]) : [];
    if (filed) terms.onFiled();
    if (consent) {
      memory.addProblem(skill, summary);
      // An excerpt that shows a second fault is dealt with once that is answered too.
      const later = ordered.slice(at + 1);
      memory.save([...ids].filter((id) => !later.some((other) => other.ids.has(id))));
    }
    const request = github ? 'comment "/skillmend propose" there' : `run "skillmend run ${text.source}"`;
    if (filed) printProgress(`Recorded as ${filed.url}. To ask for an edit, ${request}.`);
    const outcome = { recorded: filed !== undefined, source: filed?.url ?? null };
    offered.push({
      skill: skill.path,
      summary,
      excerpt,
      seen: conversations.size,
      transcripts: [...conversations.values()],
      kind,
      case: draft.case,
      report: body,
      ...outcome,
    });
  }
  return offered;
}
