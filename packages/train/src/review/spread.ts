import { distance } from './looks.ts';

export interface Candidate {
  look: Float32Array;
  /** Above 0: what it is worth if nothing like it is taken. */
  worth: number;
}

/** How far apart two of the looks usually are. */
function usualDistance(looks: readonly Float32Array[]): number {
  const mean = looks[0].map((_, at) => looks.reduce((sum, look) => sum + look[at], 0) / looks.length);
  return Math.sqrt((2 * looks.reduce((sum, look) => sum + distance(look, mean) ** 2, 0)) / looks.length);
}

/**
 * Takes up to `count` candidates, each time the one with the highest product of worth and novelty (a weighted
 * k-centre). Novelty is the distance to the nearest look that is `known` or taken. It ends at 1, the usual distance, so
 * that a freak gains nothing by being far off. A copy of such a look is never taken.
 */
export function spread<Item extends Candidate>(
  candidates: readonly Item[],
  known: readonly Float32Array[],
  count: number,
): { item: Item; novelty: number }[] {
  if (candidates.length === 0) return [];
  const covered = [...known];
  const unit = usualDistance(covered.concat(candidates.map(({ look }) => look))) || 1;
  const entries = candidates.map((item) => ({ item, novelty: 1, compared: 0 }));
  const taken: { item: Item; novelty: number }[] = [];
  while (taken.length < count) {
    let best: (typeof entries)[number] | undefined;
    let bestGain = 0;
    for (const entry of entries) {
      const { look, worth } = entry.item;
      // Novelty only falls, so most candidates lose after a few comparisons, and the rest can wait.
      while (worth * entry.novelty > bestGain && entry.compared < covered.length)
        entry.novelty = Math.min(entry.novelty, distance(look, covered[entry.compared++]) / unit);
      if (worth * entry.novelty <= bestGain) continue;
      best = entry;
      bestGain = worth * entry.novelty;
    }
    if (!best) break;
    taken.push({ item: best.item, novelty: best.novelty });
    covered.push(best.item.look);
  }
  return taken;
}
