import { expect, test } from 'vitest';
import { cocoJson, loadFiles, photo } from './fixtures/scratch-dataset.ts';
import { checkImages, findSharedImages } from './image-checks.ts';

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
