import { join } from 'node:path';
import { rasterise } from '@det/core';
import { expect, test } from 'vitest';
import { scoreDetections } from '../../metrics/score.ts';
import { cocoJson, loadFiles, outline, photo, report, writeFolder } from '../fixtures/scratch-dataset.ts';
import { loadDataset } from '../load.ts';

const cat = 'a.jpg: cat 10 20 30 40';
const annotation = (fields: object) => ({
  id: 5,
  image_id: 1,
  category_id: 1,
  bbox: [10, 20, 20, 20],
  ...fields,
});

test('ids are opaque and classes match by name across splits', async () => {
  const categories = (...ids: number[]) => ids.map((id, index) => ({ id, name: ['dog', 'cat'][index] }));
  const dataset = await loadFiles({
    'annotations/instances_train2017.json': cocoJson({ categories: categories(0, 1) }),
    'annotations/instances_val2017.json': cocoJson({
      images: [{ id: 'x', file_name: 'a.jpg' }],
      annotations: [annotation({ image_id: 'x', category_id: '1' })],
      categories: categories(1, 90).reverse(),
    }),
    'annotations/captions_val2017.json': '{"images": [], "annotations": [{"caption": "a cat"}]}',
    'train2017/a.jpg': photo,
    'val2017/a.jpg': photo,
    'notes.json': 'not JSON',
  });
  expect(dataset).toMatchObject({ format: 'coco', classes: ['dog', 'cat'], problems: [] });
  expect(outline(dataset)).toEqual({ train: [cat], val: ['a.jpg: dog 10 20 30 40'] });
  expect(dataset.splits.val[0]).toMatchObject({
    id: 'x',
    width: 200,
    file: expect.stringContaining('val2017'),
  });
});

test("Roboflow's layout takes its splits from the folders", async () => {
  const split = (name: string) => ({
    [`${name}/_annotations.coco.json`]: cocoJson(),
    [`${name}/a.jpg`]: photo,
  });
  const dataset = await loadFiles({ ...split('train'), ...split('valid'), ...split('test') });
  expect(outline(dataset)).toEqual({ train: [cat], val: [cat], test: [cat] });
  expect(dataset.problems).toEqual([]);
});

test("one file for all takes its splits from the images' folders, if they name several", async () => {
  const labelling = (...paths: string[]) => {
    const images = paths.map((file_name, id) => ({ id, file_name }));
    const annotations = images.map(({ id }) => annotation({ id, image_id: id }));
    const photos = Object.fromEntries(paths.map((path) => [path, photo]));
    return loadFiles({ 'labels.json': cocoJson({ images, annotations }), ...photos });
  };
  const split = await labelling('train/a.jpg', 'valid/a.jpg', 'test/a.jpg');
  expect([outline(split), split.problems]).toEqual([{ train: [cat], val: [cat], test: [cat] }, []]);
  expect((await labelling('val2017/a.jpg', 'val2017/b.jpg')).seededSplit).toBe(true);
});

test('a file is read alone, and its images are found by the end of their paths', async () => {
  const images = [{ id: 1, file_name: 'C:\\Users\\me\\clip2\\a.jpg' }];
  const files = { 'annotations/val.json': cocoJson({ images }), 'annotations/train.json': cocoJson() };
  const dataset = await loadFiles(
    { ...files, 'clip1/a.jpg': photo, 'clip2/a.jpg': photo },
    'annotations/val.json',
  );
  expect(Object.keys(dataset.splits)).toEqual(['val']);
  expect(dataset.splits.val[0].file).toContain('clip2');
});

test('labels load without their images, which the images option can supply', async () => {
  const root = await writeFolder({ 'set/val.json': cocoJson(), 'photos/a.jpg': photo });
  const bare = await loadDataset(join(root, 'set'));
  expect(outline(bare)).toEqual({ val: [cat] });
  expect(report(bare)).toBe('set: 1 image not found (a.jpg)');
  expect((await loadDataset(join(root, 'set'), { images: join(root, 'photos') })).problems).toEqual([]);
});

