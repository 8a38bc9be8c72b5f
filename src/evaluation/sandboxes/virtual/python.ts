import { randomUUID } from "node:crypto";
import { decodeBytesToUtf8 } from "just-bash";
import { lacksFeature } from "../lacks.ts";
import { failed, type Program } from "./program.ts";

/**
 * just-bash pastes a script into its own, indented, which changes its strings and hides its folder. This runs it
 * as Python does, and reports a failure that came of a missing module or of starting a process.
 */
const RUNNER = `
import json, os, runpy, sys, traceback, types
job = json.loads(bytes.fromhex(JOB))
def report(error):
    while error:
        if isinstance(error, ModuleNotFoundError): return sys.stderr.write(f"{job['mark']}{error.name}\\n")
        if isinstance(error, OSError) and error.errno == 138: return sys.stderr.write(f"{job['mark']}subprocess\\n")
        error = error.__context__
os.system = lambda command: __import__("subprocess").call(command, shell=True)
sys.argv = job["argv"]
sys.path[0:1] = ["/host" + folder for folder in job["path"]]
sys.dont_write_bytecode = True
try:
    if job["module"]:
        __import__(job["module"].split(".")[0])
        runpy.run_module(job["module"], run_name="__main__", alter_sys=True)
    else:
        runner, main = sys.modules["__main__"], types.ModuleType("__main__")
        main.__file__ = job["file"]
        sys.modules["__main__"] = main
        exec(compile(job["code"], job["file"], "exec"), main.__dict__)
except SystemExit as error:
    if isinstance(error.code, str): print(error.code, file=sys.stderr)
    if error.code: report(error)
    raise
except Exception as error:
    traceback.print_exception(type(error), error, error.__traceback__.tb_next)
    report(error)
    sys.exit(1)
`;

export const python: Program = async (given, context, lack) => {
  const start = given.findIndex((arg) => !/^-[uBIEsS]+$/.test(arg));
  const [first = "-", ...rest] = start < 0 ? [] : given.slice(start);
  if (/^-[^cm]/.test(first)) return context.origCommand!([first, ...rest]);
  const isFile = !first.startsWith("-");
  const file = isFile ? context.fs.resolvePath(context.cwd, first) : "<string>";
  const operand = first === "-c" || first === "-m" ? rest.shift() : undefined;
  const code = isFile
    ? await context.fs.readFile(file).catch(() => null)
    : (operand ?? decodeBytesToUtf8(context.stdin));
  if (code === null) return failed(`python3: can't open file '${first}': [Errno 2] No such file or directory`, 2);
  const folders = [isFile ? `${file}/..` : ".", ...(context.env.get("PYTHONPATH")?.split(":") ?? [])];
  const job = {
    mark: randomUUID(),
    argv: [first, ...rest],
    path: folders.map((folder) => context.fs.resolvePath(context.cwd, folder)),
    module: first === "-m" ? operand : null,
    code: code.replace(/^\uFEFF/, ""),
    file,
  };
  const hex = Buffer.from(JSON.stringify(job)).toString("hex");
  const result = await context.origCommand!(["-c", RUNNER.replace("JOB", `"${hex}"`)]);
  const [stderr = "", missing] = result.stderr.split(job.mark);
  if (missing) lack(lacksFeature("the Python module", missing.trim()));
  return { ...result, stderr };
};
