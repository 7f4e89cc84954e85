// Trains a narrow YOLO9000 twice on generated scenes of which no boxed one holds a triangle: once with images that have
// a class and no boxes, and once without. It then scores triangles on held-out scenes.
// Usage: pnpm build && node tools/checks/yolo9000.mjs [SPLIT] [SEED]
import { copyFile, mkdir, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { createDetector } from '../../packages/models/dist/index.js';
import {
  evaluate,
  generateScenes,
  loadClassFolders,
  loadDataset,
  train,
} from '../../packages/train/dist/index.js';
import { check } from '../parts/check.mjs';
import { scratchFolder } from '../parts/scratch.mjs';

const [split = 'test', seed = 0] = process.argv.slice(2);
const size = 64;
const folder = scratchFolder('yolo9000');
const [cfg, tree] = ['narrow.cfg', 'shapes.tree'].map((name) => join(folder, name));

const convolution = (filters, stride) =>
  `[convolutional]\nbatch_normalize=1\nfilters=${filters}\nsize=3\nstride=${stride}\npad=1\nactivation=leaky`;
const sections = [
  `[net]\nwidth=${size}\nheight=${size}`,
  ...[convolution(16, 2), convolution(32, 2), convolution(32, 1), convolution(48, 2), convolution(48, 1)],
  '[convolutional]\nfilters=9\nactivation=linear',
  '[region]\nanchors=2.4,2.4\nnum=1\nclasses=4\nsoftmax=1\nrescore=1\nobject_scale=5\nthresh=.6',
];
await writeFile(cfg, sections.join('\n'));
await writeFile(tree, 'circle -1\npolygon -1\nsquare 1\ntriangle 1\n');

await generateScenes(join(folder, 'scenes'), { train: 9000, val: 100, test: 200, size });
const scenes = await loadDataset(join(folder, 'scenes'));
const isTriangle = ({ classId }) => scenes.classes[classId] === 'triangle';
const lacksTriangles = ({ objects }) => !objects.some(isTriangle);

// No triangle has a say in choosing the best checkpoint, either.
const boxed = {
  ...scenes,
  splits: {
    train: scenes.splits.train.slice(0, 7200).filter(lacksTriangles),
    val: scenes.splits.val.filter(lacksTriangles),
  },
};
// With one label only, the background could learn to give it.
for (const { file, objects } of scenes.splits.train) {
  if (objects.some(({ classId }) => classId !== objects[0].classId)) continue;
  const target = join(folder, 'labelled', scenes.classes[objects[0].classId]);
  await mkdir(target, { recursive: true });
  await copyFile(file, join(target, basename(file)));
}

async function triangleAp50(name, imageLabelled) {
  const model = await createDetector(cfg, {
    classes: scenes.classes,
    tree,
    weights: 'none',
    seed: +seed,
    threads: 1,
  });
  const recipe = { epochs: 10, batch: 16, learningRate: 3e-3, seed: +seed };
  const { steps } = await train(model, boxed, { ...recipe, imageLabelled, out: join(folder, name) });
  const { classes } = await evaluate(model, scenes, { split });
  console.log(
    `${name}, ${steps} steps: AP50 ${classes.map((row) => `${row.name} ${row.ap50.toFixed(3)}`).join(', ')}`,
  );
  return classes.find((row) => row.name === 'triangle').ap50;
}

const labelled = await loadClassFolders(join(folder, 'labelled'));
const labelledCount = Object.values(labelled.splits).flat().length;
console.log(`${boxed.splits.train.length} boxed and ${labelledCount} labelled images; scored on ${split}`);
check('with the labelled images, triangles reach 0.3', (await triangleAp50('joint', labelled)) >= 0.3, true);
check('without them, triangles stay under 0.05', (await triangleAp50('boxes-only', undefined)) < 0.05, true);
