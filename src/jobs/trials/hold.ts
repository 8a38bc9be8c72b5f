import type { Lab, Version } from "../../evaluation/lab.ts";
import { converse } from "../../evaluation/runners/converse.ts";
import { saveTrial } from "../../ledger/trials.ts";
import type { Message } from "../../models/model.ts";
import { decideTurns, scheduleOf, type Session } from "../../policy/trial-schedule.ts";
import type { Pass } from "../../reconcile/pass.ts";
import { readShelf, shelve, transcriptName } from "../../reconcile/trials/shelf.ts";
import { hasCode } from "../../records/errors.ts";
import type { PlanFile } from "../../records/trial-plan.ts";
import { transcriptSchema, type Ending, type Transcript, type Trial } from "../../records/trial.ts";
import { playUser } from "../../roles/virtual-user.ts";
import { redact } from "../../text/redact.ts";
import { visibleText } from "../../text/visible.ts";
import { DAILY_CAP } from "../run.ts";
import { readApproved } from "./versions.ts";

/** Holds a trial's next conversation. One that is interrupted keeps its turns, and goes on from there. */
export async function holdConversation(pass: Pass, trial: Trial, lab: Lab): Promise<void> {
  const { ledger } = pass;
  const [{ file, version }, held] = await Promise.all([
    readApproved(pass, trial),
    ledger.all("conversations", trial.id),
  ]);
  const session = scheduleOf(file.plan)[held.length]!;
  const number = held.length + 1;
  const [interrupted] = await readShelf(pass, trial.id, [transcriptName(number)], transcriptSchema);
  const turns = interrupted?.turns ?? [];
  let ending: Ending | null = null;
  try {
    const limit = decideTurns(file.plan, session, held);
    ending = (await talk(lab, { file, version, session }, turns, limit.turns)) ?? limit.ending;
  } catch (error) {
    // Waiting clears the daily cap, but neither the trial's own nor a model that has lost the thread.
    const isSpent = hasCode(error, "budget") && lab.budget.reached !== DAILY_CAP;
    if (isSpent) saveTrial(ledger, { ...trial, reason: `The conversations ended at the ${lab.budget.reached} cap.` });
    else if (!hasCode(error, "bad_reply") || turns.length === 0) throw error;
    ending = "cut_short";
  } finally {
    if (turns.length > 0) {
      const [persona, goal] = [await redact(session.persona.name), await redact(session.goal)];
      await shelve(pass, trial.id, transcriptName(number), { number, persona, goal, turns, ending });
      if (ending) ledger.add("conversations", trial.id, { turns: turns.length, ending });
    }
  }
}

/** Adds to `turns` until there are `limit`, or until the user leaves, and then returns why they did. */
async function talk(
  lab: Lab,
  { file, version, session }: { file: PlanFile; version: Version; session: Session },
  turns: Transcript["turns"],
  limit: number,
): Promise<Ending | null> {
  while (turns.length < limit) {
    const { status, message } = await playUser(lab.model!, file, session, turns);
    if (status !== "continue") return status;
    const user = await redact(visibleText(message));
    const history = turns.flatMap((turn): Message[] => [
      { role: "user", content: turn.user },
      { role: "assistant", content: turn.agent || "(no answer)" },
    ]);
    const answer = await converse(lab, version, [...history, { role: "user", content: user }]);
    turns.push({ user, agent: await redact(visibleText(answer).trim()) });
  }
  return null;
}
