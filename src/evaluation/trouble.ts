import { SkillmendError } from "../records/errors.ts";
import type { Run } from "../records/run.ts";
import type { EvaluationContext } from "./context.ts";
import { ensureRun } from "./ensure-run.ts";
import type { Experiment, Row } from "./experiment.ts";
import type { Finding } from "./run-experiment.ts";
import type { Arm } from "./verdict/decide.ts";

/**
 * Runs in a row that go wrong with the edit, each beside one of the old text that does not, before the edit is
 * blamed. Where one run in ten goes wrong by chance, that blames one good edit in 500.
 */
const TRIES = 4;

/** A finding that ends an experiment before its test does. */
export class Interruption extends Error {
  readonly finding: Finding;

  constructor(finding: Finding) {
    super(finding.reason);
    this.finding = finding;
  }
}

/** One run, counted towards its version's rate of trouble. */
export async function tryRun(
  context: EvaluationContext,
  experiment: Experiment,
  row: Row,
  arm: Arm,
  repeat: number,
): Promise<Run> {
  const run = await ensureRun(context, experiment.skills[arm], row.case, { arm, repeat });
  if (run.end !== "not_run") experiment.tries[arm][run.end === "done" ? "graded" : "troubled"]++;
  return run;
}

/** Making a run again hides trouble that comes only now and then, so a pass is held where the edit has far more of it. */
export function describeExcessTrouble({ tries: { before, after } }: Experiment): string | null {
  const [tried, triedBefore] = [after.graded + after.troubled, before.graded + before.troubled];
  if (after.troubled < TRIES || after.troubled / tried <= (3 * before.troubled + 1) / (triedBefore + 1)) return null;
  return `With the edit, ${after.troubled} of ${tried} runs crashed, ran out of time or got no reply, against ${before.troubled} of ${triedBefore} before.`;
}

/**
 * A run that was not graded is no loss. It is made again, in turn with the other version, to see whose trouble it is.
 * Returns a graded run, or null where the case is withdrawn.
 */
export async function attributeTrouble(
  context: EvaluationContext,
  experiment: Experiment,
  { row, arm, repeat }: { row: Row; arm: Arm; repeat: number },
  first: Run,
): Promise<Run | null> {
  const { id } = row.case;
  const runOn = (side: Arm, number: number) => tryRun(context, experiment, row, side, number);
  if (first.end === "not_run") {
    // Leaving the case out must not excuse the edit that made it so.
    if (arm === "after" && (await runOn("before", 0)).passed)
      throw new Interruption({
        verdict: "inconclusive",
        reason: `Case ${id} passes before the edit, and cannot be run after it: ${first.reason}.`,
      });
    return withdraw(experiment, row, `${first.reason}`);
  }

  const controls: Run[] = [];
  let run = first;
  for (let tried = 1; tried < TRIES && run.end !== "done"; tried++) {
    // Numbered from the end, so that each is fresh and none is taken for a result.
    if (arm === "after") controls.push(await runOn("before", -(repeat * TRIES + tried)));
    run = await runOn(arm, repeat);
    if (tried > 1 && (arm === "before" || controls.some(({ end }) => end !== "done"))) break;
  }
  if (run.end === "done") return run;
  if (controls.length === TRIES - 1 && controls.every(({ end }) => end === "done"))
    throw new Interruption(blame(row, controls, run));
  // A draft can ask for more than any agent finishes, and others can take its place.
  if (row.drafted && run.end === "timeout") return withdraw(experiment, row, "it runs out of time on the old text too");
  throw new SkillmendError(
    "agent_failed",
    `Case ${id} has no result, through no fault of the edit's. ${run.reason}`,
    "",
  );
}

/** A refusal or a filter is the provider's choice, so it holds the edit without vetoing it. */
function blame(row: Row, controls: Run[], run: Run): Finding {
  const blamed = { ...row, runs: { before: controls, after: [run] } };
  const what = { timeout: "ran out of time", crashed: "crashed" }[run.end as string];
  const reason = `With the edit, the agent ${what ?? "gave no usable reply"} on case ${row.case.id} ${TRIES} times in a row, and never on the old text in between. ${run.reason}`;
  return { verdict: what ? "failed" : "inconclusive", reason, blamed };
}

function withdraw({ notRun }: Experiment, row: Row, why: string): null {
  if (!row.dropped) notRun.push({ case: row.case, why });
  row.dropped = true;
  return null;
}
