/** If an edit is useless, each case that tells the versions apart is a fair coin. */
export interface Score {
  wins: number;
  losses: number;
}

/** Looking after every case gives luck many tries, so each look gets this share of the allowed error. */
const SHARE_PER_LOOK = 1 / 4;
/** With no more losses than this, all the looks together stay within the allowed error. */
const MAX_LOSSES = 7;

/** The chance of this many wins or more from a fair coin. */
export function signTest({ wins, losses }: Score): number {
  const tosses = wins + losses;
  let [logTerm, chance] = [-tosses * Math.LN2, 0];
  for (let count = 0; count <= losses; count++) {
    chance += Math.exp(logTerm);
    logTerm += Math.log((tosses - count) / (count + 1));
  }
  return chance;
}

/** How many more wins in a row would rule out luck while cases remain. Zero once it is ruled out. */
export function winsMissing({ wins, losses }: Score, error: number): number {
  if (losses > MAX_LOSSES) return Infinity;
  let missing = 0;
  while (signTest({ wins: wins + missing, losses }) > error * SHARE_PER_LOOK) missing++;
  return missing;
}

/** When no case remains, the last look may spend all the error that the earlier ones left. The sum is exact. */
export function beatsLuckAtEnd({ wins, losses }: Score, error: number): boolean {
  // The chance of each count of losses, among the sequences that no look has passed yet.
  let open = [1];
  for (let tosses = 1; tosses <= wins + losses; tosses++) {
    open = [...open, 0].map((chance, lost, last) =>
      winsMissing({ wins: tosses - lost, losses: lost }, error) === 0 ? 0 : (chance + (last[lost - 1] ?? 0)) / 2,
    );
  }
  return 1 - open.slice(losses + 1).reduce((total, chance) => total + chance, 0) <= error;
}
