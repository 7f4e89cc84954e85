import type { ImageSize } from '../image/load.ts';
import { decodeRle, encodeRle, forEachColumnRun, maskSize, pixelCount, SpanWriter } from './rle.ts';
import type { Rle } from './segmentation.ts';

/** One byte a pixel, row by row. */
export interface MaskPixels extends ImageSize {
  data: Uint8Array;
}

/** A mask's pixels: 1 inside and 0 outside. */
export function maskPixels(mask: Rle): MaskPixels {
  const [spans, { width, height }] = [decodeRle(mask), maskSize(mask)];
  const data = new Uint8Array(width * height);
  forEachColumnRun(spans, height, (x, top, bottom) => {
    for (let y = top; y < bottom; y++) data[y * width + x] = 1;
  });
  return { data, width, height };
}

/** The mask of the pixels that are not 0. */
export function maskFromPixels({ data, width, height }: MaskPixels): Rle {
  if (data.length !== pixelCount({ width, height })) {
    throw new Error(
      `maskFromPixels: ${width}×${height} needs one byte a pixel, but got ${data.length} bytes`,
    );
  }
  const writer = new SpanWriter();
  let isOn = false;
  for (let x = 0; x < width; x++) {
    for (let y = 0; y < height; y++) {
      if ((data[y * width + x] !== 0) === isOn) continue;
      writer.toggle(x * height + y);
      isOn = !isOn;
    }
  }
  if (isOn) writer.toggle(data.length);
  return encodeRle(writer.finish(), { width, height });
}
