import { isOpen } from "../ledger/candidates.ts";
import { isNew, isPending, parseCandidateId, type Command } from "./command.ts";
import { DECISIONS } from "./decisions.ts";
import { HELP, renderStopped, renderUnknownCommand } from "./render/replies.ts";
import { takeEvaluation } from "./reviews.ts";
import { planSlimming } from "./slimming.ts";
import type { LiveCandidate, Snapshot } from "./snapshot.ts";
import { done, refuse, start, type Job, type Plan } from "./steps.ts";
import { runOnTrial } from "./trials.ts";

/** Carries out the oldest new command alone, since the next may rest on it, and starts the jobs of pending ones. */
export function planCommands(snapshot: Snapshot): Plan {
  const next = snapshot.commands.find((command) => isNew(snapshot, command));
  if (next) return runCommand(snapshot, next);
  return snapshot.commands.flatMap((command) => (isPending(snapshot, command) ? followUp(snapshot, command) : []));
}

function runCommand(snapshot: Snapshot, command: Command): Plan {
  const { verb, pull, trial } = command;
  if (verb === "help") return done(command, HELP);
  if (verb === "slim") return planSlimming(snapshot, command, false);
  if (trial) return runOnTrial(snapshot, trial, command);
  if (!Object.hasOwn(DECISIONS, verb)) return refuse(command, renderUnknownCommand(verb));
  const view = snapshot.candidates.get(command.candidate ?? "") ?? findFailed(snapshot, command);
  if (view) return DECISIONS[verb as keyof typeof DECISIONS](snapshot, view, command);
  if (verb === "reopen") return refuse(command, "Give it on a candidate's pull request, or as `reopen <its id>`.");
  if (verb !== "evaluate" || pull?.state !== "open")
    return refuse(command, `\`${verb}\` works on the pull request of a skillmend candidate, and this is not one.`);
  return takeEvaluation(snapshot, pull, command);
}

/** On a report, `reopen` means the last edit that was made for it and turned down. */
function findFailed({ evidence }: Snapshot, { verb, thread, argument }: Command): LiveCandidate | undefined {
  if (verb !== "reopen" || parseCandidateId(argument)) return undefined;
  return evidence
    .flatMap(({ report, views }) => (report.issue.number === thread ? views : []))
    .findLast(({ state, execution }) => execution.head && (state.veto || state.cause === "evaluation"));
}

function followUp(snapshot: Snapshot, command: Command): Plan {
  const { id, pull, candidate, trial } = command;
  if (command.verb === "slim") return planSlimming(snapshot, command, true);
  // A trial's revisions wait for one another, so its own rule starts them.
  if (trial) return [];
  const view = snapshot.candidates.get(candidate ?? "");
  if (pull?.state !== "open" || (view && !isOpen(view))) return refuse(command, "The pull request was closed first.");
  if (!candidate) return [];
  const header = { key: `command ${id}`, payer: candidate, description: `Revising ${candidate}` };
  const job: Job = { ...header, kind: "revise", candidate, command, skill: view?.candidate.skill };
  const step = start(snapshot, job);
  return step.do === "stall" ? refuse(command, renderStopped(step.failure)) : [step];
}
