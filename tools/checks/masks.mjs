// Checks that polygons and RLE give the same masks as in pycocotools, bit for bit. `python` must have that package.
// Usage: pnpm build && node tools/checks/masks.mjs LABELS.json…
import { maskArea, maskBox, maskPolygons, rasterise } from '../../packages/core/dist/index.js';
import { readSegmentation } from '../../packages/train/dist/data/segmentation.js';
import { check } from '../parts/check.mjs';
import { runPython } from '../parts/programs.mjs';

function agrees({ segmentation, rle, area, bbox }) {
  const size = { height: rle.size[0], width: rle.size[1] };
  const mask = rasterise(readSegmentation(segmentation).segmentation, size);
  const { x1, y1, x2, y2 } = maskBox(mask);
  return (
    mask.counts === rle.counts &&
    maskArea(mask) === area &&
    [x1, y1, x2 - x1, y2 - y1].join() === bbox.join() &&
    rasterise(maskPolygons(mask), size).counts === rle.counts
  );
}

for (const source of ['--random=20000', ...process.argv.slice(2)]) {
  const cases = runPython('tools/fixtures/masks.py', source).trim().split('\n');
  check(`equal masks, ${source}`, cases.filter((line) => agrees(JSON.parse(line))).length, cases.length);
}
