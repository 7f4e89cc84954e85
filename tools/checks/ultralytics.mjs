// Checks that Ultralytics' files give in det the outputs, losses and AP that they give in Ultralytics' package.
// `python` must have ultralytics and pycocotools.
// Usage: pnpm build && node tools/checks/ultralytics.mjs FILES COCO_FOLDER OUT [NAME…]
// FILES holds yolo26n.pt, yolov8n.pt and yolo26n-seg.pt. Ultralytics' results are kept in OUT for the next run.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { compile, concat, full, readSafetensors } from '../../packages/core/dist/index.js';
import { loadDetector } from '../../packages/models/dist/index.js';
import { packMasks } from '../../packages/models/dist/parts/masks/targets.js';
import { loadDataset, writeDataset } from '../../packages/train/dist/index.js';
import { check } from '../parts/check.mjs';
import { runPython } from '../parts/programs.mjs';

const tolerances = { outputs: 1e-4, ap: 0.005, loss: 0.01 };
const everyName = [
  'yolo26n',
  'yolov8n',
  'yolo26n-seg',
  'fine-tuned',
  'yolo26m-seeded',
  'yolo11s-seeded',
  'yolov8s-seg-seeded',
];

const [files, coco, out, ...asked] = process.argv.slice(2);
if (!out) throw new Error('usage: node tools/checks/ultralytics.mjs FILES COCO_FOLDER OUT [NAME…]');
const reference = (...words) => runPython('tools/checks/ultralytics_reference.py', ...words);
const truth = JSON.parse(readFileSync(join(coco, 'annotations/instances_val2017.json'), 'utf8'));
const categories = truth.categories.map(({ id }) => id).sort((a, b) => a - b);

/** Pixels from 0 to 1, normalised as the detector's preprocessing does. */
const normalise = ({ preprocessing }, pixels) => pixels.sub(preprocessing.mean[0] / 255);

async function checkOutputs(name, detector, expected) {
  const { network, engine } = detector;
  const forward = ({ pixels }) => {
    const maps = network.neck.forward(network.backbone.forward(normalise(detector, pixels)));
    const branches = Object.keys(expected)
      .filter((key) => /head\./i.test(key))
      .map((key) => {
        const [head, branch] = key.split('.');
        return [
          key,
          concat(
            network[head].map((level, at) => level[branch].forward(maps[at])),
            1,
          ),
        ];
      });
    return {
      ...Object.fromEntries(branches),
      ...(network.prototypes && { prototypes: network.prototypes.forward(maps) }),
    };
  };
  const length = (values) => Math.sqrt(values.reduce((sum, value) => sum + value ** 2, 0));
  const errors = Object.entries(await compile(forward, engine)({ pixels: expected.pixels })).map(
    ([key, { data }]) =>
      length(data.map((value, at) => value - expected[key].data[at])) / length(expected[key].data),
  );
  check(
    `${name}, worst relative L2 error of ${errors.length} outputs`,
    Math.max(...errors),
    0,
    tolerances.outputs,
  );
}

/** The reference's masks, one image for each object, as `Targets.masks`. */
function masksOf({ labels, boxes, masks }) {
  const [[batch, capacity], side] = [labels.shape, masks.shape[1]];
  let count = 0;
  const objectAt = (row) => {
    if (labels.data[row] < 0) return undefined;
    const [[x1, y1, x2, y2], start] = [boxes.data.subarray(4 * row), count++ * side ** 2];
    const cover = ({ left, top, across, down, width, height }) =>
      Array.from({ length: width * height }, (_, at) => {
        const [x, y] = [left + ((at % width) + 0.5) / across, top + (Math.floor(at / width) + 0.5) / down];
        return masks.data[start + Math.floor(y) * side + Math.floor(x)] ?? 0;
      });
    return { box: { x1, y1, x2, y2 }, cover };
  };
  const images = Array.from({ length: batch }, (_, image) =>
    Array.from({ length: capacity }, (_, at) => objectAt(image * capacity + at)),
  );
  return packMasks(images, capacity);
}

