import { posix, relative } from 'node:path';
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
  report,
  studioTask,
  vocObject,
  vocXml,
  writeFolder,
} from '../fixtures/scratch-dataset.ts';
import { loadDataset } from '../load.ts';
import { pairByStem } from './file-index.ts';

function coco(paths: string[]): string {
  const images = paths.map((file_name, id) => ({ id, file_name, width: 200, height: 100 }));
  const annotations = images.map(({ id }) => ({ image_id: id, category_id: 1, bbox: [1, 2, 3, 4] }));
  return cocoJson({ images, annotations });
}

const fileEach = (paths: string[], extension: string, content: (path: string) => string): Files =>
  Object.fromEntries(paths.map((path) => [`labels/${path.replace('.jpg', extension)}`, content(path)]));

const writers: Record<string, (paths: string[]) => Files> = {
  coco: (paths) => ({ 'a.json': coco(paths) }),
  cvat: (paths) => ({
    'a.xml': cvatXml(...paths.map((path) => cvatImage(cvatBox('cat'), `name="${path}"`))),
  }),
  createml: (paths) => ({ 'a.json': JSON.stringify(paths.map(createmlEntry)) }),
  'label-studio': (paths) => ({ 'a.json': JSON.stringify(paths.map((path) => studioTask(path))) }),
  voc: (paths) => fileEach(paths, '.xml', () => vocXml(vocObject('cat'))),
  yolo: (paths) => ({ 'classes.txt': 'cat', ...fileEach(paths, '.txt', () => '0 0.5 0.5 0.1 0.1') }),
  labelme: (paths) =>
    fileEach(paths, '.json', (path) => labelmeJson([{}], { imagePath: posix.basename(path) })),
};

/** The photos that got objects, once for each time, and the problems. */
async function pair(labels: Files, photos: string[]) {
  const root = await writeFolder({ ...labels, ...Object.fromEntries(photos.map((path) => [path, photo])) });
  const dataset = await loadDataset(root);
  const labelled = selectSplit(dataset, 'all')
    .flatMap(({ file, objects }) => (objects.length > 0 ? relative(root, file) : []))
    .filter((path) => photos.includes(path));
  return { labelled: labelled.sort(), problems: report(dataset) };
}

test.each(Object.entries(writers))(
  "in %s, a missing image's labels do not go to its namesake",
  async (_, write) => {
    const cases = [
      [['back/1.jpg', 'back/2.jpg'], ['back/2.jpg', 'front/1.jpg'], ['back/2.jpg']],
      [['back/1.jpg', 'front/1.jpg'], ['front/1.jpg'], ['front/1.jpg']],
      [['back/1.jpg', 'front/2.jpg'], ['front/1.jpg', 'front/2.jpg'], ['front/2.jpg']],
      [['back/1.jpg', 'back/2.jpg'], ['back/2.jpg', 'front/1.jpg', 'side/1.jpg'], ['back/2.jpg']],
    ];
    const inImages = (paths: string[]) => paths.map((path) => `images/${path}`);
    for (const [listed, photos, expected] of cases) {
      const { labelled, problems } = await pair(write(listed), inImages(photos));
      expect(labelled).toEqual(inImages(expected));
      expect(problems).toMatch(/not found \(1\.jpg\)|no image named "1"/);
    }
  },
);

test.each(Object.entries(writers))(
  'in %s, images are found after their folders were merged',
  async (_, write) => {
    const photos = ['all/1.jpg', 'all/2.jpg'];
    expect((await pair(write(['back/1.jpg', 'front/2.jpg']), photos)).labelled).toEqual(photos);
  },
);

test("a split does not take another's image, though splits may share a folder", async () => {
  const labels = { 'train.json': coco(['1.jpg']), 'val.json': coco(['1.jpg', '2.jpg']) };
  const { labelled, problems } = await pair(labels, ['train/1.jpg', 'train/2.jpg']);
  expect(labelled).toEqual(['train/1.jpg', 'train/2.jpg']);
  expect(problems).toMatch(
    /"1\.jpg", the namesake in train is not taken.*\n.*"2\.jpg", the namesake in train is taken/,
  );
});

test('one image for two paths goes to neither', async () => {
  const labels = writers.coco(['back/1.jpg', 'front/1.jpg', '2.jpg']);
  expect((await pair(labels, ['1.jpg', '2.jpg'])).labelled).toEqual(['2.jpg']);
});

test('paths from several computers lead to one folder', async () => {
  const photos = ['shots/1.jpg', 'shots/2.jpg'];
  const { labelled, problems } = await pair(
    writers.coco(['/home/a/shots/1.jpg', 'C:\\b\\work\\2.jpg']),
    photos,
  );
  expect([labelled, problems]).toEqual([photos, expect.not.stringContaining('namesake')]);
});

test("a list of a split's images takes no namesake either", async () => {
  const photos = ['images/back/2.jpg', 'images/front/1.jpg'];
  const labels = {
    ...writers.yolo(['back/2.jpg', 'front/1.jpg']),
    'train.txt': 'x/back/1.jpg\nx/back/2.jpg',
  };
  expect((await pair(labels, photos)).labelled).toEqual(['images/back/2.jpg']);
});

test('whichever files are missing, labels stay with the images of their own folder', () => {
  const frames = ['a', 'b', 'c'].flatMap((clip) => [1, 2, 3].map((frame) => `${clip}/${frame}`));
  const staysHome = fc.property(fc.subarray(frames), fc.subarray(frames), (labelled, present) => {
    // One whole pair shows how each folder's labels and images are laid out.
    const [labels, images] = [labelled, present].map((paths) => [...paths, 'a/0', 'b/0', 'c/0']);
    const [labelFile, image] = [
      (path: string) => `/set/labels/${path}.txt`,
      (path: string) => `/set/images/${path}.jpg`,
    ];
    const { labelFileOf } = pairByStem('/set', labels.map(labelFile), images.map(image));
    const whole = labels.filter((path) => images.includes(path));
    expect(labelFileOf).toEqual(new Map(whole.map((path) => [image(path), labelFile(path)])));
  });
  fc.assert(staysHome, { seed: 1, numRuns: 200 });
});

test.each(Object.entries(writers))(
  'in %s, a moved image of a unique name keeps its labels',
  async (_, write) => {
    const photos = ['images/day1/ant.jpg', 'images/day1/bee.jpg', 'images/raw/cat.jpg'];
    const { labelled, problems } = await pair(write(['day1/ant.jpg', 'raw/bee.jpg', 'raw/cat.jpg']), photos);
    expect([labelled, problems]).toEqual([photos, expect.stringMatching(/bee\.jpg", .* is taken/)]);
  },
);

test('a photo left in the folder that the labels name does not hide the others', async () => {
  const photos = ['train/1.jpg', 'val/2.jpg'];
  const labels = { 'train.json': coco(['raw/1.jpg']), 'val.json': coco(['raw/2.jpg']) };
  expect((await pair(labels, [...photos, 'raw/3.jpg'])).labelled).toEqual(photos);
});
