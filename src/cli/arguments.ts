import { InvalidArgumentError } from "commander";

export function parseCount(value: string): number {
  if (!/^[1-9]\d?$/.test(value)) throw new InvalidArgumentError("Give a number from 1 to 99.");
  return Number(value);
}
