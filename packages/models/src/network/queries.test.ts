import { expect, test } from 'vitest';
import { createDetector } from '../import/create.ts';
import { withClasses } from '../import/transfer.ts';
import { queryShortage } from './queries.ts';

const shared = { stemChannels: 4, channels: 16, heads: 2, hidden: 16, decoderLayers: 1 };
const narrow = {
  'detr-resnet18': { ...shared, encoderLayers: 1 },
  'rt-detr-v2-resnet18': { ...shared, encoderChannels: 16, encoderHidden: 16, fusionChannels: 8 },
};
const classes = ['cell'];
const create = (name, options, config) =>
  createDetector(name, {
    classes,
    size: 256,
    weights: 'none',
    config: { ...narrow[name], ...config },
    ...options,
  });

const object = { box: { x1: 0, y1: 0, x2: 4, y2: 4 } };
const samples = [
  { width: 256, height: 256, objects: Array(420).fill(object) },
  { width: 256, height: 256, objects: Array(900).fill({ ...object, crowd: true }) },
];

test.each(Object.keys(narrow))(
  'a new %s has a query for each object, unless it is given a number',
  async (name) => {
    const model = await create(name, { samples });
    expect([model.description.config.queries, queryShortage(model, samples)]).toEqual([450, undefined]);
    expect(queryShortage(await create(name, { samples }, { queries: 400 }), samples)).toEqual({
      message: expect.stringContaining('leaves out 20 of the 420'),
      isTooLarge: false,
    });
  },
);

test('a trained RT-DETRv2 gets more queries, and a trained DETR cannot', async () => {
  const [detr, rtDetr] = await Promise.all(
    Object.keys(narrow).map(async (name) => withClasses(await create(name), classes, { samples })),
  );
  expect(rtDetr.description.config.queries).toBe(450);
  expect(queryShortage(detr, samples)).toEqual({
    message: expect.stringMatching(/320 of the 420.*from a backbone/),
    isTooLarge: true,
  });
});

test('RT-DETRv2 has no more queries than its pyramid has cells', async () => {
  const model = await create('rt-detr-v2-resnet18', { samples, size: 64 });
  expect(queryShortage(model, samples).message).toMatch(/has 84 queries.*`size`/);
});
