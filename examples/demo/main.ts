// Trains a detector from scratch on generated scenes, then scores and draws what it finds in new ones.
import { rm } from 'node:fs/promises';
import { basename } from 'node:path';
import { createDetector, drawDetections } from '@det/models';
import { evaluate, generateScenes, loadDataset, type TrainEvent, train } from '@det/train';

const out = 'runs/demo';
const size = 96;
const seconds = 80;

await rm(out, { recursive: true, force: true });
console.log('Generating scenes of circles, squares and triangles');
await generateScenes(`${out}/scenes`, { size, train: 2000, val: 32, test: 0 });
const data = await loadDataset(`${out}/scenes`);

// Three kinds of shape need far narrower heads than photographs do.
const model = await createDetector('faster-rcnn-resnet18-fpn', {
  classes: data.classes,
  size,
  weights: 'none',
  config: {
    channels: 32,
    headWidth: 128,
    proposals: 50,
    trainingProposals: 100,
    sampledAnchors: 64,
    sampledRegions: 32,
  },
});

function showProgress(event: TrainEvent): void {
  if (event.type === 'warning') console.warn(event.message);
  if (event.type === 'step' && event.step % 50 === 0) {
    console.log(
      `  step ${event.step}, loss ${event.loss.toFixed(2)}, ${Math.round(event.secondsLeft)} s left`,
    );
  }
}

console.log(`Training ${model.name} from scratch for ${seconds} s`);
const { checkpoint } = await train(model, data, {
  out,
  minutes: seconds / 60,
  batch: 8,
  learningRate: 0.001,
  augmentation: { scale: [1, 1] },
  onProgress: showProgress,
});

// Another seed gives other scenes. These are larger, to be good to look at.
await generateScenes(`${out}/unseen`, { size: 4 * size, seed: 1, train: 1, val: 1, test: 100 });
const unseen = await loadDataset(`${out}/unseen`);
const { box } = await evaluate(model, unseen, { split: 'test' });
console.log(
  `On ${unseen.splits.test.length} unseen scenes: AP50 ${box.ap50?.toFixed(3)}, AP ${box.ap?.toFixed(3)}`,
);

for (const { file } of unseen.splits.test.slice(0, 12)) {
  const { detections } = await model.detect(file, { threshold: 0.7 });
  await drawDetections(file, detections, `${out}/detections/${basename(file)}`);
}
console.log(`Drawn detections: ${out}/detections\nThe detector: ${checkpoint}`);
