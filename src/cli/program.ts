import { Command, InvalidArgumentError, Option } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { KINDS_OF_PROBLEM, SEVERITIES } from "../base/vocabulary.ts";
import { findAddressFault } from "../plan/render/setup/workflow.ts";
import { DEFAULT_HOURS } from "../trials/request.ts";

/** Each command is loaded only when it runs, so that `--help` and `status` start fast. */
const load = {
  check: () => import("./commands/check.ts"),
  compare: () => import("./commands/compare.ts"),
  decide: () => import("./commands/decide.ts"),
  doctor: () => import("./commands/doctor.ts"),
  feedback: () => import("./commands/feedback.ts"),
  harvest: () => import("./commands/harvest.ts"),
  improve: () => import("./commands/improve.ts"),
  init: () => import("./commands/init.ts"),
  mine: () => import("./commands/mine.ts"),
  propose: () => import("./commands/propose.ts"),
  serve: () => import("./commands/serve.ts"),
  show: () => import("./commands/show.ts"),
  slim: () => import("./commands/slim.ts"),
  status: () => import("./commands/status.ts"),
  test: () => import("./commands/test.ts"),
  trial: () => import("./commands/trial.ts"),
  trialCheck: () => import("./commands/trial-check.ts"),
  trialShow: () => import("./commands/trial-show.ts"),
};

type Handler = (...given: never[]) => unknown;
type Handlers<Usage extends string> = Record<Usage extends `${infer Name} ${string}` ? Name : Usage, Handler>;

/** A command's module exports a function of its name, which takes the arguments and then all options. */
function commandsOf(parent: Command) {
  return <Usage extends string>(usage: Usage, description: string, open: () => Promise<Handlers<Usage>>) => {
    const command = parent.command(usage).description(description);
    return command.action(async () => {
      const handlers: Record<string, Handler> = await open();
      const given = [...(command.processedArgs as unknown[]), command.optsWithGlobals()];
      await handlers[command.name()]!(...(given as never[]));
    });
  };
}

export function createProgram(): Command {
  const program = new Command("skillmend")
    .description("Turns feedback about agent skills into small, proven, revertible edits.")
    .version(manifest.version)
    .option("-C <dir>", "work on the repository in this folder", ".")
    .option("--github <owner/name>", "work on a GitHub repository, with GITHUB_TOKEN", parseRepository)
    .option("--json", "print one JSON document")
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('(see "skillmend --help")')
    .exitOverride();
  const command = commandsOf(program);

  program.commandsGroup("Testing a skill:");
  command("test [skill...]", "run skills' cases on the working tree; exit 1 unless all pass", load.test)
    .option("--case <id>", "only this case; repeatable", collect)
    .option("--runs <count>", "runs of each case, all of which must pass", parseCount, 1)
    .addOption(new Option("--baseline <baseline>", "also run each case without the skill").choices(["none"]))
    .option("--list", "only load the cases; needs no model")
    .option("--junit <file>", "write a JUnit report")
    .option("--html <file>", "write a page with every run");
  command(
    "compare [skill...]",
    "compare each changed skill with the default branch; exit 1 if it is worse",
    load.compare,
  )
    .option("--base <ref>", "compare with this commit instead")
    .option("--html <file>", "write a page with both versions' runs side by side");

  program.commandsGroup("From feedback to a candidate:");
  command(
    "run [file...]",
    "record each feedback file (or -) as a request, and take everything as far as it can go",
    load.feedback,
  )
    .option("--add <text>", "add this to the report harvest:ID first")
    .option("--dry-run", "print the plan, and write nothing");
  command("record [file...]", "record feedback only, from files or from options", load.feedback)
    .option("--skill <skill>", "its name or folder")
    .addOption(new Option("--kind <kind>").choices(KINDS_OF_PROBLEM))
    .addOption(new Option("--severity <severity>").choices(SEVERITIES))
    .option("--summary <text>", "the problem in one line")
    .option("--expected <text>", "what should have happened")
    .option("--observed <text>", "what happened")
    .option("--reporter <name>", "who reported it (default: your git name)")
    .hook("preAction", (self) => {
      const { summary, expected, observed } = self.opts();
      if (self.args.length === 0 && !(summary ?? expected ?? observed)) self.error("error: give a file, or --summary");
    });
  command("harvest [path...]", "draft reports from agents' transcripts: these, or this repository's", load.harvest)
    .option("--record", "record every draft without asking")
    .addOption(new Option("--dry-run", "ask nothing, send nothing to a model, and write nothing").conflicts("record"));
  command("withdraw <source>", "drop a report, named by its file or its evidence id", load.feedback);
  command("mine", "group the evidence, and show which groups are ready for a proposal", load.mine);
  command("propose", "register your own edit as a candidate, without evaluating it", load.propose)
    .requiredOption("--target <path>", "the file to change")
    .requiredOption("--from <file>", "its whole new text")
    .requiredOption("--summary <text>", "what the edit changes");
  command("gate <id>", "evaluate a candidate, and decide", load.decide)
    .option("--evaluation <file>", "take results obtained elsewhere")
    .addOption(new Option("--fresh", "evaluate again, with new cases and runs").conflicts("evaluation"));
  const improve = command("improve <skill>", "learn from a skill's failing cases", load.improve);
  improve.option("--rounds <count>", "failures to try at most", parseCount, 3);
  const slim = command("slim <skill>", "shorten a skill, and prove that it is no worse", load.slim);
  slim.option("--dry-run", "ask the model what it would cut; run no case, and write nothing");

  program.commandsGroup("Your decisions:");
  const decide = async (id: string, _: unknown, self: Command) =>
    (await load.decide()).decide(self.name(), id, self.optsWithGlobals());
  const decision = (usage: string, description: string) =>
    program.command(usage).description(description).action(decide);
  const adopt = command("adopt <id>", "merge a candidate", load.decide);
  adopt.option("--confirm <token>", "its ADOPT:… token; in a terminal you are asked instead");
  decision("reject <id>", "close a candidate, and veto its edit").option("--reason <text>", "kept with the veto");
  decision("reopen <id>", "lift a rejected or reverted candidate's veto");
  decision("promote <id>", "make a waiting candidate ready to merge");
  decision("rebase <id>", "bring a candidate's branch up to date");
  decision("revert <id>", "undo an adopted candidate").option("--reason <text>", "kept with the veto");

  program.commandsGroup("Virtual users:");
  addTrialCommands(program.command("trial").description("find a skill's faults with virtual users"));

  program.commandsGroup("Looking:");
  command("status", "show all evidence and candidates", load.status);
  const show = command("show <id>", "show one candidate with its proof, or the report harvest:ID", load.show);
  show.option("--html <file>", "write a page with its runs side by side");
  command("check [skill...]", "list skills' mechanical faults; exit 1 on errors", load.check)
    .option("--sarif <file>", "also write them as SARIF, for code scanning")
    .option("--annotate", "print them as annotations of GitHub Actions");

  program.commandsGroup("Setting up:");
  command("init", "write the workflow and issue forms, and offer the settings on GitHub; overwrites no file", load.init)
    .option("--action <owner/repo@ref>", "the copy of skillmend on GitHub that the workflow runs", parseAction)
    .addOption(new Option("--app", "leave out the workflow, since the app does the work").conflicts("action"))
    .addOption(new Option("--model <provider/model>", "the workflow's model").conflicts("app"))
    .option("--draft <skill>", "have a model draft a first suite of cases for this skill")
    .option("--yes", "ask nothing, and change the labels, the Actions settings and the model variable on GitHub");
  command("doctor", "test the set-up, and with --github the token and settings; exit 1 on a failure", load.doctor);
  command("serve", "run the GitHub App: take webhooks, and sweep its installations", load.serve);
  command("worker", "run the app's tasks from the PostgreSQL queue at DATABASE_URL", load.serve);
  program
    .command("action", { hidden: true })
    .description("the GitHub Action's entry point")
    .action(async () => (await import("../app/action.ts")).runAction(process.env));
  program.command("tasks", { hidden: true }).action(async () => (await import("../app/task-runner.ts")).serveTasks());
  return program;
}

