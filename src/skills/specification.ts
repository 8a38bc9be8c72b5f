import { frontmatterLength, isReadable, parseFields, type Field } from "./frontmatter.ts";

/** A fault of one file, on a line counted from 1. */
export interface Breach {
  line: number;
  severity: "error" | "warning";
  rule: string;
  /** Holds no line number or length, so that a fault keeps its message when the text around it changes. */
  message: string;
}

const KNOWN_KEYS = ["name", "description", "license", "allowed-tools", "metadata", "compatibility"];
const MAX_LENGTHS = new Map(Object.entries({ name: 64, description: 1024, compatibility: 500 }));

/**
 * Checks frontmatter against the Agent Skills specification. Fields are checked even where the whole is unreadable, so
 * that mending it brings no new fault. `folder` is null for a skill at the root, whose folder a clone may call anything.
 */
export function checkSpecification(lines: readonly string[], folder: string | null): Breach[] {
  if (frontmatterLength(lines) === 0) {
    return [error(1, "frontmatter", "There is no frontmatter. Start with a name and a description between --- lines.")];
  }
  const fields = parseFields(lines);
  const breaches = fields.flatMap((field) => checkField(field, folder));
  for (const key of ["name", "description"]) {
    if (!fields.some((field) => field.key === key)) breaches.push(error(1, key, `The ${key} is missing. Add it.`));
  }
  if (!isReadable(lines)) {
    const line = (fields.find(({ readable }) => !readable)?.from ?? 0) + 1;
    const remedy = 'Quote any value that holds ": " or starts with a symbol, and give each key once.';
    breaches.push(error(line, "frontmatter", `The frontmatter is not a readable YAML mapping. ${remedy}`));
  }
  return breaches;
}

function checkField({ key, value, from }: Field, folder: string | null): Breach[] {
  const line = from + 1;
  if (!KNOWN_KEYS.includes(key)) {
    const message = `The key "${key}" is not in the specification. Move it under metadata unless your agent reads it.`;
    return [{ line, severity: "warning", rule: "extra-key", message }];
  }
  const limit = MAX_LENGTHS.get(key);
  if (limit === undefined) return [];
  const text = value ?? "";
  if (typeof text !== "string") return [error(line, key, `The ${key} is not text. Quote it.`)];
  if (!text.trim()) return key === "compatibility" ? [] : [error(line, key, `The ${key} is empty. Fill it in.`)];
  const messages = key === "name" ? checkName(text.trim().normalize("NFKC"), folder) : [];
  if ([...text].length > limit) messages.push(`The ${key} is longer than ${limit} characters. Shorten it.`);
  return messages.map((message) => error(line, key, message));
}

function checkName(name: string, folder: string | null): string[] {
  const messages: string[] = [];
  if (name !== name.toLowerCase() || !name.split("-").every((part) => /^[\p{L}\p{N}]+$/u.test(part))) {
    messages.push("The name is not lower-case letters and digits joined by single hyphens. Rename it.");
  }
  if (folder !== null && folder.normalize("NFKC") !== name) {
    messages.push(`The name differs from the folder's, "${folder}". Make them the same.`);
  }
  return messages;
}

function error(line: number, rule: string, message: string): Breach {
  return { line, severity: "error", rule, message };
}
