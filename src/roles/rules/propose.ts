import type { ProposerAnswer } from "../../records/edits.ts";
import { proposeExactChanges } from "./exact-change.ts";
import { proposeExpectation } from "./expectation.ts";
import { proposeFrontmatterRepair, proposeLinkRepair } from "./repair.ts";
import { readPages, type Page, type Task } from "./task.ts";

/** The proposer with no model. Every word that it adds is the reporter's. */
export async function proposeByRules(input: Task): Promise<ProposerAnswer> {
  const pages = await readPages(input);
  return (await answerExactly(input, pages)) ?? proposeExpectation(input, pages);
}

/** Only what needs no judgement. Null where a model may do better, as with a change that cannot be located. */
export async function proposeExactly(input: Task): Promise<ProposerAnswer | null> {
  const answer = await answerExactly(input, await readPages(input));
  return answer?.outcome === "needs_detail" ? null : answer;
}

async function answerExactly(task: Task, pages: readonly Page[]): Promise<ProposerAnswer | null> {
  return (
    (await proposeExactChanges(task, pages)) ??
    (await proposeLinkRepair(task, pages)) ??
    proposeFrontmatterRepair(task, pages)
  );
}
