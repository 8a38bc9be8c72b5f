import { InvalidArgumentError, Option, type Command } from "commander";

export function addSetupCommands(program: Command): void {
  program
    .command("init")
    .description("write the workflow, issue forms and configuration; overwrites nothing")
    .option("--action <owner/repo@ref>", "the copy of skillmend on GitHub that the workflow runs", parseAction)
    .addOption(new Option("--app", "leave out the workflow, since the app does the work").conflicts("action"))
    .action(async (_, self: Command) => {
      if (self.optsWithGlobals().github) self.error("error: init writes files, so run it in a clone, without --github");
      await (await import("./commands/init.ts")).init(self.optsWithGlobals());
    });
  program
    .command("doctor")
    .description("test the set-up, and with --github the token and settings; exit 1 on a failure")
    .action(async (_, self: Command) => (await import("./commands/doctor.ts")).doctor(self.optsWithGlobals()));
  program
    .command("action", { hidden: true })
    .description("the GitHub Action's entry point")
    .action(async () => (await import("../app/action.ts")).runAction(process.env));
}

function parseAction(value: string): string {
  if (/^[a-z\d][\w-]*\/[\w.-][\w./-]*@\w[\w./+-]*$/i.test(value)) return value;
  throw new InvalidArgumentError("Write it as OWNER/REPO@REF, where REF is a commit, tag or branch.");
}
