// Checks and times OpenCV's cascades beside OpenCV on voc100, and trains one on bccd's white cells. `python` must have
// OpenCV.
// Usage: pnpm build && node bench/cascade.mjs DATA_FOLDER [faces|all|cells]…
// `faces` is the frontal-face cascade, timed, and `all` is each of OpenCV's on 10 photos.
import { readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';
import { iouOf, loadImage } from '../packages/core/dist/index.js';
import { createDetector, loadDetector } from '../packages/models/dist/index.js';
import { analyse, detectSplit, loadDataset, selectClasses, train } from '../packages/train/dist/index.js';
import { check } from '../tools/parts/check.mjs';
import { runPython } from '../tools/parts/programs.mjs';
import { scratchFolder } from '../tools/parts/scratch.mjs';

const [folder, ...asked] = process.argv.slice(2);
if (!folder) throw new Error('usage: node bench/cascade.mjs DATA_FOLDER [faces|all|cells]…');
const faceCascade = 'haarcascade_frontalface_default.xml';
const photoFolder = join(folder, 'voc100/JPEGImages');
const photos = readdirSync(photoFolder)
  .sort()
  .map((name) => join(photoFolder, name));

const withOpenCv = (name, files, threads = availableParallelism()) =>
  JSON.parse(runPython('bench/peers/cascade.py', name, threads, ...files));

/** Both libraries' boxes count, so that one too many is as wrong as one too few. */
function checkAgreement(name, results, reference) {
  const own = results.map(({ detections }) => detections.map(({ box }) => box));
  const matched = (from, among, least) =>
    from.flatMap((boxes, at) => boxes.filter((box) => among[at].some((other) => iouOf(box, other) >= least)))
      .length;
  const [ours, theirs] = [own, reference.boxes].map((boxes) => boxes.flat().length);
  console.log(
    `${name}: det ${ours} boxes, OpenCV ${reference.version} ${theirs}, ${matched(own, reference.boxes, 1)} equal`,
  );
  const agreeing = matched(own, reference.boxes, 0.5) + matched(reference.boxes, own, 0.5);
  if (ours + theirs > 0) check('  agreement at IoU 0.5', agreeing / (ours + theirs), 1, 0.05);
}

const checks = {
  async faces() {
    const images = await Promise.all(photos.map(async (photo) => (await loadImage(photo)).pixels));
    for (const threads of new Set([1, availableParallelism()])) {
      const reference = withOpenCv(faceCascade, photos, threads);
      const detector = await loadDetector(reference.path, { threads });
      await detector.detect(images[0]);
      const [start, results] = [performance.now(), []];
      for (const image of images) results.push(await detector.detect(image));
      const milliseconds = (performance.now() - start) / images.length;
      checkAgreement(faceCascade, results, reference);
      const figures = `det ${milliseconds.toFixed(1)} ms a photo, OpenCV ${reference.milliseconds.toFixed(1)} ms`;
      check(
        `  no slower with threads: ${threads} (${figures})`,
        milliseconds <= reference.milliseconds,
        true,
      );
    }
  },

  async all() {
    const some = photos.slice(0, 10);
    const names = readdirSync(dirname(withOpenCv(faceCascade, some.slice(0, 1)).path));
    for (const name of names.filter((name) => name.endsWith('.xml'))) {
      const reference = withOpenCv(name, some);
      checkAgreement(name, await (await loadDetector(reference.path)).detect(some), reference);
    }
  },

  async cells() {
    const data = selectClasses(await loadDataset(join(folder, 'bccd')), ['WBC']);
    const model = await createDetector('viola-jones', { classes: data.classes });
    const { seconds } = await train(model, data, { out: scratchFolder('cascade') });
    const { samples, detections, metrics } = await detectSplit(model, data, { split: 'test' });
    const kept = detections.map((own) => own.filter(({ score }) => score > model.threshold));
    const { sweep } = analyse(samples, kept, data.classes);
    const { found, objects, detections: count } = sweep[0];
    const falseAlarms = (count - found) / samples.length;
    console.log(
      `WBC: trained in ${seconds.toFixed(1)} s; on test AP ${metrics.box.ap.toFixed(3)}, AP50 ${metrics.box.ap50.toFixed(3)}`,
    );
    console.log(
      `  at the threshold from val, ${model.threshold}: ${found} of ${objects} found, ${count - found} false alarms in ${samples.length} images`,
    );
    check('  recall is at least 0.8', found / objects >= 0.8, true);
    check('  at most one false alarm an image', falseAlarms <= 1, true);
  },
};

for (const name of asked.length > 0 ? asked : Object.keys(checks)) await checks[name]();
