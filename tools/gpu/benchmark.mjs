// Times det beside tuned PyTorch on the same card, weights and inputs. It prints a row for each side as it finishes,
// and then each ratio against the fastest variant whose outputs are right.
// Usage: node benchmark.mjs [--no-compile] [--wait] [--tiny] [--device cpu] [WORD...], for the rows whose names hold a
// WORD. With --wait it prepares at once, but times nothing until a line of stdin gives it JSON with its
// `seconds`, and any `env` for det.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { cases } from '../../bench/cases.mjs';
import { sameLosses } from '../../bench/checks.mjs';
import { median } from '../../bench/parts/timing.mjs';
import { sameDespiteTies } from './agreement.mjs';
import { models } from './models.mjs';
import { findError, formatRow, isFailure } from './rows.mjs';

const flag = { type: 'boolean' };
const { values: flags, positionals: words } = parseArgs({
  options: { 'no-compile': flag, wait: flag, tiny: flag, device: { type: 'string', default: 'cuda' } },
  allowPositionals: true,
});
const { device, tiny } = flags;
const python = process.env.DET_BENCH_PYTHON ?? 'python3';
const warmUp = tiny ? 0 : 5;
const turns = tiny ? { detect: 1, train: 1 } : { detect: warmUp + 51, train: warmUp + 11 };
/** Any seconds beyond these go to waiting for the compilers. */
const timingSeconds = 240;
/** A ratio under this is marked, but is no failure. */
const goal = 2;

function createRow({ name, size = 640, alias }, work) {
  const own = cases.find((row) => row.name === `${work} ${name}`)?.options;
  const options = { ...cases.find((row) => row.work === work).options, ...own, model: name, size, ...alias };
  if (tiny) options.size = 256;
  if (work === 'train') {
    Object.assign(options, { batch: tiny ? 2 : 16, width: options.size, height: 0.75 * options.size });
  }
  // In a two-stage model, 16-bit products reorder the proposals and so change the sample.
  const check = work === 'detect' ? sameDespiteTies : sameLosses(name.includes('rcnn') ? 0.05 : 0.01);
  return {
    name: `${work} ${name}`,
    job: { work, options },
    variants: variantsOf(work),
    check,
    tried: new Set(),
    results: new Map(),
  };
}

const rows = models
  .flatMap((model) => (model.peer ?? []).map((work) => createRow(model, work)))
  .filter(({ name }) => words.length === 0 || words.some((word) => name.includes(word)));

function variantsOf(work) {
  const [dtype, otherType] = work === 'detect' ? ['float16', 'bfloat16'] : ['bfloat16', 'float16'];
  const graphed = device === 'cuda';
  return {
    eager: { dtype },
    graphed: { dtype, graphed },
    compiled: !flags['no-compile'] && { dtype, compiled: true, graphed },
    otherType: { dtype: otherType, graphed },
  };
}

const nameOf = ({ dtype, ...settings }) =>
  ['PyTorch', dtype, ...Object.keys(settings).filter((key) => settings[key])].join(' ');

const folder = mkdtempSync(join(tmpdir(), 'det-gpu-'));
const children = new Set();
process.on('exit', () => {
  for (const child of children) child.kill('SIGKILL');
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
});

/** A process that answers each request with a line of JSON. If it ends instead, the answer is `{ error }`. */
function start(command, script, job) {
  const child = spawn(command, [fileURLToPath(new URL(script, import.meta.url)), JSON.stringify(job)], {
    env: {
      TORCHINDUCTOR_CACHE_DIR: join(folder, 'inductor'),
      TORCHINDUCTOR_COMPILE_THREADS: '4',
      OMP_NUM_THREADS: '2',
      ...process.env,
    },
  });
  children.add(child);
  let printed = '';
  const log = (text) => {
    printed += text;
    process.stderr.write(text);
  };
  child.stderr.on('data', log);
  child.on('error', (error) => log(`${error}\n`));
  // A process that has ended is reported by its missing answer.
  child.stdin.on('error', () => {});
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  // A crashed process's own children may keep its pipes open.
  const ended = new Promise((done) => child.on('exit', done).on('error', done)).then(() =>
    setTimeout(500, {}),
  );
  return {
    stop: () => child.kill('SIGKILL'),
    async ask(request) {
      printed = '';
      child.stdin.write(`${JSON.stringify(request)}\n`);
      const { value } = await Promise.race([lines.next(), ended]);
      if (value) return JSON.parse(value);
      await ended;
      return { error: child.signalCode ?? findError(printed) };
    },
  };
}

const startPeer = () => start(python, 'peer.py', { folder, device, rows: rows.map(({ job }) => job) });
let peer;
let deadline = Infinity;
const secondsLeft = () => (deadline - performance.now()) / 1000;
const after = (seconds, value) =>
  seconds === Infinity ? new Promise(() => {}) : setTimeout(Math.max(0, 1000 * seconds), value);
const outOfTime = { error: 'out of time' };

