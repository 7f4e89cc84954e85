import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createDetector } from '../../packages/models/dist/index.js';
import { generateScenes, loadDataset } from '../../packages/train/dist/index.js';

/**
 * Writes scenes, an untrained checkpoint and the checkout's detections with it into `folder`. `nameOf` gives the
 * photo's path as expected.json is to have it.
 */
export async function writeSample(folder, { precision, nameOf = (photo) => photo } = {}) {
  await generateScenes(join(folder, 'scenes'), { size: 64, train: 4, val: 1, test: 0 });
  const { classes, splits } = await loadDataset(join(folder, 'scenes'));
  const config = { stemChannels: 8, channels: 16, headWidth: 16 };
  const options = { classes, size: 64, weights: 'none', config, device: 'cpu', precision };
  const model = await createDetector('faster-rcnn-resnet18-fpn', options);
  await model.save(join(folder, 'model.safetensors'));
  const photo = splits.val[0].file;
  const { detections } = await model.detect(photo, { threshold: 0 });
  assert(detections.length >= 20);
  writeFileSync(join(folder, 'expected.json'), JSON.stringify({ photo: nameOf(photo), detections }));
}
