// Trains a detector of your own design, and loads it again.
// After `pnpm build`: node examples/dist/compose-detector/main.js
import { rm } from 'node:fs/promises';
import { createDetector, loadDetector } from '@det/models';
import { evaluate, generateScenes, loadDataset, train } from '@det/train';
import { smallDetector } from './small-detector.ts';

const out = 'runs/compose-detector';
const scenes = `${out}/scenes`;
await rm(out, { recursive: true, force: true });
await generateScenes(scenes, { size: 64, train: 800 });
const data = await loadDataset(scenes);

const model = await createDetector(smallDetector, { classes: data.classes, size: 64, weights: 'none' });
const { checkpoint } = await train(model, data, {
  out,
  epochs: 4,
  batch: 8,
  learningRate: 0.005,
  augmentation: { scale: [1, 1] },
});

// A checkpoint holds no code, so it needs the architecture that built it.
const loaded = await loadDetector(checkpoint, { architecture: smallDetector });
const { box } = await evaluate(loaded, data, { split: 'test' });
console.log(`AP50 on unseen scenes: ${box.ap50?.toFixed(3)}`);
