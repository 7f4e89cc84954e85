import { expect, test } from 'vitest';
import { loadFiles, outline, photo, report, vocObject, vocXml } from './fixtures/scratch-dataset.ts';

const cat = vocXml(vocObject('cat'));

test('the original layout takes its splits from ImageSets/Main and its photos from JPEGImages', async () => {
  const pair = (stem: string) => ({ [`Annotations/${stem}.xml`]: cat, [`JPEGImages/${stem}.jpg`]: photo });
  const dataset = await loadFiles({
    ...pair('a.1'),
    ...pair('b b'),
    ...pair('c'),
    'SegmentationClass/a.1.png': photo,
    'ImageSets/Main/train.txt': '\ufeffa.1\r\n\r\nlost\r\n',
    'ImageSets/Main/val.txt': 'b b.jpg',
    'ImageSets/Main/trainval.txt': 'a.1\nb b\n',
    'ImageSets/Main/cat_train.txt': 'a.1  1\n',
    'ImageSets/Segmentation/val.txt': 'a.1\n',
  });
  expect(outline(dataset)).toEqual({
    train: ['a.1.jpg: cat 10 20 30 40'],
    val: ['b b.jpg: cat 10 20 30 40'],
  });
  expect(report(dataset)).toBe(
    'train.txt: line 3: "lost" has no XML file, so it is left out\nJPEGImages: 1 image in no split left out (c.jpg)',
  );
});

test('only direct children count, names stay text, and the image gives the size', async () => {
  const part = vocObject('hand', '1 2 3 4').replaceAll('object', 'part');
  const xml = vocXml(
    '<filename>other.png</filename><size><width>0</width><height>0</height></size>',
    vocObject('007', '0 0.5 10.25 20', `${part}<difficult>1</difficult>`),
    vocObject('true'),
    vocObject('&lt;script&gt; caf&#233;'),
  );
  const dataset = await loadFiles({ 'a.XML': xml, 'a.JPG': photo });
  expect(dataset).toMatchObject({ format: 'voc', classes: ['007', '<script> café', 'true'], problems: [] });
  expect(dataset.splits.train).toMatchObject([{ id: 'a', width: 200, height: 100 }]);
  expect(dataset.splits.train[0].objects[0].box).toEqual({ x1: 0, y1: 0.5, x2: 10.25, y2: 20 });
  expect(dataset.splits.train[0].objects.map(({ difficult }) => difficult)).toEqual([true, false, false]);
});

test('labels pair with images in sibling folders of any name, in either Unicode form', async () => {
  const dataset = await loadFiles({
    'train/étiquettes/café.xml': cat,
    'train/写真/cafe\u0301.jpg': photo,
    'train/étiquettes/._café.xml': '\0\u0005',
    'train/写真/Thumbs.db': '',
    'valid/x/café.xml': vocXml(vocObject('dog')),
    'valid/x/empty.xml': '<annotation/>',
    'valid/y/café.jpg': photo,
    'valid/y/empty.jpg': photo,
  });
  expect(outline(dataset)).toEqual({
    train: ['cafe\u0301.jpg: cat 10 20 30 40'],
    val: ['café.jpg: dog 10 20 30 40', 'empty.jpg:'],
  });
  expect(dataset.problems).toEqual([]);
});

test('labels without an image, and images without labels, are reported', async () => {
  const dataset = await loadFiles({ 'a.xml': cat, 'a.jpg': photo, 'b.xml': cat, 'c.jpg': photo });
  expect(dataset.splits.train).toHaveLength(1);
  expect(report(dataset)).toMatch(
    /b\.xml: no image named "b".*\n.*1 image with no XML file left out \(c\.jpg\)/,
  );
});

test.each([
  [cat.slice(0, -8), /a\.xml: this is not valid XML/],
  [vocXml(vocObject('cat'), vocObject('cat', '1,5 2 3 4')), /a\.xml: object 2: .*no comma.*xmin.*1,5/],
  [vocXml(vocObject('cat', ' 2 3 4')), /a\.xml: object 1: expected a number for bndbox\.xmin/],
  [Buffer.from(vocXml(vocObject('café')), 'latin1'), /a\.xml: this is not UTF-8/],
])('a broken file is refused with its cause: %#', async (xml, message) => {
  await expect(loadFiles({ 'a.xml': xml, 'a.jpg': photo })).rejects.toThrow(message);
});
