/** If an edit is useless, each case that tells the versions apart is a fair coin. */
export interface Score {
  wins: number;
  losses: number;
}

/** Of the cases that tell the versions apart, the share that a modestly good edit wins, or a little less. */
const WIN_SHARE = 0.82;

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

/**
 * How many more wins in a row would rule out luck while cases remain. Zero once it is ruled out. However often one
 * looks, a fair coin's likelihood ratio reaches 1 / error with at most that chance (Ville's inequality).
 */
export function winsMissing({ wins, losses }: Score, error: number): number {
  const needed = -Math.log(error * (2 * (1 - WIN_SHARE)) ** losses) / Math.log(2 * WIN_SHARE);
  return Math.max(0, Math.ceil(needed) - wins);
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
