import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { resolveTarget } from '@det/core';
import { type Detector, exportOnnx, listModels, loadDetector } from '@det/models';
import { singlePass } from '@det/models/internal';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type Sample, selectSplit } from './data/dataset.ts';
import { loadDataset } from './data/load.ts';
import { evaluate } from './evaluate.ts';
import {
  batchOf,
  capacity,
  createSmall,
  crowd,
  type Member,
  overfit,
  padding,
  predictTogether,
  type Row,
  stepOf,
  withKeypoints,
  withObjects,
} from './fixtures/contract.ts';
import { detectWithOnnx, photos, unmatched } from './fixtures/onnx.ts';
import { quantize } from './quantize.ts';
import { generateScenes } from './scenes/generate.ts';

const fewRegions = { proposals: 100, trainingProposals: 100, sampledRegions: 32, headWidth: 64 };
const singleLevel = { rpnWidth: 32, proposals: 50, trainingProposals: 100, sampledRegions: 32 };
const yoloV1 = {
  size: 128,
  steps: 250,
  learningRate: 2e-3,
  config: { channels: 64, hidden: 512, dropout: 0.1 },
};
const realTime = {
  channels: 32,
  hidden: 64,
  heads: 4,
  encoderChannels: 32,
  encoderHidden: 64,
  fusionChannels: 16,
  decoderLayers: 2,
  queries: 30,
  denoising: 12,
};

/** A detector joins with one line, under a name that `listModels` gives. Run one with `-t NAME`. */
const members: Record<string, Member> = {
  'rcnn-resnet18': { config: { ...fewRegions, cropSize: 32 } },
  'spp-net-resnet18': { config: fewRegions },
  'fast-rcnn-resnet18': { config: fewRegions },
  'faster-rcnn-resnet18': { config: { ...singleLevel, headWidth: 128 } },
  'faster-rcnn-resnet18-c4': { config: singleLevel },
  'faster-rcnn-resnet18-atrous': { config: singleLevel },
  'faster-rcnn-resnet18-tdm': { config: { ...singleLevel, channels: 16 } },
  'faster-rcnn-resnet18-plus': { config: singleLevel },
  'r-fcn-resnet18': { config: { ...singleLevel, channels: 32, pooledSide: 3 } },
  'faster-rcnn-resnet18-fpn': {
    config: { channels: 16, headWidth: 128, sampledRegions: 64 },
  },
  'mask-rcnn-resnet18-fpn': {
    config: {
      channels: 16,
      headWidth: 128,
      sampledRegions: 64,
      maskChannels: 16,
      maskDepth: 2,
      maskRegions: 8,
    },
  },
  'keypoint-rcnn-resnet18-fpn': {
    config: { channels: 16, headWidth: 128, keypointChannels: 16, keypointDepth: 2, keypointRegions: 8 },
  },
  'overfeat-resnet18': { config: { headWidth: 64, pyramid: [1, 0.71] } },
  dpm: { config: { rootSide: 3, levelsPerOctave: 1, aspectRatios: [1], reach: 1 } },
  'dpm-resnet18': { config: { rootSide: 3 } },
  'centernet-resnet18': { config: { channels: 16 } },
  'fcos-resnet18-fpn': { config: { channels: 32, depth: 1, groups: 4 } },
  'gfl-resnet18-lite': { config: { channels: 32 } },
  'retinanet-resnet18-fpn': { config: { channels: 32, depth: 1 } },
  'ssd300-resnet18': {},
  'ssd512-resnet18': {},
  'ssd513-resnet18': {},
  'dssd513-resnet18': {},
  'ssdlite320-resnet18': {},
  'yolov1-resnet18': yoloV1,
  'fast-yolo-resnet18': yoloV1,
  'yolov2-resnet18': { config: { channels: 64 } },
  'yolo9000-resnet18': {},
  'yolov3-resnet18': { config: { channels: 64 } },
  'yolov3-resnet18-spp': { config: { channels: 64 } },
  'yolov3-resnet18-tiny': { config: { channels: 64 } },
  'yolov8-resnet18-seg': {},
  'yolo11n-pose': { steps: 300 },
  'yolo26-resnet18': { config: { nmsFree: true } },
  'detr-resnet18': {
    steps: 300,
    learningRate: 2e-3,
    config: {
      channels: 32,
      heads: 4,
      hidden: 64,
      encoderLayers: 1,
      decoderLayers: 2,
      queries: 12,
      dropout: 0.01,
    },
  },
  'rt-detr-v2-resnet18': { config: realTime },
  'd-fine-n': { config: realTime },
  'd-fine-s-resnet18': { config: realTime },
};

test('every family has a member', () => {
  // A cascade has no loss. cascade.test.ts holds it to the rest of the contract.
  const models = listModels().filter(({ family }) => family !== 'viola-jones');
  const joined = new Set(models.filter(({ name }) => name in members).map(({ family }) => family));
  expect(joined).toEqual(new Set(models.map(({ family }) => family)));
});

let folder: string;
let scenes: Sample[];
const loadScenes = async () => withKeypoints(await loadDataset(folder));

beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), 'det-contract-'));
  // Each of these scenes has two large objects that lie apart, which every member learns whatever its seed.
  await generateScenes(folder, { train: 2, val: 1, test: 0, size: 96, seed: 793 });
  scenes = selectSplit(await loadScenes(), 'train');
});
afterAll(() => rm(folder, { recursive: true }));

