// A user's program. It is compiled and run in a project that has only the packed packages.
import { resolveTarget } from '@det/core';
import { createDetector, type Detection, drawDetections, loadDetector } from '@det/models';
import { generateScenes, loadDataset, train } from '@det/train';

await generateScenes('scenes', { size: 64, train: 4, val: 1, test: 0 });
const data = await loadDataset('scenes');
const model = await createDetector('faster-rcnn-resnet18-fpn', {
  classes: data.classes,
  size: 64,
  weights: 'none',
  config: { channels: 16, headWidth: 16 },
});
const { checkpoint } = await train(model, data, { out: 'run', epochs: 1 });

const source = data.splits.val[0].file;
const detector = await loadDetector(checkpoint, { threads: resolveTarget().threads });
const result = await detector.detect(source, { threshold: 0 });
const detections: Detection[] = result.detections;
await drawDetections(source, detections, 'drawn.png');
console.log(JSON.stringify({ source, ...result }));

// @ts-expect-error This would compile if the declarations had decayed to `any`.
detections[0].box.x1 satisfies string;
