import { appendFileSync } from "node:fs";
import * as z from "zod";
import { hasCode, messageOf } from "../base/errors.ts";
import { fenced } from "../base/text/markdown.ts";
import { maskCredentials } from "../base/text/redact.ts";
import { drive } from "../engine/drive.ts";
import { parseEnvironment, readOperator, type Environment } from "../engine/projects/operator.ts";
import { openWithToken } from "../engine/projects/token.ts";
import { installOnDemand } from "../evaluation/sandboxes/open.ts";
import { keyVariableOf } from "../models/provider.ts";
import { LABELS } from "../plan/render/labels.ts";
import { FORM_LABELS } from "../plan/render/setup/files.ts";
import { decideRun, readEvent } from "./action-event.ts";
import { annotate, log } from "./action-log.ts";
import { installSandbox, isDisposable } from "./action-sandbox.ts";
import { readSummary } from "./action-summary.ts";

const settingsSchema = z.object({
  GITHUB_REPOSITORY: z.string("only a workflow sets it").regex(/^[^/]+\/[^/]+$/, "must be OWNER/NAME"),
  GITHUB_EVENT_NAME: z.string().default("workflow_dispatch"),
  GITHUB_EVENT_PATH: z.string().optional(),
  GITHUB_ACTOR: z.string().optional(),
  INPUT_MINUTES: z.coerce.number().positive().default(45),
});

/** Each input that is given takes the place of its variable. */
const INPUTS = {
  INPUT_TOKEN: "GITHUB_TOKEN",
  INPUT_LOGIN: "SKILLMEND_LOGIN",
  INPUT_MODEL: "SKILLMEND_MODEL",
  INPUT_MODEL_URL: "SKILLMEND_MODEL_URL",
  INPUT_AGENT: "SKILLMEND_AGENT",
};

/** One run of the Action. It brings the whole repository up to date, whatever the event was. */
export async function runAction(env: Environment): Promise<void> {
  let summary: string;
  try {
    summary = await work(withInputs(env));
  } catch (error) {
    const message = maskCredentials(messageOf(error));
    // Nothing is wrong with the set-up then, and a red run would mail its owner every time.
    const isHarmless = hasCode(error, "dormant", "read_only", "rate_limited");
    annotate(isHarmless ? "warning" : "error", message);
    if (!isHarmless) process.exitCode = 1;
    summary = `skillmend stopped.\n\n${fenced(message)}`;
  }
  if (env.GITHUB_STEP_SUMMARY) appendFileSync(env.GITHUB_STEP_SUMMARY, `## skillmend\n\n${summary}\n`);
}

async function work(env: Environment): Promise<string> {
  const settings = parseEnvironment(env, settingsSchema);
  const name = settings.GITHUB_EVENT_NAME;
  const run = decideRun(name, settings.GITHUB_ACTOR, readEvent(settings.GITHUB_EVENT_PATH));
  if ("skipped" in run) {
    log(run.skipped);
    return run.skipped;
  }
  if (isDisposable(env)) installOnDemand(() => installSandbox(env));
  const started = new Date();
  // A job that stops by itself records what it has paid for. One that the runner kills would pay for it all again.
  const operator = { ...(await readOperator(env)), deadline: new Date(+started + settings.INPUT_MINUTES * 60_000) };
  const [owner = "", repo = ""] = settings.GITHUB_REPOSITORY.split("/");
  const project = await openWithToken(owner, repo, env, { operator, now: () => new Date(), onProgress: log });
  let labelling: Promise<void> | undefined;
  const ensureLabels = () => (labelling ??= project.forge.ensureLabels([...FORM_LABELS, ...LABELS]));
  const pass = await drive(project, {
    sweep: run.sweep,
    askedAt: run.byHand ? started.toISOString() : undefined,
    prepare: run.ensuresLabels ? ensureLabels : undefined,
  });
  for (const failure of new Set(pass.stalled.values())) annotate("warning", failure);
  log("Done. The job summary says where everything stands.");
  return readSummary(pass);
}

function withInputs(fromRunner: Environment): Environment {
  // The runner keeps the hyphen of `api-key` in its variable's name.
  const spell = (name: string) => (name.startsWith("INPUT_") ? name.replaceAll("-", "_") : name);
  const env = Object.fromEntries(Object.entries(fromRunner).map(([name, value]) => [spell(name), value]));
  const given = Object.entries(INPUTS).filter(([input]) => env[input]?.trim());
  const merged = { ...env, ...Object.fromEntries(given.map(([input, name]) => [name, env[input]])) };
  // Under any other provider's name, an agent program would send the key there.
  const variable = env.INPUT_API_KEY?.trim() && keyVariableOf(merged.SKILLMEND_MODEL ?? "");
  return variable ? { ...merged, [variable]: env.INPUT_API_KEY } : merged;
}
