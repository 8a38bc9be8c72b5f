import { CREDENTIALS, PERSONAL_DETAILS, type Pattern } from "./secret-patterns.ts";
import { findVendorTokens } from "./secretlint.ts";

const REDACTION = /\[redacted ([\w -]{1,20})\]/g;
/** One short word, or nothing but the words that examples use. A report is redacted of these too, to be safe. */
const SAMPLE =
  /^[a-z]{1,8}$|^(?:(?:test|pass|word|hashed|local|dev|forgot|secret|admin|demo|user)[-_]?)+\d{0,4}[!@#]*$/i;
const CUT_SHORT = /\b\w{1,24}\.\.\./g;

/** Replaces credentials and personal details with `[redacted <kind>]`. Doing it twice changes nothing more. */
export async function redact(text: string): Promise<string> {
  return replaceAll(await maskVendorTokens(maskCredentials(text)), PERSONAL_DETAILS);
}

/** The part of `redact` that loads nothing, for logs and errors. */
export function maskCredentials(text: string): string {
  return replaceAll(text, CREDENTIALS);
}

/** The kinds of credential in the lines that a diff adds. A sample password in a code example is not one. */
export async function findSecrets(text: string): Promise<string[]> {
  const credentials = CREDENTIALS.map(({ isReal, ...rest }) => ({
    ...rest,
    isReal: (value: string) => isReal?.(value) !== false && !SAMPLE.test(value),
  }));
  const masked = await maskVendorTokens(
    replaceAll(text.replace(REDACTION, "[]").replace(CUT_SHORT, "..."), credentials),
  );
  return [...new Set(Array.from(masked.matchAll(REDACTION), ([, kind = ""]) => kind))];
}

export function findRedactions(text: string): string[] {
  return text.match(REDACTION) ?? [];
}

async function maskVendorTokens(text: string): Promise<string> {
  const tokens = new Set(await findVendorTokens(text));
  return [...tokens]
    .filter((token) => !/x{8}|\[redacted|=[<$[]/i.test(token))
    .reduce((masked, token) => masked.replaceAll(token, "[redacted token]"), text);
}

function replaceAll(text: string, patterns: Pattern[]): string {
  return patterns.reduce(replace, text);
}

function replace(text: string, { kind, pattern, isReal }: Pattern): string {
  let result = "";
  let done = 0;
  for (const match of text.matchAll(pattern)) {
    const value = match.groups?.value ?? match[0];
    if (isReal && !isReal(value)) continue;
    const end = match.index + match[0].length;
    result += `${text.slice(done, end - value.length)}[redacted ${kind}]`;
    done = end;
  }
  return result + text.slice(done);
}
