import { expect, test } from 'vitest';
import { cocoJson, loadFiles, photo, writeFolder } from './fixtures/scratch-dataset.ts';
import { checkImages } from './image-checks.ts';
import { findSharedImages } from './shared-images.ts';

test('missing and truncated images are named together', async () => {
  const images = ['a', 'cut', 'gone'].map((name, index) => ({
    id: index + 1,
    file_name: `${name}.jpg`,
    width: 200,
    height: 100,
  }));
  const files = { 'val.json': cocoJson({ images }), 'a.jpg': photo, 'cut.jpg': photo.subarray(0, -40) };
  const { val } = (await loadFiles(files)).splits;
  await checkImages(val.slice(0, 1));
  await expect(checkImages(val)).rejects.toThrow(
    /^2 of 3 images cannot be read.*\n.*cut\.jpg: it is truncated.*\n.*gone\.jpg: it does not exist/,
  );
  await expect(checkImages(val.slice(2))).rejects.toThrow('Name their folder with `images`');
});

test('a data set too large to decode still names its truncated and empty images', async () => {
  const root = await writeFolder({ 'a.jpg': photo, 'cut.jpg': photo.subarray(0, -40), 'empty.jpg': '' });
  const sample = (name: string) => ({
    id: name,
    file: `${root}/${name}.jpg`,
    width: 200,
    height: 100,
    objects: [],
  });
  await expect(checkImages([...Array(2001).fill('a'), 'cut', 'empty'].map(sample))).rejects.toThrow(
    /^2 of 2003 images.*\n.*cut\.jpg: it is truncated.*\n.*empty\.jpg: it is empty/,
  );
});

test('images that are no files are checked too, and damaged ones are returned', async () => {
  const sample = (file: string, image) => ({ id: file, file, image, width: 200, height: 100, objects: [] });
  const holed = Buffer.concat([photo.subarray(0, -60), photo.subarray(-30)]);
  expect(await checkImages([sample('a', photo), sample('b', async () => holed)])).toEqual([
    { file: 'b', message: expect.stringContaining('damaged') },
  ]);
  await expect(checkImages([sample('c', () => photo.subarray(0, -40))])).rejects.toThrow(/c: .*truncated/);
});

test('identical images in two splits are found', async () => {
  const sameLength = Buffer.from(photo).fill(1, photo.length - 4, photo.length - 3);
  const split = (name: string, image: Buffer) => ({
    [`${name}/a.json`]: cocoJson(),
    [`${name}/a.jpg`]: image,
  });
  const dataset = await loadFiles({
    ...split('train', photo),
    ...split('val', sameLength),
    ...split('test', photo),
  });
  expect(await findSharedImages(dataset)).toEqual([
    { file: dataset.splits.test[0].file, message: expect.stringContaining('identical to the train image') },
  ]);
});
