// The rows of the benchmark. `work` names a function in both det.mjs and peer.py, which get `options`.
import { sameDetections, sameLosses, samePicks, sameValues } from './checks.mjs';

const inference = (model) => ({
  name: `detect ${model}`,
  work: 'detect',
  options: { model, size: 640, classes: 90, detect: { threshold: 0.05, nms: 0.5, maxDetections: 100 } },
  check: sameDetections,
  bfloat16: true,
});

const training = (model) => ({
  name: `train ${model}`,
  work: 'train',
  options: { model, width: 640, height: 480, batch: 2, classes: 20, rate: 1e-4 },
  check: sameLosses,
  bfloat16: true,
  memory: true,
  repeats: 3,
});

const roiAlign = (direction) => ({
  name: `roi-align ${direction}`,
  work: 'roiAlign',
  options: { direction, regions: 1000, side: 200, channels: 256, size: 7, scale: 0.25 },
  check: sameValues(1e-4),
});

const nms = (count) => ({
  name: `nms ${count} boxes`,
  work: 'nms',
  options: { count, iou: 0.7 },
  check: samePicks,
  repeats: 21,
});

const convolution = { work: 'convolution', options: { size: 640 } };

/**
 * `precision` is det's. With `bfloat16`, the peer also runs in that type where the CPU has it, and its faster form
 * counts. With `memory`, the row also gives each process's peak.
 */
export const cases = [
  { ...convolution, name: 'convolution f32', precision: 'f32', check: sameValues(1e-4) },
  { ...convolution, name: 'convolution auto', check: sameValues(1e-2), bfloat16: true },
  inference('faster-rcnn-resnet50-fpn'),
  inference('retinanet-resnet50-fpn'),
  training('faster-rcnn-resnet18-fpn'),
  training('retinanet-resnet18-fpn'),
  roiAlign('forward'),
  roiAlign('backward'),
  nms(1000),
  nms(10000),
].map((row) => ({ precision: 'auto', repeats: 5, ...row }));
