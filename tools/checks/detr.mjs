// Checks that a detector saved by the transformers library gets the same AP in det as in that library. `python` must
// have transformers, timm and pycocotools.
// Usage: pnpm build && node tools/checks/detr.mjs MODEL_FOLDER COCO_FOLDER [NAME]
// COCO_FOLDER holds val2017 and annotations/instances_val2017.json. NAME is detr-resnet50 unless given.
import { join } from 'node:path';
import { loadDetector } from '../../packages/models/dist/index.js';
import { evaluate, loadDataset } from '../../packages/train/dist/index.js';
import { check } from '../parts/check.mjs';
import { runPython } from '../parts/programs.mjs';

const tolerance = 0.005;

const [folder, coco, name = 'detr-resnet50'] = process.argv.slice(2);
if (!coco) throw new Error('usage: node tools/checks/detr.mjs MODEL_FOLDER COCO_FOLDER [NAME]');
const files = [folder, join(coco, 'annotations/instances_val2017.json'), join(coco, 'val2017')];
const reference = JSON.parse(runPython('tools/checks/detr_reference.py', ...files));
console.log(`transformers: AP ${reference.ap}, AP50 ${reference.ap50}`);

const data = await loadDataset(coco);
for (const precision of ['f32', 'auto']) {
  const detector = await loadDetector(name, { weights: join(folder, 'model.safetensors'), precision });
  const { box } = await evaluate(detector, data, { threshold: 0 });
  check(`AP with precision ${precision} (AP50 ${box.ap50})`, box.ap, reference.ap, tolerance);
}
