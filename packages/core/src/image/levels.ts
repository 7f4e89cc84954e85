// The rule that turns values of any depth into 8 bits. docs/reference/media.md states it for users.
import type { Pixels } from './load.ts';
import { bulkOf, type Range, rangeOf } from './range.ts';
import { forEachRow, type SampleArray, type Samples } from './samples.ts';

/** The largest values of 8, 10, 12, 14 and 16 bits. A file of 16 bits or more does not say which its camera had. */
const integerTops = [255, 1023, 4095, 16_383, 65_535];
/** Values that span less of their depth than this are stretched. */
const leastSpan = 1 / 4;
/** 8 bits become 16 by repeating the byte. */
const widening = 257;

/** A value's level is `(value - black) * gain`, rounded down. */
interface Scale {
  black: number;
  gain: number;
}

const isFloat = (data: SampleArray): boolean => data instanceof Float32Array || data instanceof Float64Array;
const topsOf = (data: SampleArray): number[] => (isFloat(data) ? [1, ...integerTops] : integerTops);

function isWidened(data: SampleArray): boolean {
  if (!(data instanceof Uint16Array)) return false;
  for (let at = 0; at < data.length; at++) if (data[at] % widening !== 0) return false;
  return true;
}

/** `black` becomes 0 and `white` 255, with the values between them rounded. */
function stretch(black: number, white: number): Scale {
  const gain = 255 / (white - black);
  // A float32 of 0.9 is a little less, and would round down from 229.5.
  return { black: black - 0.5001 / gain, gain };
}

/** `whole` without fill and hot spots: the values that lie further from the bulk than it is wide. */
async function nearRangeOf(samples: Samples, reach: 0 | 1, whole: Range): Promise<Range> {
  const bulk = bulkOf(samples, whole);
  const span = bulk.high - bulk.low;
  const fence = { low: bulk.low - span, high: bulk.high + span };
  if (fence.low <= whole.low && whole.high <= fence.high) return whole;
  if (samples.data instanceof Uint16Array && whole.high >= 2 ** 15) {
    // A night scene's few lights have many values, where fill has one.
    const { low, high } = await rangeOf(samples, 0, whole);
    if (low < 2 ** 12 && high >= 2 ** 15) return whole;
  }
  const { low, high } = await rangeOf(samples, reach, fence);
  return { low: Math.min(low, bulk.low), high: Math.max(high, bulk.high) };
}

async function scaleOf(samples: Samples): Promise<Scale> {
  const { data } = samples;
  const depth = (top: number): Scale =>
    isFloat(data) ? stretch(0, top) : { black: 0, gain: 256 / (top + 1) };
  if (data instanceof Uint8Array) return depth(255);
  if (isWidened(data)) return depth(65_535);
  const robust = await rangeOf(samples, 1);
  const reach = robust.low < robust.high ? 1 : 0;
  const whole = reach ? robust : await rangeOf(samples, 0);
  const { low, high } = whole.low < whole.high ? await nearRangeOf(samples, reach, whole) : whole;
  const span = high - low;
  const top = topsOf(data).find((top) => high <= top);
  if (!(span > 0)) return depth(top ?? high);
  if (top !== undefined && low >= 0 && span >= leastSpan * top) return depth(top);
  // Far values stay darker or brighter than the rest. A flat ground's few counts of noise must not hide a hot object.
  const roomAbove = Math.max(span / 2, isFloat(data) ? 0 : 255 - span);
  return stretch(Math.max(whole.low, low - span / 8), Math.min(whole.high, high + roomAbove));
}

/** The alpha of an opaque pixel: the type's largest value, unless the band plainly has another depth. */
async function opaqueOf({ data, alpha = 0, ...layout }: Samples): Promise<number> {
  if (data instanceof Uint8Array) return 255;
  const { high } = await rangeOf({ ...layout, data: data.subarray(alpha), colours: 1, noData: undefined }, 0);
  if (topsOf(data).includes(high)) return high;
  return Math.max(high, isFloat(data) ? 1 : data instanceof Uint16Array ? 65_535 : 1);
}

/** The picture in 8-bit RGB, over white. Values that are not measured are black. */
export async function toEightBits(samples: Samples): Promise<Pixels> {
  const { data, width, height, bands, colours, alpha, isPremultiplied, isInverted } = samples;
  const { noData = Number.NaN } = samples;
  const { black, gain } = await scaleOf(samples);
  const opaque = alpha === undefined ? 0 : await opaqueOf(samples);
  const bandStep = colours === 3 ? 1 : 0;
  // It clips, rounds, and turns NaN into 0.
  const levels = new Uint8ClampedArray(width * height * 3);
  await forEachRow(samples, (y) => {
    for (let pixel = y * width, end = pixel + width; pixel < end; pixel++) {
      const cover = alpha === undefined ? 1 : data[pixel * bands + alpha] / opaque;
      for (let channel = 0; channel < 3; channel++) {
        const value = data[pixel * bands + channel * bandStep];
        const at = 3 * pixel + channel;
        const level = Math.floor((value - black) * gain);
        if (value !== noData) levels[at] = isInverted ? 255 - level : level;
        if (cover < 1) levels[at] = levels[at] * (isPremultiplied ? 1 : cover) + 255 * (1 - cover);
      }
    }
  });
  return { data: new Uint8Array(levels.buffer), width, height };
}
