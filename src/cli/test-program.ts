import { Option, type Command } from "commander";
import { parseCount } from "./arguments.ts";

export function addTestCommands(program: Command): void {
  program
    .command("test [skill...]")
    .description("run skills' cases on the working tree; exit 1 unless all pass")
    .option("--case <id>", "only this case; repeatable", (id, ids: string[] = []) => [...ids, id])
    .option("--runs <count>", "runs of each case, all of which must pass", parseCount, 1)
    .addOption(new Option("--baseline <baseline>", "also run each case without the skill").choices(["none"]))
    .option("--list", "only load the cases; needs no model")
    .option("--junit <file>", "write a JUnit report")
    .option("--html <file>", "write a page with every run")
    .action(async (skills: string[], _, self: Command) =>
      (await import("./commands/test.ts")).test(skills, self.optsWithGlobals()),
    );
  program
    .command("compare [skill...]")
    .description("compare each changed skill with the default branch; exit 1 if it is worse")
    .option("--base <ref>", "compare with this commit instead")
    .option("--html <file>", "write a page with both versions' runs side by side")
    .action(async (skills: string[], _, self: Command) =>
      (await import("./commands/compare.ts")).compare(skills, self.optsWithGlobals()),
    );
}
