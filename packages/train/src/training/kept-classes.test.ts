import { createDetector, withClasses } from '@det/models';
import { expect, test } from 'vitest';
import { mapSamples } from '../data/dataset.ts';
import { createTiny, data, recipe } from './fixtures/small-runs.ts';
import { train } from './train.ts';

const refusal = (cause: string) => ({
  code: 'bad-option',
  option: 'keepClasses',
  message: expect.stringMatching(`no learnt classes to keep.*${cause}`),
});

test('keepClasses is refused for a model that was given other keypoints', async () => {
  const trained = await createDetector('yolo11-resnet18-pose', {
    classes: ['person'],
    size: 64,
    weights: 'none',
    config: { stemChannels: 4 },
  });
  trained.learntClasses = trained.classes;
  const keypoints = { names: ['corner'], skeleton: [] };
  const withCorner = (object) => ({
    ...object,
    keypoints: [{ name: 'corner', x: object.box.x1, y: object.box.y1, visibility: 2 }],
  });
  const splits = mapSamples(data, (sample) => ({ ...sample, objects: sample.objects.map(withCorner) }));
  const model = await withClasses(trained, [...data.classes, 'person'], { keypoints });
  await expect(
    train(model, { ...data, keypoints, splits }, recipe({ keepClasses: true })),
  ).rejects.toMatchObject(refusal('other keypoints'));
});

test('keepClasses is refused for an untrained model, and the folder can still be used', async () => {
  const model = await createTiny();
  const options = recipe({ epochs: 1 });
  await expect(train(model, data, { ...options, keepClasses: true })).rejects.toMatchObject(
    refusal('trained model'),
  );
  expect((await train(model, data, options)).steps).toBeGreaterThan(0);
});
