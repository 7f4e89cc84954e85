// Checks Selective Search's recall on voc100, and times it beside OpenCV's fast mode.
// Usage: pnpm build && node tools/check-selective-search.mjs DATA_FOLDER [--python FILE] [--images N] [--threads N]
// The interpreter needs opencv-contrib-python. `--images` is how many photos both sides are timed on.
import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { resolveTarget, selectiveSearch } from '../packages/core/dist/index.js';
import { loadDataset, scoreProposals, selectSplit } from '../packages/train/dist/index.js';
import { check } from './check.mjs';

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

async function startOpenCv(python, threads) {
  const script = fileURLToPath(new URL('check-selective-search.py', import.meta.url));
  const peer = spawn(python, [script, String(threads)], { stdio: ['pipe', 'pipe', 'inherit'] });
  peer.on('error', () => peer.stdout.push(null));
  const lines = createInterface(peer.stdout)[Symbol.asyncIterator]();
  async function answer() {
    const { value } = await lines.next();
    if (!value) throw new Error(`${python} gave no answer. Name a Python that has opencv-contrib-python.`);
    return JSON.parse(value);
  }
  const search = (file) => {
    peer.stdin.write(`${JSON.stringify(file)}\n`);
    return answer();
  };
  return { ...(await answer()), search, stop: () => peer.stdin.end() };
}

async function timedSearch(file, threads) {
  const start = performance.now();
  const boxes = await selectiveSearch(file, { threads });
  return { ms: performance.now() - start, boxes };
}

/** The median milliseconds of `results`, and the figures of their best 2,000 boxes. */
function summarise(samples, results, classes) {
  const boxes = results.map((result) => Float32Array.from(result.boxes));
  const { objects, counts } = scoreProposals(samples, boxes, { classes, counts: [2000], ious: [0.5] });
  const [{ recall, averageRecall, meanBestOverlap }] = counts;
  return {
    ms: median(results.map(({ ms }) => ms)),
    objects,
    recall: recall[0],
    averageRecall,
    meanBestOverlap,
  };
}

/**
 * Runs det on all of voc100, and OpenCV in turn with it on `images` evenly spaced photos, each from the file to its
 * ranked boxes. `det` and `opencv` summarise those photos, and `all` is det on every photo.
 */
export async function compareSelectiveSearch(folder, { python = 'python3', images = 20, threads } = {}) {
  const data = await loadDataset(join(folder, 'voc100'));
  const samples = selectSplit(data, 'all').toSorted((a, b) => (a.file < b.file ? -1 : 1));
  const { threads: used } = resolveTarget({ device: 'cpu', threads });
  const openCv = await startOpenCv(python, used);
  const [all, shared, ours, theirs] = [[], [], [], []];
  try {
    await timedSearch(samples[0].file, used);
    await openCv.search(samples[0].file);
    for (const [index, sample] of samples.entries()) {
      all.push(await timedSearch(sample.file, used));
      if (shared.length * samples.length > index * images) continue;
      shared.push(sample);
      ours.push(all[index]);
      theirs.push(await openCv.search(sample.file));
    }
  } finally {
    openCv.stop();
  }
  return {
    threads: used,
    version: openCv.version,
    images: shared.length,
    all: summarise(samples, all, data.classes),
    det: summarise(shared, ours, data.classes),
    opencv: summarise(shared, theirs, data.classes),
  };
}

async function main() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { python: { type: 'string' }, images: { type: 'string' }, threads: { type: 'string' } },
  });
  if (positionals.length !== 1) {
    console.error('Give the folder that holds voc100: node tools/check-selective-search.mjs DATA_FOLDER');
    process.exit(2);
  }
  const { all, det, opencv, images, threads, version } = await compareSelectiveSearch(positionals[0], {
    python: values.python,
    images: values.images && Number(values.images),
    threads: values.threads && Number(values.threads),
  });
  const rows = { 'det, all photos': all, [`det, ${images}`]: det, [`OpenCV ${version}, ${images}`]: opencv };
  const rounded = (row) =>
    Object.fromEntries(Object.entries(row).map(([key, x]) => [key, Number(x.toFixed(3))]));
  console.table(Object.fromEntries(Object.entries(rows).map(([name, row]) => [name, rounded(row)])));
  const ratio = opencv.ms / det.ms;
  check('objects that are not difficult', all.objects, 235);
  check(`recall of ${all.recall.toFixed(3)} is at least 0.94`, all.recall >= 0.94, true);
  check(`${ratio.toFixed(1)}× OpenCV's speed on ${threads} threads is at least 3×`, ratio >= 3, true);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await main();
