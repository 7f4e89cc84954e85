import { Random } from '@det/core';
import { expect, test } from 'vitest';
import { detectVideo } from './detect.ts';
import { collect, colourAt, studio } from './fixtures/clips.ts';
import { readVideo } from './read.ts';
import { writeVideo } from './write.ts';

const { clip, path } = studio();
const [width, laneHeight, half, length] = [240, 40, 15, 100];

/** Each lane has one square. These are its x at every tenth frame, and the line is at 120. */
const lanes = [
  { crossings: ['in'], xs: [30, 48, 66, 84, 102, 120, 138, 156, 174, 192, 210] },
  { crossings: ['in'], xs: [60, 90, 120, 120, 120, 120, 120, 120, 150, 180, 200] },
  { crossings: [], xs: [60, 90, 120, 120, 120, 120, 120, 120, 90, 60, 40] },
  { crossings: ['out', 'in'], xs: [200, 170, 140, 110, 80, 100, 120, 120, 120, 150, 180] },
  { crossings: ['out'], xs: [210, 192, 174, 156, 138, 120, 102, 84, 66, 48, 30], hidden: [45, 56] },
  // Below the line's end.
  { crossings: [], xs: [30, 48, 66, 84, 102, 120, 138, 156, 174, 192, 210] },
];
const height = lanes.length * laneHeight;

function film() {
  const random = new Random(1);
  const grey = Buffer.alloc(length * width * height);
  for (let frame = 0; frame < length; frame++) {
    for (const [lane, { xs, hidden: [from, to] = [] }] of lanes.entries()) {
      if (frame >= from && frame < to) continue;
      const [before, after] = xs.slice(Math.floor(frame / 10));
      const jitter = before === after ? 8 * random.next() - 4 : 0;
      const x = Math.round(before + ((after - before) * (frame % 10)) / 10 + jitter);
      for (let y = -half; y < half; y++) {
        const row = (frame * height + (lane + 0.5) * laneHeight + y) * width;
        grey.fill(160, row + x - half, row + x + half);
      }
    }
  }
  return clip(
    'lanes.mp4',
    `-f rawvideo -pix_fmt gray -s ${width}x${height} -r 25 -i - -pix_fmt yuv420p`,
    grey,
  );
}

const findSquares = (frame) =>
  lanes.flatMap((_, lane) => {
    const y = (lane + 0.5) * laneHeight;
    const xs = [...Array(width).keys()].filter((x) => frame.data[3 * (y * width + x)] > 80);
    const box = { x1: xs[0], y1: y - half, x2: xs.at(-1) + 1, y2: y + half };
    return xs.length > 0 ? { label: `lane ${lane}`, classId: 0, score: 0.9, box } : [];
  });

const detector = {
  threshold: 0.5,
  engine: { device: 'cpu' },
  detect: async (frame) => (Array.isArray(frame) ? [] : { detections: findSquares(frame) }),
};

test('in a compressed clip with known crossings the counts are exact, though objects linger on the line', async () => {
  const lines = [{ name: 'gate', from: { x: 120, y: 200 }, to: { x: 120, y: 0 } }];
  const points = [0, 0, height, height].map((y, at) => ({ x: at % 3 ? width : 120, y }));
  const frames = await collect(detectVideo(detector, film(), { lines, zones: [{ name: 'right', points }] }));
  const events = frames.flatMap((frame) => frame.events);
  const directions = (name) =>
    lanes.map((_, lane) =>
      events.flatMap((event) =>
        event.name === name && event.label === `lane ${lane}` ? event.direction : [],
      ),
    );
  expect(directions('gate')).toEqual(lanes.map(({ crossings }) => crossings));
  expect(directions('right')).toEqual([['in'], ['in'], [], ['in', 'out', 'in'], ['in', 'out'], ['in']]);
  expect(frames.at(-1).counts).toMatchObject([
    { name: 'gate', in: 3, out: 2 },
    { name: 'right', in: 6, out: 2 },
  ]);
  // The lane that only lingers does change sides, again and again.
  const sides = frames.map(({ detections: [, , { box }] }) => box.x1 + box.x2 > 240);
  expect(sides.filter((side, at) => at > 0 && side !== sides[at - 1]).length).toBeGreaterThan(10);

  await writeVideo(path('drawn.mp4'), frames.slice(0, 2), { lineWidth: 4, captions: false });
  const [drawn] = await collect(readVideo(path('drawn.mp4')));
  expect(Math.min(...colourAt(drawn, 120, 160))).toBeGreaterThan(200);
});
