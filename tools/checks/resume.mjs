// Kills `det train` with SIGKILL at random moments, resumes it each time, and compares its end with an unbroken run's:
// node tools/checks/resume.mjs [KILLS] [SEED]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, watch } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { Random, readSafetensors } from '../../packages/core/dist/index.js';
import { generateScenes } from '../../packages/train/dist/index.js';
import { check } from '../parts/check.mjs';
import { detScript } from '../parts/programs.mjs';
import { scratchFolder } from '../parts/scratch.mjs';

const [kills = 20, seed = 0] = process.argv.slice(2).map(Number);
const random = new Random(seed);
const folder = scratchFolder('resume');

const config = {
  stemChannels: 8,
  channels: 16,
  headWidth: 32,
  proposals: 20,
  trainingProposals: 40,
  sampledRegions: 16,
};
// Everything that has a state, or draws random numbers. A run gains about an epoch from kill to kill.
const recipe = [
  `--model faster-rcnn-resnet18-fpn --size 64 --weights none --config ${JSON.stringify(config)}`,
  `--epochs ${Math.ceil(1.5 * kills)} --batch 2 --accumulate 2 --schedule 1cycle --learning-rate 0.003`,
  '--ema 0.9 --scale 0 --mosaic 0.5',
].flatMap((line) => line.split(' '));

const unfinishedIn = (out) => readdirSync(out).filter((name) => name.endsWith('.partial'));

/** Starts or resumes the run in `out`. `arm` gets the process, and may return what undoes its work. */
async function launch(out, arm) {
  mkdirSync(out, { recursive: true });
  const flags = existsSync(join(out, 'last.safetensors')) ? ['--resume'] : recipe;
  const common = ['--data', join(folder, 'scenes'), '--out', out, '--device', 'cpu', '--threads', '1'];
  const child = spawn(process.execPath, [detScript, 'train', ...common, ...flags], {
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let log = '';
  child.stderr.on('data', (chunk) => {
    log += chunk;
  });
  const disarm = arm?.(child);
  const [code, signal] = await once(child, 'close');
  disarm?.();
  if (code) throw new Error(`det train failed:\n${log}`);
  return signal === 'SIGKILL';
}

/** Calls `react` once, when the process first reports a step. */
function onFirstStep(child, react) {
  const listen = (chunk) => {
    if (!/ step \d/.test(chunk)) return;
    child.stderr.off('data', listen);
    react();
  };
  child.stderr.on('data', listen);
}

await generateScenes(join(folder, 'scenes'), { size: 64, train: 22, val: 4, test: 0 });
const [whole, broken] = ['whole', 'broken'].map((name) => join(folder, name));
const start = performance.now();
let startUpMs;
await launch(whole, (child) =>
  onFirstStep(child, () => {
    startUpMs = performance.now() - start;
  }),
);
const linesOf = (out) => readFileSync(join(out, 'metrics.jsonl'), 'utf8').trim().split('\n').map(JSON.parse);
const epochs = linesOf(whole).map(({ seconds }) => 1000 * seconds);
const epochMs = (epochs.at(-1) - epochs[0]) / (epochs.length - 1);

const killWithin = (child, ms) => setTimeout(() => child.kill('SIGKILL'), random.between(0, ms)).unref();
const moments = {
  saving(child) {
    const [seen, chosen] = [new Set(unfinishedIn(broken)), 1 + Math.floor(random.between(0, 4))];
    const last = seen.size + chosen;
    const watcher = watch(broken, (_, name) => {
      if (name.endsWith('.partial') && seen.add(name).size === last) child.kill('SIGKILL');
    });
    return () => watcher.close();
  },
  training: (child) => onFirstStep(child, () => killWithin(child, 3 * epochMs)),
  starting: (child) => void killWithin(child, startUpMs),
};
const order = ['saving', 'training', 'starting', 'saving', 'training'];

let [killed, inSaves, mostUnfinished] = [0, 0, 0];
for (; killed < kills; killed++) {
  const before = existsSync(broken) ? unfinishedIn(broken) : [];
  if (!(await launch(broken, moments[order[killed % order.length]]))) break;
  const unfinished = unfinishedIn(broken);
  if (unfinished.some((name) => !before.includes(name))) inSaves++;
  mostUnfinished = Math.max(mostUnfinished, unfinished.length);
}
await launch(broken);

check('kills before the run ended', killed, kills);
console.log(`     ${inSaves} of them cut a file short`);
check('at most one unfinished file at a time', mostUnfinished <= 1, true);
check('files at the end', readdirSync(broken).join(' '), readdirSync(whole).join(' '));
for (const name of ['last.safetensors', 'best.safetensors']) {
  const [expected, found] = await Promise.all([whole, broken].map((out) => readSafetensors(join(out, name))));
  const equal = [...expected.tensors].filter(([key, tensor]) =>
    isDeepStrictEqual(found.tensors.get(key), tensor),
  );
  check(`identical tensors in ${name}`, equal.length, expected.tensors.size);
}
const timeless = (out) => linesOf(out).map(({ seconds: _, ...line }) => line);
check('the same metrics', isDeepStrictEqual(timeless(broken), timeless(whole)), true);
