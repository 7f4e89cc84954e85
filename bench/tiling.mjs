// Scores plain and tiled detection on 4,000-pixel mosaics of real photos. It prints a table of bench/accuracy.md.
// Usage: pnpm build && node bench/tiling.mjs DATA_FOLDER [SPLIT]
import { join } from 'node:path';
import { evaluate, loadDataset, selectSplit } from '../packages/train/dist/index.js';
import { check } from '../tools/parts/check.mjs';
import { loadYoloFastest } from '../tools/parts/yolo-fastest.mjs';
import { mosaicsOf } from './parts/mosaic.mjs';
import { medianTime } from './parts/timing.mjs';

const [folder, split = 'val'] = process.argv.slice(2);
if (!folder) throw new Error('usage: node bench/tiling.mjs DATA_FOLDER [SPLIT]');

const model = await loadYoloFastest(folder, 'yolo-fastest-1.1');
const photos = await loadDataset(join(folder, 'coco-mini'));
const mosaics = await mosaicsOf(selectSplit(photos, split), photos.classes, 4000);
const { length: count } = mosaics.splits.val;
console.log(`${selectSplit(photos, split).length} photos in ${count} mosaics\n`);

const scoring = { threshold: 0.005, maxDetections: 10_000, onWarning: () => {} };

async function row(name, data, options, timed) {
  const { box } = await evaluate(model, data, { ...scoring, ...options });
  const detect = () => model.detect(mosaics.splits.val[0].image, options);
  const figures = [box.ap, box.ap50, box.apSmall, box.apMedium, box.apLarge].map((value) => value.toFixed(3));
  const time = timed ? `${Math.round(await medianTime(5, detect))} ms` : '';
  console.log(`| ${[name, ...figures, time].join(' | ')} |`);
  return box.ap;
}

console.log('| detection | AP | AP50 | small | medium | large | a mosaic |\n|---|--:|--:|--:|--:|--:|--:|');
const plain = await row('plain', mosaics, {}, true);
const tiled = await row('`--tile`', mosaics, { tile: true }, true);
await row('`--tile 640`', mosaics, { tile: 640 }, true);
await row('plain, on each photo alone', photos, { split }, false);
console.log();
check('tiling beats plain detection', tiled > plain, true);
