import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expecting, replacing } from "../../test/support/skills.ts";
import { scratch } from "../measure.ts";
import { generateSkill } from "./skills.ts";

export interface Report {
  title: string;
  body: string;
}

/** On the skill of that index, from 1: an expectation, a diff and a dead link in turn. The rules can answer each. */
export function reportOn(index: number): Report {
  const { name, topic, rule } = generateSkill(index);
  if (index % 3 === 1) return expecting(name, `State the time zone of every ${topic[1]} date in the output.`);
  if (index % 3 === 2) return replacing(name, rule, rule.replace(/\d+ words/, "two paragraphs"));
  return { title: `${name} has a dead link`, body: "The link to `references/field.md` is dead." };
}

/** It uses the skill's words, but not its name. */
export function namelessReportOn(index: number): Report {
  const [place, thing, task] = generateSkill(index).topic;
  return {
    title: `Wrong dates in the ${task}`,
    body: `I asked for the ${task} of one ${thing} for our ${place} team, and the agent got every date wrong.`,
  };
}

export function saveReports(reports: Report[]): string[] {
  const folder = scratch();
  return reports.map(({ title, body }, index) => {
    const path = join(folder, `${index}.md`);
    writeFileSync(path, `# ${title}\n\n${body}\n`);
    return path;
  });
}