/** One process serves all rows, and is replaced after an error. */
async function askPeer(row, request) {
  if (secondsLeft() <= 0) return outOfTime;
  peer ??= startPeer();
  const answer = await Promise.race([
    peer.ask({ row: rows.indexOf(row), ...request }),
    after(secondsLeft(), outOfTime),
  ]);
  if (answer.error) {
    peer.stop();
    peer = undefined;
  }
  return answer;
}

function print(...cells) {
  const line = formatRow(...cells);
  console.log(line);
  if (isFailure(line)) process.exitCode = 1;
}

/** Runs and checks one side of a row. `failure` is its result if it has an error or wrong outputs. */
async function measure(row, side, failure, run) {
  const began = performance.now();
  const { error, outputs, times } = await run(turns[row.job.work]);
  if (error) return print(`${row.name}: ${side}`, failure, error);
  const result = {
    side,
    milliseconds: median(times.slice(warmUp)),
    ...row.check(outputs, row.reference.outputs),
  };
  row.results.set(side, result);
  const seconds = Math.round((performance.now() - began) / 1000);
  const note = `${result.milliseconds.toFixed(2)} ms; ${result.text} (${seconds} s)`;
  print(`${row.name}: ${side}`, result.passed ? 'passed' : failure, note);
}

const measureDet = (row) =>
  measure(row, 'det', 'FAILED', async (turns) => {
    const job = { ...row.job, folder: join(folder, String(rows.indexOf(row))), device, turns };
    const side = start(process.execPath, 'timed.mjs', job);
    // A hang must leave time for the other rows.
    const answer = await Promise.race([side.ask({}), after(secondsLeft() / 3, outOfTime)]);
    side.stop();
    return answer;
  });

/** Each variant is tried once. One that fails is tried without its graph too. */
async function measureVariant(row, variant) {
  if (!variant || row.tried.has(nameOf(variant)) || secondsLeft() <= 0) return;
  const side = nameOf(variant);
  row.tried.add(side);
  await measure(row, side, 'left out', (turns) => askPeer(row, { variant, turns }));
  if (!row.results.get(side)?.passed) await measureVariant(row, { ...variant, graphed: false });
}

function printRatio(row) {
  const { det, ...peers } = Object.fromEntries(row.results);
  const right = Object.values(peers).filter(({ passed }) => passed);
  const [best] = right.sort((a, b) => a.milliseconds - b.milliseconds);
  const name = `speed of ${row.name}`;
  if (!det || !best)
    return print(name, 'FAILED', det ? 'no variant of PyTorch was right' : 'det has no time');
  const [ours, theirs] = [det.milliseconds, best.milliseconds];
  const untimed = Object.values(row.variants).filter((each) => each && !row.results.has(nameOf(each)));
  const notes = [
    `${(theirs / ours).toFixed(2)}×: ${ours.toFixed(2)} ms against ${theirs.toFixed(2)} ms for ${best.side}`,
    det.text,
    ...untimed.map((variant) => `no time for ${nameOf(variant)}`),
  ];
  const result = theirs / ours >= goal ? 'passed' : `under ${goal}×`;
  print(name, det.passed ? result : 'FAILED', notes.join('; '));
}

/** Compiling takes minutes, so each row fills Inductor's cache in a process of its own. */
function warmCache(row) {
  const { compiled } = row.variants;
  const compiler = startPeer();
  const done = compiler.ask({ row: rows.indexOf(row), variant: compiled }).then(({ error }) => {
    console.error(
      `Compiling ${row.name} ended at ${Math.round(performance.now() / 1000)} s: ${error ?? 'done'}`,
    );
    row.isCached = !error;
    compiler.stop();
  });
  return { done, stop: compiler.stop };
}

async function findReferences() {
  for (const row of rows) row.reference = await askPeer(row);
}

const compilers = flags['no-compile'] ? [] : rows.map(warmCache);
const references = findReferences();
if (flags.wait) {
  const input = createInterface(process.stdin).once('close', () => process.exit(1));
  const { seconds, env } = JSON.parse(await once(input, 'line'));
  input.removeAllListeners('close');
  Object.assign(process.env, env);
  deadline = performance.now() + 1000 * seconds;
}
await references;
const compiled = Promise.all(compilers.map(({ done }) => done));
await Promise.race([compiled, after(secondsLeft() - timingSeconds)]);
for (const { stop } of compilers) stop();
await compiled;

for (const { name, reference } of rows) {
  if (reference.error) print(`speed of ${name}`, 'FAILED', `no reference: ${reference.error}`);
}
const ready = rows.filter(({ reference }) => !reference.error);
// The variants that are most likely to be the fastest come first, but for those that must still be compiled.
for (const row of ready) {
  await measureDet(row);
  await measureVariant(row, row.variants.graphed);
}
for (const row of ready.filter(({ isCached }) => isCached)) await measureVariant(row, row.variants.compiled);
for (const row of ready) await measureVariant(row, row.variants.otherType);
for (const row of ready) await measureVariant(row, row.variants.eager);
for (const row of ready.filter(({ isCached }) => !isCached)) await measureVariant(row, row.variants.compiled);
ready.forEach(printRatio);
process.exit();
