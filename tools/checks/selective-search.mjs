// Checks Selective Search's recall on public data sets. `pnpm bench` times it beside OpenCV's.
// Usage: pnpm build && node tools/checks/selective-search.mjs DATA_FOLDER
import { join } from 'node:path';
import { evaluateProposals, loadDataset } from '../../packages/train/dist/index.js';
import { check } from '../parts/check.mjs';

const [folder] = process.argv.slice(2);
if (!folder) throw new Error('usage: node tools/checks/selective-search.mjs DATA_FOLDER');

// Cached boxes would hide a change in the search.
process.env.DET_PROPOSAL_CACHE_MB = '0';

// Path, split, objects that count, and the least recall of 2,000 boxes at IoU 0.5.
const sets = [
  ['voc100', 'all', 235, 0.94],
  ['bccd', 'val', 1137, 0.92],
];
for (const [path, split, expected, least] of sets) {
  const data = await loadDataset(join(folder, path));
  const { objects, counts } = await evaluateProposals(data, { split, counts: [100, 300, 500, 1000, 2000] });
  for (const { count, recall, averageRecall, meanBestOverlap } of counts) {
    const [at50, at70, average, best] = [...recall, averageRecall, meanBestOverlap].map((x) => x.toFixed(3));
    console.log(
      `${path}, ${count} boxes: recall ${at50} at 0.5, ${at70} at 0.7, ${average} on average; MABO ${best}`,
    );
  }
  check(`${path} objects`, objects, expected);
  check(`${path} recall is at least ${least}`, counts.at(-1).recall[0] >= least, true);
}
