import sharp from 'sharp';
import { expect, test } from 'vitest';
import { selectSplit } from './dataset.ts';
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
  report,
  vocObject,
  vocXml,
  writeFolder,
} from './fixtures/scratch-dataset.ts';
import { loadDataset } from './load.ts';
import { pairByStem } from './read/file-index.ts';

function unsplit(count: number): Files {
  const entries = Array.from({ length: count }, (_, index) => [
    [`${index}.jpg`, photo],
    [`${index}.xml`, vocXml(vocObject('cat'))],
  ]);
  return Object.fromEntries(entries.flat());
}

test('boxes are ordered, clipped or dropped, and each is reported with its place', async () => {
  const corners = ['5 5 5 9', '30 40 10 20', '190 -5 210 50', '300 0 310 9', '0 0 200.5 100'];
  const dataset = await loadFiles({
    'a.jpg': photo,
    'a.xml': vocXml(...corners.map((box) => vocObject('c', box))),
  });
  expect(outline(dataset).train).toEqual(['a.jpg: c 10 20 30 40, c 190 0 200 50, c 0 0 200 100']);
  expect(dataset.splits.train[0].objects[1].unclipped).toEqual({ x1: 190, y1: -5, x2: 210, y2: 50 });
  expect(report(dataset).split('\n')).toEqual([
    'a.xml: line 2: the box has no size, so it is dropped',
    "a.xml: line 3: the box's corners are swapped, so they are put in order",
    'a.xml: line 4: the box reaches 10.0 pixels past the edge, so it is clipped',
    'a.xml: line 5: the box lies outside the 200×100 image, so it is dropped',
  ]);
});

test.each([
  [100, 200, 'turned by 90°'],
  [400, 200, 'resized'],
])('a stated size of %i×%i is reported', async (width, height, cause) => {
  const images = [{ id: 1, file_name: 'a.jpg', width, height }];
  const dataset = await loadFiles({ 'a.json': cocoJson({ images }), 'a.jpg': photo });
  expect(dataset.splits.train[0]).toMatchObject({ width: 200, height: 100 });
  expect(report(dataset)).toContain(cause);
});

test('fractions in a format of pixels are refused, unlike one small box or a 1×1 image', async () => {
  const load = (...boxes: string[]) =>
    loadFiles({ 'a.jpg': photo, 'a.xml': vocXml(...boxes.map((box) => vocObject('c', box))) });
  await expect(load('0.1 0.2 0.5 1', '0 0 1 1')).rejects.toThrow(/a\.xml: every box.*fractions.*Multiply/);
  expect(outline(await load('0.1 0.2 0.5 1', '0 0 9 9')).train).toEqual([
    'a.jpg: c 0.1 0.2 0.5 1, c 0 0 9 9',
  ]);
  expect(outline(await load('0 0 1 1')).train).toEqual(['a.jpg: c 0 0 1 1']);
});

test('an image whose header cannot be read is reported', async () => {
  const dataset = await loadFiles({ ...unsplit(2), '1.jpg': '' });
  expect(dataset.splits.train).toHaveLength(1);
  expect(report(dataset)).toMatch(/^1\.jpg: it is empty/);
});

test('a seeded split is stated, and is the same in every folder', async () => {
  const dataset = await loadFiles(unsplit(10));
  expect(dataset.seededSplit).toBe(true);
  expect(report(dataset)).toContain('2 of 10 images are held out as val (by file name, seed 0)');
  expect(dataset.splits.val.map(({ id }) => id)).toMatchInlineSnapshot(`
    [
      "2",
      "8",
    ]
  `);
  expect(dataset.splits.train).toHaveLength(8);
  expect(selectSplit(dataset, 'all')).toHaveLength(10);
  expect(() => selectSplit(dataset, 'constructor')).toThrow('Choose one of: train, val, all.');
});

test('an image in two splits is reported', async () => {
  const dataset = await loadFiles({ 'train.json': cocoJson(), 'val.json': cocoJson(), 'a.jpg': photo });
  expect(report(dataset)).toContain('1 image used more than once');
});

test('a folder of two formats says which is read, and an option chooses', async () => {
  const root = await writeFolder({ ...unsplit(1), 'a.json': cocoJson() });
  expect(report(await loadDataset(root))).toContain('it holds coco and voc labels; coco is read');
  expect((await loadDataset(root, { format: 'voc' })).format).toBe('voc');
});

test('a path with no labels, or with only background, is refused', async () => {
  await expect(loadFiles({}, 'gone')).rejects.toThrow(/gone: there is no such file or folder/);
  await expect(loadFiles({ 'a.jpg': photo })).rejects.toThrow(
    /no labels were found.*COCO.*VOC.*YOLO.*LabelMe.*CVAT/,
  );
  await expect(loadFiles({ 'a.jpg': photo, 'a.xml': vocXml() })).rejects.toThrow('no labelled object');
});