test('crowds and areas are kept, and annotations without a box or an image are reported', async () => {
  const annotations = [
    annotation({ iscrowd: 1, area: 7, segmentation: [] }),
    annotation({ bbox: ['10', '20', '20', '20'], area: 0, iscrowd: '0' }),
    annotation({ id: 6, bbox: [] }),
    annotation({ id: 7, image_id: 2 }),
  ];
  const dataset = await loadFiles({ 'val.json': `\ufeff${cocoJson({ annotations })}\r\n`, 'a.jpg': photo });
  expect(dataset.splits.val[0].objects).toMatchObject([
    { crowd: true, area: 7 },
    { crowd: false, area: 400 },
  ]);
  expect(report(dataset)).toMatch(/annotation 6: it has no bbox.*\n.*annotation 7: .*image_id 2/);
});

test('polygons in parts and both RLE forms are read, and a bad outline leaves its box', async () => {
  const size = { width: 200, height: 100 };
  const parts = [
    [10, 20, 20, 20, 20, 40, 10, 40],
    [20, 20, 30, 20, 30, 40, 20, 40],
  ];
  const mask = rasterise(parts, size);
  const counts = [1020, ...Array(19).fill([20, 80]).flat(), 20, 17_060];
  const outlines = [
    parts,
    mask,
    { size: [100, 200], counts },
    [[10, 20, 30, 40]],
    { size: [2, 2], counts: [4] },
  ];
  const annotations = outlines.map((segmentation, id) => annotation({ id, segmentation }));
  annotations.push(annotation({ bbox: null, segmentation: mask }));
  const dataset = await loadFiles({ 'val.json': cocoJson({ annotations }), 'a.jpg': photo });
  const { objects } = dataset.splits.val[0];
  expect(objects.map(({ box }) => Object.values(box))).toEqual(Array(6).fill([10, 20, 30, 40]));
  const masks = objects.map(({ segmentation }) => segmentation && rasterise(segmentation, size));
  expect(masks).toEqual([mask, mask, mask, undefined, undefined, mask]);
  expect(report(dataset)).toMatch(/annotation 3: .*three points.*\n.*annotation 4: its mask is 2×2/);
});

test('an annotation with the id 0 is scored like any other', async () => {
  const { splits, classes } = await loadFiles({
    'val.json': cocoJson({ annotations: [annotation({ id: 0 })] }),
  });
  const found = { classId: 0, score: 1, box: { x1: 10, y1: 20, x2: 30, y2: 40 } };
  expect(scoreDetections(splits.val, [[found]], { classes }).box.ap).toBeCloseTo(1);
});

test('a file of many chunks keeps every annotation and every character', async () => {
  const categories = Array.from({ length: 5000 }, (_, id) => ({ id, name: `猫🐈${id}` }));
  const annotations = categories.map(({ id }) => annotation({ id, category_id: id }));
  const dataset = await loadFiles({ 'val.json': cocoJson({ categories, annotations }) });
  expect(dataset.classes).toEqual(categories.map(({ name }) => name));
  expect(dataset.splits.val[0].objects).toHaveLength(5000);
});