function addTrialCommands(trial: Command): void {
  const command = commandsOf(trial);

  const plan = command("plan <skill>", "request a trial, and have it planned", load.trial)
    .requiredOption("--goal <text>", "the question that the trial should answer")
    .option("--seed <text>", "a real request or an excerpt for the users' goals; repeat it for more", collect)
    .requiredOption("--intent <text>", "the abilities or risks to look at")
    .option("--role <text>", "the role that the agent plays")
    .option("--hours <count>", "how long the trial lasts", DEFAULT_HOURS)
    .hook("preAction", (self) => {
      if (!self.getOptionValue("seed")) self.error("error: required option '--seed <text>' not specified");
      if (!self.getOptionValue("role")) self.error("error: required option '--role <text>' not specified");
    });
  // The plan's own names for its fields work too.
  const alias = (flag: string, name: string, parse = (value: string): unknown => value) =>
    plan.addOption(
      new Option(`${flag} <value>`).hideHelp().argParser((value) => void plan.setOptionValue(name, parse(value))),
    );
  alias("--seeds", "seed", (seed) => collect(seed, plan.getOptionValue("seed") as string[] | undefined));
  alias("--role-description", "role");
  alias("--time-window-hours", "hours");
  command("check <file>", "validate a plan; exit 1 naming each wrong field", load.trialCheck);
  const revise = command("revise <id>", "have the planner change a plan", load.trial);
  revise.requiredOption("--feedback <text>", "what should change");
  command("approve <id>", "merge a plan, which opens its window", load.trial);
  const run = command("run [id]", "hold the conversations that are due, and report once all are held", load.trial);
  run.option("--now", "do not wait for the slots");
  command("cancel <id>", "stop a trial", load.trial);
  const report = command("report <id>", "show a trial's report, or where it stands", load.trialShow);
  report.option("--conversations", "show its whole conversations instead");
  command("list", "show every trial", load.trialShow);
}

const collect = (value: string, earlier: string[] = []) => [...earlier, value];

function parseCount(value: string): number {
  if (!/^[1-9]\d?$/.test(value)) throw new InvalidArgumentError("Give a number from 1 to 99.");
  return Number(value);
}

function parseRepository(value: string): [string, string] {
  const [, owner, repo] = /^(\w[\w-]*)\/((?!\.\.?$)[\w.-]+)$/.exec(value) ?? [];
  if (!owner || !repo) throw new InvalidArgumentError("Write it as OWNER/NAME.");
  return [owner, repo];
}

function parseAction(value: string): string {
  const fault = findAddressFault(value);
  if (fault) throw new InvalidArgumentError(fault);
  return value;
}
