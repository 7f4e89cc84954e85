// Trains a small detector from scratch on generated scenes, and fails unless it has learned to find them.
// Usage: node training.mjs [--tiny]. A tiny run takes two steps, and need not learn.
import { join } from 'node:path';
import { createDetector } from '../../packages/models/dist/index.js';
import { train } from '../../packages/train/dist/index.js';
import { withScenes } from './scenes.mjs';

const { scenes, epochs, leastAp50 } = process.argv.includes('--tiny')
  ? { scenes: { train: 16, val: 2 }, epochs: 1, leastAp50: 0 }
  : { scenes: { train: 256, val: 32 }, epochs: 30, leastAp50: 0.5 };
const size = 96;

await withScenes({ ...scenes, size }, async (data, folder) => {
  const model = await createDetector('faster-rcnn-resnet18-fpn', {
    classes: data.classes,
    size,
    device: 'cuda',
    weights: 'none',
    config: {
      stemChannels: 16,
      channels: 32,
      headWidth: 128,
      proposals: 50,
      trainingProposals: 100,
      sampledRegions: 32,
    },
  });
  const { best, steps, seconds } = await train(model, data, {
    out: join(folder, 'run'),
    epochs,
    batch: 8,
    learningRate: 0.002,
    augmentation: { scale: [1, 1] },
  });
  const passed = best.box.ap50 >= leastAp50;
  console.log(
    `${passed ? '' : 'WRONG: '}AP50 ${best.box.ap50.toFixed(3)} after ${steps} steps in ${seconds.toFixed(0)} s`,
  );
  process.exitCode = passed ? 0 : 1;
});
