import { idOf } from "../../base/ids.ts";
import { code, fenced, paragraphs, plain, table } from "../../base/text/markdown.ts";
import { marker } from "../../forge/markers.ts";

export const HELP = table(
  ["Comment", "On", "What it does"],
  [
    ["propose [skill]", "an issue", "Proposes an edit now."],
    ["slim <skill>", "any issue or pull request", "Shortens a skill, and proves it no worse."],
    ["revise <wish>", "a candidate", "Changes the edit, and checks it afresh."],
    ["evaluate", "any pull request", "Compares the skill before and after; afresh, if it has a verdict."],
    ["promote", "a candidate", "Passes the check for this commit."],
    ["adopt <token>", "a candidate", "Merges it. The token is in its description."],
    ["rebase", "a candidate", "Brings its branch up to date. Approvals stand."],
    ["reject <reason>", "a candidate", "Closes it, and the same edit will not come back."],
    ["reopen [id]", "a candidate or its issue", "Brings back a rejected, dropped or failed edit."],
    ["revert", "a merged candidate", "Opens a pull request that undoes it."],
    ["run [now]", "a trial", "Goes on after a failure; `now` skips the waiting."],
  ].map(([command, ...rest]) => [`\`/skillmend ${command}\``, ...rest]),
);

export function renderUnknownCommand(verb: string): string {
  return paragraphs(`${/^[a-z]{1,15}$/.test(verb) ? code(verb) : "That"} is not a command. These are:`, HELP);
}

export function renderStopped(failure: string): string {
  return `That could not be finished. ${plain(failure)} Give the command again to retry.`;
}

/** Replies are kept in the ledger, so a reviewer's points are numbered here, not quoted. */
export function renderAnswers(headline: string, answers: readonly string[]): string {
  const numbered = answers.map((answer, index) => `${answers.length > 1 ? `${index + 1}. ` : ""}${plain(answer)}`);
  return paragraphs(headline, numbered.join("\n"));
}

export function renderConfigNotice(faults: string) {
  const ending = "This issue closes itself once the file is mended.";
  const body = paragraphs(`${marker("config", idOf(faults))}\n${fenced(faults)}`, ending);
  return { title: "skillmend's configuration needs mending", body };
}
