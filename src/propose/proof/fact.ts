import { posix } from "node:path";
import { wordsOf } from "../../base/text/words.ts";
import type { DirectProof } from "../../ledger/records/candidate.ts";
import { isBlank, linesOf } from "../../skills/lines.ts";
import { isDocument } from "../../skills/markdown.ts";
import type { EditToProve } from "./edit.ts";
import { placesOf } from "./rename.ts";
import type { Run } from "./run-command.ts";
import { readStatedFacts, type StatedFact } from "./stated-facts.ts";

/** With no quote, variable, pipe or second command, there is no way to spell out the wanted answer. */
const PLAIN_COMMAND = /^[\w./-]+(?: +[\w./=:@-]+)*$/;
const HELP = ["--help", "-h", "help"];
/** These only ever withhold a pass. */
const NEGATIONS = ["not", "no", "never", "without"];
const INTERPRETER = /^(?:(?:ba)?sh|node|python3?)$/;

/** The tool that the edit speaks of prints what the edit states, and none of what it takes back. */
export async function proveFact(edit: EditToProve, given: string | null, run: Run): Promise<DirectProof | null> {
  const facts = await readStatedFacts(edit);
  if (!facts) return null;
  const unchecked = (why: string): DirectProof => ({
    kind: "fact",
    verdict: "inconclusive",
    reason: `The fact is unchecked. ${why}`,
    quote: null,
  });
  const command = given?.trim().replace(/ +2>&1$/, "");
  if (!command) return unchecked("No command was given that would show it.");
  if (!PLAIN_COMMAND.test(command)) return unchecked("Only one plain command counts, such as a tool's `--help`.");
  const words = command.split(/ +/);
  if (!facts.every((fact) => asksTheTool(words, fact)))
    return unchecked(`The command does not ask the tool that the edit speaks of: ${command}`);
  // A tool repeats an argument that it does not know.
  const repeated = facts.flatMap(({ terms }) => terms).find((term) => placesOf(command, term).length > 0);
  if (repeated) return unchecked(`The command itself holds "${repeated}", so its output would prove nothing.`);

  // Without the Markdown, so that the skill cannot be its own source. Many tools print their help and then fail.
  const { output, obstacle } = await run(command, (path) => (isDocument(path) ? null : undefined));
  if (obstacle) return unchecked(obstacle);
  const lines = linesOf(output).filter((line) => !isBlank(line));
  const quoted = new Set<string>();
  for (const fact of facts) {
    const kept = fact.retracted.find((term) => placesOf(output, term).length > 0);
    if (kept) return unchecked(`The output still holds "${kept}", so the old text is not shown to be wrong.`);
    const sources = fact.terms.map((term) => findSource(lines, term, fact));
    const missing = fact.terms.find((_, index) => sources[index] === undefined);
    if (missing) return unchecked(`The output of \`${command}\` does not hold "${missing}".`);
    if (fact.isNew && !restates(fact.line, `${command} ${sources.join(" ")}`))
      return unchecked(`The edit does not keep to the words of \`${command}\`.`);
    for (const source of sources) quoted.add(source ?? "");
  }
  const reason = `The output of \`${command}\` holds what the edit states, for the version that the sandbox has.`;
  return { kind: "fact", verdict: "passed", reason, quote: [...quoted].join("\n") };
}

/** Another tool's help, or another subcommand's, may well have the same flag. */
function asksTheTool(words: readonly string[], { usage, section, terms }: StatedFact): boolean {
  const [first = "", second = ""] = words;
  const asked = words.slice(INTERPRETER.test(first) && /^[^-].*[./]/.test(second) ? 1 : 0);
  const named = asked.filter((word) => !HELP.includes(word)).map((word) => posix.basename(word));
  const [program] = named;
  if (!program || !named.every((word) => placesOf(usage ?? section, word).length > 0)) return false;
  const used = usage?.split(/\s+/).map((word) => posix.basename(word)) ?? [];
  const subcommand = used[used.indexOf(program) + 1] ?? "";
  return !/^[a-z][a-z-]*$/.test(subcommand) || named.includes(subcommand) || terms.includes(subcommand);
}

function restates(line: string, source: string): boolean {
  const [stated, said] = [new Set(wordsOf(line)), new Set(wordsOf(source))];
  return [...stated].every((word) => said.has(word)) && NEGATIONS.every((word) => stated.has(word) || !said.has(word));
}

/** A flag names itself. A number or a word counts only on a line that is about the same thing. */
function findSource(lines: readonly string[], term: string, { line }: StatedFact): string | undefined {
  const own = new Set(wordsOf(term));
  const context = new Set(wordsOf(line).filter((word) => !own.has(word)));
  const [best] = lines
    .filter((each) => placesOf(each, term).length > 0)
    .map((text) => ({ text, shared: new Set(wordsOf(text).filter((word) => context.has(word))).size }))
    .sort((a, b) => b.shared - a.shared);
  const standsAlone = term.startsWith("-") || (/[a-z]/i.test(term) && best?.text.trim().startsWith(term));
  return best && (standsAlone || best.shared > 0) ? best.text : undefined;
}
