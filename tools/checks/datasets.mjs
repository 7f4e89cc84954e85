// Checks the readers and the writers on public data sets: their counts, the agreement of one set's forms, and
// conversions there and back.
// Usage: pnpm build && node tools/checks/datasets.mjs DATA_FOLDER
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { maskIou, rasterise } from '../../packages/core/dist/index.js';
import { loadDataset, selectSplit, writeDataset } from '../../packages/train/dist/index.js';
import { check } from '../parts/check.mjs';

const [folder] = process.argv.slice(2);
if (!folder) throw new Error('usage: node tools/checks/datasets.mjs DATA_FOLDER');

const load = (path) =>
  loadDataset(
    join(folder, path),
    path.startsWith('formats/voc100') ? { images: join(folder, 'voc100/JPEGImages') } : {},
  );
const objectsOf = (dataset) => selectSplit(dataset, 'all').flatMap(({ objects }) => objects);

// Format, images by split, objects kept, boxes of no size, objects with masks, classes.
const expectedCounts = {
  bccd: 'voc 205/87/72 4886 2 0 3',
  aquarium: 'yolo 448/127/63 4815 2 0 7',
  'fruits-nuts': 'coco 14/4 165 0 165 3',
  'coco-mini': 'coco 80/79 1363 0 1363 80',
  voc100: 'voc 80/20 273 0 0 20',
  'formats/voc100/coco.json': 'coco 80/20 273 0 0 20',
  'formats/voc100/cvat.xml': 'cvat 80/20 273 0 0 20',
  'formats/voc100/darknet': 'yolo 80/20 273 0 0 20',
  'formats/labelme/bbox_detection': 'labelme 2/1 9 0 0 3',
  'formats/labelme/instance_segmentation/data_annotated': 'labelme 2/1 12 0 12 6',
  'formats/labelme/primitives': 'labelme 1 5 0 3 4',
  'metrics/coco/instances_val2014_100.json': 'coco 100 839 0 839 80',
};

function counts(dataset) {
  const images = Object.values(dataset.splits).map((samples) => samples.length);
  const objects = objectsOf(dataset);
  const sizeless = dataset.problems.filter(({ message }) => message.includes('has no size'));
  const masks = objects.filter(({ segmentation }) => segmentation);
  return [
    dataset.format,
    images.join('/'),
    objects.length,
    sizeless.length,
    masks.length,
    dataset.classes.length,
  ].join(' ');
}

/**
 * Pairs each object of `source` with the nearest unused one of its class in the same image and split of `other`.
 * Gives the largest distance of a side in pixels, which is infinite for an object without a partner, and the
 * least IoU of two masks.
 */
function compare(source, other, isKept = () => true) {
  const result = { distance: 0, iou: 1 };
  let paired = 0;
  for (const [split, samples] of Object.entries(source.splits)) {
    const partners = new Map(other.splits[split].map(({ file, objects }) => [basename(file), objects]));
    for (const sample of samples) {
      const unused = new Set(partners.get(basename(sample.file)));
      for (const { classId, box, segmentation } of sample.objects.filter(isKept)) {
        const distance = (to) =>
          Math.max(...Object.keys(box).map((side) => Math.abs(box[side] - to.box[side])));
        const [nearest] = [...unused]
          .filter((object) => other.classes[object.classId] === source.classes[classId])
          .sort((a, b) => distance(a) - distance(b));
        if (!unused.delete(nearest)) return { distance: Infinity, iou: 0 };
        paired++;
        result.distance = Math.max(result.distance, distance(nearest));
        if (!segmentation || !nearest.segmentation) continue;
        const masks = [segmentation, nearest.segmentation].map((outline) => rasterise(outline, sample));
        if (masks[0].counts !== masks[1].counts) result.iou = Math.min(result.iou, maskIou(...masks));
      }
    }
  }
  return paired === objectsOf(other).length ? result : { distance: Infinity, iou: 0 };
}

async function convert(dataset, options) {
  const out = await mkdtemp(join(tmpdir(), 'det-convert-'));
  try {
    await writeDataset(dataset, out, options);
    return await loadDataset(out);
  } finally {
    await rm(out, { recursive: true });
  }
}

const sets = {};
for (const [path, expected] of Object.entries(expectedCounts)) {
  sets[path] = await load(path);
  check(path, counts(sets[path]), expected);
}
check('voc100, difficult', objectsOf(sets.voc100).filter(({ difficult }) => difficult).length, 38);

// Darknet's six decimals are a thousandth of a pixel.
for (const form of ['coco.json', 'cvat.xml', 'darknet']) {
  check(
    `voc100 against its ${form}, pixels`,
    compare(sets.voc100, sets[`formats/voc100/${form}`]).distance,
    0,
    0.001,
  );
}

// LabelMe's own converter made this COCO file, with boxes around the pixels that its rasteriser sets.
const converted = await load('formats/labelme/instance_segmentation/data_dataset_coco');
const drawn = sets['formats/labelme/instance_segmentation/data_annotated'];
check("LabelMe against its converter's COCO, pixels", compare(drawn, converted).distance, 0, 1);

for (const path of ['bccd', 'aquarium', 'fruits-nuts', 'coco-mini', 'voc100', 'formats/labelme/primitives']) {
  for (const format of ['coco', 'voc', 'yolo']) {
    const source = sets[path];
    const isKept = ({ crowd }) => !(crowd && format === 'yolo');
    const boxes = compare(source, await convert(source, { format, masks: false }), isKept);
    check(`${path} through ${format}, pixels`, boxes.distance, 0, 0.00501);
    // VOC's masks cannot overlap.
    if (format === 'voc' || !objectsOf(source).some(({ segmentation }) => segmentation)) continue;
    const masked = await convert(source, { format });
    const isMasked = (dataset) =>
      objectsOf(dataset)
        .filter(isKept)
        .every(({ segmentation }) => segmentation);
    check(`${path} through ${format}, masks kept`, isMasked(masked) || !isMasked(source), true);
    // A corner such as 12.3 lies on the rasteriser's tie, and scaling a fraction may put it on the other side.
    check(
      `${path} through ${format}, least mask IoU`,
      compare(source, masked, isKept).iou,
      1,
      format === 'yolo' ? 0.01 : 0,
    );
  }
}
