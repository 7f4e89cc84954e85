import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { loadFiles, photo, report, vocObject, vocXml, writeFolder } from './fixtures/scratch-dataset.ts';
import { holdOut, holdOutByName } from './hold-out.ts';
import { findSharedImages } from './shared-images.ts';
import { splitOfFolder, splitOfLabelFile } from './split-names.ts';

const range = (count) => [...Array(count).keys()];
/** A sample that has no file, with one box at `x`. */
const sampleAt = (name, x = 0) => ({
  id: name,
  file: `/absent/${name}.jpg`,
  width: 4000,
  height: 100,
  objects: [{ classId: 0, box: { x1: x, y1: 0, x2: x + 40, y2: 40 } }],
});
const hashOf = (at) => (Math.imul(at + 1, 2654435761) >>> 0).toString(16).padStart(8, 'a');
const labelled = (name, image = photo) => ({
  [`${name}.jpg`]: image,
  [`${name}.xml`]: vocXml(vocObject('cat')),
});
/** Bytes after a JPEG's end make another file of the same picture. */
const marked = (mark) => Buffer.concat([photo, Buffer.from(`${mark}`)]);

test.each([
  { 'train/Bus': 'train', 'train/Train': 'train', 'validation/Bus': 'val', 'validation/Train': 'val' },
  { 'train/Train': 'train', 'val/Train': 'val' },
  {
    'train/control': 'train',
    'train/test': 'train',
    'train/train': 'train',
    'val/test': 'val',
    extra: undefined,
  },
  { Bus: undefined, Train: undefined },
  { valid: undefined, invalid: undefined },
  { 'train station': undefined, 'test tube': undefined, beaker: undefined },
  { 'Bus/train': 'train', 'Bus/val': 'val', 'Train/train': 'train', 'Train/val': 'val' },
  { 'train/train': 'train', 'train/val': 'val', test: 'test' },
  { train_data: 'train', test_set: 'test', samples: undefined },
  { train_aug: 'train', valid_orig: 'val', samples: undefined },
  { day1: undefined, day2: undefined, valid: 'val' },
  { obj_train_data: 'train', obj_valid_data: 'val', backup: undefined },
  { val2017: 'val', annotations: undefined, runs: undefined },
  { JPEGImages: undefined, Annotations: undefined, test: 'test' },
  { 'images/train': 'train', 'labels/train': 'train' },
])('a word is a split only where its sibling folders agree: %j', async (expected) => {
  const folders = Object.keys(expected);
  const root = await writeFolder(Object.fromEntries(folders.map((folder) => [`${folder}/a.jpg`, ''])));
  expect(folders.map((folder) => splitOfFolder(root, join(root, folder, 'a.jpg')))).toEqual(
    Object.values(expected),
  );
});

test.each([
  [['train_aug/a.jpg', 'test_orig/a.jpg', 'scripts/a.py', 'docs/notes.txt'], 'train'],
  [['Train/a.txt', 'Bus/a.txt'], undefined],
  [['Train/a.jpg', 'Bus/images/a.jpg'], undefined],
])('a sibling may be a class only if it holds the same kind of files: %j', async (files, split) => {
  const root = await writeFolder(Object.fromEntries(files.map((file) => [file, ''])));
  expect(splitOfFolder(root, join(root, files[0]))).toBe(split);
});

test("a label file's name gives its split, unless it is a class's in another split", async () => {
  const files = [
    'train/train.json',
    'val/train.json',
    'val/Train/a.json',
    'val/Bus/a.json',
    'train/val.json',
  ];
  const root = await writeFolder(Object.fromEntries(files.map((file) => [file, ''])));
  expect(files.map((file) => splitOfLabelFile(root, join(root, file)))).toEqual([
    'train',
    'val',
    'val',
    'val',
    'val',
  ]);
});

test('a lone test folder that is trained on is named', async () => {
  const dataset = await loadFiles({ ...labelled('control/a'), ...labelled('test/b') });
  expect(Object.keys(dataset.splits)).toEqual(['train', 'val']);
  expect(report(dataset)).toContain('test: 1 image taken as train');
});

