import { compile, evaluateTensors, gather, IGNORED, iouOf, NOTHING, Random, tensor } from '@det/core';
import { expect, test } from 'vitest';
import { createDetector } from '../../import/create.ts';
import { voteBoxes } from '../../parts/voting.ts';
import { assignNearby } from './assignment.ts';

const strides = [8, 16, 32];
const side = 128;
const squares = strides.flatMap((stride) =>
  Array.from({ length: (side / stride) ** 2 }, (_, at) => {
    const [x1, y1] = [(at % (side / stride)) * stride, Math.floor(at / (side / stride)) * stride];
    return { x1, y1, x2: x1 + stride, y2: y1 + stride, stride };
  }),
);
const corners = (boxes) => boxes.flatMap(({ x1, y1, x2, y2 }) => [x1, y1, x2, y2]);
const best = (list, count, key) => list.toSorted((a, b) => b[key] - a[key]).slice(0, count);

/** One object and one location at a time. */
function assignPlainly(objects, guesses, logits) {
  const claims = objects.flatMap(({ box, label }, object) => {
    if (label < 0) return [];
    const [width, height] = [box.x2 - box.x1, box.y2 - box.y1];
    const inside = squares.flatMap((square, location) => {
      const x = (square.x1 + square.x2 - box.x1 - box.x2) / Math.max(width, 16);
      const y = (square.y1 + square.y2 - box.y1 - box.y2) / Math.max(height, 16);
      const level = Math.log(Math.min(Math.max(Math.sqrt(width * height) / 4, 8), 32) / square.stride);
      const prior = -(x ** 2 + y ** 2 + level ** 2);
      const quality = iouOf(guesses[location], box);
      const score = 1 / (1 + Math.exp(-logits[2 * location + label]));
      const alignment = Math.sqrt(score * Math.exp(prior)) * (quality + 0.02) ** 4;
      return Math.max(Math.abs(x), Math.abs(y)) < 1 ? { object, location, prior, quality, alignment } : [];
    });
    return best(best(inside, 20, 'prior'), 8, 'alignment');
  });
  const rivalsOf = ({ location }) => claims.filter((other) => other.location === location);
  return claims.filter((claim) => best(rivalsOf(claim), 1, 'quality')[0] === claim);
}

test.each([0, 1, 2, 3, 4])('the assignment equals a plain loop, with seed %i', async (seed) => {
  const random = new Random(seed);
  const around = (x, y, least, most) => {
    const [across, down] = [0, 1].map(() => least * (most / least) ** random.next());
    return { x1: x - across, y1: y - down, x2: x + across, y2: y + down };
  };
  const objects = [0, 1, NOTHING, 0, 1, IGNORED, 0, 1, 1, 0].map((label) => ({
    label,
    box: around(random.between(30, 98), random.between(30, 98), 1, 60),
  }));
  const guesses = squares.map(({ x1, y1, stride }) =>
    around(x1 + stride / 2, y1 + stride / 2, stride, 3 * stride),
  );
  const logits = squares.flatMap(() => [random.between(-5, 1), random.between(-5, 1)]);
  const found = assignNearby(
    {
      logits: tensor(logits, [1, squares.length, 2]),
      squares: tensor(corners(squares), [1, squares.length, 4]),
    },
    (locations) => gather(tensor(corners(guesses), [1, squares.length, 4]), locations),
    {
      boxes: tensor(corners(objects.map(({ box }) => box)), [1, objects.length, 4]),
      labels: tensor(
        Int32Array.from(objects, ({ label }) => label),
        [1, objects.length],
      ),
    },
    strides,
  );
  const [locations, owners, quality] = await evaluateTensors([found.locations, found.objects, found.quality]);
  const rows = [...locations].map((location, at) => [location, owners[at], quality[at]]);
  const expected = assignPlainly(objects, guesses, logits);
  expect(expected.length).toBeGreaterThan(20);
  expect(rows.filter(([location]) => location >= 0)).toEqual(
    expected.map((claim) => [claim.location, claim.object, expect.closeTo(claim.quality, 4)]),
  );
  expect(new Set(rows.filter(([location]) => location < 0).map(String))).toEqual(new Set(['-1,-1,0']));
});

test('only near, well-scored boxes of its own class move a detection', async () => {
  const lists = (rows) => ({
    boxes: tensor(
      rows.flatMap((row) => row.slice(0, 4)),
      [1, rows.length, 4],
    ),
    scores: tensor(
      rows.map((row) => row[4]),
      [1, rows.length],
    ),
    classes: tensor(
      Int32Array.from(rows, (row) => row[5]),
      [1, rows.length],
    ),
  });
  const kept = [
    [0, 0, 10, 10, 1, 0],
    [5, 5, 5, 9, 0.9, 1],
  ];
  const others = [
    [0, 0, 10, 8, 0.8, 0],
    [0, 0, 10, 9, 0.3, 0],
    [0, 0, 10, 4, 0.9, 0],
    [0, 0, 10, 9, 0.9, 1],
  ];
  const [data] = await evaluateTensors([voteBoxes(lists(kept), lists([...kept, ...others]))]);
  const [own, near] = [0.55 * 0.6, 0.35 * 0.4];
  const bottom = (10 * own + 8 * near) / (own + near);
  expect([...data]).toEqual([0, 0, 10, bottom, 5, 5, 5, 9].map((value) => expect.closeTo(value, 4)));
});

test("a detection's box does not depend on the threshold", async () => {
  const options = {
    classes: ['a', 'b'],
    size: 64,
    weights: 'none',
    config: { stemChannels: 4, channels: 8 },
  };
  const model = await createDetector('gfl-resnet18-lite', options);
  const random = new Random('pixels');
  const image = { width: 64, height: 64, data: new Uint8Array(64 * 64 * 3).map(() => 255 * random.next()) };
  const { detections } = await model.detect(image, { threshold: 0 });
  const { score } = detections[10];
  const higher = await model.detect(image, { threshold: score });
  expect(higher.detections).toEqual(detections.filter((found) => found.score > score));
  expect(higher.detections.length).toBeGreaterThan(5);
});

test('the memory of voting does not grow with the square of the detections', () => {
  const vote = compile((rows) => ({ boxes: voteBoxes(rows, rows) }));
  const bytesFor = (count) =>
    vote.program({
      boxes: { shape: [1, count, 4], data: new Float32Array(4 * count) },
      scores: { shape: [1, count], data: new Float32Array(count) },
      classes: { shape: [1, count], data: new Int32Array(count) },
    }).arenaBytes;
  expect(bytesFor(20_000)).toBeLessThan(1.1 * bytesFor(1000));
});
