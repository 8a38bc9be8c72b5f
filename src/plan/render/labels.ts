import { riskSchema } from "../../skills/edit.ts";
import type { LiveCandidate } from "../snapshot.ts";

const [GREEN, YELLOW, RED, GREY] = ["1a7f37", "d4a72c", "cf222e", "d0d7de"];

/** Labels show the decision. They never make it. */
export const LABELS = [
  ["gate:keep", GREEN, "Ready to merge"],
  ["gate:pending-promote", YELLOW, "Waits for proof or for a maintainer"],
  ["gate:reject", RED, "Turned down, and vetoed"],
  ["gate:revert", RED, "Dropped before a merge, or undone after it"],
  ["risk:low", GREEN, "Only adds prose, or mends a defect"],
  ["risk:medium", YELLOW, "Rewrites or removes text"],
  ["risk:high", RED, "Weakens a boundary"],
  ["eval:passed", GREEN, "Proven better or, for a slimming, no worse"],
  ["eval:failed", RED, "No better, or worse"],
  ["eval:inconclusive", YELLOW, "The cases cannot tell"],
  ["eval:error", YELLOW, "The runs stopped, and will resume"],
  ["eval:none", GREY, "Not evaluated"],
].map(([name = "", color = "", description = ""]) => ({ name, color, description }));

export function isOwnLabel(label: string): boolean {
  return LABELS.some(({ name }) => name === label);
}

/** Awaiting a verdict is no new value, so the last one stays up unless the risk has risen. The check says "pending". */
export function labelsOf({ receipt, candidate, pull }: LiveCandidate): string[] {
  const shown = pull?.labels.filter(isOwnLabel) ?? [];
  const isWhole =
    shown
      .map((label) => label.split(":")[0])
      .sort()
      .join() === "eval,gate,risk";
  // A new version's risk can be lower only because the critic has yet to raise it again.
  const noLower = riskSchema.options.slice(riskSchema.options.indexOf(candidate.risk_level));
  if (receipt?.evaluating && isWhole && noLower.some((level) => shown.includes(`risk:${level}`))) return shown;
  const decision = (receipt?.decision ?? "pending_promote").replace("_", "-");
  return [`gate:${decision}`, `risk:${candidate.risk_level}`, `eval:${receipt?.verdict ?? "none"}`];
}
