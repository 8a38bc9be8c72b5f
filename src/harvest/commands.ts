import { posix } from "node:path";

const SEPARATOR = /&&|\|\|?|[;\n]/;
/** Where a skill leaves a value to the agent. */
const PLACEHOLDER = /[<{[$…]|\.\.\.|^[A-Z_]{2,}$/;

/** The words of each simple command in a script. A path counts by its last part, and `python3` as `python`. */
export function splitCommands(script: string): string[][] {
  return script.split(SEPARATOR).flatMap((command) => {
    const all = command
      .replace(/["']|\s#.*/g, "")
      .trim()
      .split(/\s+/);
    const [program, ...rest] = all.slice(
      Math.max(
        0,
        all.findIndex((word) => !/^\w+=/.test(word)),
      ),
    );
    if (!program || program === "cd") return [];
    const words = rest.map((word) => (word.startsWith("-") ? word.split("=")[0]! : posix.basename(word)));
    return [[posix.basename(program).replace(/(?<=[a-z])[\d.]+$/, ""), ...words]];
  });
}

/** The same program and leading words, with all of the prescribed options. Their values are the agent's to choose. */
export function follows(ran: string[], prescribed: string[]): boolean {
  if (ran[0] !== prescribed[0]) return false;
  // A lone word may only name the program.
  if (prescribed.length === 1) return ran.length === 1;
  const end = prescribed.findIndex((word) => word.startsWith("-") || PLACEHOLDER.test(word));
  const leading = prescribed.slice(0, end < 0 ? undefined : end).slice(0, 3);
  // The third word is a subcommand in `npm run lint`, and an example in `git tag v1.0`.
  const fixed = leading.filter((word, at) => at < 2 || /^[a-z][a-z:_-]*$/.test(word));
  const options = prescribed.filter((word) => word.startsWith("-") && !PLACEHOLDER.test(word));
  return fixed.every((word, at) => ran[at] === word) && options.every((option) => ran.includes(option));
}
