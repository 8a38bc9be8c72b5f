import { stepsToReach } from "./likelihood.ts";
import type { Run, SeenCase, SequentialTest } from "./replay.ts";

const WIN_SHARE = { aimed: 0.9, broad: 0.85 };
const BETTER = 20;
const NO_GAIN = 1 / 15;
const PATIENCE = { perCase: 2, inAll: 6 };
const SPARE_PAIRS = 80;

interface Tally {
  index: number;
  pairs: number;
  wins: number;
  losses: number;
  bothFail: number;
}

export function* testGain(cases: SeenCase[]): SequentialTest {
  const heldOut = cases.filter((each) => each.heldOut);
  const aimed = heldOut.filter((each) => each.aimed);
  const [pool, winShare] = aimed.length > 0 ? [aimed, WIN_SHARE.aimed] : [heldOut, WIN_SHARE.broad];
  const [winFactor, lossFactor] = [winShare / 0.5, (1 - winShare) / 0.5];
  let pairsLeft = PATIENCE.perCase * pool.length + SPARE_PAIRS;
  for (;;) {
    const tallies = pool.map(tally);
    const ratio = tallies.reduce((product, each) => product * winFactor ** each.wins * lossFactor ** each.losses, 1);
    if (ratio >= BETTER) return { verdict: "passed", cause: "better" };
    const promising = selectPromising(tallies);
    if (ratio <= NO_GAIN || promising.length === 0) {
      if (!tallies.some(showsFault)) return { verdict: "inconclusive", cause: "fault_not_shown" };
      if (ratio <= 1) return { verdict: "failed", cause: "no_gain" };
    }
    if (promising.length === 0 || pairsLeft <= 0) return { verdict: "inconclusive", cause: "unclear" };
    const pairs = stepsToReach(BETTER, ratio, winFactor);
    pairsLeft -= pairs;
    yield spread(Math.min(pairs, 6), promising);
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

function showsFault({ wins, bothFail }: Tally): boolean {
  return wins + bothFail > 0;
}

function selectPromising(tallies: Tally[]): Tally[] {
  const patienceAmong = (count: number) => Math.max(PATIENCE.perCase, PATIENCE.inAll / count);
  const faulty = tallies.filter(showsFault).length;
  return tallies.filter((each) =>
    showsFault(each)
      ? each.bothFail + each.losses - each.wins < patienceAmong(faulty)
      : each.pairs < patienceAmong(tallies.length),
  );
}

function spread(pairs: number, tallies: Tally[]): Run[] {
  const queue = tallies.toSorted((a, b) => a.pairs - b.pairs);
  return Array.from({ length: pairs }, (_, turn) => queue[turn % queue.length]!.index).flatMap((index): Run[] => [
    { index, arm: "before" },
    { index, arm: "after" },
  ]);
}
