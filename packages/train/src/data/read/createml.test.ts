import { expect, test } from 'vitest';
import { createmlEntry, loadFiles, outline, photo } from '../fixtures/scratch-dataset.ts';

test("Roboflow's file for each split gives boxes from their centres", async () => {
  const dataset = await loadFiles({
    'train/_annotations.createml.json': JSON.stringify([
      createmlEntry('a.jpg'),
      { image: 'b.jpg', annotations: [] },
    ]),
    'valid/_annotations.createml.json': JSON.stringify([createmlEntry('a.jpg')]),
    'train/a.jpg': photo,
    'train/b.jpg': photo,
    'valid/a.jpg': photo,
  });
  expect(dataset).toMatchObject({ format: 'createml', problems: [] });
  expect(outline(dataset)).toEqual({
    train: ['a.jpg: cat 10 20 30 40', 'b.jpg:'],
    val: ['a.jpg: cat 10 20 30 40'],
  });
});

test("the name of one image's file is no split, and both spellings of the keys are read", async () => {
  const json = JSON.stringify([createmlEntry('test.jpg')])
    .replace('image', 'imagefilename')
    .replace('annotations', 'annotation');
  expect(outline(await loadFiles({ 'test.json': json, 'test.jpg': photo }))).toEqual({
    train: ['test.jpg: cat 10 20 30 40'],
  });
});