test('boxes refer to the upright image, and labels made for the stored one are reported', async () => {
  const turned = await sharp(photo).withMetadata({ orientation: 6 }).toBuffer();
  const yolo = await loadFiles({ 'a.jpg': turned, 'a.txt': '0 0.5 0.5 1 0.5', 'classes.txt': 'cat' });
  expect(outline(yolo).train).toEqual(['a.jpg: cat 0 50 100 150']);
  expect(report(await loadFiles({ 'a.jpg': turned, 'a.json': cocoJson() }))).toContain('turned by 90°');
});

test('a HEIC image is named before other problems, with how to convert it', async () => {
  const heic = { 'b.HEIC': '\0\0\0\x18ftypheic\0\0\0\0mif1heic', 'b.xml': vocXml(vocObject('cat')) };
  const dataset = await loadFiles({ ...unsplit(1), ...heic, 'lone.xml': vocXml() });
  expect(report(dataset)).toMatch(/^b\.HEIC: it is in the HEIC format.*Convert it.*left out/);
});

test('the first of several unreadable label files is the error, and says that there are more', async () => {
  await expect(loadFiles({ ...unsplit(3), '1.xml': '<annotation>', '2.xml': '' })).rejects.toThrow(
    /1\.xml: this is not valid XML.* lists all 2 such files/,
  );
});

const labelsOfEachFormat = (name: string): Record<string, Files> => ({
  coco: { 'a.json': JSON.stringify(JSON.parse(cocoJson({ categories: [{ id: 1, name }] })), null, '\t') },
  voc: { 'a.xml': vocXml(vocObject(name)) },
  yolo: { 'a.txt': '0\t0.1 0.3 0.1 0.2\n', 'data.yaml': `names:\n  - ${name}\n` },
  labelme: { 'a.json': labelmeJson([{ label: name }]) },
  cvat: { 'a.xml': cvatXml(cvatImage(cvatBox(name))) },
});

test.each(Object.entries(labelsOfEachFormat('chat é 猫')))(
  '%s is recognised, saved on Windows, among junk files, with its images elsewhere',
  async (format, labels) => {
    const resaved = Object.entries(labels).flatMap(([name, text]) => [
      [`mes étiquettes/${name}`, `\ufeff${String(text).trim().replaceAll('\n', '\r\n\r\n')}`],
      [`mes étiquettes/._${name}`, '\0\u0005'],
    ]);
    const junk = { 'mes étiquettes/.DS_Store': '\0', '写真 1/Thumbs.db': '\0', '写真 1/._a.jpg': '\0' };
    const root = await writeFolder({ ...Object.fromEntries(resaved), ...junk, '写真 1/a.jpg': photo });
    const dataset = await loadDataset(`${root}/mes étiquettes`, { images: `${root}/写真 1` });
    expect(dataset).toMatchObject({ format, problems: [] });
    expect(dataset.splits.train[0].file).toBe(`${root}/写真 1/a.jpg`);
    expect(outline(dataset)).toEqual({ train: ['a.jpg: chat é 猫 10 20 30 40'] });
  },
);

test('frames of one name in thousands of folders are paired at once', () => {
  const paths = (file: string) => Array.from({ length: 5000 }, (_, clip) => `/set/clip${clip}/${file}`);
  const [images, labels] = [paths('images/0.jpg'), paths('labels/0.txt')];
  const { labelFileOf } = pairByStem('/set', labels, images);
  expect(images.map((image) => labelFileOf.get(image))).toEqual(labels);
});

test('an archive that is no zip is refused with the advice to unzip it', async () => {
  await expect(loadFiles({ 'export.7z': '7z' }, 'export.7z')).rejects.toThrow(
    'export.7z: this is an archive, but not a zip. Unzip',
  );
  await expect(loadFiles({ 'export.tar.gz': '' })).rejects.toThrow('it holds export.tar.gz. Unzip');
});

const yoloPair = { 'classes.txt': 'cat', 'a.txt': '0 0.5 0.5 0.1 0.1' };

test.each<[Files, RegExp]>([
  [{ 'train.json': cocoJson(), 'instances_val.json': '' }, /instances_val\.json: it is empty/],
  [{ 'train/_a.json': cocoJson(), 'valid/_a.json': '{}' }, /_a\.json: it does not start as the other/],
  [{ 'train.xml': cvatXml(cvatImage(cvatBox('cat'))), 'val.xml': '' }, /val\.xml: it is empty/],
  [{ 'a.xml': vocXml(vocObject('cat')), 'ImageSets/Main/val.txt': '\n' }, /val\.txt: it lists no image/],
  [{ ...yoloPair, 'val.txt': '' }, /val\.txt: it lists no image/],
  [{ ...yoloPair, 'a.CR2': '' }, /1 image in a format that det does not read left out \(a\.CR2\)/],
])('a file that is passed over is named: %#', async (files, message) => {
  expect(report(await loadFiles({ ...files, 'a.jpg': photo }))).toMatch(message);
});

test.each(Object.entries(labelsOfEachFormat('cat')))(
  '%s names the photos of a folder without labels',
  async (_, labels) => {
    const dataset = await loadFiles({
      ...labels,
      'a.jpg': photo,
      'empty/b.jpg': photo,
      'runs/1/plot.png': photo,
    });
    expect(report(dataset)).toMatch(/^empty: 1 image .* left out \(b\.jpg\)$/);
  },
);
