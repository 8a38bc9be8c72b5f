import type { Problem } from "./problem.ts";
import { type Gist, areAlike, areAtOdds, gistOf } from "./likeness.ts";
import { areDifferentSignals } from "./signal-reports.ts";

interface Member<T> {
  item: T & { issue?: number };
  gist: Gist;
}

/**
 * Groups by the same problem, in input order. An item joins the first group whose first member it is like and none of
 * whose members it contradicts, so a chain of near matches cannot draw two different problems together.
 */
export function groupProblems<T extends { skill: string; problem: Problem }>(items: readonly T[]): T[][] {
  const groups: [Member<T>, ...Member<T>[]][] = [];
  for (const item of items) {
    const member: Member<T> = { item, gist: gistOf(item.problem, item.skill) };
    const group = groups.find(
      (members) =>
        members[0].item.skill === item.skill &&
        areAlike(members[0].gist, member.gist) &&
        members.every(
          (other) =>
            !shareAnIssue(other, member) &&
            !areAtOdds(other.gist, member.gist) &&
            !areDifferentSignals(other.item.problem, item.problem),
        ),
    );
    if (group) group.push(member);
    else groups.push([member]);
  }
  return groups.map((members) => members.map(({ item }) => item));
}

function shareAnIssue<T>(a: Member<T>, b: Member<T>): boolean {
  return a.item.issue !== undefined && a.item.issue === b.item.issue;
}
