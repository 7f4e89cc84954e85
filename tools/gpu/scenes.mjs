import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { generateScenes, loadDataset } from '../../packages/train/dist/index.js';

/** Calls `use(data, folder)` with a generated data set, in a folder that is removed afterwards. */
export async function withScenes(options, use) {
  const folder = await mkdtemp(join(tmpdir(), 'det-gpu-'));
  try {
    await generateScenes(join(folder, 'scenes'), { test: 0, ...options });
    await use(await loadDataset(join(folder, 'scenes')), folder);
  } finally {
    await rm(folder, { recursive: true });
  }
}
