// The stages of check.mjs, in their order. Each has its seconds, and `run(context, deadline)`.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { testKernels } from './kernel-tests.mjs';
import { now, share, start } from './processes.mjs';
import { findError, formatRow } from './rows.mjs';

const python = process.env.DET_BENCH_PYTHON ?? 'python3';
const ampere = { DET_CUDA_PATH: 'ampere' };
/** How many processes run at once. Each keeps about two cores busy. */
const lanes = Math.min(8, Math.max(1, Math.floor(0.4 * availableParallelism())));
const tinyTests = 'Cuda.HasEveryKernel*:CudaRuns.Arguments*';

const script = (name, ...args) => [process.execPath, fileURLToPath(new URL(name, import.meta.url)), ...args];

/** What a line of Python prints, or nothing if it fails. */
const askPython = (code) => spawnSync(python, ['-c', code], { encoding: 'utf8' }).stdout?.trim();

/** Adds a command's row, and gives whether it passed. The note is what it prints first, or else its error. */
export async function check({ report, logs }, name, command, deadline, env) {
  const began = now();
  const { result, output } = await start(name, command, { logs, deadline, env }).ended;
  const summary =
    output.match(/^.*WRONG.*$/m)?.[0] ?? (result === 'FAILED' ? findError(output) : output.split('\n')[0]);
  report.add(formatRow(name, result, `${summary} (${Math.round(now() - began)} s)`));
  return result === 'passed';
}

export const cardCommand = (...args) => script('card.mjs', ...args);

async function kernels({ report, logs, tiny }, deadline) {
  const wheel = askPython('import nvidia.nccl; print(list(nvidia.nccl.__path__)[0] + "/lib/libnccl.so.2")');
  const library = process.env.DET_NCCL ?? (wheel && existsSync(wheel) ? wheel : undefined);
  const others = { filter: tiny ? tinyTests : '-CudaNccl.*', shards: lanes };
  const rows = {
    'kernel tests': others,
    'kernel tests, ampere': { ...others, env: ampere },
    'kernel tests, NCCL': {
      filter: 'CudaNccl.*',
      shards: 1,
      env: { DET_NCCL: library, NCCL_SOCKET_IFNAME: 'lo', NCCL_DEBUG: 'INFO' },
    },
  };
  const test = async ([name, options]) => report.add(await testKernels(name, { ...options, logs, deadline }));
  await Promise.all(Object.entries(rows).map(test));
}

async function selfCheck(context, deadline) {
  const [passes, amperePasses] = await Promise.all([
    check(context, 'self-check', cardCommand('check'), deadline),
    check(context, 'self-check, ampere', cardCommand('check'), deadline, ampere),
  ]);
  if (passes || !amperePasses) return;
  // det refuses a card that fails, which would leave the later stages nothing to show.
  context.env = ampere;
  context.report.add(formatRow('the models below', 'changed', 'They run with DET_CUDA_PATH=ampere.'));
}

function profiles(context, deadline) {
  const jobs = context.models.flatMap(({ profile = [], size = 640, ...model }) =>
    profile.map((work) => (limit) => {
      const batch = work === 'train' && !context.tiny ? 16 : 1;
      const options = context.tiny ? { ...tinyOptions(model), repeats: 1 } : { size };
      const command = script('profile.mjs', model.name, work, JSON.stringify({ ...options, batch }));
      return check(context, `profile of ${work} ${model.name}`, command, limit, context.env);
    }),
  );
  return share(jobs, 1, deadline);
}

const tinyOptions = ({ name, config, tiny, tinySize = 128 }) => ({
  size: tinySize,
  config: { ...(name.includes('resnet') && { stemChannels: 8 }), ...config, ...tiny },
});

function parity(context, deadline) {
  const jobs = context.models.map((model) => (limit) => {
    const options = {
      precision: 'auto',
      threads: 2,
      ...(context.tiny ? tinyOptions(model) : { config: model.config }),
    };
    const command = script('parity.mjs', model.name, JSON.stringify(options));
    return check(context, `parity of ${model.name}`, command, limit, context.env);
  });
  return share(jobs, lanes, deadline);
}

/** PyTorch builds and compiles its models behind the earlier stages. */
function preparePeers(context, latest) {
  const { report, logs, tiny, models } = context;
  const names = models.filter(({ peer }) => peer).map(({ name }) => name);
  if (names.length === 0 || !askPython('import importlib.util as u; print(u.find_spec("torchvision") or "")'))
    return;
  const flags = tiny ? ['--tiny', '--device=cpu'] : [];
  const command = script('benchmark.mjs', '--wait', ...flags, ...names);
  context.background = start('peers', command, { logs, deadline: latest, talks: true });
  const { stdin, stdout } = context.background.child;
  // An early end shows in the result.
  stdin.on('error', () => {});
  createInterface(stdout).on('line', (row) => report.add(row));
}

async function peers({ report, background, env }, deadline) {
  if (!background)
    return report.add(formatRow('peers', 'skipped', 'it needs torchvision, and a model that has a peer'));
  // It needs a moment to print the ratios.
  background.child.stdin.write(`${JSON.stringify({ seconds: deadline - now() - 3, env })}\n`);
  const timer = setTimeout(() => background.signal('SIGKILL'), 1000 * (deadline - now()));
  const { result, output } = await background.ended;
  clearTimeout(timer);
  report.add(formatRow('peers', result, result === 'passed' ? '' : findError(output)));
}

async function sanitizers({ report, logs, tiny }, deadline) {
  const program = ['compute-sanitizer', '/usr/local/cuda/bin/compute-sanitizer'].find(
    (path) => spawnSync(path, ['--version']).status === 0,
  );
  if (!program) return report.add(formatRow('sanitizers', 'skipped', 'compute-sanitizer is not installed'));
  // The tools that watch shared memory are slow, so they take the tests that use it.
  const tiles = 'Cuda.Tiles*:Cuda.Splits*';
  const sharedMemory = `${tiles}:KernelTable.Matches*:Cuda.Reductions*:Cuda.TopK*:Attention.Follows*:Assign.*`;
  const rows = [
    ['memcheck', '-CudaNccl.*:Cuda.ManyBlocks*', lanes],
    ['racecheck', sharedMemory, Math.ceil(lanes / 2)],
    ['initcheck', sharedMemory, Math.ceil(lanes / 3)],
    ['synccheck', sharedMemory, Math.ceil(lanes / 3)],
    ['memcheck', tiles, 1, ampere],
    ['racecheck', tiles, 1, ampere],
  ];
  async function sanitize([tool, filter, shards, env]) {
    const under = [program, '--tool', tool, '--error-exitcode', '1', '--print-limit', '20'];
    const options = { filter: tiny ? tinyTests : filter, shards, under, env, logs, deadline };
    report.add(await testKernels(env ? `${tool}, ampere` : tool, options));
  }
  await Promise.all(rows.map(sanitize));
}

function training(context, deadline) {
  const command = script('training.mjs', ...(context.tiny ? ['--tiny'] : []));
  return check(context, 'training', command, deadline, context.env);
}

/** `prepare(context, latest)` runs before the first stage. What it starts is paused during a stage that `isTimed`. */
export const stages = {
  kernels: { seconds: 40, run: kernels },
  'self-check': { seconds: 15, run: selfCheck },
  profiles: { seconds: 90, run: profiles, isTimed: true },
  parity: { seconds: 120, run: parity },
  peers: { seconds: 120, run: peers, prepare: preparePeers },
  sanitizers: { seconds: 100, run: sanitizers },
  training: { seconds: 40, run: training },
};
