import { expect, test } from 'vitest';
import { cocoKeypoints } from '../fields/keypoint-layout.ts';
import { createDetector } from './create.ts';
import { scratch } from './darknet/fixtures/scratch.ts';
import { loadDetector } from './load.ts';
import { withClasses } from './transfer.ts';

const layoutOf = (...names: string[]) => ({ names, skeleton: [] });
const valuesOf = async ({ network }, name: string) => [...(await network.variables().get(name).data())];

test.each([
  {
    name: 'keypoint-rcnn-resnet18-fpn',
    config: { channels: 8, headWidth: 8, keypointChannels: 8, keypointDepth: 1 },
    hidden: 'keypointHead.hidden.0.weight',
    output: 'keypointHead.weight',
    pointOf: (at, _, points) => at % points,
  },
  {
    name: 'yolo11-resnet18-pose',
    hidden: 'head.1.pose.hidden.1.weight',
    output: 'head.1.pose.output.weight',
    pointOf: (at, length, points) => Math.floor((at * points) / length),
  },
])(
  '$name keeps all that fits other points, and its checkpoint has them',
  async ({ name, config, hidden, output, pointOf }) => {
    const options = { classes: ['a'], size: 64, weights: 'none', config: { stemChannels: 4, ...config } };
    expect((await createDetector(name, options)).keypoints).toEqual(cocoKeypoints);
    const trained = await createDetector(name, { ...options, keypoints: layoutOf('x', 'y', 'z'), seed: 1 });
    const rowsOf = async (model, point: number) =>
      (await valuesOf(model, output)).filter(
        (_, at, { length }) => pointOf(at, length, model.keypoints.names.length) === point,
      );

    const [file, keypoints] = [
      scratch('points.safetensors'),
      { ...layoutOf('z', 'new'), skeleton: [[0, 1]] },
    ];
    await trained.save(file);
    await (await createDetector(file, { classes: ['b'], keypoints })).save(file);
    const model = await loadDetector(file);
    expect(model.keypoints).toEqual(keypoints);
    expect(await valuesOf(model, hidden)).toEqual(await valuesOf(trained, hidden));
    expect(await rowsOf(model, 0)).toEqual(await rowsOf(trained, 2));
    expect(await rowsOf(model, 1)).not.toEqual(await rowsOf(trained, 1));

    const renamed = await withClasses(trained, ['a'], { keypoints: layoutOf('1', '2', '3') });
    expect(await valuesOf(renamed, output)).toEqual(await valuesOf(trained, output));
  },
);

test('a model for boxes passes over the points, and a wrong layout is refused', async () => {
  const options = { classes: ['a'], weights: 'none', config: { stemChannels: 4 } };
  const model = await createDetector('yolo11-resnet18', { ...options, keypoints: cocoKeypoints });
  expect([model.keypoints, model.description.config.keypoints]).toEqual([undefined, undefined]);
  const keypoints = { ...layoutOf('a', 'b'), mirror: [1, 1] };
  await expect(createDetector('yolo11-resnet18-pose', { ...options, keypoints })).rejects.toThrow('its twin');
});
