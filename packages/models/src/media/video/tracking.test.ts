import sharp from 'sharp';
import { expect, test } from 'vitest';
import { detectVideo } from './detect.ts';
import { collect, studio } from './fixtures/clips.ts';

const { clip } = studio();
const [size, radius, length] = [192, 27, 60];

/** Two circles swap sides, one passing right over the other. A square vanishes for ten frames as it moves. */
const objectsAt = (frame) => [
  { label: 'circle', x: 37 + 2 * frame, y: 42 + frame / 3, colour: '#f00' },
  { label: 'circle', x: 157 - 2 * frame, y: 42 + frame / 3, colour: '#0f0' },
  { label: 'square', x: 37 + 2 * frame, y: 150, colour: frame >= 25 && frame < 35 ? 'none' : '#00f' },
];

function paint(frame) {
  const shapes = objectsAt(frame).map(({ label, x, y, colour }) =>
    label === 'circle'
      ? `<circle cx="${x}" cy="${y}" r="${radius}" fill="${colour}"/>`
      : `<rect x="${x - radius}" y="${y - radius}" width="${2 * radius}" height="${2 * radius}" fill="${colour}"/>`,
  );
  const svg = `<svg width="${size}" height="${size}">${shapes.join('')}</svg>`;
  return sharp(Buffer.from(svg)).flatten({ background: '#000' }).raw().toBuffer();
}

/** Each object has one colour channel to itself, and is found while most of it shows. */
function findByColour({ data }) {
  return ['circle', 'circle', 'square'].flatMap((label, channel) => {
    const places = [...Array(size * size).keys()].filter((at) => data[3 * at + channel] > 127);
    if (places.length < 2.5 * radius ** 2) return [];
    const [xs, ys] = [places.map((at) => at % size), places.map((at) => Math.floor(at / size))];
    const box = {
      x1: Math.min(...xs),
      y1: Math.min(...ys),
      x2: Math.max(...xs) + 1,
      y2: Math.max(...ys) + 1,
    };
    return { label, classId: channel >> 1, score: 0.9, box, channel };
  });
}

const detector = {
  threshold: 0.5,
  engine: { device: 'cpu' },
  detect: async (frame) => (Array.isArray(frame) ? [] : { detections: findByColour(frame) }),
};

test('in a compressed video, ids survive a crossing and a 10-frame gap', async () => {
  const frames = await Promise.all(Array.from({ length }, (_, frame) => paint(frame)));
  const words = `-f rawvideo -pix_fmt rgb24 -s ${size}x${size} -r 25 -i - -pix_fmt yuv420p`;
  const found = await collect(detectVideo(detector, clip('clip.mp4', words, Buffer.concat(frames))));
  const idsOf = (object) =>
    found.map(({ detections }) => detections.find(({ channel }) => channel === object)?.trackId);
  const [behind, front, square] = [0, 1, 2].map(idsOf);
  expect(new Set([behind[0], front[0], square[0], undefined]).size).toBe(4);
  expect(front).toEqual(Array(length).fill(front[0]));
  expect(behind.slice(0, 15)).toEqual(Array(15).fill(behind[0]));
  expect(behind[30]).toBeUndefined();
  expect(behind.slice(45)).toEqual(Array(15).fill(behind[0]));
  expect(square).toEqual([...Array(25).fill(square[0]), ...Array(10), ...Array(25).fill(square[0])]);
});
