import { expect, test } from 'vitest';
import {
  cocoJson,
  cvatBox,
  cvatImage,
  cvatXml,
  type Files,
  labelmeJson,
  loadFiles,
  outline,
  photo,
  vocObject,
  vocXml,
} from '../fixtures/scratch-dataset.ts';

const coco = (fields: object): Files => ({
  'a.json': cocoJson({ annotations: [{ image_id: 1, category_id: 1, bbox: [60, 40, 80, 20], ...fields }] }),
});
const voc = (tags: string): Files => ({ 'a.xml': vocXml(vocObject('cat', '60 40 140 60', tags)) });
const vocAttribute = (name: string, value: string) =>
  voc(`<attributes><attribute><name>${name}</name><value>${value}</value></attribute></attributes>`);
const load = (labels: Files) => loadFiles({ ...labels, 'a.jpg': photo });

test.each([
  coco({ segmentation: [], area: 1600, attributes: { occluded: false, rotation: 90 } }),
  vocAttribute('rotation', '270.0'),
  { 'a.xml': cvatXml(cvatImage('<box label="cat" xtl="60" ytl="40" xbr="140" ybr="60" rotation="90"/>')) },
])("CVAT's turned box gives its bounds in each format: %#", async (labels) => {
  expect(outline(await load(labels)).train).toEqual(['a.jpg: cat 90 10 110 90']);
});

test.each([
  coco({ segmentation: [[60, 40, 140, 40, 100, 60]], attributes: { rotation: 90 } }),
  coco({ attributes: { rotation: 'left' } }),
])('an outline is turned already, and a word is no angle: %#', async (labels) => {
  expect(outline(await load(labels)).train).toEqual(['a.jpg: cat 60 40 140 60']);
});

test.each([
  ['difficult', 'difficult'],
  ['ignore', 'crowd'],
])('"%s" means the same in every format', async (name, flag) => {
  const forms = [
    coco({ [name]: 1 }),
    coco({ attributes: { [name]: true } }),
    voc(`<${name}>1</${name}>`),
    vocAttribute(name, 'True'),
    { 'a.json': labelmeJson([{ flags: { [name]: true } }]) },
    {
      'a.json': labelmeJson([name === 'difficult' ? { difficult: true } : { attributes: { ignore: 'yes' } }]),
    },
    { 'a.xml': cvatXml(cvatImage(cvatBox('cat', '', `<attribute name="${name}">true</attribute>`))) },
  ];
  for (const labels of forms) {
    const { splits } = await load(labels);
    expect(splits.train[0].objects).toMatchObject([{ crowd: false, difficult: false, [flag]: true }]);
  }
});
