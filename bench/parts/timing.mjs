/** How many milliseconds `work` takes. */
export async function time(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** The median of `runs` times of `work`, one after another, in milliseconds. */
export async function medianTime(runs, work) {
  const times = [];
  while (times.length < runs) times.push(await time(work));
  return median(times);
}
