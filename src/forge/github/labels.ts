import * as z from "zod";
import type { Api } from "./api.ts";
import { nullOn } from "./failures.ts";
import { Ignored } from "./replies.ts";
import { shortenLine } from "./shorten.ts";

export interface Label {
  name: string;
  color: string;
  description: string;
}

const NamesReply = z.array(z.object({ name: z.string() }).transform(({ name }) => name));
const RemainingReply = NamesReply.nullable().catch(null);

/** Creates the missing ones. A label that exists keeps the look that people gave it. */
export async function ensureLabels(api: Api, labels: Label[]): Promise<void> {
  const existing = await api.readAll("/labels", {}, NamesReply);
  for (const { name, color, description } of labels.filter((label) => !hasLabel(existing, label.name))) {
    const label = { name, color: color.replace("#", ""), description: shortenLine(description, 100) };
    await api.write("post", "/labels", label, Ignored);
  }
}

/**
 * At most one write. Returns the labels afterwards, where GitHub told them.
 *
 * Several changes at once need the call that replaces all labels. It has no compare-and-swap, so it starts from
 * `readCurrent`, which must ask GitHub, and not from what the pass saw earlier.
 */
export async function changeLabels(
  api: Api,
  issue_number: number,
  change: { add: string[]; remove: string[] },
  readCurrent: () => Promise<string[]>,
): Promise<string[] | null> {
  const route = "/issues/{issue_number}/labels";
  let { add } = change;
  let remove = change.remove.filter((name) => !hasLabel(add, name));
  if (remove.length > 0 && add.length + remove.length > 1) {
    const current = await readCurrent();
    add = add.filter((name) => !hasLabel(current, name));
    remove = remove.filter((name) => hasLabel(current, name));
    if (remove.length > 0 && add.length + remove.length > 1) {
      const labels = [...current.filter((name) => !hasLabel(remove, name)), ...add];
      return api.write("put", route, { issue_number, labels }, NamesReply);
    }
  }
  if (add.length > 0) return api.write("post", route, { issue_number, labels: add }, NamesReply);
  if (remove.length === 0) return null;
  const removal = api.write("delete", `${route}/{name}`, { issue_number, name: remove[0] }, RemainingReply);
  return (await removal.catch(nullOn(404))) ?? readCurrent();
}

export function hasLabel(labels: string[], name: string): boolean {
  return labels.some((label) => label.toLowerCase() === name.toLowerCase());
}
