import type { Sample } from '../data/dataset.ts';

/** The share of batches that the first capacity should hold. */
const usualShare = 0.95;
/** Room for this many objects costs too little to be worth a second program. */
const cheap = 32;
const maxLarger = 3;

/**
 * The numbers of objects that a batch's images may be padded to, rising. The first holds most batches, so that a few
 * crowded images slow only their own steps, and the last holds `pieces` times the fullest sample.
 */
export function listCapacities(samples: readonly Sample[], batch: number, pieces: number): number[] {
  const counts = new Int32Array(samples.map(({ objects }) => objects.length)).sort();
  const mean = counts.reduce((sum, count) => sum + count, 0) / counts.length;
  const most = Math.max(1, pieces * counts[counts.length - 1]);
  const high = counts[Math.floor((counts.length - 1) * usualShare ** (1 / (batch * pieces)))];
  const usual = Math.max(cheap, Math.ceil(high + (pieces - 1) * mean));
  if (most <= 2 * usual) return [most];
  const steps = Math.min(maxLarger, Math.ceil(Math.log(most / usual) / Math.log(4)));
  return Array.from({ length: steps + 1 }, (_, step) => Math.round(usual * (most / usual) ** (step / steps)));
}
