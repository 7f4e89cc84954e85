import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Counter } from './counter.ts';
import { Tracker } from './tracker.ts';

const at = (x, y, trackId = 1, label = 'cat') => ({
  trackId,
  label,
  box: { x1: x - 20, y1: y - 20, x2: x + 20, y2: y + 20 },
});
const corners = (...values) => values.flatMap((x, index) => (index % 2 ? [] : { x, y: values[index + 1] }));
const door = { name: 'door', from: { x: 100, y: 100 }, to: { x: 300, y: 100 } };
const room = { name: 'room', points: corners(100, 100, 300, 100, 300, 300, 100, 300) };

/** The directions of one object's events, as it visits x, y, x, y and so on. */
function directions(options, ...path) {
  const counter = new Counter(options);
  return corners(...path).flatMap(({ x, y }) => counter.update([at(x, y)]).map(({ direction }) => direction));
}

test('a line counts what goes between its ends, however fast, and nothing that goes round or starts on it', () => {
  const lines = [door];
  expect(directions({ lines }, 200, 0, 200, 900, 200, 0)).toEqual(['in', 'out']);
  expect(directions({ lines }, 310, 50, 310, 150, 200, 150, 200, 50)).toEqual(['out']);
  expect(directions({ lines }, 280, 50, 290, 102, 400, 104, 400, 150)).toEqual(['in']);
  expect(directions({ lines }, 200, 97, 200, 150)).toEqual([]);
  expect(directions({ lines }, 200, 50, 200, 95)).toEqual([]);
  expect(directions({ lines, anchor: 'bottom' }, 200, 50, 200, 95)).toEqual(['in']);
});

test('at any angle, lingering on a line adds nothing to the changes of side', () => {
  const stay = fc.record({ side: fc.constantFrom(-1, 1), jitter: fc.array(fc.integer({ min: -7, max: 7 })) });
  const property = fc.property(fc.nat(359), fc.array(stay, { minLength: 1 }), (degrees, stays) => {
    const [cos, sin] = [Math.cos, Math.sin].map((part) => part((degrees * Math.PI) / 180));
    const turned = (x, y) => ({ x: 500 + x * cos - y * sin, y: 500 + x * sin + y * cos });
    const path = stays.flatMap(({ side, jitter }) =>
      [...jitter, 30 * side].flatMap((y) => Object.values(turned(3 * y, y))),
    );
    const changes = stays.filter(({ side }, index) => index > 0 && side !== stays[index - 1].side);
    expect(directions({ lines: [{ from: turned(-200, 0), to: turned(200, 0) }] }, ...path)).toEqual(
      changes.map(({ side }) => (side > 0 ? 'in' : 'out')),
    );
  });
  fc.assert(property, { seed: 1 });
});

test('a zone may be concave or narrower than an object, and ignores jitter and one-frame detections', () => {
  const zones = [room];
  const lingering = [95, 105, 96, 104].flatMap((x) => [x, 200]);
  expect(directions({ zones }, 0, 200, 50, 200, ...lingering, 50, 200)).toEqual([]);
  expect(directions({ zones }, 0, 200, 50, 200, 150, 200, ...lingering, 50, 200)).toEqual(['in', 'out']);
  expect(directions({ zones }, 200, 200)).toEqual([]);
  const strip = { points: corners(100, 0, 108, 0, 108, 400, 100, 400) };
  expect(directions({ zones: [strip] }, 80, 200, 92, 200, 104, 200, 120, 200)).toEqual(['in', 'out']);
  const bent = { points: corners(0, 0, 300, 0, 300, 100, 100, 100, 100, 300, 0, 300) };
  expect(directions({ zones: [bent] }, 50, 250, 50, 200, 200, 200, 200, 50)).toEqual(['in', 'out', 'in']);
});

test('a hidden object stays in its zone until it is lost, and totals follow classes and the resolution', () => {
  const counter = new Counter({ zones: [room], lostSeconds: 2, lostFrames: 0 });
  const size = { width: 400, height: 400 };
  const both = [at(200, 200), at(150, 150, 2, '__proto__')];
  for (const time of [0, 1]) counter.update(both, { time, ...size });
  expect(counter.update([], { time: 2, ...size })).toEqual([]);
  expect(counter.update(both, { time: 3, ...size })).toEqual([]);
  expect(counter.update([at(75, 75, 2, '__proto__')], { time: 6, width: 200, height: 200 })).toEqual([
    {
      kind: 'zone',
      name: 'room',
      direction: 'out',
      trackId: 1,
      label: 'cat',
      time: 6,
      seconds: 2,
      lost: true,
    },
  ]);
  const [{ classes, points, ...total }] = counter.counts;
  expect(total).toEqual({ kind: 'zone', name: 'room', in: 2, out: 1 });
  expect(JSON.stringify(classes)).toBe('{"cat":{"in":1,"out":1},"__proto__":{"in":1,"out":0}}');
  expect(points).toEqual(corners(50, 50, 150, 50, 150, 150, 50, 150));
});

test('with an agnostic tracker, an object whose class flickers is counted once, under its usual label', () => {
  const tracker = new Tracker({ agnostic: true });
  const counter = new Counter({ lines: [door] });
  for (let frame = 0; frame < 20; frame++) {
    const classId = frame % 3 === 0 ? 1 : 0;
    const found = { ...at(200, 50 + 5 * frame), label: ['car', 'truck'][classId], classId, score: 0.9 };
    counter.update(tracker.update([found]));
  }
  expect(counter.counts[0].classes).toEqual({ car: { in: 1, out: 0 } });
});

test.each([
  [{ lines: [{ from: { x: 0.5, y: 0 }, to: { x: 0.5, y: 1 } }] }, /ends in pixels/],
  [{ zones: [{ points: corners(0, 0, 1, 0, 1, 1, 0, 1) }] }, /corners in pixels/],
  [{ zones: [{ points: corners(0, 0, 90, 0, 0, 90, 80, 90) }] }, /edges do not cross/],
  [{ zones: [{ points: [] }] }, /length of at least 3/],
  [{ lines: [door, door] }, /named 'door'/],
  [{ lines: [door] }, /line 'door' lies outside the frame of 96×64/],
])('refuses %j', (options, cause) => {
  expect(() => new Counter(options).update([], { width: 96, height: 64 })).toThrow(cause);
});

test('refuses detections that are not tracked', () => {
  const { trackId, ...untracked } = at(0, 0);
  expect(() => new Counter({ lines: [door] }).update([untracked])).toThrow('detections[0].trackId');
});

test("tracking and counting use nothing of Node's, so that a browser can run them", () => {
  const names = readdirSync(import.meta.dirname).filter((name) => /(?<!\.test)\.ts$/.test(name));
  expect(names).toContain('counter.ts');
  for (const name of names)
    expect(readFileSync(new URL(name, import.meta.url), 'utf8')).not.toMatch(
      /'node:|@det\/core\/internal|\b(Buffer|process)\./,
    );
});
