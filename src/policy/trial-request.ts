import type { Issue } from "../forge/forge.ts";

export function isTrialRequest(_issue: Issue): boolean {
  return false;
}
