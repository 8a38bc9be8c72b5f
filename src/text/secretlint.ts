/** The first lets a comment in the text hide a token. The others take placeholders for passwords in URLs. */
const LEFT_OUT = /filter-comments|basicauth|database-connection-string/;
/** A vendor's token is a long run that is not just short words joined together. */
const LONG_RUN = /[\w+/=.-]{20,}/g;
const UNLIKE_WORDS = /\d[A-Za-z]|[A-Za-z]\d|[a-z][A-Z]|[A-Za-z]{16}|\d{16}/;

/** The tokens of the vendors that secretlint knows. It is slow to load, so text with no possible token skips it. */
export async function findVendorTokens(text: string): Promise<string[]> {
  if (!text.match(LONG_RUN)?.some((run) => UNLIKE_WORDS.test(run))) return [];
  const [{ lintSource }, preset, { secretLintProfiler }] = await Promise.all([
    import("@secretlint/core"),
    import("@secretlint/secretlint-rule-preset-recommend"),
    import("@secretlint/profiler"),
  ]);
  // The profiler keeps every mark for ever and searches them all on each call, and it has no switch.
  secretLintProfiler.mark = () => undefined;
  const rules = preset.rules.filter(({ meta }) => !LEFT_OUT.test(meta.id)).map((rule) => ({ id: rule.meta.id, rule }));
  const { messages } = await lintSource({
    source: { content: text, filePath: "text.md", ext: ".md", contentType: "text" },
    options: { config: { rules }, noPhysicFilePath: true },
  });
  return messages.map(({ range }) => text.slice(...range));
}
