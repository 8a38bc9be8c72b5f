import * as z from "zod";
import { textSchema, type Entry } from "../case.ts";

const querySchema = z.object({ id: textSchema.optional(), query: textSchema, should_trigger: z.boolean() });

/** Queries that should, or should not, select the skill. */
export function parseTriggerSet(list: unknown): Entry[] {
  const queries = z.array(querySchema).parse(list);
  return queries.map(({ id, query, should_trigger }) => ({ id, prompt: query, trigger: should_trigger }));
}
