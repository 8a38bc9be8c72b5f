import { LineCounter, isMap, isNode, isScalar, parseDocument } from "yaml";
import type * as z from "zod";
import { messageOf } from "./errors.ts";

/** Reads a YAML file that a person wrote. A key left empty counts as left out. Faults name the line and the field. */
export function parseYaml<Value>(text: string, schema: z.ZodType<Value>): { value: Value } | { faults: string[] } {
  const lineCounter = new LineCounter();
  const document = parseDocument(text.replace(/^\uFEFF/, ""), { lineCounter, prettyErrors: false });
  const at = (offset = 0) => `line ${Math.max(lineCounter.linePos(offset).line, 1)}`;
  if (document.errors[0]) return { faults: [`${at(document.errors[0].pos[0])}: ${document.errors[0].message}`] };
  let content: unknown;
  try {
    content = document.toJS({ reviver: (_key, value) => value ?? undefined });
  } catch (error) {
    return { faults: [`line 1: ${messageOf(error)}`] };
  }
  const parsed = schema.safeParse(content ?? {});
  if (parsed.success) return { value: parsed.data };

  const offsetOf = (path: PropertyKey[]): number | undefined => {
    if (path.length === 0) return 0;
    const parent = document.getIn(path.slice(0, -1), true);
    const key = isMap(parent) && parent.items.find(({ key }) => isScalar(key) && key.value === path.at(-1))?.key;
    const node = key || document.getIn(path, true);
    return isNode(node) ? node.range?.[0] : offsetOf(path.slice(0, -1));
  };
  const describe = (path: PropertyKey[], message: string) =>
    `${at(offsetOf(path))}: ${path.map(String).join(".") || "the file"}: ${message}`;
  const faults = parsed.error.issues.flatMap((issue) =>
    issue.code === "unrecognized_keys"
      ? issue.keys.map((key) => describe([...issue.path, key], "no such key (letter case matters)"))
      : describe(
          issue.path,
          issue.message.replace(/^Invalid input: /, "").replace(/.*received undefined$/, "is missing"),
        ),
  );
  return { faults };
}
