import { posix } from "node:path";
import { decodeBytesToUtf8, type SimpleCommandNode, type TransformPlugin } from "just-bash";
import { quote } from "../stubs.ts";
import { exporting, failed, runProgram, type Context, type Program } from "./program.ts";

export const RUN_SCRIPT = "run-script";

/** just-bash reads every script as bash. So a command that is named by a path is handed to `runScript`. */
export const honourShebangs: TransformPlugin = {
  name: "shebangs",
  transform({ ast }) {
    visit(ast, (node) => {
      if (node.type !== "SimpleCommand") return;
      const command = node as SimpleCommandNode;
      let isPath = false;
      visit(command.name, ({ value }) => (isPath ||= typeof value === "string" && value.includes("/")));
      if (!isPath || !command.name) return;
      command.args.unshift(command.name);
      command.name = { type: "Word", parts: [{ type: "Literal", value: `/usr/bin/${RUN_SCRIPT}` }] };
    });
    return { ast };
  },
};

function visit(node: unknown, see: (node: { type?: unknown; value?: unknown }) => void): void {
  if (typeof node !== "object" || node === null) return;
  for (const child of Object.values(node)) visit(child, see);
  see(node);
}

export const runScript: Program = async ([name = "", ...args], context) => {
  if (!name.includes("/")) return runProgram([name, ...args], context);
  const path = context.fs.resolvePath(context.cwd, name);
  if (/^(\/usr(\/local)?)?\/bin$/.test(posix.dirname(path)))
    return runProgram([posix.basename(path), ...args], context);
  const stats = await context.fs.stat(path).catch(() => null);
  if (!stats) return failed(`bash: ${name}: No such file or directory`, 127);
  if (!stats.isFile || (stats.mode & 0o111) === 0) return failed(`bash: ${name}: Permission denied`, 126);
  return interpret(name, args, context);
};

export async function interpret(path: string, args: string[], context: Context, env?: Record<string, string>) {
  const text = await context.fs.readFile(context.fs.resolvePath(context.cwd, path));
  const words = (/^#!(.*)/.exec(text)?.[1]?.trim() || "bash").split(/\s+/);
  if (posix.basename(words[0]!) === "env") words.splice(0, words[1] === "-S" ? 2 : 1);
  const [interpreter = "bash", ...options] = words;
  return runProgram([posix.basename(interpreter), ...options, path, ...args], context, env);
}

/** just-bash's own takes no option but a lone `-c`. */
export const shell: Program = async (args, context) => {
  const rest = [...args];
  let [prologue, inline] = [exporting(context.exportedEnv), false];
  while (/^-[a-z]+$/.test(rest[0] ?? "")) {
    const flags = rest.shift()!;
    inline ||= flags.includes("c");
    const set = flags.replace(/[cls]/g, "");
    if (set !== "-") prologue += `set ${set}${set.endsWith("o") ? ` ${quote(rest.shift() ?? "")}` : ""}; `;
  }
  const [first, ...others] = rest;
  if (inline) return context.origCommand!(["-c", prologue + (first ?? ""), ...others]);
  if (first === undefined) return context.origCommand!(["-c", prologue + decodeBytesToUtf8(context.stdin)]);
  const text = await context.fs.readFile(context.fs.resolvePath(context.cwd, first)).catch(() => null);
  if (text === null) return context.origCommand!(rest);
  // just-bash knows BASH_SOURCE only in the functions of a sourced file. In a script it is $0.
  const script = text.replace(/\$BASH_SOURCE\b|(?<=\$\{)BASH_SOURCE(\[0\])?(?![\w[])/g, (use) =>
    use.replace(/B.*/, "0"),
  );
  return context.origCommand!(["-c", prologue + script, ...rest]);
};
