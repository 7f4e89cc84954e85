import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isRequired, matchCoco } from './coco-matching.ts';
import { rankDetections } from './ranking.ts';

const thresholds = [0.7, 0.3, 0.5, 0.9];
const range = [0, 10] as const;
const box = { x1: 0, y1: 0, x2: 1, y2: 1 };

test('matching all thresholds at once equals greedy matching at each', () => {
  const object = fc.record({ crowd: fc.boolean(), area: fc.constantFrom(5, 5, 20) });
  const overlapsOfOne = fc.array(fc.constantFrom(0, 0.3, 0.5, 0.6, 0.7, 1), { minLength: 5, maxLength: 5 });
  const property = fc.property(
    fc.array(object, { maxLength: 5 }),
    fc.array(overlapsOfOne, { maxLength: 8 }),
    (kinds, overlaps) => {
      const objects = kinds.map((kind) => ({ ...kind, classId: 0, box, difficult: false }));
      const found = overlaps.map((_, at) => ({ classId: 0, score: -at }));
      const ranking = rankDetections([{ id: 0, file: '', width: 1, height: 1, objects }], [found], 1, 100);
      const geometry = {
        detectionAreas: new Float64Array(found.length),
        overlap: (detection: number, at: number) => overlaps[detection][at],
      };
      const [{ hits, ignored }] = matchCoco(ranking, geometry, thresholds, [range]);
      const isWanted = (at: number): number => Number(isRequired(objects[at], range));
      thresholds.forEach((threshold, bit) => {
        const taken = new Set<number>();
        const expected = overlaps.map((own) => {
          const [best] = [...objects.keys()]
            .filter((at) => own[at] >= threshold && !taken.has(at))
            .sort((a, b) => isWanted(b) - isWanted(a) || own[b] - own[a] || b - a);
          if (best === undefined) return [0, 0];
          if (!objects[best].crowd) taken.add(best);
          return [isWanted(best), 1 - isWanted(best)];
        });
        expect(found.map((_, at) => [(hits[at] >> bit) & 1, (ignored[at] >> bit) & 1])).toEqual(expected);
      });
    },
  );
  fc.assert(property, { seed: 1, numRuns: 300 });
});
