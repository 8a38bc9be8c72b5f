import * as z from "zod";
import { KINDS_OF_PROBLEM, SEVERITIES } from "../base/vocabulary.ts";

export const kindSchema = z.enum(KINDS_OF_PROBLEM);
export type Kind = z.infer<typeof kindSchema>;

export const severitySchema = z.enum(SEVERITIES);
export type Severity = z.infer<typeof severitySchema>;

/** The reporter's own wording for a change. A diff's context lines stand in both texts. */
export interface ExactChange {
  file: string | null;
  /** Empty where the reporter only adds text and shows no context. */
  current: string;
  suggested: string;
  /** A `phrase` is quoted within a line or a table. A review's `suggestion` replaces whole lines. */
  form?: "phrase" | "suggestion";
  /** The words around it, which may name a skill or a place. */
  context?: string;
  /** Only the layout and the likeness of the two texts make them a pair: the report does not say so. */
  isImplied?: true;
}

/** One problem of a report, cleaned and redacted. It is read from the forge when needed and never stored in git. */
export interface Problem {
  summary: string;
  expected: string | null;
  observed: string | null;
  /** All that the report and its follow-ups say about this problem. */
  text: string;
  /** What the reporter gave in a field for the skill or the file, as typed. */
  skillHint: string | null;
  fileHint: string | null;
  kind: Kind;
  severity: Severity;
  changes: ExactChange[];
  /** Its report came with a transcript's excerpt. */
  isHarvested?: true;
}
