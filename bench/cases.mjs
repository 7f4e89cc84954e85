// The rows of the benchmark. `work` names a function of each of the row's `sides`, which gets `options`.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { loadDataset, selectSplit } from '../packages/train/dist/index.js';
import { scratchFolder } from '../tools/parts/scratch.mjs';
import {
  littleLoss,
  noLowerRecall,
  sameCounts,
  sameDetections,
  sameLosses,
  samePicks,
  sameValues,
} from './checks.mjs';

const torch = ['PyTorch', 'PyTorch bf16'];
const tunedTorch = [...torch, 'PyTorch compiled', 'PyTorch bf16 compiled'];
const runtimes = ['OpenVINO', 'OpenVINO f32', 'ONNX Runtime'];
const detect = { threshold: 0.05, nms: 0.5, maxDetections: 100 };

const large = {
  sides: [...tunedTorch, ...runtimes, 'det', 'det f32'],
  check: sameDetections(0.9),
  lines: [
    { mean: 'detect, large models' },
    {
      label: 'f32',
      det: 'det f32',
      peers: ['OpenVINO f32', 'OpenVINO'],
      first: true,
      check: sameDetections(0.98),
      mean: 'the same in f32',
    },
  ],
};
const small = {
  sides: [...tunedTorch, ...runtimes, 'det'],
  check: sameDetections(0.9),
  lines: [{ target: 1.3 }],
  burst: 15,
};

const torchvision = (kind, model, size) => ({
  ...kind,
  name: `detect ${model}`,
  work: 'detect',
  options: { model, size, classes: 90, detect },
});

const darknet = (kind, model, options) => ({
  ...kind,
  name: `detect ${model}`,
  work: 'detectDarknet',
  options: { detect, ...options },
  sides: [...kind.sides, 'OpenCV'],
  needsData: true,
});

const yoloFastest = (model) =>
  darknet(small, model, {
    cfg: `darknet/yolo-fastest/${model}.cfg`,
    weights: `darknet/yolo-fastest/${model}.weights`,
    size: 320,
    // What its published AP was measured with.
    detect: { ...detect, threshold: 0.005, nms: 0.45 },
  });

/** Against peers without bfloat16, the newest small models have a higher target. */
const newest = { target: 1.3, targetWithoutBfloat16: 2 };

const transformer = (model) => ({
  ...small,
  name: `detect ${model}`,
  work: 'detectSet',
  options: { model, size: 640, detect: { ...detect, nms: 1 } },
  burst: 1,
  needsData: true,
});

const int8 = { det: 'det int8', check: littleLoss };

/** Five seconds of 1280×720 in H.264. */
function panAcrossPhoto(data) {
  const video = join(scratchFolder('bench'), 'pan.mp4');
  const filter = 'scale=1600:-2,crop=1280:720:2*n:n,setsar=1,format=yuv420p';
  const photo = join(data, 'darknet/data/kite.jpg');
  execFileSync('ffmpeg', [
    '-v',
    'error',
    '-loop',
    '1',
    '-i',
    photo,
    '-vf',
    filter,
    '-frames:v',
    '125',
    video,
  ]);
  return video;
}

const files = (kind, sourceIn) => ({
  name: `${kind} yolo26n`,
  work: 'detectFiles',
  prepare: (data) => ({
    options: { file: 'ultralytics/yolo26n.pt', size: 640, source: sourceIn(data), threshold: 0.25 },
  }),
  sides: ['Ultralytics', 'Ultralytics on OpenVINO', 'Ultralytics on OpenVINO, any size', 'det'],
  check: sameCounts(0.05),
  lines: [{ target: 2 }],
  repeats: 3,
  needsData: true,
});

const training = (model, size, target, config = {}) => ({
  name: `train ${model}`,
  work: 'train',
  options: { model, size, width: 640, height: 480, batch: 2, classes: 20, rate: 1e-4, config },
  sides: [...tunedTorch, 'PyTorch, default heap', 'det'],
  // In a two-stage model, 16-bit products reorder the proposals and so change the sample.
  check: sameLosses(model.includes('rcnn') ? 0.05 : 0.01),
  lines: [
    { target },
    { label: 'peak memory', figure: 'mebibytes', peers: ['PyTorch, default heap'], target: 2 },
  ],
  repeats: 3,
});

const roiAlign = (direction) => ({
  name: `roi-align ${direction}`,
  work: 'roiAlign',
  options: { direction, regions: 1000, side: 200, channels: 256, size: 7, scale: 0.25 },
  check: sameValues(1e-4),
  lines: [{ target: 20 }],
});

const scoring = (name, options, target) => ({
  name: `score ${name}`,
  work: 'score',
  options: { classes: 80, detections: 100, ...options },
  sides: ['pycocotools', 'hotcoco', 'det'],
  check: sameValues(1e-6),
  lines: [
    { peers: ['pycocotools'], target },
    { label: 'from the files', figure: 'fromFiles', peers: ['pycocotools'], target },
    { label: 'beside hotcoco', peers: ['hotcoco'], target: 1 },
  ],
  repeats: 3,
});

