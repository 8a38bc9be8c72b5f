import { SkillmendError } from "../base/errors.ts";
import { billedTokens, sumSpend, type Spend } from "../base/spend.ts";
import type { Model, ModelRequest } from "./model.ts";
import { ModelTimeout } from "./timeout.ts";

/** What may still be spent under one cap. Jobs that share a cap share the object. */
export interface Allowance extends Spend {
  /** The configuration key that raises it. */
  setting: string;
  /** What it gains for each case of a large suite. */
  perCase?: Spend;
}

/** A cap is made for a suite of up to this many cases. */
const USUAL_CASES = 50;

/** Counts one job's spending, and refuses a call that could pass any of its caps. */
export class Budget {
  readonly spent: Spend = { calls: 0, tokens: 0 };
  /** The setting of the cap that refused the last call, if one did. */
  reached: string | null = null;
  readonly #allowances: Allowance[];
  readonly #isOutOfTime: () => boolean;
  #cases = USUAL_CASES;

  constructor(allowances: Allowance[], isOutOfTime = () => false) {
    this.#isOutOfTime = isOutOfTime;
    this.#allowances = allowances;
  }

  /** Holds `estimate` while `work` runs, so that concurrent calls cannot overshoot together. */
  async pay<Result extends Spend>(estimate: Spend, work: () => Promise<Result>): Promise<Result> {
    if (this.#isOutOfTime()) {
      throw new SkillmendError("model_unavailable", "This run's time is up.", "The next one goes on from here.");
    }
    const reached = this.#allowances.find((left) => left.calls < estimate.calls || left.tokens < estimate.tokens);
    if (reached) {
      this.reached = reached.setting;
      const unit = reached.calls < estimate.calls ? "calls" : "tokens";
      const setting = `${reached.setting}.${unit}`;
      throw new SkillmendError("budget", `The cap on model ${unit} was reached.`, `Raise ${setting} to go on.`);
    }
    this.reached = null;
    this.#charge(estimate, 1);
    let cost: Spend = { calls: 1, tokens: 0 };
    try {
      const result = await work();
      cost = result;
      return result;
    } catch (error) {
      if (error instanceof ModelTimeout) cost = estimate;
      throw error;
    } finally {
      this.#charge(estimate, -1);
      this.#charge(cost, 1);
      Object.assign(this.spent, sumSpend([this.spent, cost]));
    }
  }

  /** Makes room for a verdict on so many cases, under the caps that grow with a suite. */
  allowFor(cases: number): void {
    const more = Math.max(0, cases - this.#cases);
    this.#cases += more;
    for (const left of this.#allowances) {
      left.calls += more * (left.perCase?.calls ?? 0);
      left.tokens += more * (left.perCase?.tokens ?? 0);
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
