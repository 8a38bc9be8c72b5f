/** A piece of a prompt, in the order in which the provider reads it. */
export interface Block {
  text: string;
  /** The request asks for the prompt up to its end to be cached. */
  breakpoint?: boolean;
}

/** How a provider's documentation says that it caches. */
export interface CacheRules {
  fewestTokens: number;
  /** `breakpoints` finds only a prefix that an earlier request marked. `prefix` finds any, in steps of 128 tokens. */
  matches: "breakpoints" | "prefix";
}

const STEP = 128;
export const tokensOf = (text: string) => Math.ceil(text.length / 4);

/** One account's cache. Nothing in it expires. */
export function openCache({ fewestTokens, matches }: CacheRules) {
  const stored = new Set<string>();

  /** `store` is to be called once the reply begins, since a request in flight helps no other. */
  return function lookUp(blocks: Block[]) {
    const prompt = blocks.map(({ text }) => text).join("");
    let end = 0;
    const ends = blocks.map(({ text, breakpoint }) => ({ end: (end += text.length), breakpoint }));
    const steps = Array.from({ length: prompt.length / 4 / STEP }, (_, at) => 4 * STEP * (at + 1));
    const isLongEnough = (length: number) => length >= 4 * fewestTokens;
    const marked = matches === "prefix" ? steps : ends.flatMap(({ end, breakpoint }) => (breakpoint ? end : []));
    const last = marked.filter(isLongEnough).at(-1) ?? 0;
    const tried = matches === "prefix" ? steps : ends.map(({ end }) => end).filter((length) => length <= last);
    const found = tried.findLast((length) => stored.has(prompt.slice(0, length))) ?? 0;
    return {
      input: tokensOf(prompt),
      read: Math.floor(found / 4),
      written: matches === "prefix" ? 0 : Math.floor((last - found) / 4),
      store: () => {
        for (const length of marked.filter(isLongEnough)) stored.add(prompt.slice(0, length));
      },
    };
  };
}
