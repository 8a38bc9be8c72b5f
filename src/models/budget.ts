import { CONFIG_PATH } from "../base/config.ts";
import { SkillmendError } from "../base/errors.ts";
import { billedTokens, sumSpend, type Spend } from "../base/spend.ts";
import { counted, grouped } from "../base/text/markdown.ts";
import type { Model, ModelRequest } from "./model.ts";
import { ModelTimeout } from "./timeout.ts";

/** What may still be spent under one cap. Jobs that share a cap share the object. */
export interface Allowance extends Spend {
  /** The configuration key that raises it. */
  setting: string;
  /** What it gains for each case of a large suite. */
  perCase?: Spend;
  /** The whole of it. Without one, nothing was spent before the budget was made. */
  cap?: Spend;
  /** The day, in UTC, on which it is whole again. */
  resetsOn?: string;
}

/** A cap that has no room for some cost. */
export interface Shortfall {
  setting: string;
  unit: "calls" | "tokens";
  cap: number;
  spent: number;
  resets_on: string | null;
}

export function findShortfall(left: Allowance, cost: Spend): Shortfall | null {
  const unit = (["calls", "tokens"] as const).find((one) => left[one] < cost[one]);
  if (!unit) return null;
  const cap = (left.cap ?? left)[unit];
  return { setting: `${left.setting}.${unit}`, unit, cap, spent: cap - left[unit], resets_on: left.resetsOn ?? null };
}

export function describeCap({ unit, cap, spent, resets_on }: Shortfall): string {
  const size = counted(cap, unit === "calls" ? "model call" : "token");
  return `cap of ${size}${resets_on ? " a day" : ""}, with ${grouped(spent)} spent`;
}

export function describeRemedy({ setting, resets_on }: Shortfall): string {
  const wait = resets_on ? `, or wait until the cap starts again on ${resets_on} at 00:00 UTC` : "";
  return `Raise ${setting} in ${CONFIG_PATH} on the default branch${wait}.`;
}

/** A cap is made for a suite of up to this many cases. */
const USUAL_CASES = 50;

/** Counts one job's spending, and refuses a call that could pass any of its caps. */
export class Budget {
  readonly spent: Spend = { calls: 0, tokens: 0 };
  /** The setting of the cap that refused the last call, if one did. */
  reached: string | null = null;
  /** Called before a request is sent, and when its cost is known. */
  onChange?: () => void;
  #inFlight: Spend = { calls: 0, tokens: 0 };
  readonly #allowances: Allowance[];
  readonly #isOutOfTime: () => boolean;
  #cases = USUAL_CASES;

  constructor(allowances: Allowance[], isOutOfTime = () => false) {
    this.#isOutOfTime = isOutOfTime;
    this.#allowances = allowances;
    for (const left of allowances) left.cap ??= { calls: left.calls, tokens: left.tokens };
  }

  /** With each request in flight at the most that it could cost, since a provider bills one that nobody waits for. */
  get committed(): Spend {
    return sumSpend([this.spent, this.#inFlight]);
  }

  /** Holds `estimate` while `work` runs, so that concurrent calls cannot overshoot together. */
  async pay<Result extends Spend>(estimate: Spend, work: () => Promise<Result>): Promise<Result> {
    if (this.#isOutOfTime()) {
      throw new SkillmendError("model_unavailable", "This run's time is up.", "The next one goes on from here.");
    }
    for (const left of this.#allowances) {
      const shortfall = findShortfall(left, estimate);
      if (!shortfall) continue;
      this.reached = left.setting;
      throw this.#refusal(shortfall, estimate);
    }
    this.reached = null;
    this.#hold(estimate, 1);
    let cost: Spend = { calls: 1, tokens: 0 };
    try {
      this.onChange?.();
      const result = await work();
      cost = result;
      return result;
    } catch (error) {
      if (error instanceof ModelTimeout) cost = estimate;
      throw error;
    } finally {
      this.#hold(estimate, -1);
      this.#charge(cost, 1);
      Object.assign(this.spent, sumSpend([this.spent, cost]));
      this.onChange?.();
    }
  }

  /** Makes room for a verdict on so many cases, under the caps that grow with a suite. */
  allowFor(cases: number): void {
    const more = Math.max(0, cases - this.#cases);
    this.#cases += more;
    for (const left of this.#allowances) {
      const gain = { calls: more * (left.perCase?.calls ?? 0), tokens: more * (left.perCase?.tokens ?? 0) };
      Object.assign(left, sumSpend([left, gain]), { cap: sumSpend([left.cap!, gain]) });
    }
  }

  /** Pays from this budget, and counts one part of its spending apart. */
  part(): Budget {
    const part = new Budget([]);
    const count = part.pay.bind(part);
    part.pay = (estimate, work) => this.pay(estimate, () => count(estimate, work));
    return part;
  }

  /** The same model, with every call paid from this budget. */
  meter(model: Model): Model {
    const { id, leastOutputTokens } = model;
    return {
      id,
      leastOutputTokens,
      complete: (request) => this.pay(estimate(model, request), () => model.complete(request)),
    };
  }

  /** Tokens that are only held may never be spent, so they are named apart. */
  #refusal(shortfall: Shortfall, estimate: Spend): SkillmendError {
    const held = shortfall.unit === "tokens" ? this.#inFlight.tokens : 0;
    const cap = describeCap({ ...shortfall, spent: shortfall.spent - held });
    const next = shortfall.unit === "tokens" ? ` Going on could take ${grouped(held + estimate.tokens)} more.` : "";
    return new SkillmendError("budget", `The work stopped at the ${cap}.${next}`, describeRemedy(shortfall));
  }

  #hold(estimate: Spend, sign: 1 | -1): void {
    this.#charge(estimate, sign);
    this.#inFlight = sumSpend([this.#inFlight, { calls: sign * estimate.calls, tokens: sign * estimate.tokens }]);
  }

  #charge(cost: Spend, sign: 1 | -1): void {
    for (const left of this.#allowances) {
      left.calls -= sign * cost.calls;
      left.tokens -= sign * billedTokens(cost);
    }
  }
}

/** Three bytes a token is on the high side for English, and about right for Chinese. */
function estimate({ leastOutputTokens = 0 }: Model, request: ModelRequest): Spend {
  const bytes = Buffer.byteLength(request.system + request.messages.map(({ content }) => content).join(""));
  return { calls: 1, tokens: Math.ceil(bytes / 3) + Math.max(request.maxOutputTokens, leastOutputTokens) };
}
