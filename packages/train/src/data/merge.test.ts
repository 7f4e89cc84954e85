import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readDetections, writeResults } from '../metrics/results.ts';
import { checkDataset } from './check.ts';
import { loadClassFolders } from './class-folders.ts';
import { selectSplit } from './dataset.ts';
import {
  cocoJson,
  outline,
  photo,
  report,
  vocObject,
  vocXml,
  writeFolder,
} from './fixtures/scratch-dataset.ts';
import { loadDataset } from './load.ts';

const voc = () =>
  writeFolder({
    'train/a.jpg': photo,
    'train/a.xml': vocXml(vocObject('cat'), vocObject('Dog', '1 2 3 4')),
    'val/b.jpg': photo,
    'val/b.xml': vocXml(vocObject('Dog')),
  });
const yolo = () =>
  writeFolder({
    'data.yaml': 'train: images/train\ntest: images/test\nnames: [dog, "=1+1", cat]',
    'images/train/a.jpg': photo,
    'labels/train/a.txt': '2 0.5 0.5 0.1 0.2',
    'images/test/c.jpg': photo,
    'labels/test/c.txt': '0 0.5 0.5 0.1 0.2\n1 0.5 0.5 1 1',
  });

test('classes join by name, and each image keeps its split', async () => {
  const data = await loadDataset([await voc(), await yolo()], { renameClasses: { Dog: 'dog' } });
  expect([data.format, data.classes]).toEqual(['mixed', ['dog', 'cat', '=1+1']]);
  expect(outline(data)).toEqual({
    train: ['a.jpg: cat 10 20 30 40, dog 1 2 3 4', 'a.jpg: cat 90 40 110 60'],
    val: ['b.jpg: dog 10 20 30 40'],
    test: ['c.jpg: dog 90 40 110 60, =1+1 0 0 200 100'],
  });
  expect(report(data)).toMatch(/^det-data-\w+: it has no class "=1\+1", so any such object.*background$/);
});

test('two spellings are reported once, with the remedy', async () => {
  const { dataset } = await checkDataset([await voc(), await yolo()]);
  expect(report(dataset).match(/"Dog" and "dog" may be one.*`renameClasses`/g)).toHaveLength(1);
});

test('classes are renamed all at once, so two may swap or become one', async () => {
  const folder = await voc();
  const first = async (renameClasses) => outline(await loadDataset(folder, { renameClasses })).train[0];
  expect(await first({ cat: 'Dog', Dog: 'cat' })).toBe('a.jpg: Dog 10 20 30 40, cat 1 2 3 4');
  expect(await first({ cat: 'pet', Dog: 'pet' })).toBe('a.jpg: pet 10 20 30 40, pet 1 2 3 4');
  await expect(first({ dog: 'pet' })).rejects.toThrow(
    "Cannot rename 'dog': the labels' classes are Dog, cat.",
  );
  await expect(first({ cat: ' ' })).rejects.toThrow('its new name is empty');
});

test('saved detections come back to their own images and classes, though the ids of the parts clash', async () => {
  const coco = (name) =>
    writeFolder({ 'a.jpg': photo, 'labels.json': cocoJson({ categories: [{ id: 1, name }] }) });
  const background = await writeFolder({ 'a.jpg': photo });
  for (const paths of [[await coco('cat'), await coco('dog')], [await coco('cat')]]) {
    const data = await loadDataset(paths, { background });
    const samples = selectSplit(data, 'all');
    const box = { x1: 1, y1: 2, x2: 3, y2: 4 };
    const found = samples.map((_, at) => [{ classId: at % data.classes.length, box, score: 1 / (at + 1) }]);
    const file = join(background, 'results.json');
    await writeResults(file, data, samples, found);
    expect(await readDetections(file, data, samples)).toEqual(found);
  }
});

test('background photos join train alone, and a labelled photo stays as it is', async () => {
  const folder = await voc();
  const rooms = await writeFolder({ 'val/room.jpg': photo, 'broken.jpg': '', 'notes.txt': '' });
  const data = await loadDataset(folder, { background: [rooms, join(folder, 'val')] });
  expect(outline(data)).toEqual({
    train: ['a.jpg: cat 10 20 30 40, Dog 1 2 3 4', 'room.jpg:'],
    val: ['b.jpg: Dog 10 20 30 40'],
  });
  expect(report(data)).toMatch(/broken.jpg: .*left out.*\nval: 1 image with labelled objects not taken/);
});

test('one folder of images serves the parts that have none', async () => {
  const labels = await writeFolder({ 'labels.json': cocoJson() });
  const images = await writeFolder({ 'a.jpg': photo });
  const own = await voc();
  const { splits } = await loadDataset([own, labels], { images });
  expect(splits.train.map(({ file }) => file)).toEqual([join(own, 'train/a.jpg'), join(images, 'a.jpg')]);
});

test('class folders merge too', async () => {
  const parts = [
    await writeFolder({ 'cat/a.jpg': photo }),
    await writeFolder({ 'ant/b.jpg': photo, 'Cat/c.jpg': photo }),
  ];
  const data = await loadClassFolders(parts, { renameClasses: { Cat: 'cat' } });
  const named = selectSplit(data, 'all').map(({ id, imageClass }) => `${id} ${data.classes[imageClass]}`);
  expect(named.sort()).toEqual(['a cat', 'b ant', 'c cat']);
});

test('refuses what would train on the wrong thing', async () => {
  const [folder, photos, empty] = [await voc(), await writeFolder({ 'a.jpg': photo }), await writeFolder({})];
  await expect(loadDataset([folder, folder])).rejects.toThrow(/a.jpg: both .* label it/);
  await expect(loadDataset([folder, photos])).rejects.toThrow(/no labels were found.*go in `background`/);
  await expect(loadDataset(folder, { background: empty })).rejects.toThrow('no photos were found');
  await expect(loadDataset(folder, { images: [photos, photos] })).rejects.toThrow('names 2 folders');
  await expect(loadDataset([])).rejects.toThrow('list of data sets is empty');
});
