import { stepsToReach } from "./likelihood.ts";
import { pairOfRuns, type Run, type SeenCase, type SequentialTest } from "./replay.ts";

/**
 * Of the pairs whose arms disagree, the share that a good edit wins; a useless one wins half. Less is expected
 * where no case is aimed at the problem. A wrong guess here costs runs and good edits, never a false pass.
 */
const WIN_SHARE = { aimed: 0.9, broad: 0.85 };
/**
 * A useless edit's ratio reaches this at most one time in 24, however noisy the cases and however often we look
 * (Ville's inequality). It takes six clean wins.
 */
const BETTER = 24;
/** Ten to one against a gain. It takes two clean losses. */
const NO_GAIN = 1 / 10;
/** Fruitless pairs after which a case is set aside: `perCase`, or more where few cases must supply `inAll`. */
const PATIENCE = { perCase: 2, inAll: 6 };
/** Pairs allowed beyond each case's own, so that a large suite of ties cannot use them up. */
const SPARE_PAIRS = 80;

interface Tally {
  index: number;
  pairs: number;
  wins: number;
  losses: number;
  bothFail: number;
}

/** Is "after" better? A sequential sign test on pairs of runs, one run on each arm of the same held-out case. */
export function* testGain(cases: SeenCase[]): SequentialTest {
  const heldOut = cases.filter((each) => each.heldOut);
  const aimed = heldOut.filter((each) => each.aimed);
  const [pool, winShare] = aimed.length > 0 ? [aimed, WIN_SHARE.aimed] : [heldOut, WIN_SHARE.broad];
  const [winFactor, lossFactor] = [winShare / 0.5, (1 - winShare) / 0.5];
  const maxPairs = PATIENCE.perCase * pool.length + SPARE_PAIRS;
  for (;;) {
    const tallies = pool.map(tally);
    const [pairs, wins, losses] = [total(tallies, "pairs"), total(tallies, "wins"), total(tallies, "losses")];
    const ratio = winFactor ** wins * lossFactor ** losses;
    if (ratio >= BETTER) return { verdict: "passed", cause: "better" };

    const promising = selectPromising(tallies);
    const exhausted = promising.length === 0;
    if (tallies.some(showsFault)) {
      if (ratio <= NO_GAIN || (exhausted && ratio <= 1)) return { verdict: "failed", cause: "no_gain" };
    } else if (exhausted) return { verdict: "inconclusive", cause: "fault_not_shown" };
    if (exhausted || pairs >= maxPairs) return { verdict: "inconclusive", cause: "unclear" };

    // Ask for the fewest pairs that could settle it or, where ties are common, enough to expect one that is no tie.
    const fewest = Math.min(stepsToReach(BETTER, ratio, winFactor), stepsToReach(NO_GAIN, ratio, lossFactor));
    const untilDisagreement = Math.min(Math.floor(pairs / (wins + losses + 1)), promising.length);
    yield spreadPairs(Math.max(fewest, untilDisagreement), promising);
  }
}

function tally({ index, before, after }: SeenCase): Tally {
  const counts = { index, pairs: before.length, wins: 0, losses: 0, bothFail: 0 };
  before.forEach((passedBefore, pair) => {
    if (!passedBefore) counts[after[pair] ? "wins" : "bothFail"]++;
    else if (!after[pair]) counts.losses++;
  });
  return counts;
}

function total(tallies: Tally[], count: keyof Tally): number {
  return tallies.reduce((sum, each) => sum + each[count], 0);
}

function showsFault({ wins, bothFail }: Tally): boolean {
  return wins + bothFail > 0;
}

/**
 * Sets aside the cases that the baseline keeps passing and those that the edit keeps failing. Their results still
 * count, and the choice is made before the next pair is run, so it cannot favour a useless edit.
 */
function selectPromising(tallies: Tally[]): Tally[] {
  const patienceAmong = (cases: number) => Math.max(PATIENCE.perCase, PATIENCE.inAll / cases);
  const faulty = tallies.filter(showsFault).length;
  return tallies.filter((each) =>
    showsFault(each)
      ? each.bothFail + each.losses - each.wins < patienceAmong(faulty)
      : each.pairs < patienceAmong(tallies.length),
  );
}

/** Least-run cases first: the verdict rests on more of them, and the regression test reuses their runs. */
function spreadPairs(pairs: number, tallies: Tally[]): Run[] {
  const queue = tallies.toSorted((a, b) => a.pairs - b.pairs);
  return Array.from({ length: pairs }, (_, turn) => queue[turn % queue.length]!).flatMap(pairOfRuns);
}
