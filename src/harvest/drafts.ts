import { getOrAdd } from "../base/collections.ts";
import { paragraphs } from "../base/text/markdown.ts";
import { renderFeedback } from "../evidence/render.ts";
import { isUnexplainedStop } from "../evidence/signal-reports.ts";
import { renderExcerpt } from "../forge/excerpt.ts";
import { renderReportedCase, type ReportedCase } from "../propose/reproduce/reported-case.ts";
import type { Episode, Step } from "./episodes.ts";
import { incidentIdOf } from "./incidents.ts";
import type { KnownSkill } from "./known-skills.ts";
import { signalIdOf, type Memory } from "./memory.ts";
import { findSignals, type Complaint } from "./signals.ts";

/** One problem, with all its repeats. */
export interface Draft extends Complaint {
  skill: KnownSkill;
  /** Where it was first seen. */
  episode: Episode;
  steps: Step[];
  case: ReportedCase | null;
  /** A transcript of each. */
  conversations: Map<string, string>;
  /** What is dealt with once the draft has been answered. */
  ids: Set<string>;
}

/** Gathers the drafts that need no model. */
export class SignalDrafts {
  readonly #memory: Memory;
  readonly #drafts = new Map<string, Draft>();
  /** Repeats of what was offered before. */
  readonly settled = new Set<string>();

  constructor(memory: Memory) {
    this.#memory = memory;
  }

  add(episode: Episode): void {
    const { conversation, skill } = episode;
    for (const signal of findSignals(episode)) {
      const key = `${skill.path}\n${signal.summary}`;
      if (this.#drafts.get(key)?.conversations.has(conversation)) continue;
      const id = signalIdOf(conversation, skill, signal.summary);
      const incident = incidentIdOf(episode, signal);
      if (this.#memory.has(id) || this.#memory.has(incident)) continue;
      if (this.#memory.problemsOf(skill).includes(signal.summary) || this.#memory.has(standingIdOf(skill, signal))) {
        this.settled.add(id);
        continue;
      }
      const draft = getOrAdd(this.#drafts, key, () => ({
        ...signal,
        skill,
        episode,
        case: null,
        conversations: new Map<string, string>(),
        ids: new Set<string>(),
      }));
      draft.conversations.set(conversation, episode.transcript);
      draft.ids.add(id);
      // The report tells of one such stop. A model may yet find what the others were about.
      if (draft.episode === episode || !isUnexplainedStop(signal)) draft.ids.add(incident);
    }
  }

  get drafts(): Draft[] {
    return [...this.#drafts.values()];
  }
}

/** Names a signal in any conversation, while the skill stays as it is. A model's draft may have covered it in other words. */
export function standingIdOf(skill: KnownSkill, { summary }: Complaint): string {
  return signalIdOf(skill.version, skill, summary);
}

/** A report like any other. */
export function renderDraft({ skill, kind, summary, observed, expected, ...draft }: Draft, excerpt: string): string {
  const form = renderFeedback({
    ...{ skill: skill.path === "." ? "SKILL.md" : skill.path, kind, summary, expected },
    observed: paragraphs(observed, draft.case && renderReportedCase(draft.case)),
  });
  return paragraphs(form, renderExcerpt(excerpt));
}