test.each([
  [cocoJson().slice(0, -20), /a\.json: this is not valid JSON \(it ends too early/],
  [cocoJson().replace('10,', 'NaN,'), /a\.json: this is not valid JSON \(Unexpected token 'N'/],
  [cocoJson().replace('"bbox":', '\n\n"bbox"'), /a\.json: this is not valid JSON \(.* in line 3\)/],
  [Buffer.from(`\ufeff${cocoJson()}`, 'utf16le'), /a\.json: this is not UTF-8/],
  [cocoJson({ annotations: [annotation({ bbox: [1, 2, 3] })] }), /annotations\[0\]: .*width, height/],
  [cocoJson({ annotations: [annotation({ bbox: ['1,5', 2, 3, 4] })] }), /annotations\[0\]: .*no comma/],
  [cocoJson({ annotations: [annotation({ category_id: 9 })] }), /annotation 5 has category_id 9/],
  [cocoJson({ images: [{ id: 1 }, { id: '1' }] }), /two images have the id 1/],
])('a broken file is refused with its cause: %#', async (content, message) => {
  await expect(loadFiles({ 'a.json': content, 'a.jpg': photo })).rejects.toThrow(message);
});

test('what could mean two things is refused', async () => {
  const twoImages = loadFiles({ 'a.json': cocoJson(), 'x/a.jpg': photo, 'y/a.jpg': photo });
  await expect(twoImages).rejects.toThrow(/"a.jpg" could be .* or /);
  const twoVersions = loadFiles({ 'old.json': cocoJson(), 'new.json': cocoJson(), 'a.jpg': photo });
  await expect(twoVersions).rejects.toThrow(/both .*new.json and .*old.json label it/);
});

const painted = rasterise([[10, 20, 30, 20, 30, 40, 10, 40]], { width: 200, height: 100 });
const crowd = annotation({ iscrowd: 1, segmentation: painted });
const brushed = { ...crowd, attributes: { occluded: false } };
const outlined = Array(5).fill(annotation({}));

async function crowdsOf(annotations: object[], crowds?: 'objects' | 'regions') {
  const { splits } = await loadDataset(await writeFolder({ 'val.json': cocoJson({ annotations }) }), {
    crowds,
  });
  return splits.val[0].objects.filter((object) => object.crowd).length;
}

test("CVAT's painted masks are objects, and COCO's crowds are not", async () => {
  expect(await crowdsOf([brushed, brushed])).toBe(0);
  expect(await crowdsOf([brushed, annotation({})])).toBe(0);
  expect(await crowdsOf([{ ...crowd, attributes: { occluded: false, crowd: true } }, brushed])).toBe(1);
  expect(await crowdsOf([crowd, annotation({})])).toBe(1);
  expect(await crowdsOf([brushed], 'regions')).toBe(1);
});

test.each([[[crowd]], [[brushed, ...outlined]]])(
  'unclear crowds are refused until the option says: %#',
  async (annotations) => {
    await expect(crowdsOf(annotations)).rejects.toThrow(/val\.json: 1 of its .*crowds: 'objects'/);
    expect([await crowdsOf(annotations, 'objects'), await crowdsOf(annotations, 'regions')]).toEqual([0, 1]);
  },
);

test.each([crowd, annotation({ iscrowd: 1 }), annotation({ attributes: { is_crowd: true } })])(
  'many crowds of any kind are reported, and a majority is refused: %#',
  async (marked) => {
    const mixed = (crowds: number) => [
      ...Array(crowds).fill(marked),
      ...Array(19 - crowds).fill(annotation({})),
    ];
    const reportOf = async (crowds: number) =>
      report(await loadFiles({ 'val.json': cocoJson({ annotations: mixed(crowds) }), 'a.jpg': photo }));
    expect(await reportOf(1)).toBe('');
    expect(await reportOf(9)).toMatch(/9 of its 19 val labels are marked as crowds/);
    await expect(reportOf(17)).rejects.toThrow(/17 of its 19 .*crowds: 'objects'/);
    expect(await crowdsOf(mixed(17), 'regions')).toBe(17);
  },
);

test('a CVAT mask that is called a crowd is not said to be an object', async () => {
  const annotations = [{ ...crowd, attributes: { occluded: false, is_crowd: true } }, annotation({})];
  expect(report(await loadFiles({ 'val.json': cocoJson({ annotations }) }))).not.toContain('read as objects');
});

test('"ignore" makes a region to ignore, whatever crowds are', async () => {
  expect(await crowdsOf([annotation({ ignore: 1 }), annotation({ ignore: 0 })], 'objects')).toBe(1);
});

test("Roboflow's project is not a class, unless it has objects", async () => {
  const categories = [
    { id: 0, name: 'pets', supercategory: 'none' },
    { id: 1, name: 'cat', supercategory: 'pets' },
    { id: 2, name: 'dog', supercategory: 'pets' },
  ];
  const train = { 'train/_annotations.coco.json': cocoJson({ categories }), 'train/a.jpg': photo };
  const dataset = await loadFiles(train);
  expect([dataset.classes, outline(dataset).train]).toEqual([['cat', 'dog'], [cat]]);
  expect([...dataset.categoryIds.values()].map(Object.fromEntries)).toEqual([{ 1: 0, 2: 1 }]);
  const val = cocoJson({ categories, annotations: [annotation({ category_id: 0 })] });
  expect((await loadFiles({ ...train, 'valid/b.json': val, 'valid/a.jpg': photo })).classes).toHaveLength(3);
});