const object: Row = [0.2, 0.3, 0.6, 0.8, 1];
/** From 2% to half of the image's side, many with the same centre cell. */
const swarm = Array.from({ length: capacity }, (_, index): Row => {
  const [x, y, side] = [(index % 25) / 25, Math.floor(index / 25) / 20, 0.02 * 25 ** ((index % 7) / 6)];
  return [x, y, Math.min(x + side, 1), Math.min(y + side, 1), index % 3];
});

describe.each(Object.entries(members))('%s', (name, member) => {
  describe('has a finite loss and finite gradients, at the default precision and on two threads', () => {
    let lossOn: (...images: Row[][]) => Promise<number>;
    beforeAll(async () => {
      const model = await createSmall(name, member, { threads: 2 });
      const [batch, takeStep] = [await batchOf(model, scenes), stepOf(model)];
      // At a rate of 0 the weights stay as they are, so the losses can be compared.
      lossOn = async (...images) => {
        const { losses, applied } = await takeStep(withObjects(batch, images), 0, 0);
        expect(applied, `finite gradients of ${JSON.stringify(losses)}`).toBe(true);
        return Object.values(losses).reduce((sum, term) => sum + term);
      };
    });

    test('on an image with no objects', async () => {
      expect(await lossOn([object], [])).toBeGreaterThan(0);
    });

    test('on a batch with no objects, which trains as background', async () => {
      expect(await lossOn([], [])).toBeGreaterThan(0);
    });

    test('with a crowd, which is not background', async () => {
      expect(await lossOn([crowd, object], [crowd])).toBeGreaterThan(0);
      expect(await lossOn([crowd], [crowd])).toBeLessThan(await lossOn([], []));
    });

    test('with 500 objects, of which the last counts', async () => {
      expect(await lossOn(swarm, [object])).toBeGreaterThan(0);
      expect(await lossOn([...Array(capacity - 1).fill(padding), object], [])).not.toBe(await lossOn([], []));
    });
  });

  describe('once trained on two scenes', () => {
    // One pass is what a batch and an export do. `evaluate` tries the model's own defaults.
    const options = { ...singlePass, threshold: 0.01, nms: 0.5, maxDetections: 30 };
    /** Trained in float32 on one thread. */
    let model: Detector;
    /** Its checkpoint, at the default precision and on two threads. */
    let usual: Detector;
    let checkpoint: string;
    beforeAll(async () => {
      model = await createSmall(name, member);
      await overfit(model, scenes, member);
      checkpoint = join(folder, `${name}.safetensors`);
      await model.save(checkpoint);
      usual = await loadDetector(checkpoint, { threads: 2 });
    });

    async function detectAlone(detector: Detector) {
      const results = [];
      for (const { file } of scenes) results.push(await detector.detect(file, options));
      for (const { detections } of results) expect(detections).not.toEqual([]);
      return results;
    }

    describe.each(['f32', 'auto'])('with precision %s', (precision) => {
      const detector = () => (precision === 'f32' ? model : usual);

      test('finds their objects', async () => {
        const { box, mask, keypoints } = await evaluate(detector(), await loadScenes(), { split: 'train' });
        expect(box.ap50).toBeGreaterThanOrEqual(0.9);
        // At this IoU, a mask that only fills its box fails on a triangle.
        if (model.network.learnsFrom?.includes('masks')) expect(mask?.ap75).toBeGreaterThanOrEqual(0.9);
        if (model.keypoints) expect(keypoints?.ap75).toBeGreaterThanOrEqual(0.9);
      });

      test('detects the same alone and in a batch', async () => {
        const alone = await detectAlone(detector());
        const files = scenes.map(({ file }) => file);
        expect(await detector().detect(files, options)).toEqual(alone);
        expect(await predictTogether(detector(), scenes, options)).toMatchObject(
          alone.map(({ detections }) =>
            detections.map(({ classId, score, box }) => ({ classId, score, box })),
          ),
        );
      });

      test('detects the same after saving and loading, on three threads', async () => {
        const loaded = await loadDetector(checkpoint, { ...detector().engine, threads: 3 });
        expect(await detectAlone(loaded)).toEqual(await detectAlone(detector()));
      });
    });

    test('finds their objects in 8 bits', async ({ skip }) => {
      skip(resolveTarget({ device: 'cpu' }).path === 'portable', 'the portable path has no 8-bit kernels');
      const loaded = await loadDetector(checkpoint, { threads: 1 });
      const { after } = await quantize(loaded, await loadScenes(), { split: 'train', maxLoss: 1 });
      expect(after.box.ap50).toBeGreaterThanOrEqual(0.9);
      if (model.keypoints) expect(after.keypoints?.ap50).toBeGreaterThanOrEqual(0.9);
    });

    test('detects the same on real photos once exported, unless it needs Selective Search', async () => {
      const [file, settings] = [join(folder, `${name}.onnx`), { threshold: 0, maxDetections: 100 }];
      const exporting = exportOnnx(model, file, { ...settings, singlePass: true });
      if (model.network.proposals) return expect(exporting).rejects.toThrow(/Selective Search/);
      expect((await exporting).check).toMatchObject({ checked: true });
      const found = await detectWithOnnx(file, settings.threshold);
      let compared = 0;
      for (const [at, { detections }] of (
        await model.detect(photos, { ...singlePass, ...settings })
      ).entries()) {
        // The best are looked for among all, since rounding may move the cut between two near ties.
        expect(unmatched(detections.slice(0, 20), found[at])).toEqual([]);
        expect(unmatched(found[at].slice(0, 20), detections)).toEqual([]);
        compared += Math.min(detections.length, 20);
      }
      expect(compared).toBeGreaterThanOrEqual(20);
    });
  });
});
