import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { associate } from './associate.ts';
import { BoxFilter } from './kalman-filter.ts';
import { Tracker } from './tracker.ts';

const reference = JSON.parse(readFileSync(new URL('fixtures/supervision.json', import.meta.url), 'utf8'));
const boxOf = ([x1, y1, x2, y2]) => ({ x1, y1, x2, y2 });
const square = (x, y = 0, score = 0.9, classId = 0) => ({
  classId,
  score,
  box: boxOf([x, y, x + 40, y + 40]),
});
const ids = (tracked) => tracked.map(({ trackId }) => trackId);
const near = (values) => values.map((value) => expect.closeTo(value, 6));

describe("equals supervision's", () => {
  test('Kalman filter', () => {
    const [first, ...steps] = reference.steps;
    const filter = new BoxFilter(boxOf(first.measured));
    for (const { measured, filtered } of steps) {
      filter.predict(1);
      if (measured) filter.correct(boxOf(measured));
      expect(Object.values(filter.box)).toEqual(near(filtered));
    }
  });

  test('ids in a crowd', () => {
    const tracker = new Tracker({ threshold: reference.threshold });
    const found = reference.frames.map((rows) =>
      ids(tracker.update(rows.map((row) => ({ classId: 0, score: row[4], box: boxOf(row) })))),
    );
    expect(found).toEqual(reference.frames.map((rows) => rows.map((row) => row[5]).filter(Boolean)));
    const weak = reference.frames.flat().filter((row) => row[5] && row[4] < reference.threshold);
    expect(weak.length).toBeGreaterThan(20);
  });
});

test('one prediction over several steps equals the steps', () => {
  const holds = (steps) => {
    const [once, inTurn] = [0, 1].map(() => new BoxFilter(square(0).box));
    for (const x of [3, 20, 31]) {
      once.predict(steps);
      for (let step = 0; step < steps; step++) inTurn.predict(1);
      for (const filter of [once, inTurn]) filter.correct(square(x, -x).box);
    }
    expect(Object.values(once.box)).toEqual(near(Object.values(inTurn.box)));
  };
  fc.assert(fc.property(fc.integer({ min: 1, max: 60 }), holds), { seed: 1 });
});

test('the assignment is the best of all', () => {
  const side = fc.array(fc.tuple(fc.nat(120), fc.nat(1)), { maxLength: 6 });
  const holds = (...sides) => {
    const [rows, columns] = sides.map((own) => own.map(([x, classId]) => square(x, 0, 1, classId)));
    const gain = (a, b) => {
      const distance = Math.abs(a.box.x1 - b.box.x1);
      return a.classId === b.classId ? (40 - distance) / (40 + distance) - 0.2 : -1;
    };
    const best = ([row, ...rest], free) =>
      row
        ? Math.max(
            best(rest, free),
            ...free.map((own, at) => gain(row, own) + best(rest, free.toSpliced(at, 1))),
          )
        : 0;
    const pairs = associate(rows, columns, 0.2);
    expect(new Set(pairs.flat()).size).toBe(2 * pairs.length);
    expect(pairs.reduce((sum, pair) => sum + gain(...pair), 0)).toBeCloseTo(best(rows, columns), 9);
  };
  fc.assert(fc.property(side, side, holds), { seed: 1, numRuns: 300 });
});

test.each([5, 30, 120])('ids survive a crossing and a 10-frame gap at %i frames a second', (rate) => {
  const tracker = new Tracker();
  for (let frame = 0; frame < 60; frame++) {
    const objects = [square(4 * frame), square(160 - 4 * frame), square(5 * frame, 100)];
    // The first hides the second as they cross, and the third moves more than its width unseen.
    const shown = [true, Math.abs(frame - 20) > 2, frame < 30 || frame >= 40];
    const found = tracker.update(
      objects.filter((_, at) => shown[at]),
      { time: frame / rate },
    );
    expect(ids(found)).toEqual([1, 2, 3].filter((_, at) => shown[at]));
  }
});

test('follows an object over skipped frames when it is told the time, and over a change of resolution', () => {
  const frames = [0, 1, 2, 3, 4, 5, 15, 16, 30];
  const follow = (facts, zoom = () => 1) => {
    const tracker = new Tracker();
    return frames.flatMap((frame) => {
      const box = boxOf(Object.values(square(8 * frame).box).map((edge) => edge * zoom(frame)));
      return ids(tracker.update([{ ...square(0), box }], facts(frame)));
    });
  };
  expect(new Set(follow(() => ({}))).size).toBeGreaterThan(1);
  const zoom = (frame) => (frame > 3 ? 3 : 1);
  const facts = (frame) => ({ time: frame / 30, width: 640 * zoom(frame), height: 480 * zoom(frame) });
  expect(follow(facts, zoom)).toEqual(frames.map(() => 1));
});

test('a weak box continues a track, and neither starts nor revives one; classes never mix', () => {
  const tracker = new Tracker();
  expect(ids(tracker.update([square(0), square(100, 0, 0.3)]))).toEqual([1]);
  expect(ids(tracker.update([square(2, 0, 0.3)]))).toEqual([1]);
  expect(ids(tracker.update([square(4, 0, 0.9, 1)]))).toEqual([2]);
  expect(ids(tracker.update([square(6, 0, 0.3)]))).toEqual([]);
  expect(ids(tracker.update([square(8)]))).toEqual([1]);
});

test('at any threshold, each detection above it gets an id of its own, and a steady one keeps it', () => {
  const edge = fc.nat(100);
  const detection = fc.record({
    classId: fc.nat(1),
    score: fc.double({ min: 0, max: 1, noNaN: true }),
    box: fc.record({ x1: edge, y1: edge, x2: edge, y2: edge }),
  });
  const holds = (threshold, frames) => {
    const tracker = new Tracker({ threshold });
    for (const detections of frames) {
      const steady = square(500, 0, threshold + 0.001);
      const found = tracker.update([steady, ...detections]);
      const isHigh = ({ score }) => score > threshold;
      expect(found.filter(isHigh)).toMatchObject([{ ...steady, trackId: 1 }, ...detections.filter(isHigh)]);
      expect(new Set(ids(found)).size).toBe(found.length);
    }
  };
  fc.assert(
    fc.property(fc.double({ min: 0, max: 0.99, noNaN: true }), fc.array(fc.array(detection)), holds),
    { seed: 1 },
  );
});

test('remembers only the last second of a long stream, even if its clock stands still', () => {
  const tracker = new Tracker();
  let last;
  for (let frame = 0; frame < 5000; frame++) last = tracker.update([square(100 * (frame >> 1))], { time: 0 });
  expect(ids(last)).toEqual([2500]);
  expect(tracker.size).toBe(16);
});

test('names a bad detection', () => {
  expect(() => new Tracker().update([square(Number.NaN)])).toThrow('detections[0].box.x1');
});
