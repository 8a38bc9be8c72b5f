import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { SkillmendError } from "../../../base/errors.ts";
import { LIMITS } from "../../../base/limits.ts";
import { redact } from "../../../base/text/redact.ts";
import { guessTokens, quoteFailure } from "../../../models/generate.ts";
import { HOSTED_OUTPUT_TOKENS, type Model, type ModelReply, type ModelRequest } from "../../../models/model.ts";
import { refuseUnusedUrl, type ModelVariable } from "../../../models/provider.ts";
import { ModelTimeout, readTimeout } from "../../../models/timeout.ts";
import { runProcess } from "../../sandboxes/process.ts";
import { makeScratch } from "../../sandboxes/scratch.ts";
import { allowVariables } from "../environment.ts";
import { findProgram } from "../executables.ts";
import { parseReply, renderRequest } from "./conversation.ts";
import { LOGIN_PROGRAMS, type Result } from "./programs.ts";

/** The model that `agent/PROGRAM` or `agent/PROGRAM/MODEL` names. Each request starts the program once. */
export function createLoginModel(env: Record<string, string | undefined>, variable: ModelVariable): Model {
  const [, given = "", model] = /^agent\/(\w+)(?:\/(\S+))?$/i.exec(env[variable]?.trim() ?? "") ?? [];
  const name = given.toLowerCase();
  const program = LOGIN_PROGRAMS.get(name);
  if (!program) {
    const remedy = "Write agent/claude or agent/codex, with /<model> after it to choose the model.";
    throw new SkillmendError("bad_model", `${variable} names no agent program that can be the model.`, remedy);
  }
  refuseUnusedUrl(env);
  const seconds = readTimeout(env);
  const fail = (cause: string, remedy: string) => new SkillmendError("model_unavailable", cause, remedy);

  const run = async (request: ModelRequest): Promise<Result> => {
    const file = await findProgram(name, process.env.PATH);
    if (!file)
      throw fail(
        `${variable} needs ${name}, which is not on the PATH.`,
        `Install it, and run "${program.loginCommand}".`,
      );
    const { system, prompt } = renderRequest(request);
    const { path: scratch, remove } = makeScratch();
    try {
      const [folder, systemFile] = [join(scratch, "empty"), join(scratch, "system.md")];
      await Promise.all([mkdir(folder), writeFile(systemFile, system)]);
      const own = await program.prepare({ scratch, systemFile });
      const args = [...own.args, ...(model ? [`--model=${model}`] : [])];
      // From the process, so that no input of the Action is among them.
      const variables = { ...allowVariables(process.env, env.SKILLMEND_AGENT_ENV), ...own.env };
      const options = { seconds, folder, input: prompt, maxBytes: LIMITS.programBytes };
      const { stdout, stderr, timedOut } = await runProcess({ file, args, env: variables }, options);
      if (timedOut) throw new ModelTimeout(seconds);
      const text = /^error\b.*/im.exec(stderr)?.[0] ?? stderr;
      return program.read(stdout.split("\n").map(parseLine)) ?? { end: "failed", text, tokens: 0 };
    } finally {
      remove();
    }
  };

  const complete = async (request: ModelRequest): Promise<ModelReply> => {
    const { end, text, tokens, cached } = await run(request);
    if (end === "logged out") throw fail(`${name} is not logged in.`, `Run "${program.loginCommand}".`);
    if (end === "limited" || end === "failed") {
      const said = quoteFailure(await redact(text.slice(0, 2000)), request) || "no reason given";
      throw end === "limited"
        ? fail(
            `${name} has reached a usage limit (${said}).`,
            `Try again later, or set ${variable} to a model with a key.`,
          )
        : fail(
            `${name} failed (${said}).`,
            `Check that it is up to date, and answers after "${program.loginCommand}".`,
          );
    }
    return {
      ...parseReply(text, request),
      cutOff: end === "cut off",
      calls: 1,
      tokens: tokens || guessTokens(request, text),
      ...(cached && { cached }),
      ...(end === "refused" && { refused: true }),
    };
  };
  return { id: ["agent", name, model].filter(Boolean).join("/"), leastOutputTokens: HOSTED_OUTPUT_TOKENS, complete };
}

function parseLine(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return null;
  }
}