test('the copies of a picture stay on one side, and about a fifth of the pictures are held out', () => {
  const namings = [
    (name, copy) => `${name}_jpg.rf.${String(copy).repeat(32)}`,
    (name, copy) => `${name}_png_jpg.rf.${'a'.repeat(32)}_jpg.rf.${String(copy).repeat(32)}`,
    (name, copy) => (copy ? `${name}_aug${copy}` : name),
    (name, copy) => (copy ? `aug_${copy}_${name}` : name),
    (name, copy) => name + ['', '_flipped', '_flip_rot90', ' - Copy (2)'][copy],
    (name, copy) => name + ['', '_0', ' (1)', '_0_gray'][copy],
    (name, copy) => `${hashOf(copy)}-${name}${['', '_crop', '_horizontal_flip', '_rotated_-15'][copy]}`,
  ];
  const sizes = [fc.integer({ min: 2, max: 40 }), fc.integer({ min: 2, max: 4 })];
  const property = fc.property(fc.constantFrom(...namings), ...sizes, (nameOf, count, copies) => {
    const pictures = range(count).map((at) => range(copies).map((copy) => sampleAt(nameOf(`p${at}x`, copy))));
    const { heldOut } = holdOut(pictures.flat());
    const held = pictures.filter((group) => group.some((sample) => heldOut.has(sample)));
    expect(heldOut.size).toBe(held.length * copies);
    expect(held.length).toBeGreaterThan(0);
    expect(Math.abs(held.length - count / 5)).toBeLessThan(1);
  });
  fc.assert(property, { seed: 1 });
});

test('files with the same bytes stay on one side', async () => {
  const files = range(20).map((at) => labelled(`${at}`, marked(at % 10)));
  const dataset = await loadFiles(Object.assign({}, ...files));
  expect(dataset.splits.val).toHaveLength(4);
  expect(await findSharedImages(dataset)).toEqual([]);
});

test.each([
  ['their names', (at) => sampleAt(`frame_${at}`), 100, 1],
  ["Roboflow's names", (at) => sampleAt(`cam_mp4-${at}_jpg.rf.${String(at).padStart(32, '0')}`), 100, 1],
  ["Label Studio's names", (at) => sampleAt(`${hashOf(at)}-frame_${at}`), 100, 1],
  ['a number before another', (at) => sampleAt(`frame${at}_cam1`), 100, 1],
  ['a number and a time', (at) => sampleAt(`frame_${at}_${(at / 30).toFixed(2)}s`), 100, 1],
  ["VLC's names", (at) => sampleAt(`vlcsnap-2024-01-05-10h12m${at}s${(at * 371) % 900}`), 60, 1],
  ['their boxes', (at) => sampleAt(`img${at}`, 3 * at), 1000, 2],
])('frames that are known by %s are held out in runs', async (_, frameAt, count, runs) => {
  const frames = range(count).map(frameAt);
  const { heldOut, rule } = holdOut(frames);
  expect([heldOut.size, rule]).toEqual([count / 5, expect.stringContaining('runs of video frames')]);
  const starts = frames.filter((frame, at) => heldOut.has(frame) && !heldOut.has(frames[at - 1]));
  expect(starts.length).toBeLessThanOrEqual(runs);
  const leaksOf = (held) =>
    findSharedImages({ splits: { train: frames.filter((frame) => !held.has(frame)), val: [...held] } });
  expect(await leaksOf(heldOut)).toEqual([]);
  expect(await leaksOf(holdOutByName(frames))).toEqual([
    { file: expect.any(String), message: expect.stringContaining('the video frame next to the train image') },
  ]);
});

test('numbered photos are held out one by one', () => {
  const photos = range(100).map((at) => sampleAt(`IMG_${at}`, (at * at * 997) % 3900));
  expect(holdOut(photos).heldOut).toEqual(holdOutByName(photos));
});

test('a long series is no set of copies of the photo that has no number', () => {
  const photos = ['cat', 'dog'].flatMap((name) =>
    range(50).map((at) => sampleAt(at ? `${name}_${at}` : name)),
  );
  expect(holdOut(photos).heldOut).toEqual(holdOutByName(photos));
});

test('augmented copies across splits are reported, and namesakes are not', async () => {
  const train = [`a_jpg.rf.${'0'.repeat(32)}`, 'train/b', 'cat_dark_1'].map((name) => sampleAt(name));
  const val = [`a_jpg.rf.${'1'.repeat(32)}`, 'val/b', 'cat_dark_2'].map((name) => sampleAt(name));
  expect(await findSharedImages({ splits: { train, val } })).toEqual([
    {
      file: val[0].file,
      message: expect.stringContaining(`same picture as the train image ${train[0].file}`),
    },
  ]);
});
