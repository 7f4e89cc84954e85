// Checks the ten keypoint figures against pycocotools' on seeded random labels and results.
// Usage: pnpm build && node tools/checks/keypoints.mjs [PYTHON_WITH_PYCOCOTOOLS] [CASES]
import { execFileSync } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { loadDataset, readDetections, scoreDetections } from '../../packages/train/dist/index.js';
import { check } from '../parts/check.mjs';
import { scratchFolder } from '../parts/scratch.mjs';

const [python = 'python3', cases = '100'] = process.argv.slice(2);
const folder = scratchFolder('keypoints');
execFileSync(python, ['-B', 'tools/checks/keypoints.py', folder, cases], { stdio: 'inherit' });

const largest = {};
for (let seed = 0; seed < Number(cases); seed++) {
  const file = (name) => join(folder, String(seed), name);
  const dataset = await loadDataset(file('person_keypoints_val.json'), { crowds: 'regions' });
  const detections = await readDetections(file('results.json'), dataset, dataset.splits.val);
  const { keypoints } = scoreDetections(dataset.splits.val, detections, { classes: dataset.classes });
  for (const [name, value] of Object.entries(JSON.parse(await readFile(file('expected.json'), 'utf8'))))
    largest[name] = Math.max(largest[name] ?? 0, Math.abs((keypoints[name] ?? -1) - (value ?? -1)));
}
for (const [name, difference] of Object.entries(largest))
  check(`the largest difference of ${name} in ${cases} cases`, difference, 0, 1e-6);
