import { isDraft, isLost, isWon } from "./pairs.ts";
import { countPasses, sum, type Indexed } from "./runs.ts";

// `no_gain` vetoes an edit, so it takes a likelihood ratio against even a modest gain.

/** Of the cases that it settles, the share that a modestly good edit wins; a useless one wins half. */
const WIN_SHARE = { onePair: 0.84, leadOfTwo: 0.92 };
/** Of the runs that the old text fails, the share that the edit passes. Good allows for cases that nothing can pass. */
const FIX_RATE = { good: 0.6, useless: 0.1 };
const ODDS_AGAINST = { unpromising: 9, losing: 35, failing: 50 };

/** The edit loses about as many cases as it wins, or more. */
export function keepsLosing(cases: Indexed[]): boolean {
  return weighWins(cases) <= -Math.log(ODDS_AGAINST.losing);
}

/** The same on weaker evidence: enough to stop paying for runs, but not to veto. */
export function isUnpromising(cases: Indexed[]): boolean {
  return weighWins(cases) <= -Math.log(ODDS_AGAINST.unpromising);
}

function weighWins(cases: Indexed[]): number {
  return sum(cases, (each) => {
    const share = isDraft(each) ? WIN_SHARE.onePair : WIN_SHARE.leadOfTwo;
    if (isWon(each)) return Math.log(2 * share);
    return isLost(each) ? Math.log(2 * (1 - share)) : 0;
  });
}

/** The edit fails where the old text does. It takes five such pairs, and no case fixed on repeated runs. */
export function keepsFailing(cases: Indexed[]): boolean {
  if (cases.some(isPlainlyFixed)) return false;
  const { good, useless } = FIX_RATE;
  const logRatio = sum(cases, ({ runs }) => {
    const whereOldFails = runs.after.filter((_, pair) => !runs.before[pair]);
    return sum(whereOldFails, (passed) => Math.log(passed ? good / useless : (1 - good) / (1 - useless)));
  });
  return logRatio <= -Math.log(ODDS_AGAINST.failing);
}

function isPlainlyFixed(each: Indexed): boolean {
  const { after } = each.runs;
  return isWon(each) && after.length > 1 && countPasses(after) > (2 / 3) * after.length;
}
