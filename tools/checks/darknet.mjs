// Checks the Darknet loader and the YOLO presets against Darknet's own files, published figures and OpenCV 4.
// Usage: pnpm build && node tools/checks/darknet.mjs DATA_FOLDER [accuracy] [cfgs] [opencv]
// `opencv` runs tools/fixtures/darknet.py with the `python` on the PATH.
import { readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { evaluateTensors, readSafetensors, tensor } from '../../packages/core/dist/index.js';
import { createDetector } from '../../packages/models/dist/index.js';
import { evaluate, loadDataset } from '../../packages/train/dist/index.js';
import { check } from '../parts/check.mjs';
import { runPython } from '../parts/programs.mjs';
import { scratchFolder } from '../parts/scratch.mjs';
import { loadYoloFastest } from '../parts/yolo-fastest.mjs';

const [folder, ...asked] = process.argv.slice(2);
if (!folder) throw new Error('usage: node tools/checks/darknet.mjs DATA_FOLDER [accuracy|cfgs|opencv]…');

const inDarknet = (...parts) => join(folder, 'darknet', ...parts);
const classesOf = (count) => Array.from({ length: count }, (_, index) => `class ${index}`);
const shapesOf = ({ network }) => [...network.variables().values()].map(({ shape }) => shape.join('×'));
const countOf = ({ network }) => [...network.variables().values()].reduce((sum, { size }) => sum + size, 0);

/** AP and AP50 of OpenCV 4.6, scored by pycocotools. */
const published = { 'yolo-fastest-1.1': [0.15, 0.351], 'yolo-fastest-1.1-xl': [0.222, 0.465] };

async function accuracy() {
  const data = await loadDataset(join(folder, 'coco-mini'));
  for (const [name, [ap, ap50]] of Object.entries(published)) {
    const model = await loadYoloFastest(folder, name);
    const { box } = await evaluate(model, data, { threshold: 0.005, nms: 0.45, maxDetections: 100 });
    check(`${name} AP`, box.ap, ap, 0.01);
    check(`${name} AP50`, box.ap50, ap50, 0.01);
    const { detections } = await model.detect(inDarknet('data', 'dog.jpg'), { threshold: 0.25 });
    console.log(`     ${detections.map(({ label, score }) => `${label} ${score.toFixed(2)}`).join(', ')}`);
    for (const labels of [['dog'], ['bicycle'], ['car', 'truck']]) {
      check(
        `${name} finds the ${labels.join(' or ')}`,
        detections.some(({ label }) => labels.includes(label)),
        true,
      );
    }
  }
}

const presets = ['yolov2', 'yolo9000', 'yolov3', 'yolov3-spp', 'yolov3-tiny'];

/** Each is built for its own classes, and run once on its first weights. */
async function cfgs() {
  for (const file of (await readdir(inDarknet('cfg'))).filter((name) => /^yolo.*\.cfg$/.test(name))) {
    const [name, path] = [file.replace('.cfg', ''), inDarknet('cfg', file)];
    const tree = {
      classes: ['thing'],
      tree: inDarknet('data', '9k.tree'),
      names: inDarknet('data', '9k.names'),
    };
    const classes = classesOf(Number(/classes\s*=\s*(\d+)/.exec(await readFile(path, 'utf8'))[1]));
    const options = { weights: 'none', ...(name === 'yolo9000' ? tree : { classes }) };
    const model = await createDetector(path, {
      ...options,
      size: name.startsWith('yolov1') ? undefined : 128,
    });
    check(`${file} runs`, (await model.detect(inDarknet('data', 'dog.jpg'))).width, 768);
    if (!presets.includes(name)) continue;
    const preset = await createDetector(name, options);
    check(`${name} has the values of ${file}`, countOf(preset), countOf(model));
    check(`${name} has its shapes, in order`, `${shapesOf(preset)}` === `${shapesOf(model)}`, true);
  }
}

async function opencv() {
  const scratch = scratchFolder('darknet');
  for (const name of presets.filter((preset) => preset !== 'yolo9000')) {
    const cfg = inDarknet('cfg', `${name}.cfg`);
    runPython('tools/fixtures/darknet.py', cfg, scratch);
    const { tensors } = await readSafetensors(join(scratch, `${name}.safetensors`));
    const { data, shape } = tensors.get('image');
    const pixels = tensor(Float32Array.from(data), [1, ...shape]).div(255);
    const options = {
      classes: classesOf(80),
      names: classesOf(80),
      weights: join(scratch, `${name}.weights`),
      config: { epsilon: 1e-6 },
    };
    for (const source of [name, cfg]) {
      const { network } = await createDetector(source, options);
      let [error, largest] = [0, 0];
      (await evaluateTensors(network.forward(pixels))).forEach((values, head) => {
        tensors.get(`raw.${head}`).data.forEach((expected, at) => {
          error = Math.max(error, Math.abs(values[at] - expected));
          largest = Math.max(largest, Math.abs(expected));
        });
      });
      check(
        `${source === cfg ? `${name}.cfg` : name} against OpenCV, on values up to ${largest.toFixed(1)}`,
        error,
        0,
        1e-4,
      );
    }
    await rm(options.weights);
  }
}

const parts = { accuracy, cfgs, opencv };
for (const name of asked.length > 0 ? asked : Object.keys(parts)) await parts[name]();
