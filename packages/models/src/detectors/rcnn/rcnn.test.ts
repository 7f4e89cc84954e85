import { full, tensor, writeSafetensors } from '@det/core';
import { beforeAll, describe, expect, test } from 'vitest';
import { createDetector } from '../../import/create.ts';
import { scratch } from '../../import/darknet/fixtures/scratch.ts';
import type { Network } from '../../network/network.ts';
import { seededWeight, sketch } from '../fixtures/seeded.ts';
import { alexnetTensors } from './fixtures/alexnet-file.ts';
import { relativeError } from './fixtures/references.ts';
import { warpRegions } from './rcnn.ts';
import type { StagedNetwork } from './staged-network.ts';

const regionsOf = (...boxes: number[][]) => ({
  boxes: tensor(boxes.flat(), [1, boxes.length, 4]),
  valid: full([1, boxes.length], 1),
});

describe('warpRegions', () => {
  // Each pixel holds the coordinates of its centre, and a 1.
  const ramp = Array.from({ length: 100 * 100 }, (_, at) => [
    (at % 100) + 0.5,
    Math.floor(at / 100) + 0.5,
    1,
  ]);
  const warp = (box: number[]) =>
    warpRegions(tensor(ramp.flat(), [1, 100, 100, 3]), regionsOf(box), {
      cropSize: 227,
      context: 16 / 227,
    }).data();

  test("leaves 16 pixels around the region, whatever the region's shape", async () => {
    const crop = await warp([30, 20, 69, 33]);
    const pixel = (x: number, y: number) => [...crop.subarray(3 * (227 * y + x)).subarray(0, 2)];
    const near = (x: number, y: number) => [expect.closeTo(x, 3), expect.closeTo(y, 3)];
    expect(pixel(16, 16)).toEqual(near(30 + 39 / 390, 20 + 13 / 390));
    expect(pixel(210, 210)).toEqual(near(69 - 39 / 390, 33 - 13 / 390));
  });

  test('fills what is outside the image with the mean colour', async () => {
    const crop = await warp([0, 0, 100, 100]);
    expect([0, 12, 16, 210, 226].map((at) => crop[3 * (227 * at + at) + 2])).toEqual([0, 0, 1, 1, 0]);
  });
});

describe("torchvision's AlexNet", () => {
  const pixelsOf = (height: number, width: number) =>
    tensor(seededWeight(0, 'pixels', [1, height, width, 3], 0, 2).data as Float32Array, [
      1,
      height,
      width,
      3,
    ]);
  const errorOf = async (values: { data(): Promise<ArrayLike<number>> }, name: string) =>
    relativeError(sketch(await values.data(), 8), `alexnet.${name}`);
  const weights = scratch('alexnet.safetensors');
  const create = async (name: string, config: object): Promise<Network> =>
    (await createDetector(name, { classes: ['cat'], weights, config })).network;

  beforeAll(() => writeSafetensors(weights, alexnetTensors()));

  test("gives R-CNN the classifier's pool5 and fc7", async () => {
    const network = (await create('rcnn', { headWidth: 16, context: 0 })) as StagedNetwork;
    const images = { pixels: pixelsOf(227, 227), sizes: tensor([227, 227], [1, 2]) };
    const features = network.mapRegions(images, regionsOf([0, 0, 227, 227]), ({ pooled, hidden }) => ({
      pooled,
      hidden,
    }));
    expect(features.pooled.shape).toEqual([1, 1, 6, 6, 256]);
    expect(await errorOf(features.pooled, 'pool5')).toBeLessThan(1e-4);
    expect(await errorOf(features.hidden, 'fc7')).toBeLessThan(1e-4);
  });

  test('as a backbone, gives padded maps in the shapes that it declares', async () => {
    const { backbone } = await create('classifier-alexnet', {});
    const maps = backbone.forward(pixelsOf(64, 96));
    expect(maps.map(({ shape }) => shape)).toEqual(
      backbone.features.map(({ channels, stride }) => [1, 64 / stride, 96 / stride, channels]),
    );
    expect(await errorOf(maps[3], 'padded')).toBeLessThan(1e-4);
  });

  test.each([
    ['fast-rcnn-alexnet', true],
    ['spp-net-alexnet', false],
  ])('%s starts from its dense layers only if both fit', async (name, fits) => {
    const bias = await (await create(name, { headWidth: 16 })).variables().get('head.hidden.1.bias')?.data();
    expect(bias).toEqual(
      fits ? seededWeight(0, 'classifier.4.bias', [16], 0, 0.1).data : new Float32Array(16),
    );
  });
});