const convolution = { work: 'convolution', options: { size: 640 }, repeats: 3 };

async function vocPhotos(data) {
  const dataset = await loadDataset(join(data, 'voc100'));
  const samples = selectSplit(dataset, 'all');
  return {
    options: { files: samples.map(({ file }) => file), count: 2000 },
    check: noLowerRecall(samples, dataset.classes),
  };
}

/**
 * Each of a row's `lines` sets one `figure` of the side `det` against the best of `peers`, by default every other side,
 * or with `first` against the first of them that ran. A turn is `burst` runs.
 */
export const cases = [
  torchvision(large, 'retinanet-resnet50-fpn', 640),
  torchvision(large, 'faster-rcnn-resnet50-fpn', 640),
  torchvision(large, 'mask-rcnn-resnet50-fpn', 640),
  {
    ...torchvision({}, 'keypoint-rcnn-resnet50-fpn', 640),
    options: {
      model: 'keypoint-rcnn-resnet50-fpn',
      size: 640,
      classes: 90,
      detect: { ...detect, maxDetections: 20 },
    },
    // In float32 only: README.md says why.
    name: 'detect keypoint-rcnn-resnet50-fpn f32',
    sides: ['PyTorch', 'PyTorch compiled', 'det f32'],
    check: sameDetections(0.98, 0.9),
    lines: [{ det: 'det f32' }],
  },
  torchvision(large, 'ssd300-vgg16', 300),
  darknet(large, 'yolov3', { cfg: 'darknet/cfg/yolov3.cfg', size: 608 }),
  torchvision(small, 'ssdlite320-mobilenet-v3', 320),
  yoloFastest('yolo-fastest-1.1'),
  yoloFastest('yolo-fastest-1.1-xl'),
  transformer('detr-resnet50'),
  transformer('rt-detr-v2-resnet18'),
  { ...transformer('d-fine-n'), lines: [newest], burst: 5 },
  ...['yolo26n', 'yolov8n'].map((model) => ({
    ...small,
    name: `detect ${model}`,
    work: 'detectUltralytics',
    options: { file: `ultralytics/${model}.pt`, size: 640, detect: { ...detect, threshold: 0.02 } },
    sides: ['Ultralytics', ...runtimes, 'OpenVINO int8', 'det', 'det int8'],
    lines: [
      { ...(model === 'yolo26n' ? newest : { target: 1.3 }), peers: ['Ultralytics', ...runtimes] },
      { ...int8, label: 'int8', peers: runtimes, target: 2 },
      { ...int8, label: 'int8, beside NNCF', peers: ['OpenVINO int8'], target: 1.5 },
    ],
    needsData: true,
  })),
  {
    ...small,
    name: 'detect yolo11n-pose',
    work: 'detectUltralytics',
    // A photo of 14 people.
    options: {
      file: 'ultralytics/yolo11n-pose.pt',
      size: 640,
      photo: 32,
      detect: { ...detect, threshold: 0.001 },
    },
    sides: ['Ultralytics', ...runtimes, 'det'],
    needsData: true,
  },
  files('folder', (data) => join(data, 'coco-mini/val2017')),
  files('video', panAcrossPhoto),
  training('faster-rcnn-resnet18-fpn', 640, 4),
  training('retinanet-resnet18-fpn', 640, 2.5),
  training('ssd300-vgg16', 300, 2.5),
  training('ssdlite320-mobilenet-v3', 320, 2.5, { reducedTail: false }),
  roiAlign('forward'),
  roiAlign('backward'),
  {
    name: 'nms 10,000 boxes',
    work: 'nms',
    options: { count: 10_000, iou: 0.7 },
    check: samePicks,
    lines: [{ target: 10 }],
  },
  scoring('500,000 boxes', { images: 5000 }, 30),
  scoring('50,000 masks', { images: 500, masks: true }),
  {
    name: 'selective-search',
    work: 'selectiveSearch',
    prepare: vocPhotos,
    sides: ['OpenCV', 'det'],
    lines: [{ target: 3 }],
    repeats: 1,
    needsData: true,
  },
  {
    ...torchvision({}, 'faster-rcnn-resnet50-fpn', 640),
    name: 'start-up',
    work: 'startUp',
    check: sameDetections(0.9),
    lines: [{ target: 5 }],
    repeats: 3,
  },
  { ...convolution, name: 'convolution', sides: [...torch, 'det'], check: sameValues(1e-2) },
  {
    ...convolution,
    name: 'convolution f32',
    sides: ['PyTorch', 'det f32'],
    check: sameValues(1e-4),
    lines: [{ det: 'det f32' }],
  },
].map((row) => ({ sides: ['PyTorch', 'det'], lines: [{}], repeats: 5, burst: 1, ...row }));

/** The targets for the geometric means. */
export const meanTargets = {
  'detect, large models': { target: 2.2, targetWithoutBfloat16: 3.3 },
  'the same in f32': { target: 2 },
};
