// Scores trained detectors at the default precision and in float32, which must agree within 0.3 points of AP.
// Usage: pnpm build && node tools/checks/precision.mjs DATASET CHECKPOINT…
import { loadDetector } from '../../packages/models/dist/index.js';
import { evaluate, loadDataset } from '../../packages/train/dist/index.js';
import { check } from '../parts/check.mjs';

const [dataset, ...checkpoints] = process.argv.slice(2);
if (checkpoints.length === 0) throw new Error('usage: node tools/checks/precision.mjs DATASET CHECKPOINT…');
const data = await loadDataset(dataset);
for (const checkpoint of checkpoints) {
  const apAt = async (precision) =>
    (await evaluate(await loadDetector(checkpoint, { precision }), data)).box.ap;
  const [auto, f32] = [await apAt('auto'), await apAt('f32')];
  check(
    `${checkpoint}: AP ${auto.toFixed(4)}, and ${f32.toFixed(4)} in f32`,
    Math.abs(auto - f32) <= 0.003,
    true,
  );
}
