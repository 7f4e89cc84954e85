import fc from 'fast-check';
import { expect, test } from 'vitest';
import { batchesOf, modelOf, objectOf, render, sampleOf } from '../batches/fixtures/painted.ts';
import { keypointsField } from './keypoints.ts';

const layout = { names: ['nose', 'left_ear', 'right_ear'], skeleton: [], mirror: [0, 2, 1] };
const modelWith = (keypoints) =>
  modelOf({ learnsFrom: ['boxes', 'keypoints'], fieldSettings: { keypoints } });
const whole = { x1: 0, y1: 0, x2: 64, y2: 64 };
const points = [
  { name: 'right_ear', x: 46, y: 44, visibility: 1 },
  { name: 'nose', x: 32, y: 16, visibility: 2 },
  { name: 'left_ear', x: 18, y: 44, visibility: 2 },
];
/** Each point lies in a disc of its own channel. */
const face = sampleOf({ width: 64, height: 64 }, [objectOf(whole, { keypoints: points })], (x, y, channel) =>
  Math.hypot(x - points[channel].x, y - points[channel].y) < 10 ? 255 : 0,
);
const targetOf = async (augmentation, model = modelWith(layout), sample = face) => [
  ...(await batchesOf([sample], augmentation, { model }).at(0)).inputs.keypoints.data,
];

test('a mirror swaps the twins, and two mirrors do not', async () => {
  expect(await targetOf({})).toEqual([32, 16, 2, 18, 44, 2, 46, 44, 1]);
  expect(await targetOf({ flip: 1 })).toEqual([32, 16, 2, 18, 44, 1, 46, 44, 2]);
  expect(await targetOf({ flipVertical: 1 })).toEqual([32, 48, 2, 46, 20, 1, 18, 20, 2]);
  expect(await targetOf({ flip: 1, flipVertical: 1 })).toEqual([32, 48, 2, 46, 20, 2, 18, 20, 1]);
});

test('without twins nothing is mirrored, but a model for boxes still is', async () => {
  const unpaired = modelWith({ ...layout, mirror: undefined });
  expect(await targetOf({ flip: 1, flipVertical: 1 }, unpaired)).toEqual(await targetOf({}));
  const { images } = await batchesOf([face], { flip: 1 }).at(0);
  expect(images[0].objects[0].transform[0]).toBe(-1);
});

test('a point outside its photo, and those of a crowd, are not labelled', async () => {
  const outside = { ...face, objects: [objectOf(whole, { keypoints: [{ ...points[1], x: -2 }] })] };
  expect(await targetOf({ zoom: [0.5, 0.5] }, undefined, outside)).toEqual(Array(9).fill(0));
  const crowd = { ...face, objects: [objectOf(whole, { keypoints: points, crowd: true })] };
  expect(await targetOf({}, undefined, crowd)).toEqual(Array(9).fill(0));
});

test('points stay on their pixels under every augmentation, and left stays left', async () => {
  const augmentation = {
    ...{ flip: 0.5, flipVertical: 0.5, zoom: [0.8, 1.5], rotate: 180, shear: 10, translate: 0.2 },
    ...{ jitter: 0.1, crop: 0.3, mosaic: 0.5, minVisible: 0 },
  };
  const seen = { shown: 0, cut: 0, whole: 0 };
  const follows = fc.asyncProperty(fc.nat(), async (seed) => {
    const batch = await batchesOf([face], augmentation, { model: modelWith(layout), seed }).at(0);
    const [pixels, { data }] = [await render(batch), batch.inputs.keypoints];
    batch.images[0].objects.forEach(({ transform: [a, b, , d, e] }, row) => {
      const [nose, left, right] = [0, 1, 2].map((point) => data.subarray(9 * row + 3 * point));
      [nose, left, right].forEach(([x, y, visibility], point) => {
        seen[visibility ? 'shown' : 'cut']++;
        const channel = [1, ...(a * e < b * d ? [0, 2] : [2, 0])][point];
        if (visibility)
          expect(pixels[3 * (Math.floor(y) * batch.canvas.width + Math.floor(x)) + channel]).toBeGreaterThan(
            200,
          );
      });
      if (!(nose[2] && left[2] && right[2])) return;
      seen.whole++;
      expect((left[0] - nose[0]) * (right[1] - nose[1])).toBeLessThan(
        (left[1] - nose[1]) * (right[0] - nose[0]),
      );
    });
  });
  await fc.assert(follows, { seed: 1, numRuns: 60 });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(10);
});

test('labels with points that the model lacks are refused', () => {
  const check = () => keypointsField.checkLabels({ keypoints: { names: ['nose'] } }, face.objects);
  expect(check).toThrow(/no keypoint for the data set's right_ear, left_ear.*withClasses/);
});
