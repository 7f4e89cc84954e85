// Checks that a pose file of Ultralytics' gives in det the points that it gives in Ultralytics' package.
// `python` must have ultralytics.
// Usage: pnpm build && node tools/checks/pose.mjs yolo11n-pose.pt PHOTO_FOLDER
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { loadDetector } from '../../packages/models/dist/index.js';
import { check } from '../parts/check.mjs';
import { runPython } from '../parts/programs.mjs';
import { scratchFolder } from '../parts/scratch.mjs';

const tolerances = { pixels: 0.1, score: 0.001 };

const [file, folder] = process.argv.slice(2);
if (!folder) throw new Error('usage: node tools/checks/pose.mjs yolo11n-pose.pt PHOTO_FOLDER');
const photos = readdirSync(folder).map((name) => join(folder, name));
const detector = await loadDetector(file, { precision: 'f32' });
const { size } = detector.preprocessing;
const cases = JSON.parse(
  runPython('tools/checks/pose_reference.py', file, size, scratchFolder('pose'), ...photos),
);

/** For each of Ultralytics' objects, how far the points of det's nearest are from its own. */
async function errorsIn({ photo, objects }) {
  const { detections } = await detector.detect(photo, { threshold: 0.2 });
  return objects.map((points) =>
    detections
      .map(({ keypoints }) => ({
        pixels: Math.max(
          ...keypoints.map(({ x, y }, at) => Math.hypot(x - points[at][0], y - points[at][1])),
        ),
        score: Math.max(...keypoints.map(({ score }, at) => Math.abs(score - points[at][2]))),
      }))
      .reduce((best, next) => (next.pixels < best.pixels ? next : best), {
        pixels: Infinity,
        score: Infinity,
      }),
  );
}

for (const kind of new Set(cases.map((each) => each.kind))) {
  const own = cases.filter((each) => each.kind === kind);
  const errors = (await Promise.all(own.map(errorsIn))).flat();
  for (const [what, tolerance] of Object.entries(tolerances)) {
    const sorted = errors.map((error) => error[what]).sort((a, b) => a - b);
    const label = `${own.length} photos ${kind}, ${errors.length} objects: worst error in ${what}`;
    // OpenCV rounds a resized photo to bytes, and det does not.
    if (kind === 'that each side resizes')
      console.log(`     ${label}: ${sorted.at(-1)}, median ${sorted[sorted.length >> 1]}`);
    else check(label, sorted.at(-1), 0, tolerance);
  }
}
