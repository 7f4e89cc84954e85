import { type Interval, marginOf } from '../metrics/interval.ts';
import type { MatchedSplit } from '../metrics/resampling.ts';
import type { Difference } from './comparison.ts';

/** With more noise than this, "within noise" would be read as "equal", which nothing shows. */
const mostTellingNoise = 0.15;

function judge(ap: number, noise: number): Difference {
  if (!Number.isFinite(noise)) return { ap, verdict: 'too few photos' };
  if (Math.abs(ap) > noise) return { ap, noise, verdict: ap > 0 ? 'better' : 'worse' };
  return { ap, noise, verdict: noise > mostTellingNoise ? 'too few photos' : 'within noise' };
}

type Estimate = { ap: number; interval?: Interval };

/**
 * From two stored intervals, as if the runs had been scored on separate draws of photos: the sides that face each
 * other add in quadrature (Newcombe, 1998). Models tend to find the same photos hard, so this overstates the noise.
 */
export function unpairedDifference(run: Estimate, baseline: Estimate): Difference {
  const ap = run.ap - baseline.ap;
  const [lower, higher] = ap > 0 ? [baseline, run] : [run, baseline];
  if (!lower.interval || !higher.interval) return { ap, verdict: 'noise unknown' };
  const isBlank = [lower.interval, higher.interval].some(([low, high]) => high - low === 1);
  return judge(
    ap,
    isBlank ? Infinity : Math.hypot(lower.interval[1] - lower.ap, higher.ap - higher.interval[0]),
  );
}

/** An AP with what `resampleAp` gave for it. */
export type Resampled = { ap: number; shifts: readonly number[] };

/** From two models' scores on the same draws of one split, in which what both find hard cancels. */
export function pairedDifference(run: Resampled, baseline: Resampled, split: MatchedSplit): Difference {
  const shifts = run.shifts.map((shift, draw) => shift - baseline.shifts[draw]);
  return judge(run.ap - baseline.ap, marginOf(split, shifts));
}
