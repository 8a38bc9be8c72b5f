import { figure, section } from "../markdown.ts";

/** GitHub's documented limits for the smallest installation. A read is one point, and a write five. */
const HOURLY = 5_000;
const POINTS_A_MINUTE = 900;
const CREATIONS_AN_HOUR = 500;
const SWEEP_MINUTES = 10;

interface Counts {
  reads: number;
  unchanged: number;
  writes: number;
  ms: number;
}

/** Arithmetic on the app's measured idle sweep and evaluated pull request. */
export function renderCapacity(sweep: Counts, pull: Counts): string {
  const sweepsAnHour = 60 / SWEEP_MINUTES;
  const listing = sweepsAnHour / 100;
  const paid = sweep.reads - sweep.unchanged;
  const pullPaid = pull.reads - pull.unchanged;
  const line = (limit: string, unit: string, supply: number, cost: number, sum: string) => [
    limit,
    `${figure(supply)} ÷ ${sum}`,
    `${figure(Math.floor(supply / cost))} ${unit}`,
  ];
  const idle = "idle repositories";
  const busy = "evaluated pull requests an hour";
  return section(
    "Capacity",
    `Worked out from the app's counts above, with a sweep every ${SWEEP_MINUTES} minutes; ${listing} is a repository's hourly share of
    listing the installation. Each line spends the whole of one limit, so the lowest that applies is the ceiling.`,
    ["Limit", "Arithmetic", "Carries"],
    [
      line(
        "Installation: points a sweep period, which 304s also cost",
        idle,
        POINTS_A_MINUTE * SWEEP_MINUTES,
        sweep.reads + 0.01,
        `(${sweep.reads} + 0.01)`,
      ),
      line(
        "Installation: requests an hour, if each hour's new token voids the ETags",
        idle,
        HOURLY,
        sweep.reads + paid * (sweepsAnHour - 1) + listing,
        `(${sweep.reads} + ${paid} × ${sweepsAnHour - 1} + ${listing})`,
      ),
      line(
        "Installation: requests an hour",
        busy,
        HOURLY,
        pullPaid + pull.writes,
        `(${pullPaid} reads + ${pull.writes} writes)`,
      ),
      line(
        "Installation: content made an hour, counting every write",
        busy,
        CREATIONS_AN_HOUR,
        pull.writes,
        `${pull.writes}`,
      ),
      line("Worker, one task at a time: ms a sweep period", idle, SWEEP_MINUTES * 60_000, sweep.ms, figure(sweep.ms)),
      line("Worker, one task at a time: ms an hour, model time apart", busy, 3_600_000, pull.ms, figure(pull.ms)),
    ],
  );
}
