import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { beforeAll, describe, expect, test } from 'vitest';
import type { Detector } from '../inference/detector.ts';
import { detectAlone, detectInBatch, loadSeeded, readCase, trainOnce } from './fixtures/parity-case.ts';
import { distance, sketch } from './fixtures/seeded.ts';

// tools/parity/reference.py records the cases. With --live it points this test at larger ones.
const liveFolder = process.env.DET_PARITY_CASES;
const folder = liveFolder ?? fileURLToPath(new URL('fixtures', import.meta.url));
const files = readdirSync(folder).filter((file) => file.endsWith('.safetensors'));
const cases = await Promise.all(
  files.map(async (file) => [file, await readCase(join(folder, file))] as const),
);

/** Pairs each expected detection with the nearest unused one of its class, and gives each pair's errors. */
function matchAsSets(found: number[][], expected: ArrayLike<number>) {
  const unused = new Set(found);
  return found.map((_, row) => {
    const wanted = found[0].map((_, column, { length }) => expected[length * row + column]);
    const gap = (other: number[]) =>
      other[5] === wanted[5]
        ? Math.max(...[0, 1, 2, 3].map((at) => Math.abs(other[at] - wanted[at])))
        : Infinity;
    const nearest = [...unused].reduce((best, other) => (gap(other) < gap(best) ? other : best));
    unused.delete(nearest);
    return {
      box: gap(nearest),
      score: Math.abs(nearest[4] - wanted[4]),
      mask: distance(nearest.slice(6), wanted.slice(6)),
      points: Array.from({ length: (wanted.length - 6) / 2 }, (_, point) =>
        distance(
          ...([nearest, wanted].map((row) => row.slice(6 + 2 * point, 8 + 2 * point)) as [
            number[],
            number[],
          ]),
        ),
      ),
    };
  });
}

describe.each(cases)('against torchvision or transformers: %s', (file, reference) => {
  let detector: Detector;
  beforeAll(async () => {
    detector = await loadSeeded(reference);
  });

  function expectWithin(what: string, errors: [string, number][], tolerance: number) {
    if (liveFolder) {
      const [name, worst] = errors.reduce((a, b) => (b[1] > a[1] ? b : a));
      process.stdout.write(
        `${file}: worst of ${errors.length} ${what}: ${worst.toExponential(1)} (${name})\n`,
      );
    }
    expect
      .soft(
        errors.filter(([, error]) => !(error <= tolerance)),
        what,
      )
      .toEqual([]);
  }

  test.each([
    ['alone', detectAlone],
    ['batch', detectInBatch],
  ])('gives the same detections: %s', async (mode, detect) => {
    const pairs = (await detect(detector, reference)).flatMap((found, image) => {
      const {
        data: rows,
        shape: [, columns],
      } = reference.tensors.get(`${mode}.${image}`);
      // torchvision also reports boxes that clipping has left empty. The network does too, but `detect` drops them.
      const isEmpty = (start) => rows[start] === rows[start + 2] || rows[start + 1] === rows[start + 3];
      const expected = rows.filter((_, at) => mode === 'batch' || !isEmpty(at - (at % columns)));
      expect(found.length).toBeGreaterThanOrEqual(20);
      // Saturated scores, or a single class, would hide faults.
      expect(found[19][4]).toBeLessThan(0.99);
      expect(new Set(found.map((row) => row[5])).size).toBeGreaterThan(1);
      expect(found).toHaveLength(expected.length / columns);
      return matchAsSets(found, expected);
    });
    expectWithin(
      'boxes',
      pairs.map(({ box }, row) => [`${mode} ${row}`, box]),
      0.01,
    );
    expectWithin(
      'scores',
      pairs.map(({ score }, row) => [`${mode} ${row}`, score]),
      1e-4,
    );
    if (detector.keypoints) {
      // torchvision tries every pixel, and det those near the best eight cells. A seeded heat map has many peaks.
      const gaps = pairs.flatMap(({ points }) => points);
      const share = gaps.filter((gap) => !(gap <= 0.01)).length / gaps.length;
      expectWithin('the share of points at another peak', [[mode, share]], 0.02);
    }
    if (!detector.network.learnsFrom?.includes('masks')) return;
    // Pasted masks may differ in a pixel or two whose probability is 0.5 but for rounding.
    const [what, errorOf, tolerance] =
      mode === 'alone'
        ? ['masks, in pixels', (gap) => gap ** 2, 4]
        : ['masks, as the root mean square', (gap) => gap / 28, 1e-4];
    expectWithin(
      what,
      pairs.map(({ mask }, row) => [`${mode} ${row}`, errorOf(mask)]),
      tolerance,
    );
  });

  if (!reference.training) return;
  test('gives the same losses, gradients and running statistics', async () => {
    const found = await trainOnce(detector, reference);
    expect(new Set(found.keys())).toEqual(new Set(Object.keys({ ...reference.losses, ...reference.norms })));
    expectWithin(
      'losses',
      Object.entries(reference.losses).map(([name, loss]) => [
        name,
        distance(found.get(name) ?? [], [loss]) / loss,
      ]),
      1e-3,
    );
    expectWithin(
      'tensors',
      Object.entries(reference.norms).map(([name, norm]) => {
        const [values, expected] = [found.get(name) ?? [], reference.tensors.get(name)?.data ?? []];
        const error = distance(reference.whole ? values : sketch(values, expected.length), expected);
        // A level that no sample falls on has a gradient of exactly zero.
        return [name, error === 0 ? 0 : error / norm];
      }),
      1e-3,
    );
  });
});
