// Trains a small detector from scratch on generated scenes, and fails unless it has learned to find them.
// Usage: node training.mjs DEVICE EPOCHS LEAST_AP50
import { join } from 'node:path';
import { createDetector } from '../../packages/models/dist/index.js';
import { train } from '../../packages/train/dist/index.js';
import { withScenes } from './scenes.mjs';

const [device, epochs, leastAp50] = process.argv.slice(2);
const size = 96;

await withScenes({ train: 256, val: 32, size }, async (data, folder) => {
  const model = await createDetector('faster-rcnn-resnet18-fpn', {
    classes: data.classes,
    size,
    device,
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
    epochs: Number(epochs),
    batch: 8,
    learningRate: 0.002,
    augmentation: { scale: [1, 1] },
  });
  console.log(`AP50 ${best.box.ap50.toFixed(3)} after ${steps} steps in ${seconds.toFixed(0)} s`);
  process.exitCode = best.box.ap50 >= Number(leastAp50) ? 0 : 1;
});
