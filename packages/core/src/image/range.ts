// Which of a deep picture's values decide its contrast.
import { forEachRow, type Samples } from './samples.ts';

export interface Range {
  low: number;
  high: number;
}

const everything: Range = { low: -Infinity, high: Infinity };
/** How many values the percentiles are taken from. */
const mostSampled = 2 ** 14;
/** The share of the values at each end that lie outside the bulk. */
const tail = 0.01;
/** Steps of this share of a picture fall in with no pattern of rows or columns. */
const goldenRatio = (Math.sqrt(5) - 1) / 2;

/**
 * The range of the values that show and lie strictly inside `bounds`. With a `reach` of 1, a value counts only as far as
 * its diagonal neighbour reaches it too, so that a sensor's stuck pixels, rows and columns do not count.
 */
export async function rangeOf(samples: Samples, reach: 0 | 1, bounds = everything): Promise<Range> {
  const { data, width, height, bands, colours, alpha, noData = Number.NaN } = samples;
  const { low: floor, high: ceiling } = bounds;
  const step = reach * (width + 1) * bands;
  const range = { low: Infinity, high: -Infinity };
  await forEachRow({ width, height: height - reach }, (y) => {
    let { low, high } = range;
    for (let at = y * width * bands, end = at + (width - reach) * bands; at < end; at += bands) {
      if (alpha !== undefined && !(data[at + alpha] > 0 && data[at + step + alpha] > 0)) continue;
      for (let band = at; band < at + colours; band++) {
        const value = data[band];
        const neighbour = data[band + step];
        const lesser = Math.min(value, neighbour);
        const greater = Math.max(value, neighbour);
        if (!(lesser > floor && greater < ceiling) || value === noData || neighbour === noData) continue;
        if (lesser > high) high = lesser;
        if (greater < low) low = greater;
      }
    }
    Object.assign(range, { low, high });
  });
  return range;
}

/** Both ends of `whole`, and an even choice of the values in it that show, in rising order. */
function sampleOf(samples: Samples, { low, high }: Range): Float64Array {
  const { data, width, height, bands, colours, alpha, noData } = samples;
  const pixels = width * height;
  const values = [low, high];
  for (let at = 0; at < Math.min(pixels, mostSampled); at++) {
    const start = bands * (pixels > mostSampled ? Math.floor(((at * goldenRatio) % 1) * pixels) : at);
    if (alpha !== undefined && !(data[start + alpha] > 0)) continue;
    const value = data[start + (at % colours)];
    if (value >= low && value <= high && value !== noData) values.push(value);
  }
  return Float64Array.from(values).sort();
}

/** From the 1st to the 99th percentile or, on a flat ground, from the first value to the last. */
function middleOf(sorted: Float64Array): Range {
  const last = sorted.length - 1;
  const outside = Math.floor(tail * last);
  const skipped = sorted[outside] < sorted[last - outside] ? outside : 0;
  return { low: sorted[skipped], high: sorted[last - skipped] };
}

/**
 * Where most of the values in `whole` lie. Its two ends may be fill, however much of the picture they cover, so they
 * count only where the picture would be flat without them.
 */
export function bulkOf(samples: Samples, whole: Range): Range {
  const sorted = sampleOf(samples, whole);
  const start = sorted.lastIndexOf(whole.low) + 1;
  const end = sorted.indexOf(whole.high);
  const choices = [sorted.subarray(start, end), sorted.subarray(start), sorted.subarray(0, end)]
    .map(middleOf)
    .filter(({ low, high }) => low < high);
  return choices.reduce((best, next) => (next.high - next.low < best.high - best.low ? next : best), whole);
}
