/** The probability of these results, in this order, from a case that passes at this rate. */
export function likelihood(results: readonly boolean[], passRate: number): number {
  let probability = 1;
  for (const passed of results) probability *= passed ? passRate : 1 - passRate;
  return probability;
}

/** How many results, each multiplying a likelihood ratio by `factor`, it takes to carry it to `bound`. */
export function stepsToReach(bound: number, ratio: number, factor: number): number {
  return Math.max(1, Math.ceil(Math.log(bound / ratio) / Math.log(factor)));
}
