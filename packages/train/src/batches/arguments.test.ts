// Compares with OpenCV's warpAffine. tools/fixtures/warps.py writes the fixture.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { chain, translation } from '../geometry/transform.ts';
import { variedArguments } from './arguments.ts';
import { render } from './fixtures/painted.ts';

const { side, source, warps } = JSON.parse(
  readFileSync(new URL('fixtures/warps.json', import.meta.url), 'utf8'),
);
const decode = (text) => Buffer.from(text, 'base64');

test.each(warps)('$name moves pixels as OpenCV does', async ({ matrix, pixels, cover }) => {
  const canvas = { width: side, height: side };
  const piece = {
    sample: source,
    pixels: { ...source, data: decode(source.data) },
    transform: chain(translation(-0.5, -0.5), matrix, translation(0.5, 0.5)),
    cell: { x1: 0, y1: 0, x2: side, y2: side },
    weight: 1,
    colour: [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0],
  };
  const ours = await render({ canvas, inputs: variedArguments([{ ...canvas, pieces: [piece] }], 1) });
  // OpenCV fades the source's last half pixel into the border, where we end it sharply.
  const covers = decode(cover);
  const errors = [...decode(pixels)].flatMap((value, at) =>
    covers[Math.floor(at / 3)] % 255 === 0 ? Math.abs(value - ours[at]) : [],
  );
  expect(errors.length).toBeGreaterThan(0.85 * ours.length);
  // It rounds values to whole numbers and positions to 1/32 of a pixel, in which this image changes by up to 100.
  expect(Math.max(...errors)).toBeLessThan(0.5 + 100 / 64);
});
