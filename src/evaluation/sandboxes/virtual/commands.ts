import { defineCommand, getCommandNames, type Command } from "just-bash";
import { lacksFeature } from "../lacks.ts";
import { commandLine } from "../stubs.ts";
import { git } from "./git.ts";
import { node } from "./node.ts";
import { failed, type Program } from "./program.ts";
import { python } from "./python.ts";
import { interpret, RUN_SCRIPT, runScript, shell } from "./scripts.ts";

export const STUBS = "/sandbox/stubs";
/** Set while a stub runs, which then sees the real programs. */
const IN_STUB = "SKILLMEND_IN_STUB";
const REFUSAL = /^([\w-]+): (?:unrecognized option|invalid option --|unknown predicate) '([^'=]+)/;

const bundled: Program = (args, context) => context.origCommand!(args);

const PROGRAMS = new Map<string, Program>([
  ...[...getCommandNames(), "js-exec"].map((name) => [name, bundled] as const),
  ...Object.entries({ git, node, python, python3: python, bash: shell, sh: shell, [RUN_SCRIPT]: runScript }),
]);

export function commandsFor(stubs: string[], calls: string[], lack: (what: string | null) => void): Command[] {
  return [...new Set([...PROGRAMS.keys(), ...stubs])].map((name) =>
    defineCommand(name, async (args, context) => {
      if (stubs.includes(name) && !context.env.has(IN_STUB)) {
        calls.push(commandLine([name, ...args]));
        return interpret(`${STUBS}/${name}`, args, context, { [IN_STUB]: "1" });
      }
      const result = await PROGRAMS.get(name)?.(args, context, lack);
      // The program's own refusal, seen before any redirection.
      const [, refuser, option] = (result?.exitCode && REFUSAL.exec(result.stderr)) || [];
      if (refuser === name && option) lack(lacksFeature(name, option.startsWith("-") ? option : `-${option}`));
      return result ?? failed(`bash: ${name}: command not found`, 127);
    }),
  );
}
