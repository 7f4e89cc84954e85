import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { rasterise } from '@det/core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { selectSplit } from '../dataset.ts';
import {
  cocoJson,
  createmlEntry,
  cvatBox,
  cvatImage,
  cvatXml,
  type Files,
  labelmeJson,
  photo,
  studioTask,
  vocObject,
  vocXml,
  writeFolder,
} from '../fixtures/scratch-dataset.ts';
import { loadDataset } from '../load.ts';

const triangle = [1, 2, 30, 4, 5, 60];
const outlines = [
  [triangle],
  rasterise([triangle], { width: 200, height: 100 }),
  { size: [100, 200], counts: [5, 19_995] },
];
const annotations = outlines.map((segmentation) => ({ image_id: 1, category_id: 1, segmentation }));
const cvatShapes = [
  cvatBox('cat', 'rotation="10" group_id="1"'),
  '<polygon label="cat" points="1,2;30,4;5,60" group_id="1"/>',
  '<mask label="cat" rle="1, 3, 2" left="10" top="20" width="3" height="2" group_id="1"/>',
  '<ellipse label="dog" cx="50" cy="50" rx="10" ry="5"/>',
  '<skeleton label="dog"><points label="nose" points="5,6"/></skeleton>',
];
const track = `<track label="cat">${cvatBox('', 'frame="0"')}</track>`;
const labelmeShapes = ['rectangle', 'polygon', 'circle', 'mask'].map((shape_type) => ({
  shape_type,
  group_id: 1,
}));
const yolo = { 'a.txt': '0 0.1 0.3 0.1 0.2', 'obj.names': 'cat', 'list.txt': 'a.jpg' };

const tokens = [
  '',
  '-',
  ',',
  '.',
  '0',
  '99',
  'e9',
  'e308',
  'e999',
  'null',
  '"',
  '<',
  '>',
  '&',
  '\n',
  ' ',
  ':',
  ';',
  '[',
  ']',
  '{',
  '*',
  '\0',
  '\\',
];
const edits = fc.array(fc.tuple(fc.nat(), fc.nat(4), fc.constantFrom(...tokens)), {
  minLength: 1,
  maxLength: 2,
});

test.each<[string, string, string, Files?]>([
  ['COCO', 'a.json', cocoJson({ annotations })],
  [
    'COCO keypoints',
    'a.json',
    cocoJson({
      annotations: [{ image_id: 1, category_id: 1, keypoints: [5, 6, 2, 50, 60, 1] }],
      categories: [{ id: 1, name: 'cat', keypoints: ['l', 'r'], skeleton: [[1, 2]], flip_idx: [1, 0] }],
    }),
  ],
  [
    'YOLO keypoints',
    'data.yaml',
    'names: [cat]\nkpt_shape: [2, 2]\nflip_idx: [1, 0]\nkpt_names: {0: [l, r]}',
    { 'a.txt': '0 0.1 0.3 0.1 0.2 0.1 0.3 0 0' },
  ],
  ['VOC', 'a.xml', vocXml(vocObject('cat'), vocObject('dog'))],
  ['YOLO rows', 'a.txt', '0 0.1 0.3 0.1 0.2\n0 0.1 0.1 0.2 0.2 0.1 0.3\n', yolo],
  ['data.yaml', 'data.yaml', 'train: .\nval: [list.txt]\nnames:\n  0: cat\n', yolo],
  ['Darknet data', 'obj.data', 'train = list.txt\nnames = obj.names\n', yolo],
  ['LabelMe', 'a.json', JSON.stringify(JSON.parse(labelmeJson(labelmeShapes)))],
  ['Label Studio', 'a.json', JSON.stringify([studioTask('a.jpg')])],
  ['CreateML', 'a.json', JSON.stringify([createmlEntry('a.jpg')])],
  ['CVAT', 'a.xml', cvatXml(cvatImage(cvatShapes.join('')), track)],
])('damaged %s gives sound objects, or an error that names a path', async (_, name, text, others) => {
  const root = await writeFolder({ ...others, 'a.jpg': photo });
  const isClear = fc.asyncProperty(edits, async (changes) => {
    const damaged = changes.reduce((whole, [place, cut, added]) => {
      const at = place % whole.length;
      return whole.slice(0, at) + added + whole.slice(at + cut);
    }, text);
    writeFileSync(join(root, name), damaged);
    const result = await loadDataset(root).catch((error: Error) => error);
    if (result instanceof Error) {
      expect(String(result).slice(0, root.length + 7)).toBe(`Error: ${root}`);
      expect(result.message).not.toMatch(
        /Cannot read properties|is not a function|not iterable|Invalid \w+ length/,
      );
      return;
    }
    for (const sample of selectSplit(result, 'all')) {
      for (const {
        box: { x1, y1, x2, y2 },
        classId,
        area,
        segmentation,
      } of sample.objects) {
        const isInside =
          0 <= x1 && x1 < x2 && x2 <= sample.width && 0 <= y1 && y1 < y2 && y2 <= sample.height;
        expect([isInside, Number.isFinite(area), classId in result.classes]).toEqual([true, true, true]);
        if (segmentation && sample.width === 200 && sample.height === 100) rasterise(segmentation, sample);
      }
    }
  });
  await fc.assert(isClear, { seed: 1, numRuns: 100 });
});
