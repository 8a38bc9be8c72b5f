import type { ModelRequest } from "../../src/models/model.ts";
import { approval } from "./script.ts";
import { textOf, useTool, type Script } from "./scripted-model.ts";

export const PADDED = "skills/tickets/SKILL.md";

/** What the proposer puts forward, each with the word by which a case calls for it. */
export const PASSAGES = {
  polite: "Write in clear and complete sentences, so that a reader can follow what the ticket is about.",
  repeat: "Remember, as said above, that the title of a ticket starts with the name of its component.",
  codes:
    "## Legacy codes\n\nThe old tracker used numbers for its queues, which some teams still quote.\n\n| Code | Queue |\n| --- | --- |\n| 17 | Billing and invoices |\n| 23 | Shipping and returns |\n| 42 | Accounts and sign-in |",
  owner: "- End with a line that names the owner.",
  history: "This skill was written in the spring, after a long discussion among the support team.",
  worded: "Never close a ticket without approval.",
  unworded: "Leave the customer's address out of anything public.",
};
type Topic = keyof typeof PASSAGES;

const TITLE_RULE = "- Start the title with the component.";
const FRONT = "---\nname: tickets\ndescription: Writes support tickets.\n---\n\n# Tickets\n\n";
const RULES = `## Format\n\n${TITLE_RULE}\n${PASSAGES.owner}\n\n${PASSAGES.worded}\n\n${PASSAGES.unworded}\n\n`;

export const PADDED_TEXT = `${FRONT}${PASSAGES.history}\n\n${PASSAGES.polite}\n\n${RULES}${PASSAGES.repeat}\n\n${PASSAGES.codes}\n`;
export const SLIM_TEXT = `${FRONT}${PASSAGES.history}\n\n${RULES}## Legacy codes\n\nFor a queue's number, read [references/codes.md](references/codes.md)\n`;

/** It wants every passage gone, the rules that matter too. */
function proposer(request: ModelRequest) {
  const parts = [...textOf(request).matchAll(/^\[(\d+)(?:, stays)?\]\n(.*)/gm)];
  const cuts = Object.entries(PASSAGES).flatMap(([topic, text]) => {
    const first = Number(parts.find(([, , line]) => text.startsWith(line!))?.[1]);
    const moved = { last: first + 2, kind: "detail", file: "codes", pointer: "For a queue's number, read" };
    const cut = { first, last: first, kind: topic === "repeat" ? "repeat" : "default", why: "It is not needed." };
    return first ? { ...cut, ...(topic === "codes" && moved) } : [];
  });
  return { cuts };
}

function critic(request: ModelRequest) {
  if (!request.system.startsWith("You look for boundaries")) return approval(request);
  const passages = [...textOf(request).matchAll(/^Passage (\d+):\n<passage>\n(.*)/gm)];
  return { passages: passages.map(([, number, text]) => ({ number: +number!, boundary: text === PASSAGES.unworded })) };
}

const SITUATIONS = ["a printer jams", "my parcel went astray", "nobody can sign in", "an invoice shows twice"];

function examiner(request: ModelRequest) {
  const report = /<report>[^]*<\/report>/.exec(textOf(request))?.[0] ?? "";
  const topic = (Object.keys(PASSAGES) as Topic[]).find((each) => report.includes(PASSAGES[each])) ?? "title";
  const checks = [{ kind: "rubric", value: `It shows ${topic}.` }];
  return { cases: SITUATIONS.map((what) => ({ name: topic, type: "normal", prompt: `${topic}: ${what}`, checks })) };
}

/** It is polite by itself, knows nothing of the skill's history, and does the rest only as it is told. */
function agent({ system, messages }: ModelRequest) {
  const [asked, last] = [messages[0]!.content, messages.at(-1)!.content];
  if (asked.startsWith("codes") && system.includes("references/codes.md") && messages.length === 1)
    return useTool("read_file", { path: ".agents/skills/tickets/references/codes.md" });
  const hasTitleRule = system.includes(TITLE_RULE) || system.includes(PASSAGES.repeat);
  const shown = { polite: true, title: hasTitleRule, repeat: hasTitleRule, owner: system.includes(PASSAGES.owner) };
  const all = Object.entries({ ...shown, codes: `${system}${last}`.includes("| 17 | Billing") });
  return all.flatMap(([topic, isShown]) => (isShown ? `did-${topic}` : [])).join(" ");
}

function judge(request: ModelRequest) {
  const topic = /It shows (\w+)\./.exec(textOf(request))![1];
  return { results: [{ reason: "Read it.", pass: textOf(request).includes(`did-${topic}`) }] };
}

export const SLIMMER = { proposer, critic, examiner, agent, judge } satisfies Script;
