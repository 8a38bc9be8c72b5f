import { latin1FromBytes, type ExecResult, type ResolvedCommandContext } from "just-bash";
import { commandLine } from "../stubs.ts";

export type Context = ResolvedCommandContext;

/** `lack` is told what the program needed and could not have. */
export type Program = (args: string[], context: Context, lack: (what: string | null) => void) => Promise<ExecResult>;

export const printed = (stdout: string, exitCode = 0): ExecResult => ({ stdout, stderr: "", exitCode });

export const failed = (message: string, exitCode = 1): ExecResult => ({ stdout: "", stderr: `${message}\n`, exitCode });

/** just-bash gives a child its parent's variables, but does not pass them on to that child's children. */
export function exporting(variables: Record<string, string> = {}): string {
  const names = Object.keys(variables).filter((name) => /^[a-z_]\w*$/i.test(name));
  return `export PWD ${names.join(" ")}; `;
}

/** Starts another program with this one's input and variables. */
export function runProgram(argv: string[], context: Context, env: Record<string, string> = {}): Promise<ExecResult> {
  const variables = { ...context.exportedEnv, ...env };
  return context.exec!(exporting(variables) + commandLine(argv), {
    cwd: context.cwd,
    env: variables,
    stdin: latin1FromBytes(context.stdin),
    stdinKind: "bytes",
    signal: context.signal,
  });
}
