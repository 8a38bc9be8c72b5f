import type { Order } from "../../policy/orders.ts";
import type { Reply } from "../decisions.ts";
import type { Pass } from "../pass.ts";
import type { Attempts } from "../writes.ts";

export async function readTrialOrders(_pass: Pass): Promise<Order[]> {
  return [];
}
export async function obeyOnTrial(_pass: Pass, _order: Order): Promise<Reply | null> {
  return null;
}
export async function tendTrials(_pass: Pass, _orders: readonly Order[]): Promise<void> {}
export async function presentTrials(_pass: Pass, _attempts: Attempts): Promise<boolean> {
  return false;
}
