import { sumSpend } from "../base/spend.ts";
import { Budget } from "../models/budget.ts";
import type { AgentSession, Turn } from "./agents/agent.ts";
import type { Case } from "./cases/case.ts";
import { isTextCheck } from "./cases/checks.ts";
import { checksOf } from "./checks/describe.ts";
import { grade } from "./checks/grade.ts";
import { metered, modelsOf, type EvaluationContext } from "./context.ts";
import type { Run, TranscriptEvent } from "./run-record.ts";
import { chooseAgent, describeObstacle, loadingOf, needsWorkspace } from "./runnable.ts";
import type { SkillSet } from "./skill-set.ts";
import { answerOf, skillsLoadedIn, withSkillReads } from "./transcript.ts";
import { NotRunnable, lazyWorkspace, type Workspace } from "./workspace.ts";

/** The user's next message, given what the agent did in the last turn; or null to end. */
export type NextTurn = (last: TranscriptEvent[] | null) => Promise<string | null>;

/**
 * Runs a case once: opens a sandbox, plays the turns, grades, and closes it. It throws only where the trouble is
 * neither the case's nor the agent's, as with a provider that is down or a cap that is reached.
 */
export async function runCase(
  context: EvaluationContext,
  skills: SkillSet,
  each: Case,
  next = turnsOf(each),
): Promise<Run> {
  const started = performance.now();
  const elapsed = () => Math.round(performance.now() - started);
  const [ofModel, ofProgram] = [new Budget([]), context.budget.part()];
  const models = modelsOf(metered(context, ofModel));
  const spend = () => sumSpend([ofModel.spent, ofProgram.spent]);
  const events: TranscriptEvent[] = [];
  const record = (outcome: Pick<Run, "end"> & Partial<Run>): Run => ({
    ...{ passed: false, reason: null, events, changes: [], checks: [] },
    ...{ milliseconds: elapsed(), spend: spend(), ...outcome },
  });

  const obstacle = await describeObstacle(context, each);
  const agent = chooseAgent(context.agent, models.run, each);
  if (obstacle || !agent) return record({ end: "not_run", reason: obstacle });
  const workspace = lazyWorkspace(context, skills, each, agent.onHost);
  const seconds = context.timeoutSeconds;
  const loading = loadingOf(each);
  let session: AgentSession | undefined;
  try {
    // A set-up that fails should do so before anything is paid for.
    if (each.setup !== null) await workspace.open();
    session = await agent.start({
      ...{ skills, loading, seconds, budget: ofProgram, log: (message) => context.onProgress(message) },
      inputs: needsWorkspace(each) ? [] : each.inputs,
      mustAct: needsWorkspace(each),
      stubs: Object.keys(each.stubs),
      sandbox: () => workspace.open(),
    });
    const { end, reason, lacks } = await converse(session, next, events, skills, workspace);
    await session.close();
    session = undefined;
    const changes = await workspace.readChanges();
    if (end !== "done") return record(lacks ? { end: "not_run", reason: lacks, changes } : { end, reason, changes });
    if (isSilent(each, { events, changes }))
      return record({ end: "no_reply", reason: "The agent gave no answer.", changes });

    const tested = skills.tested?.name ?? null;
    const graded = await grade(models.judge, checksOf(each), {
      ...{ events, changes, tested, inputs: each.inputs, skillLines: skills.lines },
      ...{ milliseconds: elapsed(), tokens: spend().tokens },
      workspace: async () => ({ sandbox: await workspace.open(), files: await workspace.readFinal(), seconds }),
    });
    const passed = graded.results.every((result) => result.passed);
    const isUnloaded =
      loading === "told" && agent.showsActions && tested !== null && !skillsLoadedIn(events).has(tested);
    // A failure says nothing of a skill that the agent never read, or could not follow for want of a program.
    const excuse = lacks ?? (isUnloaded ? `${agent.name} did not load the skill. "skillmend doctor" tests that` : null);
    const gap = graded.lacks ?? (passed ? null : excuse);
    return record({ changes, checks: graded.results, ...(gap ? { end: "not_run", reason: gap } : { end, passed }) });
  } catch (error) {
    if (!(error instanceof NotRunnable)) throw error;
    const checks = error.output
      ? [{ check: "The setup should succeed.", passed: false, why: error.output.slice(-2000) }]
      : [];
    return record({ end: "not_run", reason: error.message, checks });
  } finally {
    try {
      await session?.close();
    } finally {
      await workspace.close();
    }
  }
}

function turnsOf({ prompt, laterTurns }: Case): NextTurn {
  const turns = [prompt, ...laterTurns];
  return () => Promise.resolve(turns.shift() ?? null);
}

/** Adds each turn to `events`, until the user has no more to say or a turn goes wrong. */
async function converse(
  session: AgentSession,
  next: NextTurn,
  events: TranscriptEvent[],
  { tested, others }: SkillSet,
  workspace: Workspace,
): Promise<Omit<Turn, "events">> {
  const names = [...(tested ? [tested] : []), ...others].map(({ name }) => name);
  let lacks: string | null = null;
  for (let text = await next(null); text !== null;) {
    const turn = await session.send(text);
    const calls = (await workspace.takeStubCalls()).map((command) => ({ type: "stub" as const, command }));
    const answerAt = turn.events.length - Number(turn.events.at(-1)?.type === "assistant");
    const done = withSkillReads(turn.events.toSpliced(answerAt, 0, ...calls), names);
    events.push({ type: "user", text }, ...done);
    lacks ??= turn.lacks ?? null;
    if (turn.end !== "done") return { ...turn, lacks };
    text = await next(done);
  }
  return { end: "done", lacks };
}

/** An agent may work without a word, unless its answer is what the case checks. */
function isSilent(each: Case, { events, changes }: Pick<Run, "events" | "changes">): boolean {
  if (answerOf(events) || checksOf(each).length === 0) return false;
  const isAction = ({ type }: TranscriptEvent) =>
    type === "tool" || type === "stub" || (type === "skill" && loadingOf(each) !== "told");
  return each.checks.some(isTextCheck) || (changes.length === 0 && !events.some(isAction));
}
