// Makes tables of bench/accuracy.md: node tools/checks/recipes.mjs OUT [DATASET] [--optimiser NAME]… [--seeds N]
// Without DATASET it compares recipes on generated scenes. Each run's score is kept in OUT, so that running it again
// goes on where it stopped. Runs go by epochs, so the machine's load does not matter.
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { createDetector } from '../../packages/models/dist/index.js';
import {
  evaluate,
  generateScenes,
  loadDataset,
  noAugmentation,
  train,
} from '../../packages/train/dist/index.js';

const { values, positionals } = parseArgs({
  options: { optimiser: { type: 'string', multiple: true }, seeds: { type: 'string', default: '3' } },
  allowPositionals: true,
});
const [folder, dataset] = positionals;
if (!folder)
  throw new Error('usage: node tools/checks/recipes.mjs OUT [DATASET] [--optimiser NAME]… [--seeds N]');

const seeds = [...Array(Number(values.seeds)).keys()];
const schedules = (recipe) => ['cosine', '1cycle', 'step'].map((schedule) => ({ ...recipe, schedule }));

const onScenes = {
  model: 'fcos-resnet18-fpn',
  options: { size: 64, weights: 'none', config: { stemChannels: 8, channels: 32, depth: 1, groups: 4 } },
  epochs: 5,
  // Each arm searches for its own rate from here, on val. The table's figures are from test.
  tunes: true,
  arms: [
    ...schedules({ optimiser: 'adamw', batch: 16, learningRate: 0.008 }),
    { optimiser: 'sgd', batch: 16, learningRate: 0.04, schedule: 'cosine' },
    // Five epochs are only 80 such steps, in which neither learns much.
    { optimiser: 'sgd', batch: 128, learningRate: 0.16, schedule: 'cosine', epochs: 20 },
    { optimiser: 'lars', batch: 128, learningRate: 0.64, schedule: 'cosine', epochs: 20 },
  ],
};

const byDefault = { optimiser: 'adamw', batch: 4, learningRate: 0.0004 };

// The default optimiser and rate, with each schedule and in float32.
const onPhotos = {
  model: 'ssd300-resnet18',
  options: {},
  epochs: 3,
  arms: [...schedules(byDefault), { ...byDefault, schedule: 'cosine', precision: 'f32' }],
};

async function openScenes() {
  const scenes = join(folder, 'scenes');
  if (!existsSync(join(scenes, 'data.yaml')))
    await generateScenes(scenes, { size: 64, train: 2048, val: 150, test: 300 });
  return loadDataset(scenes);
}

const study = dataset ? onPhotos : onScenes;
const data = await (dataset ? loadDataset(dataset) : openScenes());

/** The final weights' figures on val, and on test for the scenes. A run that diverges scores 0. */
async function measure(recipe, seed) {
  const out = join(folder, [study.model, ...Object.values(recipe), seed].join('_'));
  if (existsSync(`${out}.json`)) return JSON.parse(readFileSync(`${out}.json`, 'utf8'));
  const { precision, ...step } = recipe;
  const model = await createDetector(study.model, {
    ...study.options,
    precision,
    classes: data.classes,
    seed,
    threads: 1,
  });
  const { epochs = study.epochs } = recipe;
  const course = { epochs, validateEvery: epochs, seed, augmentation: { ...noAugmentation, flip: 0.5 } };
  const resume = existsSync(join(out, 'last.safetensors'));
  const scores = await train(model, data, { ...step, ...course, out, resume, onProgress() {} }).then(
    async ({ best }) => ({
      val: best.box,
      test: study.tunes && (await evaluate(model, data, { split: 'test' })).box,
    }),
    (error) => {
      if (!/in a row/.test(error.message)) throw error;
      return { val: { ap: 0, ap50: 0 }, test: { ap: 0, ap50: 0 } };
    },
  );
  writeFileSync(`${out}.json`, JSON.stringify(scores));
  rmSync(out, { recursive: true });
  console.error(`${out}: val AP ${scores.val.ap.toFixed(3)}`);
  return scores;
}

/** Doubles or halves the rate until both neighbours score less, with the first seed. */
async function tune(arm) {
  const scoreOf = async (recipe) => (await measure(recipe, seeds[0])).val.ap;
  for (const factor of [2, 0.5]) {
    const next = { ...arm, learningRate: factor * arm.learningRate };
    if ((await scoreOf(arm)) < (await scoreOf(next))) return tune(next);
  }
  return arm;
}

function summarise(scores) {
  if (scores.length === 1) return scores[0].toFixed(3);
  const mean = scores.reduce((sum, score) => sum + score) / scores.length;
  const deviation = Math.hypot(...scores.map((score) => score - mean)) / Math.sqrt(scores.length - 1);
  return `${mean.toFixed(3)} ± ${deviation.toFixed(3)}`;
}

console.log(
  '| optimiser | batch | epochs | schedule | peak rate | AP | AP50 |\n|---|--:|--:|---|--:|--:|--:|',
);
for (const arm of study.arms.filter(({ optimiser }) => values.optimiser?.includes(optimiser) ?? true)) {
  const recipe = study.tunes ? await tune(arm) : arm;
  const figures = [];
  for (const seed of seeds) figures.push((await measure(recipe, seed))[study.tunes ? 'test' : 'val']);
  const cells = ['ap', 'ap50'].map((name) => summarise(figures.map((each) => each[name])));
  const { optimiser, precision, batch, epochs = study.epochs, schedule, learningRate } = recipe;
  const name = precision ? `${optimiser}, in ${precision}` : optimiser;
  console.log(`| ${[name, batch, epochs, schedule, learningRate, ...cells].join(' | ')} |`);
}
