import { LIMITS } from "../limits.ts";
import { ACCOUNT_NUMBERS, PERSONAL_DETAILS } from "./personal-patterns.ts";
import { CREDENTIALS, type Pattern } from "./secret-patterns.ts";
import { vendorTokensIn } from "./secretlint.ts";

const REDACTION = /\[redacted ([\w -]{1,20})\]/g;
/** One short word, or nothing but the words that examples use. A report is redacted of these too, to be safe. */
const SAMPLE =
  /^[a-z]{1,8}$|^(?:(?:test|pass|word|hashed|local|dev|forgot|secret|admin|demo|user)[-_]?)+\d{0,4}[!@#]*$/i;
const CUT_SHORT = /\b\w{1,24}\.\.\./g;
const WORD = /[\w!#$%&*+@^~-]{8,}/g;
/** No pattern reaches across it. */
const BETWEEN_TEXTS = "\n\0\n";

/** Says of each sensitive value whether it stays. */
type Keep = (value: string) => boolean;

/** Replaces credentials and personal details with `[redacted <kind>]`. Doing it twice changes nothing more. */
export function redact(text: string): Promise<string> {
  return redactExcept(text, () => false);
}

/** Like `redact`, for texts without control characters. A value that is sensitive in one goes wherever it stands. */
export async function redactTogether(texts: readonly string[]): Promise<string[]> {
  const whole = texts.join(BETWEEN_TEXTS);
  const values = [...(await findValues(whole))].filter((value) => value.length >= 6 && !SAMPLE.test(value));
  return values
    .sort((a, b) => b.length - a.length)
    .reduce((text, value) => text.replaceAll(value, "[redacted secret]"), await redact(whole))
    .split(BETWEEN_TEXTS);
}

/**
 * Like `redact`, but a value that one of the known texts already holds stays, so that an edit can quote it.
 * They are read only if there is something to redact.
 */
export async function redactUnknown(text: string, readKnown: () => Promise<readonly string[]>): Promise<string> {
  const values = [...(await findValues(text))].slice(0, LIMITS.knownValuesPerText);
  if (values.length === 0) return text;
  const holders = (await readKnown()).filter((known) => values.some((value) => known.includes(value)));
  const known = await findValues(holders.join("\n\n"));
  return redactExcept(text, (value) => known.has(value));
}

/** The part of `redact` that loads nothing, for logs and errors. */
export function maskCredentials(text: string): string {
  return replaceAll(text, CREDENTIALS, () => false);
}

/**
 * The kinds of credential and account number in the lines that a diff adds. A sample password in a code example is not
 * one, nor is a value that stood in the text `before`.
 */
export async function findSecrets(text: string, before = ""): Promise<string[]> {
  const added = text.replace(REDACTION, "[]").replace(CUT_SHORT, "...");
  const known = await findValues(before);
  const patterns = [...CREDENTIALS, ...(await vendorTokensIn(added)), ...ACCOUNT_NUMBERS];
  const masked = replaceAll(added, patterns, (value) => SAMPLE.test(value) || known.has(value));
  return [...new Set(Array.from(masked.matchAll(REDACTION), ([, kind = ""]) => kind))];
}

export function findRedactions(text: string): string[] {
  return text.match(REDACTION) ?? [];
}

async function findValues(text: string): Promise<Set<string>> {
  const values = new Set<string>();
  await redactExcept(text, (value) => Boolean(values.add(value)));
  return values;
}

async function redactExcept(text: string, keep: Keep): Promise<string> {
  const masked = replaceAll(text, CREDENTIALS, keep);
  return replaceAll(masked, [...(await vendorTokensIn(masked)), ...ACCOUNT_NUMBERS, ...PERSONAL_DETAILS], keep);
}

function replaceAll(text: string, patterns: Pattern[], keep: Keep): string {
  const marks = new Map<string, string>();
  for (const { kind, pattern, isReal } of patterns) {
    let result = "";
    let done = 0;
    for (const match of text.matchAll(pattern)) {
      const value = match.groups?.value ?? match[0];
      if (isReal?.(value, match) === false || keep(value)) continue;
      const end = match.index + match[0].length;
      result += `${text.slice(done, end - value.length)}[redacted ${kind}]`;
      done = end;
      if (/\d/.test(value)) marks.set(value, `[redacted ${kind}]`);
    }
    text = result + text.slice(done);
  }
  // What is marked as a secret once is one wherever else it stands.
  return marks.size > 0 ? text.replace(WORD, (word) => marks.get(word) ?? word) : text;
}
