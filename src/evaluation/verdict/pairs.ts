import { countPasses, sum, type Indexed } from "./runs.ts";
import type { Score } from "./sign-test.ts";

// How the gain test reads pairs of runs. Nothing that chooses a case's next pair may depend on which version leads in
// that case, or on its history: that is what keeps a useless edit's wins and losses equally likely.

/** The most pairs that an unsettled case gets, by whether its runs have all passed, all failed or varied. */
const PATIENCE = {
  quick: { calm: 1, passing: 2, failing: 2, varying: 4 },
  // A fault may show only now and then.
  thorough: { calm: 2, passing: 7, failing: 2, varying: 9 },
};
/** Where the verdict hangs on it, a varying case gets this many. They settle 99 in 100 that go from 0.6 to 0.9. */
const LAST_PAIRS = 24;
/** A pool is calm, and its ties are soon believed, until this share of it has failed on either version. */
const NOISY_SHARE = 1 / 4;
/** Pairs that a small pool must supply in all before its ties are believed. */
export const MIN_PAIRS_IN_ALL = 6;

export type Effort = keyof typeof PATIENCE;

/** Drafts are plentiful, so one pair settles each. Other cases are scarce, and must lead by two. */
export function isDraft({ runs }: Indexed): boolean {
  return runs.aimed && runs.drafted;
}

export function leadOf({ runs }: Indexed): number {
  return countPasses(runs.after) - countPasses(runs.before);
}

/** 1 for a win, -1 for a loss, 0 while the case is not settled. */
function outcomeOf(each: Indexed): number {
  const lead = leadOf(each);
  return Math.abs(lead) >= (isDraft(each) ? 1 : 2) ? Math.sign(lead) : 0;
}

export function isWon(each: Indexed): boolean {
  return outcomeOf(each) > 0;
}

export function isLost(each: Indexed): boolean {
  return outcomeOf(each) < 0;
}

/** Each case counts once, however often it ran. */
export function scoreOf(cases: Indexed[]): Score {
  return { wins: cases.filter(isWon).length, losses: cases.filter(isLost).length };
}

export function showsFault({ runs }: Indexed): boolean {
  return runs.before.includes(false);
}

export function maySettleLate(each: Indexed): boolean {
  const { before, after } = each.runs;
  return outcomeOf(each) === 0 && before.length < LAST_PAIRS && new Set([...before, ...after]).size > 1;
}

/** The cases that another pair might settle, those nearest to it first. */
export function selectUnsettled(pool: Indexed[], effort: Effort): Indexed[] {
  const noisy = sum(pool, ({ runs }) => Number(runs.before.includes(false) || runs.after.includes(false)));
  const { calm, passing, failing, varying } = PATIENCE[effort];
  const open = pool.filter((each) => {
    const pairs = each.runs.before.length;
    const passes = countPasses(each.runs.before) + countPasses(each.runs.after);
    if (passes > 0 && passes < 2 * pairs) return pairs < varying && outcomeOf(each) === 0;
    const patience = noisy < NOISY_SHARE * pool.length ? calm : passes > 0 ? passing : failing;
    return pairs < Math.max(patience, MIN_PAIRS_IN_ALL / pool.length);
  });
  const level = open.filter((each) => leadOf(each) === 0).sort((a, b) => a.runs.before.length - b.runs.before.length);
  return [...open.filter((each) => leadOf(each) !== 0), ...level];
}
