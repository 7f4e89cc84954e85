// Runs the sides of a row, each in a process of its own, in turns.
import { spawn } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { readSafetensors } from '../packages/core/dist/index.js';
import { sameValues } from './checks.mjs';
import { median } from './parts/timing.mjs';

const torch = 'peers/with_torch.py';

/** Each side's script, and its part of the job. Those with `needsBfloat16` would repeat another without it. */
const sides = {
  det: { script: 'det.mjs', precision: 'auto' },
  'det f32': { script: 'det.mjs', precision: 'f32' },
  'det int8': { script: 'det.mjs', precision: 'auto', int8: true },
  PyTorch: { script: torch },
  'PyTorch, default heap': { script: torch, returnsMemory: true },
  'PyTorch bf16': { script: torch, bfloat16: true, needsBfloat16: true },
  'PyTorch compiled': { script: torch, compile: true },
  'PyTorch bf16 compiled': { script: torch, compile: true, bfloat16: true, needsBfloat16: true },
  OpenVINO: { script: 'peers/with_openvino.py' },
  'OpenVINO f32': { script: 'peers/with_openvino.py', float32: true, needsBfloat16: true },
  'OpenVINO int8': { script: 'peers/with_openvino.py', int8: true },
  Ultralytics: { script: torch },
  'Ultralytics on OpenVINO': { script: torch, openvino: 'static' },
  'Ultralytics on OpenVINO, any size': { script: torch, openvino: 'dynamic' },
  'ONNX Runtime': { script: 'peers/with-onnxruntime.mjs' },
  OpenCV: { script: 'peers/with_opencv.py' },
  pycocotools: { script: 'peers/with_coco.py' },
  hotcoco: { script: 'peers/with_coco.py' },
};

/** Stops glibc from returning each large tensor to the system, to be faulted in again. */
const keepHeap = { MALLOC_MMAP_MAX_: '0', MALLOC_TRIM_THRESHOLD_: String(2 ** 33) };
/** Long enough for the idle threads of the side before to stop spinning. */
const pauseMilliseconds = 100;

export const beside = (name) => fileURLToPath(new URL(name, import.meta.url));

async function readOutputs(folder, name) {
  const { tensors } = await readSafetensors(join(folder, `${name}.safetensors`));
  return Object.fromEntries([...tensors].map(([name, { data }]) => [name, data]));
}

/** A side prepares its work, saves its outputs and describes itself. Then it answers each line with one more run. */
async function start(job, python) {
  const isPeer = job.script.endsWith('.py');
  const child = spawn(isPeer ? python : process.execPath, [beside(job.script), JSON.stringify(job)], {
    stdio: ['pipe', 'pipe', 'inherit'],
    env: {
      ...process.env,
      ...(isPeer && !job.returnsMemory && keepHeap),
      ORT_DISABLE_TELEMETRY: '1',
      PYTHONWARNINGS: 'ignore',
      RAYON_NUM_THREADS: job.threads,
      TORCHINDUCTOR_CACHE_DIR: beside('../.cache/bench/inductor'),
    },
  });
  let reason = 'see its message above';
  child.on('error', (error) => {
    reason = error.message;
  });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const answer = async () => {
    const { value, done } = await lines.next();
    if (done) throw new Error(`${job.side} stopped in '${job.name}': ${reason}.`);
    return JSON.parse(value);
  };
  const runs = [];
  return {
    ...(await answer()),
    name: job.side,
    outputs: await readOutputs(job.folder, job.side),
    runs,
    async run() {
      child.stdin.write('\n');
      runs.push(await answer());
    },
    stop: () => child.stdin.end(),
  };
}

/**
 * Gives each side's outputs and the medians of its figures. The row's first side is the reference: it writes the
 * weights and inputs that the others read.
 */
export async function measure(row, { python, compile, repeats = row.repeats, ...settings }) {
  const folder = await mkdtemp(join(tmpdir(), 'det-bench-'));
  const started = [];
  try {
    for (const side of row.sides) {
      const { needsBfloat16, ...own } = sides[side];
      if ((needsBfloat16 && !started[0].hasBfloat16) || (own.compile && !compile)) continue;
      const job = {
        ...settings,
        ...own,
        name: row.name,
        work: row.work,
        options: row.options,
        folder,
        side,
        repeats,
      };
      started.push(await start({ ...job, isReference: started.length === 0 }, python));
    }
    for (let round = 0; round < repeats; round++) {
      for (const side of started) {
        await setTimeout(pauseMilliseconds);
        for (let run = 0; run < row.burst; run++) await side.run();
      }
    }
    for (const { name, outputs } of started.filter(({ outputs }) => outputs.output)) {
      const { output } = await readOutputs(folder, 'onnx');
      const { passed, text } = sameValues(0.1)(outputs, { output });
      if (!passed)
        console.error(`${name} differs from PyTorch in '${row.name}': ${text}. Its time still counts.`);
    }
    return started.map(({ name, version, hasBfloat16, outputs, runs }) => {
      const figures = Object.keys(runs[0]).map((key) => [key, median(runs.map((run) => run[key]))]);
      return {
        name,
        version,
        hasBfloat16,
        outputs,
        ...Object.fromEntries(figures),
        mebibytes: runs.at(-1).mebibytes,
      };
    });
  } finally {
    for (const side of started) side.stop();
    await rm(folder, { recursive: true });
  }
}
