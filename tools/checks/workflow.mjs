// Runs examples/workflow on generated scenes: a YOLO folder, a VOC folder with one class spelt otherwise and one wrong
// label, and a clip in which a scene's objects each cross a line once.
// Usage: pnpm build && node tools/checks/workflow.mjs
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { loadImage } from '../../packages/core/dist/index.js';
import { writeVideo } from '../../packages/models/dist/index.js';
import { generateScenes, loadDataset, writeDataset } from '../../packages/train/dist/index.js';
import { check } from '../parts/check.mjs';
import { scratchFolder } from '../parts/scratch.mjs';

const size = 96;
const folder = scratchFolder('workflow');
const [first, source, second, clip, out] = ['first', 'source', 'second', 'clip.mp4', 'out'].map((name) =>
  join(folder, name),
);
await generateScenes(first, { train: 300, val: 24, test: 40, size });
await generateScenes(source, { train: 300, val: 0, test: 0, size, seed: 1 });

const other = await loadDataset(source, { renameClasses: { square: 'Box' } });
const isLarge = ({ box }) => box.x2 - box.x1 > size / 4;
const spoilt = other.splits.train.find(({ objects }) => objects.length === 1 && isLarge(objects[0]));
spoilt.objects[0].classId = (spoilt.objects[0].classId + 1) % other.classes.length;
await writeDataset(other, second, { format: 'voc', masks: false });

// The scene slides in from the left and out to the right. Its first and last columns fill the rest of the frame.
const isInside = ({ box }) => box.x1 > 1 && box.x2 < size - 1;
const scene = (await loadDataset(first)).splits.test.find(
  ({ objects }) => objects.length > 1 && objects.every(isLarge) && objects.every(isInside),
);
const { data: pixels } = (await loadImage(scene.file)).pixels;
const frames = Array.from({ length: size }, (_, index) => {
  const data = pixels.map((_, at) => {
    const x = Math.floor(at / 3) % size;
    const from = Math.min(Math.max(x + size - 2 * index, 0), size - 1);
    return pixels[at + 3 * (from - x)];
  });
  return { data, width: size, height: size, time: index / 30 };
});
await writeVideo(clip, frames);

const script = fileURLToPath(new URL('../../examples/workflow/run.sh', import.meta.url));
const line = `${size / 2},${size},${size / 2},0`;
const small = [
  '--weights',
  'none',
  '--size',
  size,
  '--epochs',
  6,
  '--config',
  '{"stemChannels":16,"channels":32}',
];
const printed = execFileSync('bash', [script, first, second, 'Box=square', clip, line, out, ...small], {
  encoding: 'utf8',
  stdio: ['ignore', 'pipe', 'inherit'],
});
console.log(printed);
const [mistake] = JSON.parse(readFileSync(join(out, 'review/review.json'), 'utf8'));
check('the likeliest mistake', `${basename(mistake.file)} ${mistake.kind}`, `${basename(spoilt.file)} class`);
check('the count', /gate: (\d+ in, \d+ out)/.exec(printed)?.[1], `${scene.objects.length} in, 0 out`);
