// Times det and PyTorch side by side, and prints a Markdown table. bench/README.md gives the method.
// Usage: pnpm bench [--repeats N] [--threads N] [TEXT…], which runs the rows whose names hold one of the texts.
import { execFileSync, spawn } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { readSafetensors, resolveTarget } from '../packages/core/dist/index.js';
import { cases } from './cases.mjs';

const beside = (name) => fileURLToPath(new URL(name, import.meta.url));
const median = (values) => {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
};

/** Stops glibc from returning each large tensor to the system, to be faulted in again. */
const keepHeap = { MALLOC_MMAP_MAX_: '0', MALLOC_TRIM_THRESHOLD_: String(2 ** 33) };

function findPython() {
  const named = process.env.DET_BENCH_PYTHON;
  if (named) return named;
  execFileSync('bash', [beside('install-peers.sh')], { stdio: ['ignore', 2, 2] });
  return beside('../.venv/bin/python');
}

/**
 * One side of a row, in a process of its own. It prepares its work, saves its outputs and describes itself. Then it
 * answers each line with the time of one more run.
 */
async function startSide(command, script, job, env = {}) {
  const child = spawn(command, [beside(script), JSON.stringify(job)], {
    stdio: ['pipe', 'pipe', 'inherit'],
    env: { ...process.env, ...env },
  });
  let reason = 'see its message above';
  child.on('error', (error) => {
    reason = error.message;
  });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const answer = async () => {
    const { value, done } = await lines.next();
    if (done) throw new Error(`${script} stopped in '${job.name}': ${reason}.`);
    return JSON.parse(value);
  };
  const runs = [];
  return {
    ...(await answer()),
    precision: job.precision,
    runs,
    async run() {
      child.stdin.write('\n');
      runs.push(await answer());
    },
    stop: () => child.stdin.end(),
  };
}

async function readOutputs(folder, side) {
  const { tensors } = await readSafetensors(join(folder, `${side}.safetensors`));
  return Object.fromEntries([...tensors].map(([name, { data }]) => [name, data]));
}

async function measure(row, { python, threads, repeats = row.repeats }) {
  const folder = await mkdtemp(join(tmpdir(), 'det-bench-'));
  const job = { ...row, folder, threads };
  const startPeer = (precision) =>
    startSide(python, 'peer.py', { ...job, precision }, row.memory ? {} : keepHeap);
  const sides = [];
  try {
    // The first peer writes the weights and inputs that det reads.
    sides.push(await startPeer('float32'));
    if (row.bfloat16 && sides[0].hasBfloat16) sides.push(await startPeer('bfloat16'));
    sides.push(await startSide(process.execPath, 'det.mjs', job));
    for (let round = 0; round < repeats; round++) for (const side of sides) await side.run();
    const figures = sides.map((side) => ({
      ...side,
      time: median(side.runs.map(({ milliseconds }) => milliseconds)),
      peak: side.runs.at(-1).peakBytes / 2 ** 20,
    }));
    const det = figures.pop();
    const peer = figures.reduce((best, other) => (other.time < best.time ? other : best));
    return {
      det,
      peer,
      check: row.check(await readOutputs(folder, 'det'), await readOutputs(folder, 'float32')),
    };
  } finally {
    for (const side of sides) side.stop();
    await rm(folder, { recursive: true });
  }
}

function formatRow({ name, memory }, { det, peer, check }) {
  const line = (label, field, unit, note) => {
    const [ours, theirs] = [det, peer].map(
      (side) => `${side[field].toFixed(side[field] < 100 ? 2 : 0)} ${unit}`,
    );
    const ratio = (peer[field] / det[field]).toFixed(2);
    return `| ${label} | ${ours} | ${theirs} (${peer.precision}) | ${ratio}× | ${note} |`;
  };
  const time = line(name, 'time', 'ms', `${check.passed ? '' : '**FAILED:** '}${check.text}`);
  return memory ? [time, line(`${name}, peak memory`, 'peak', 'MiB', '')] : [time];
}

async function main() {
  const { values, positionals } = parseArgs({
    options: { repeats: { type: 'string' }, threads: { type: 'string' } },
    allowPositionals: true,
  });
  const counts = Object.fromEntries(Object.entries(values).map(([name, text]) => [name, Number(text)]));
  if (counts.repeats < 1 || !Number.isInteger(counts.repeats ?? 1)) {
    throw new Error(`--repeats must be a whole number from 1, but is '${values.repeats}'.`);
  }
  const unknown = positionals.find((text) => !cases.some(({ name }) => name.includes(text)));
  if (unknown) {
    throw new Error(
      `No row's name holds '${unknown}'. The rows are: ${cases.map(({ name }) => name).join(', ')}.`,
    );
  }
  const rows = cases.filter(
    ({ name }) => !positionals.length || positionals.some((text) => name.includes(text)),
  );
  const { threads, path } = resolveTarget({ device: 'cpu', threads: counts.threads });
  const settings = { python: findPython(), threads, repeats: counts.repeats };

  for (const row of rows) {
    const result = await measure(row, settings);
    if (row === rows[0]) {
      console.log(`${cpus()[0].model.trim()}, ${threads} threads, ${path}; ${result.peer.versions}\n`);
      console.log('| work | det | peer | peer ÷ det | check |\n|---|--:|--:|--:|---|');
    }
    console.log(formatRow(row, result).join('\n'));
    if (!result.check.passed) process.exitCode = 1;
  }
}

await main().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
