import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeFolder } from '../data/fixtures/scratch-dataset.ts';
import { scoreDetections } from '../metrics/score.ts';
import { analyse } from './analyse.ts';
import { guess, label, sampleOf } from './fixtures/cases.ts';
import { writeReport } from './page.ts';

test('swapped points are measured and drawn, though every box is right', async () => {
  const points = (...xs: number[]) =>
    ['<left>', 'right'].map((name, at) => ({ name, x: xs[at], y: 5, visibility: 2, score: 1 }));
  const samples = [0, 1, 2].map((id) => sampleOf([{ ...label(0, 0), keypoints: points(2, 8) }], id));
  const detections = [points(2, 8), points(8, 2), points(3, 8)].map((keypoints) => [
    { ...guess(0, 0, 0.9), keypoints },
  ]);
  const analysis = analyse(samples, detections, ['cat']);
  expect(analysis.worst).toEqual([]);
  expect(analysis.keypoints.points).toEqual([
    { name: '<left>', labelled: 3, median: 1, ninthDecile: 6, confused: 1 },
    { name: 'right', labelled: 3, median: 0, ninthDecile: 6, confused: 1 },
  ]);
  expect(analysis.keypoints.worst.map(({ sample }) => sample.id)).toEqual([1, 2]);

  const file = join(await writeFolder({}), 'report.html');
  const metrics = scoreDetections(samples, detections, { classes: ['cat'] });
  await writeReport(file, { title: 'cats', findings: { analysis, metrics } });
  const page = readFileSync(file, 'utf8');
  expect(page).toContain('Keypoint AP');
  expect(page).toContain('right, 6.0 px from its label');
  expect(page).not.toContain('<left>');
});
