// What every Node side of a row shares: its job, its files, and the exchange with sides.mjs.
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { readSafetensors, writeSafetensors } from '../packages/core/dist/index.js';
import { peakMebibytes } from './parts/peak-memory.mjs';
import { time } from './parts/timing.mjs';

export const job = JSON.parse(process.argv[2]);
export const inFolder = (name) => join(job.folder, name);

export const readTensors = async (name) =>
  Object.fromEntries((await readSafetensors(inFolder(`${name}.safetensors`))).tensors);

export const wallTime = (run) => async () => ({ milliseconds: await time(run) });

/** A work gives its outputs, and a function that measures one more run. Each line of stdin asks for one. */
export async function serve(works, description = {}) {
  const { outputs, measure } = await works[job.work](job.options);
  const stored = Object.entries(outputs).map(([name, values]) => [
    name,
    { dtype: 'f32', shape: [values.length], data: new Float32Array(values) },
  ]);
  await writeSafetensors(inFolder(`${job.side}.safetensors`), new Map(stored));
  console.log(JSON.stringify(description));
  for await (const _ of createInterface(process.stdin)) {
    console.log(JSON.stringify({ ...(await measure()), mebibytes: peakMebibytes() }));
  }
}
