import type { Statement } from "../../skills/statements.ts";
import { isBoundary } from "../review/boundaries.ts";

/** Only ASCII, because Chinese sets no space between a name and the words around it. */
const TOKEN = /`[^`\s]+`|[\w./~-]+/g;
/** A file's extension, a path's start or end, an option, snake_case and camelCase. "always/never" and "read-only" are words. */
const NAME = /[^.]\.[a-z]{1,5}\.?`?$|^`?(?:[.~]*\/\w.*\/|[.~]+\/|--\w)|\w\/`?$|\w_\w|[a-z][A-Z]/;
/** In backticks, less is enough. */
const QUOTED_NAME = /^`.*(?:[/(]|-\w+-).*`$/;
const URL_OR_TARGET = /\bhttps?:\/\/[\w./~#?=&%-]+|(?<=\])\([^\s()]+\)/g;

function withoutNames(text: string): string {
  return text
    .replace(URL_OR_TARGET, " ")
    .replace(TOKEN, (token) => (NAME.test(token) || QUOTED_NAME.test(token) ? "x" : token));
}

/** By the words that raise risk. One inside a file name, a path or an identifier does not count. */
export function isWordedBoundary(statement: Statement): boolean {
  const [heading, leadIn, text] = [statement.heading, statement.leadIn, statement.text].map(withoutNames);
  return isBoundary({ ...statement, heading: heading!, leadIn: leadIn!, text: text! });
}
