// Runs `det train` on 10, 20 and 50 of a data set's training photos, and scores each model on its whole val split. The
// baseline is fcos-resnet18-fpn-lite for 12 epochs.
// Usage: pnpm build && node tools/checks/few-photos.mjs DATA [flags for det train]
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Random } from '../../packages/core/dist/index.js';
import { loadDetector } from '../../packages/models/dist/index.js';
import { evaluate, loadDataset, writeDataset } from '../../packages/train/dist/index.js';
import { describeAp } from '../../packages/train/dist/internal.js';
import { scratchFolder } from '../parts/scratch.mjs';

const [path, ...given] = process.argv.slice(2);
const det = fileURLToPath(new URL('../../apps/cli/bin/det.js', import.meta.url));
const folder = scratchFolder('few-photos');
const data = await loadDataset(path);
const shuffled = new Random('few photos').shuffle(data.splits.train);
const sides = { default: [], baseline: ['--model', 'fcos-resnet18-fpn-lite', '--epochs', 12] };

console.log('| photos | side | seconds | printed | AP | AP50 |\n|--:|---|--:|---|--:|--:|');
for (const count of [10, 20, 50]) {
  const photos = join(folder, `${count}`);
  await writeDataset({ ...data, splits: { train: shuffled.slice(0, count) } }, photos, { format: 'coco' });
  for (const [side, flags] of Object.entries(sides)) {
    const words = ['train', '--data', photos, '--out', `${photos}-${side}`, '--json', ...flags, ...given];
    const events = execFileSync(process.execPath, [det, ...words], { stdio: ['ignore', 'pipe', 'ignore'] });
    const { checkpoint, best, seconds } = JSON.parse(String(events).trim().split('\n').at(-1));
    const { box } = await evaluate(await loadDetector(checkpoint, { threads: 1 }), data);
    const figures = [box.ap, box.ap50].map((figure) => figure.toFixed(3));
    const row = [count, side, Math.round(seconds), describeAp(best.box.ap, best.interval), ...figures];
    console.log(`| ${row.join(' | ')} |`);
  }
}
