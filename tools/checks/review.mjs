// Plants ten random mistakes in a data set's labels, and counts those in the review's first thirty rows, for ten seeds.
// The rows of real-mistakes.txt are not counted among the thirty.
// With RUN_FOLDER, the model is first trained on labels that hold the mistakes of every seed. A finished run is reused.
// Usage: pnpm build && node tools/checks/review.mjs DATA MODEL [RUN_FOLDER [EPOCHS]]
import { existsSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { iouOf } from '../../packages/core/dist/index.js';
import { createDetector, loadDetector } from '../../packages/models/dist/index.js';
import { mapSamples } from '../../packages/train/dist/data/dataset.js';
import { loadDataset, reviewLabels, selectSplit, train } from '../../packages/train/dist/index.js';
import { check } from '../parts/check.mjs';
import { plantMistakes } from '../parts/plant-mistakes.mjs';

const [path, start, out, epochs = 14] = process.argv.slice(2);
const data = await loadDataset(path);

const seedsFrom = (first, length) => Array.from({ length }, (_, index) => first + index);
const [seeds, tuningSeeds] = [seedsFrom(1, 10), seedsFrom(101, 8)];
const rounds = [];
// The tuning seeds are trained on but not scored, so that the ranking can be tuned with the same model.
for (const seed of [...seeds, ...tuningSeeds]) {
  // One training serves every seed, so their mistakes must not share an image.
  const taken = new Set(out ? rounds.flat().map(({ sample }) => sample.file) : []);
  const free = selectSplit(data, 'all').filter(({ file }) => !taken.has(file));
  rounds.push(plantMistakes(free, data.classes.length, seed));
}

function spoiltBy(mistakes) {
  const spoilt = new Map(mistakes.map(({ sample }) => [sample.file, sample]));
  return { ...data, splits: mapSamples(data, (sample) => spoilt.get(sample.file) ?? sample) };
}

async function trained() {
  const checkpoint = join(out, 'best.safetensors');
  if (!existsSync(checkpoint)) {
    const model = await createDetector(start, { classes: data.classes });
    const options = { out, epochs: Number(epochs), validateEvery: Number(epochs) };
    const { best } = await train(model, spoiltBy(rounds.flat()), options);
    console.log(`Trained on the spoilt labels, to AP50 ${best.box.ap50.toFixed(3)}`);
  }
  return checkpoint;
}

const model = await loadDetector(out ? await trained() : start);
// Only the labels differ from seed to seed, so each view is detected in once.
const results = new Map();
const detect = model.detect.bind(model);
model.detect = (file, options) => {
  const view = `${options.scales} ${file}`;
  return results.get(view) ?? results.set(view, detect(file, options)).get(view);
};

const realMistakes = readFileSync(new URL('real-mistakes.txt', import.meta.url), 'utf8')
  .split('\n')
  .map((line) => line.split(' '));
const isReal = ({ file, box }) =>
  realMistakes.some(
    ([name, x1, y1, x2, y2]) =>
      name === basename(file) && iouOf(box, { x1: +x1, y1: +y1, x2: +x2, y2: +y2 }) >= 0.7,
  );

const allRanks = [];
for (const [index, planted] of rounds.slice(0, seeds.length).entries()) {
  const rows = (await reviewLabels(model, spoiltBy(planted))).filter((row) => !isReal(row));
  const ranks = planted.map(
    ({ sample, box }) =>
      rows.findIndex((row) => row.file === sample.file && iouOf(row.box, box) >= 0.5) + 1 || Infinity,
  );
  const found = ranks.filter((rank) => rank <= 30).length;
  allRanks.push(...ranks);
  const places = planted.map(({ kind }, at) => `${kind} ${ranks[at] < Infinity ? ranks[at] : '-'}`);
  console.log(`seed ${index + 1}: ${found} in the first 30 of ${rows.length} rows (${places.join(', ')})`);
}
const meanWithin = (rows) => allRanks.filter((rank) => rank <= rows).length / seeds.length;
console.log(
  `On average ${[30, 100, 500].map((rows) => `${meanWithin(rows)} in the first ${rows}`).join(', ')}`,
);
check('at least 8 of 10 in the first 30', meanWithin(30) >= 8, true);
