import sharp, { type Sharp } from 'sharp';
import { expect, test } from 'vitest';
import { loadImage } from './load.ts';

/** The interpretations that libvips can convert to. sharp stores the first group as colours that TIFF knows. */
const faithful = ['b-w', 'grey16', 'srgb', 'rgb16', 'scrgb', 'cmyk', 'lab', 'labs'];
const spaces = [...faithful, 'labq', 'xyz', 'yxy', 'cmc', 'lch', 'hsv', 'oklab', 'oklch'];
const depths = [
  Uint8Array,
  Int8Array,
  Uint16Array,
  Int16Array,
  Uint32Array,
  Int32Array,
  Float32Array,
  Float64Array,
];
const encoders: Record<string, (image: Sharp) => Sharp> = {
  tiff: (image) => image.tiff({ compression: 'none' }),
  'tiled tiff': (image) => image.tiff({ compression: 'deflate', tile: true, tileWidth: 16, tileHeight: 16 }),
  'jpeg in tiff': (image) => image.tiff(),
  ...Object.fromEntries(
    [1, 2, 4].map((bitdepth) => [
      `${bitdepth}-bit tiff`,
      (image) => image.tiff({ compression: 'lzw', bitdepth }),
    ]),
  ),
  png: (image) => image.png(),
  'palette png': (image) => image.png({ palette: true, effort: 1 }),
  jpeg: (image) => image.jpeg(),
  webp: (image) => image.webp({ effort: 0 }),
  gif: (image) => image.gif({ effort: 1 }),
  avif: (image) => image.avif({ effort: 0 }),
};
const side = 8;

/** Dark on the left and bright on the right, and opaque. */
function halves(Values, channels) {
  const top =
    Values === Int8Array ? 127 : Values === Uint8Array ? 255 : Values === Int16Array ? 32_767 : 65_535;
  const data = Values.from({ length: side * side * channels }, (_, at) => {
    if (channels % 2 === 0 && at % channels === channels - 1) return top;
    return Math.round(top * (Math.floor(at / channels) % side < side / 2 ? 0.1 : 0.9));
  });
  return sharp(data, { raw: { width: side, height: side, channels } });
}

test.each(spaces)(
  '%s, in every depth, band count and format, gives a picture within a second',
  async (space) => {
    const seen = new Set<string>();
    for (const Values of depths) {
      for (const channels of [1, 2, 3, 4]) {
        for (const [format, encode] of Object.entries(encoders)) {
          // Only a TIFF can store more than 16 bits.
          if (format !== 'tiff' && Values !== Uint8Array && (format !== 'png' || Values !== Uint16Array))
            continue;
          const bytes = await encode(halves(Values, channels).toColourspace(space))
            .toBuffer()
            .catch(() => undefined);
          // sharp cannot write some of them, and writes the same file for others.
          if (!bytes || seen.has(bytes.toString('latin1'))) continue;
          seen.add(bytes.toString('latin1'));
          const name = `${format} from ${channels} bands of ${Values.name}`;
          for (const needed of [undefined, () => ({ width: 1, height: 1 })]) {
            const start = performance.now();
            const outcome = await loadImage(bytes, { needed });
            expect(performance.now() - start, name).toBeLessThan(1000);
            const { data, width, height } = outcome.pixels;
            expect([width, height, data.length], name).toEqual(
              needed ? [2, 2, 12] : [side, side, 3 * side * side],
            );
            const isSound = faithful.includes(space) && (Values === Uint8Array || Values === Uint16Array);
            if (isSound) expect(data[3 * width - 2] - data[1], name).toBeGreaterThan(60);
          }
        }
      }
    }
    expect(seen.size).toBeGreaterThan(15);
  },
);
