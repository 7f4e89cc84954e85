/** Each term's sum over `count` batches. */
export interface LossSums {
  sums: Record<string, number>;
  count: number;
}

export const noLosses: LossSums = { sums: {}, count: 0 };

export const addLosses = ({ sums, count }: LossSums, losses: Record<string, number>): LossSums => ({
  sums: Object.fromEntries(Object.entries(losses).map(([name, value]) => [name, (sums[name] ?? 0) + value])),
  count: count + 1,
});

export const meanLosses = ({ sums, count }: LossSums): Record<string, number> =>
  Object.fromEntries(Object.entries(sums).map(([name, sum]) => [name, sum / count]));

export const totalLoss = (losses: Record<string, number>): number =>
  Object.values(losses).reduce((sum, value) => sum + value, 0);
