import { expect, test } from 'vitest';
import { colourAt, quadrants } from '../video/fixtures/clips.ts';
import { TrackPainter } from './track-painter.ts';

const black = () => ({ width: 200, height: 100, data: new Uint8Array(3 * 200 * 100) });
const at = (x, y, trackId) => ({
  label: 'cat',
  classId: 0,
  trackId,
  box: { x1: x - 10, y1: y - 10, x2: x + 10, y2: y + 10 },
});

/** The last frame of two objects that move right by 100 pixels a second. */
async function lastFrame(style) {
  const painter = new TrackPainter({ captions: false, lineWidth: 4, ...style });
  let frame = black();
  for (let x = 20; x <= 180; x += 10) {
    frame = black();
    await painter.paint(frame, x / 100, [at(x, 25, 1), at(x, 75, 2)]);
  }
  return (x) => [25, 75].map((y) => Buffer.from(colourAt(frame, x, y)).toString('hex'));
}

test("each track has its own colour, and a trail of the last second's places", async () => {
  const [usual, plain] = [await lastFrame({}), await lastFrame({ colourBy: 'class', trailSeconds: 0 })];
  const none = ['000000', '000000'];
  expect([60, 140, 190].map(usual)).toEqual([none, ['ff6b6b', '38bdf8'], ['ff6b6b', '38bdf8']]);
  expect([140, 180, 190].map(plain)).toEqual([none, none, ['ff6b6b', 'ff6b6b']]);
});

test('a track that is missed for a moment stays blurred', async () => {
  const painter = new TrackPainter({ blur: true });
  const frames = [0, 1, 2].map(() => quadrants(100, 100));
  await painter.paint(frames[0], 0, [at(50, 50, 1)]);
  await painter.paint(frames[1], 0.4, []);
  await painter.paint(frames[2], 0.6, []);
  const untouched = Buffer.from(quadrants(100, 100).data);
  expect(frames.map(({ data }) => untouched.equals(data))).toEqual([false, false, true]);
  expect(Buffer.compare(frames[0].data, frames[1].data)).toBe(0);
});
