import { idOf } from "../base/ids.ts";
import { isUnexplainedStop } from "../evidence/signal-reports.ts";
import type { Episode, Step } from "./episodes.ts";
import { findSignals, isFailure, type Signal } from "./signals.ts";

/** Names what happened in a conversation, whether a signal or a model tells of it, and however the transcript grows. */
export function incidentIdOf({ conversation, skill }: Episode, signal: Signal): string {
  const stop = signal.steps.findIndex(({ type }) => type === "stopped");
  const place = isUnexplainedStop(signal) ? signal.steps.slice(0, stop) : null;
  return idOf("incident", conversation, skill.path, signal.summary, place);
}

/** The incidents in the steps that a model chose: the signals that they show, and the step that they end on. */
export function incidentIdsIn(episode: Episode, shown: Step[]): string[] {
  // An opening request may lead to several faults.
  const telling = shown.length > 1 && shown[0]!.type === "user" ? shown.slice(1) : shown;
  // Steps that show no trouble of their own can only be what led to the episode's.
  const isPrelude = !telling.some((step) =>
    step.type === "tool" ? isFailure(step) : step.type === "user" || step.type === "stopped",
  );
  const signals = findSignals(episode).filter(
    ({ steps }) => isPrelude || steps.slice(1).some((step) => telling.includes(step)),
  );
  const end = episode.steps.indexOf(shown.at(-1)!) + 1;
  const ending = idOf(
    "incident",
    episode.conversation,
    episode.skill.path,
    end > 0 ? episode.steps.slice(0, end) : shown,
  );
  return [...signals.map((signal) => incidentIdOf(episode, signal)), ending];
}
