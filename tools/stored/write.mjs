// Has a release write the files that packages/train/src/stored-files.test.ts keeps opening. Run it once for each new
// format version. Usage: node write.mjs RELEASE OUT, where RELEASE is a built checkout.
import { cp, mkdir, mkdtemp, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { brotliCompressSync, constants } from 'node:zlib';

const [release, out] = process.argv.slice(2).map((path) => resolve(path));
const [{ Random }, { createDetector, loadDetector, singlePass }, { generateScenes, loadDataset, train }] =
  await Promise.all(
    ['core', 'models', 'train'].map((name) => import(`${release}/packages/${name}/dist/index.js`)),
  );

const sharp = createRequire(`${release}/packages/core/`)('sharp');

const engine = { device: 'cpu', precision: 'f32', threads: 1 };
const regions = { proposals: 40, headWidth: 16 };
const singleLevel = { ...regions, rpnWidth: 16 };
const set = { channels: 16, hidden: 16, heads: 2, decoderLayers: 1, queries: 24 };
const dense = { channels: 8, depth: 1 };
const backbones = [
  ...[
    'resnet50',
    'resnext50',
    'alexnet',
    'vgg16',
    'googlenet',
    'inception-resnet-v2',
    'effnet',
    'darknet-tiny',
  ],
  ...['mobilenet-v1', 'mobilenet-v2', 'mobilenet-v3', 'shufflenet-v1', 'shufflenet-v2'],
];

/** Every neck and head, and then every kind of backbone. */
const configs = {
  'rcnn-resnet18': { ...regions, cropSize: 32 },
  'spp-net-resnet18': regions,
  'fast-rcnn-resnet18': regions,
  'faster-rcnn-resnet18': singleLevel,
  'faster-rcnn-resnet18-c4': { proposals: 40, rpnWidth: 16 },
  'faster-rcnn-resnet18-tdm': { proposals: 40, rpnWidth: 16, channels: 8 },
  'faster-rcnn-resnet18-plus': { proposals: 40, rpnWidth: 16 },
  'r-fcn-resnet18': { proposals: 40, rpnWidth: 16, channels: 8, pooledSide: 3 },
  'faster-rcnn-resnet18-fpn': { ...regions, channels: 8 },
  'mask-rcnn-resnet18-fpn': { ...regions, channels: 8, maskChannels: 8, maskDepth: 1 },
  'overfeat-resnet18': { headWidth: 16, pyramid: [1] },
  dpm: { rootSide: 3, levelsPerOctave: 1, aspectRatios: [1], reach: 1 },
  'dpm-resnet18': { rootSide: 3 },
  'centernet-resnet18': { channels: 8 },
  'fcos-resnet18-fpn': { ...dense, groups: 2 },
  'retinanet-resnet18-fpn': dense,
  'ssd300-resnet18': {},
  'dssd513-resnet18': { channels: 8 },
  'ssdlite320-resnet18': {},
  'yolov1-resnet18': { channels: 64, hidden: 16 },
  'yolov2-resnet18': { channels: 64 },
  'yolo9000-resnet18': {},
  'yolov3-resnet18-spp': { channels: 64 },
  'yolov3-resnet18-tiny': { channels: 64 },
  'detr-resnet18': { ...set, encoderLayers: 1 },
  'rt-detr-v2-resnet18': { ...set, encoderChannels: 16, encoderHidden: 16, fusionChannels: 8 },
  ...Object.fromEntries(backbones.map((name) => [`retinanet-${name}-fpn`, dense])),
};

const random = new Random(1);
const pattern = Array.from({ length: 251 }, () => Math.round(random.between(-14, 14)) / 8);

/** Gives each weight its own part of one short pattern, about as wide as its first values, so that the file packs well. */
async function fillWithPattern({ network }) {
  for (const [name, variable] of network.variables()) {
    if (!variable.trainable && !/\.(mean|variance)$/.test(name)) continue;
    const values = await variable.data();
    const isConstant = values.every((value) => value === values[0]);
    const deviation = Math.sqrt(values.reduce((sum, value) => sum + value ** 2, 0) / values.length);
    const scale = isConstant ? 1 / 32 : 2 ** Math.floor(Math.log2(deviation));
    const start = Math.floor(random.between(0, pattern.length));
    const centre = isConstant ? Math.round(values[0]) : 0;
    await variable.set(values.map((_, at) => centre + scale * pattern[(start + at) % pattern.length]));
  }
}

const scratch = await mkdtemp(join(tmpdir(), 'det-stored-'));
await mkdir(join(out, 'checkpoints'), { recursive: true });
const params = { [constants.BROTLI_PARAM_QUALITY]: 9, [constants.BROTLI_PARAM_LGWIN]: 24 };
const pack = async (file, to) => writeFile(`${to}.br`, brotliCompressSync(await readFile(file), { params }));

// The data set has no split, and its names are those of video frames, which later releases hold out in another way.
await generateScenes(join(scratch, 'scenes'), { train: 12, val: 1, test: 0, size: 96 });
const scenes = await loadDataset(join(scratch, 'scenes'));
await mkdir(join(out, 'data'));
await writeFile(join(out, 'data/classes.txt'), `${scenes.classes.join('\n')}\n`);
for (const [at, { file }] of scenes.splits.train.entries()) {
  const stem = join(out, 'data', `frame_${String(at).padStart(4, '0')}`);
  await sharp(file).png({ colours: 16, dither: 0 }).toFile(`${stem}.png`);
  await rename(file.replace('images', 'labels').replace('.png', '.txt'), `${stem}.txt`);
}
const data = await loadDataset(join(out, 'data'));

const create = (name, config) =>
  createDetector(name, {
    ...engine,
    classes: data.classes,
    size: name.includes('yolov1') ? 256 : 96,
    weights: 'none',
    config: { ...(/-resnet(18|50)/.test(name) && { stemChannels: 4 }), ...config },
  });

const options = { ...singlePass, threshold: 0, nms: 1, maxDetections: 300 };
const checkpoints = {};
async function store(name, model) {
  const file = join(scratch, 'model.safetensors');
  await model.save(file);
  await pack(file, join(out, 'checkpoints', `${name}.safetensors`));
  const { detections } = await (await loadDetector(file, engine)).detect(
    join(out, 'data/frame_0000.png'),
    options,
  );
  checkpoints[name] = detections
    .slice(0, 20)
    .map(({ label, score, box }) =>
      [label, ...[score, box.x1, box.y1, box.x2, box.y2].map((value) => Number(value.toPrecision(6)))].join(
        ' ',
      ),
    );
}

for (const [name, config] of Object.entries(configs)) {
  const model = await create(name, config);
  await fillWithPattern(model);
  await store(name, model);
}
const darknet = join(release, 'packages/models/src/darknet/fixtures/two-scales');
await store('darknet', await loadDetector(`${darknet}.cfg`, { ...engine, weights: `${darknet}.weights` }));
await store(
  'viola-jones',
  await loadDetector(join(release, 'packages/models/src/detectors/viola-jones/fixtures/present.xml')),
);

// A run is stopped in its second epoch, and then a copy of it goes on.
const run = join(scratch, 'run');
const model = () => create('fcos-resnet18-fpn', { ...dense, groups: 2, stemChannels: 1 });
const stop = new AbortController();
await train(await model(), data, {
  out: run,
  epochs: 3,
  batch: 3,
  ema: 0.9,
  signal: stop.signal,
  onProgress: ({ type, step }) => type === 'step' && step === 6 && stop.abort(),
}).catch((error) => {
  if (!stop.signal.aborted) throw error;
});
await mkdir(join(out, 'run'));
for (const name of await readdir(run)) await pack(join(run, name), join(out, 'run', name));
await cp(run, `${run}-copy`, { recursive: true });
const steps = [];
await train(await model(), data, {
  out: `${run}-copy`,
  resume: true,
  onProgress: ({ type, step, loss, learningRate }) =>
    type === 'step' && steps.push({ step, loss, learningRate }),
});

await writeFile(join(out, 'expected.json'), `${JSON.stringify({ options, checkpoints, steps }, null, 1)}\n`);
await rm(scratch, { recursive: true });
