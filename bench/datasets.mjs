// Times how long a large generated data set takes to be ready to train: `loadDataset`, then `checkImages`.
// Usage: pnpm build && node bench/datasets.mjs make FOLDER [IMAGES=100000]   COCO, VOC and YOLO, 10 boxes an image
//                      node bench/datasets.mjs make-polygons FOLDER [MEGABYTES=1000]   one COCO file, no images
//                      node bench/datasets.mjs time FOLDER [FORMAT...]
import { execFileSync } from 'node:child_process';
import { appendFileSync, existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Random } from '../packages/core/dist/index.js';
import { checkImages, loadDataset, selectSplit, writeDataset } from '../packages/train/dist/index.js';

const sharp = createRequire(new URL('../packages/train/', import.meta.url))('sharp');
const [action, folder, ...rest] = process.argv.slice(2);
const classes = Array.from({ length: 80 }, (_, index) => `class ${index}`);
const random = new Random(0);
const below = (limit) => Math.round(100 * limit * random.next()) / 100;

async function make(count = 100_000) {
  const [width, height] = [128, 96];
  const photo = await sharp({ create: { width, height, channels: 3, background: 'teal' } })
    .jpeg()
    .toBuffer();
  const makeObject = () => {
    const [x1, y1] = [below(width / 2), below(height / 2)];
    const box = { x1, y1, x2: x1 + 4 + below(width / 3), y2: y1 + 4 + below(height / 3) };
    const area = (box.x2 - x1) * (box.y2 - y1);
    return { classId: Math.floor(below(79)), box, area, crowd: false, difficult: false };
  };
  const splits = { train: [], val: [] };
  for (const split of Object.keys(splits)) mkdirSync(join(folder, 'images', split), { recursive: true });
  for (let id = 0; id < count; id++) {
    const split = id % 10 === 0 ? 'val' : 'train';
    const file = join(folder, 'images', split, `${id}.jpg`);
    writeFileSync(file, photo);
    splits[split].push({ id, file, width, height, objects: Array.from({ length: 10 }, makeObject) });
  }
  for (const format of ['coco', 'voc', 'yolo']) {
    await writeDataset({ classes, splits }, join(folder, format), { format, copyImages: false });
  }
}

/** In the proportions of COCO's own file: 7 objects an image, and 30 corners an object. */
function makePolygons(megabytes = 1000) {
  mkdirSync(join(folder, 'polygons'), { recursive: true });
  const file = join(folder, 'polygons', 'train.json');
  const outlines = Array.from({ length: 1000 }, () =>
    JSON.stringify([Array.from({ length: 60 }, () => below(480))]),
  );
  writeFileSync(file, '{"annotations":[');
  let id = 0;
  for (let bytes = 0; bytes < megabytes * 1e6; ) {
    const text = outlines
      .map((outline) => {
        const bbox = [below(200), below(200), 5 + below(200), 5 + below(200)];
        const fields = JSON.stringify({
          id,
          image_id: Math.floor(id / 7),
          category_id: id % 80,
          bbox,
          area: below(9000),
          iscrowd: 0,
        });
        return `${id++ > 0 ? ',' : ''}{"segmentation":${outline},${fields.slice(1)}`;
      })
      .join('');
    appendFileSync(file, text);
    bytes += text.length;
  }
  const images = Array.from({ length: Math.ceil(id / 7) }, (_, id) => ({
    id,
    file_name: `${id}.jpg`,
    width: 640,
    height: 480,
  }));
  appendFileSync(
    file,
    `],${JSON.stringify({ images, categories: classes.map((name, id) => ({ id, name })) }).slice(1)}`,
  );
}

async function timeOne(name) {
  const images = name === 'polygons' ? undefined : join(folder, 'images');
  const dataset = await loadDataset(join(folder, name), { images });
  // Both times count from the start of the process.
  const loaded = performance.now();
  const samples = selectSplit(dataset, 'all');
  if (images) await checkImages(samples);
  const seconds = [loaded, performance.now()].map((time) => (time / 1000).toFixed(1));
  const objects = samples.reduce((sum, { objects }) => sum + objects.length, 0);
  console.log(
    `${name}: ${samples.length} images, ${objects} objects, ${dataset.problems.length} problems; loaded after ` +
      `${seconds[0]} s, ready after ${seconds[1]} s; peak ${Math.round(process.resourceUsage().maxRSS / 1000)} MB`,
  );
}

if (action === 'make') await make(...rest.map(Number));
else if (action === 'make-polygons') makePolygons(...rest.map(Number));
else if (action === 'time' && rest.length === 1) await timeOne(rest[0]);
else if (action === 'time' && existsSync(folder)) {
  // A process each, so that the peak memory is its own.
  for (const name of rest.length > 0 ? rest : readdirSync(folder).filter((name) => name !== 'images')) {
    const run = () =>
      execFileSync(process.execPath, [fileURLToPath(import.meta.url), 'time', folder, name], {
        stdio: 'inherit',
      });
    run();
    // The first run may have waited for the disk. The second finds the many small files in the system's cache.
    if (name !== 'polygons') run();
  }
} else {
  console.error('Usage: node bench/datasets.mjs make|make-polygons|time FOLDER');
  process.exit(2);
}
