import { seededRandom, type Random } from "../gate-worlds.ts";

const list = (words: string) => words.trim().split(/\s+/);
const PLACES = list(
  "billing mobile warehouse payroll gateway storefront archive clinic fleet campus studio harbor kiosk",
);
const THINGS = list("invoice schema roster ticket contract dataset catalog budget survey manifest lease recipe permit");
const TASKS = list("audit export cleanup rollout triage forecast backfill digest handover renewal intake sync scoring");
const VERBS = list(`Compare Record Sort Quote Count Group Read Name List Mark Summarise Measure Separate Describe Trim
  Collect Label Order Estimate Outline`);
const ADJECTIVES = list(`latest earliest pending shared weekly regional draft final optional nested largest stale
  matching remaining upstream visible manual partial duplicate quarterly`);
const NOUNS = list(`column owner total header window source field entry batch range comment folder threshold label
  period sample template account region version message table chart request estimate deadline summary attachment
  currency address queue category footnote milestone supplier balance timestamp variant paragraph identifier`);
const LINKS = list("before after beside within against under for with");
const SECTIONS = ["Overview", "Inputs", "Steps", "Structure", "Edge cases", "Style", "Examples", "Troubleshooting"];

export interface GeneratedSkill {
  name: string;
  /** The words of its name. */
  topic: string[];
  entry: string;
  /** One of its list items, which a report can quote. */
  rule: string;
  files: Record<string, string>;
}

/** About 7 KB and two references. Every third has a dead link. The first is the one that the scripted model edits. */
export function generateSkill(index: number): GeneratedSkill {
  const random = seededRandom(index + 1);
  const topic = [PLACES, THINGS, TASKS].map((words, place) => words[digitOf(index, place, words.length)] ?? "");
  const name = index === 0 ? "release-notes" : topic.join("-");
  const sentences = (count: number) => Array.from({ length: count }, () => sentence(random, topic));
  const items = (count: number) => sentences(count).map((text) => `- ${text}`);
  const part = (title: string) => `## ${title}\n\n${sentences(5).join(" ")}\n\n${items(9).join("\n")}\n`;
  const rule = `- Keep the ${topic[1]} summary under ${100 + index} words.`;
  const entry = `skills/${name}/SKILL.md`;
  const text = `---
name: ${name}
description: Prepares the ${topic[2]} of each ${topic[1]} for the ${topic[0]} team. Use when asked about one.
---

# ${name}

See [the fields](references/${index % 3 === 0 && index > 0 ? "field" : "fields"}.md) and [the terms](references/terms.md).

${SECTIONS.map(part).join("\n")}
## Output

${rule}

\`\`\`json
{ "${topic[1]}": "A-${index}", "state": "done" }
\`\`\`
`;
  const reference = (title: string) => `# ${title}\n\n${["Common", "Rare", "Retired"].map(part).join("\n")}`;
  const files = {
    [entry]: text,
    [`skills/${name}/references/fields.md`]: reference("Fields"),
    [`skills/${name}/references/terms.md`]: reference("Terms"),
  };
  return { name, topic, entry, rule, files };
}

/** Each index has its own three digits, and neighbours differ in all of them. */
function digitOf(index: number, place: number, base: number): number {
  return (index + (place > 0 ? Math.floor(index / base ** place) : 0)) % base;
}

function sentence(random: Random, topic: string[]): string {
  const pick = (words: string[]) => words[Math.floor(random() * words.length)] ?? "";
  const object = () => `the ${pick(ADJECTIVES)} ${pick(random() < 0.15 ? topic : NOUNS)}`;
  return `${pick(VERBS)} ${object()} ${pick(LINKS)} ${object()} ${pick(NOUNS)}.`;
}
