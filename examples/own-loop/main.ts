// Trains with a loop of your own, from the parts that `train` is made of.
// After `pnpm build`: node examples/dist/own-loop/main.js
import { createDetector } from '@det/models';
import {
  Batches,
  createTrainingStep,
  evaluate,
  generateScenes,
  loadDataset,
  noAugmentation,
  Optimiser,
  schedules,
  WeightAverage,
} from '@det/train';
import { smallDetector } from '../compose-detector/small-detector.ts';

const out = 'runs/own-loop';
await generateScenes(`${out}/scenes`, { size: 48, train: 300, test: 0 });
const data = await loadDataset(`${out}/scenes`);
const model = await createDetector(smallDetector, { classes: data.classes, size: 48, weights: 'none' });

const batches = new Batches(model, data.splits.train, { batch: 8, seed: 0, augmentation: noAugmentation });
const average = new WeightAverage(model, 0.9);
const takeStep = createTrainingStep(model, new Optimiser('adamw', model.network.variables()), { average });

const length = { steps: 300, warmupSteps: 30 };
let step = 0;
for await (const batch of batches.from(0)) {
  const { share, momentum } = schedules.cosine(length, step);
  const { losses } = await takeStep(batch, 0.01 * share, step, momentum);
  if (++step % 100 === 0) console.log(`step ${step}:`, losses);
  if (step === length.steps) break;
}

await average.lend(async () => {
  await model.save(`${out}/averaged.safetensors`);
  console.log(`AP50 on unseen scenes: ${(await evaluate(model, data)).box.ap50?.toFixed(3)}`);
});