/** With two heads, Ultralytics reports the second one's losses, and a new run's total has 0.8 of the first and 0.2 of the second. */
async function checkLosses(name, detector, expected) {
  const { network, engine } = detector;
  const { pixels, boxes, labels } = expected;
  const lossOf = ({ pixels, labels, ...targets }) =>
    network.loss(
      { pixels: normalise(detector, pixels) },
      { ...targets, labels: labels.cast('i32'), seeds: full([labels.shape[0]], 0, 'i32') },
    );
  const found = await compile(lossOf, { ...engine, training: true })({
    pixels,
    boxes,
    labels,
    masks: masksOf(expected),
  });
  const [total, reported] = [expected['losses.total'].data, expected['losses.reported'].data];
  for (const [at, term] of ['box', ...(network.prototypes ? ['mask'] : []), 'class', 'distance'].entries()) {
    const wanted = network.oneToOneHead
      ? { [term]: (total[at] - 0.2 * reported[at]) / 0.8, [`${term}OneToOne`]: reported[at] }
      : { [term]: total[at] };
    for (const [key, value] of Object.entries(wanted)) {
      const [label, ratio] = [
        `${name}, ${key} loss over Ultralytics' ${value.toFixed(4)}`,
        found[key].data[0] / value,
      ];
      // docs/reference/families.md says why the masks' losses differ.
      if (term === 'mask') console.log(`     ${label}: ${ratio}`);
      else check(label, ratio, 1, tolerances.loss);
    }
  }
}

async function checkAp(name, path, config) {
  const paths = [];
  for (const precision of ['f32', 'auto']) {
    const [detector, results] = [await loadDetector(path, { precision, config }), []];
    for (const { id, file_name } of truth.images) {
      const { detections } = await detector.detect(join(coco, 'val2017', file_name), {
        threshold: 0.001,
        maxDetections: 100,
      });
      for (const {
        classId,
        score,
        box: { x1, y1, x2, y2 },
        mask,
      } of detections) {
        results.push({
          image_id: id,
          category_id: categories[classId],
          bbox: [x1, y1, x2 - x1, y2 - y1],
          score,
          segmentation: mask,
        });
      }
    }
    paths.push(join(out, `${name}-det-${precision}.json`));
    writeFileSync(paths.at(-1), JSON.stringify(results));
  }
  const [theirs, f32, auto] = JSON.parse(reference('score', coco, join(out, `${name}.json`), ...paths));
  for (const [kind, ap] of Object.entries(theirs)) {
    for (const [precision, ours] of Object.entries({ f32, auto })) {
      check(
        `${name}, ${kind} AP in ${precision} (Ultralytics' is ${ap.toFixed(4)})`,
        ours[kind],
        ap,
        tolerances.ap,
      );
    }
  }
}

mkdirSync(out, { recursive: true });
if (!existsSync(join(out, 'data')))
  await writeDataset(await loadDataset(coco), join(out, 'data'), { format: 'yolo', masks: false });
for (const name of asked.length > 0 ? asked : everyName) {
  const [path, results] = ['pt', 'safetensors'].map((extension) => join(out, `${name}.${extension}`));
  if (!existsSync(results)) reference('run', name, files, coco, out);
  const expected = Object.fromEntries((await readSafetensors(results)).tensors);
  // In training, Ultralytics normalises by the batch.
  const detector = await loadDetector(path, { precision: 'f32', config: { start: 'new-classes' } });
  await checkOutputs(name, detector, expected);
  await checkLosses(name, detector, expected);
  // Seeded weights find nothing, in either library.
  if (!name.endsWith('-seeded')) await checkAp(name, path);
  if (name === 'yolo26n') await checkAp(`${name}-nms-free`, path, { nmsFree: true });
}
