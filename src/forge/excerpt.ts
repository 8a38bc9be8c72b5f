import { fenced } from "../base/text/markdown.ts";

const EXCERPT = /^### Transcript excerpt\n+(`{3,})text\n[^]*?(?:^\1$|(?![^]))/gm;

/** The part of a report that quotes a transcript. It is for people only. */
export function renderExcerpt(excerpt: string): string {
  return `### Transcript excerpt\n\n${fenced(excerpt, "text")}`;
}

/** What no rule or model is shown cannot end up in an edit, a case, a title or a commit. */
export function withoutExcerpt(report: string): string {
  return report.replace(EXCERPT, "");
}
