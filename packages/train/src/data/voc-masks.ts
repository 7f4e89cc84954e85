// VOC's instance masks: a palette PNG in SegmentationObject, in which a pixel's index is its object's number from 1.
import { deflateSync } from 'node:zlib';
import { type ImageSize, loadImage, type Rle, type Segmentation } from '@det/core';
import { encodeRle, forEachColumnRun, pngChunk, SpanWriter, toSpans } from '@det/core/internal';

export const MASK_FOLDER = 'SegmentationObject';
/** Index 255 marks the band between objects. */
export const MOST_MASKS = 254;

/** The development kit's colours: an index's bits are dealt out to red, green and blue, from their top bits down. */
const palette = Buffer.from(
  Array.from({ length: 256 * 3 }, (_, at) => {
    const bits = Math.floor(at / 3) >> (at % 3);
    return ((bits & 1) << 7) | ((bits & 8) << 3) | ((bits & 64) >> 1);
  }),
);
const indexOfColour = new Map(
  Array.from({ length: 256 }, (_, index) => [palette.readUIntBE(3 * index, 3), index]),
);

/**
 * The PNG of an image's masks, with how many of them lost pixels to an earlier one. sharp would choose a palette
 * of its own, and other programs read the indices.
 */
export function encodeVocMasks(
  outlines: readonly (Segmentation | undefined)[],
  { width, height }: ImageSize,
) {
  // Each row starts with the number of its filter, 0.
  const rows = new Uint8Array((width + 1) * height);
  const covered = new Set<number>();
  for (const [index, outline] of outlines.slice(0, MOST_MASKS).entries()) {
    if (!outline) continue;
    forEachColumnRun(toSpans(outline, { width, height }), height, (x, top, bottom) => {
      for (let at = top * (width + 1) + x + 1; at < bottom * (width + 1); at += width + 1) {
        if (rows[at] === 0) rows[at] = index + 1;
        else covered.add(index);
      }
    });
  }
  // The sides, then 8 bits a pixel and the colour type of a palette.
  const header = Buffer.from([...Array(8).fill(0), 8, 3, 0, 0, 0]);
  header.writeUInt32BE(width, 0);
  header.writeUInt32BE(height, 4);
  const chunks = { IHDR: header, PLTE: palette, IDAT: deflateSync(rows), IEND: Buffer.alloc(0) };
  const signature = Buffer.from('\x89PNG\r\n\x1a\n', 'latin1');
  const png = Buffer.concat([
    signature,
    ...Object.entries(chunks).map(([type, data]) => pngChunk(type, data)),
  ]);
  return { png, covered: covered.size };
}

/** Each object's mask, by its number from 1. */
export async function decodeVocMasks(file: string): Promise<Map<number, Rle>> {
  const { data, width, height } = (await loadImage(file, { ignoreAlpha: true })).pixels;
  const writers = new Map<number, SpanWriter>();
  let [colour, writer]: [number, SpanWriter?] = [0];
  for (let x = 0; x < width; x++) {
    for (let y = 0, at = 3 * x; y < height; y++, at += 3 * width) {
      const next = (data[at] << 16) | (data[at + 1] << 8) | data[at + 2];
      if (next === colour) continue;
      const index = indexOfColour.get(next);
      if (index === undefined) throw new Error("its colours are not VOC's");
      writer?.toggle(x * height + y);
      colour = next;
      writer = index > 0 && index <= MOST_MASKS ? (writers.get(index) ?? new SpanWriter()) : undefined;
      if (writer) writers.set(index, writer);
      writer?.toggle(x * height + y);
    }
  }
  writer?.toggle(width * height);
  return new Map([...writers].map(([index, spans]) => [index, encodeRle(spans.finish(), { width, height })]));
}
