import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { findPreset } from '../detectors/catalogue.ts';
import type { Detector } from '../inference/detector.ts';
import { cocoClasses } from '../weights/coco-classes.ts';
import { usePublisher } from '../weights/fixtures/publisher.ts';
import { pytorchFile } from '../weights/fixtures/pytorch-file.ts';
import { cachePathOf } from '../weights/sources.ts';
import { createDetector } from './create.ts';
import { fixtureText, scratch, weightsFile } from './darknet/fixtures/scratch.ts';
import { importers, listModels } from './importers.ts';
import { loadDetector } from './load.ts';
import type { PretrainedModel } from './published.ts';
import { torchvisionClasses } from './torchvision/classes.ts';
import { torchvisionLayouts } from './torchvision/importer.ts';
import { torchvisionConvention, withPresentNames } from './torchvision/layout.ts';

const served = new Map<string, Uint8Array>();
const publisher = usePublisher((response, path) => response.end(served.get(path)));

/** Makes these the bytes of a file in the table, and has the server hold them. */
function publish(source: PretrainedModel['weights'], bytes: Uint8Array) {
  Object.assign(source, { sha256: createHash('sha256').update(bytes).digest('hex'), bytes: bytes.length });
  served.set(source.url.replace('https:/', ''), bytes);
}

const pretrainedModels = Object.assign({}, ...importers.map(({ published }) => published?.models));
const layoutOf = (name: string) => torchvisionLayouts[findPreset(name).pattern];

const valuesOf = ({ network }: Detector, name: string) => network.variables().get(name).data();

test('every pretrained model is listed, and a torchvision one has its layout', () => {
  const listed = listModels().filter(({ pretrained }) => pretrained);
  expect(listed.map(({ name }) => name).sort()).toEqual(Object.keys(pretrainedModels).sort());
  const fromTorchvision = listed.filter(({ weights }) => weights.publisher === 'torchvision');
  expect(fromTorchvision.filter(({ name }) => layoutOf(name))).toHaveLength(12);
});

test('every published file has a checksum, and pinning one leaves its place in the cache', () => {
  const files = listModels().flatMap(({ weights }) => weights?.files ?? []);
  expect(files.filter(({ sha256 }) => !sha256)).toEqual([]);
  const { weights } = pretrainedModels['rt-detr-v2-resnet18'];
  expect(cachePathOf(weights)).toBe(cachePathOf({ ...weights, sha256: undefined }));
});

test("yolov3-tiny has the cfg that its weights were trained with, and both of its publisher's addresses", () => {
  const { description, weights } = pretrainedModels['yolov3-tiny'];
  expect(description).toEqual({
    url: expect.stringMatching(/darknet\/481d9d98\w{32}\/cfg\/yolov3-tiny.cfg$/),
    sha256: expect.stringMatching(/^f9bd093d/),
    bytes: 1915,
  });
  expect(weights.otherUrls).toEqual(['https://data.pjreddie.com/files/yolov3-tiny.weights']);
});

test.each([
  ['retinanet-resnet18-fpn', { norm: false }, 'has 9'],
  ['faster-rcnn-resnet18-fpn', { headWidth: 8 }, 'has 3'],
])("%s refuses torchvision's file with other anchors, until it is given them", async (name, own, usual) => {
  const config = { stemChannels: 4, anchorRatios: [1] };
  const { network } = await createDetector(name, {
    classes: ['a', 'b', 'c'],
    weights: 'none',
    config: { ...config, ...own, channels: 8 },
  });
  const { nameOf } = torchvisionConvention(network, layoutOf(name));
  const weights = scratch('anchors.pth', await pytorchFile(network.variables(), nameOf));
  await expect(loadDetector(name, { weights, config: { stemChannels: 4 } })).rejects.toThrow(
    new RegExp(`anchors a cell, and this model ${usual}.*anchorRatios`),
  );
  expect((await loadDetector(name, { weights, config })).classes).toHaveLength(3);
});

describe("torchvision's COCO weights", () => {
  const name = 'ssdlite320-mobilenet-v3';
  const bias = 'classPredictors.0.output.bias';
  let original: Detector;
  let bytes: Buffer;
  beforeAll(async () => {
    const classes = Array.from({ length: 90 }, (_, index) => String(index));
    original = await createDetector(name, { classes, weights: 'none', config: { reducedTail: true } });
    const { network } = original;
    await network
      .variables()
      .get(bias)
      .set(Float32Array.from({ length: 6 * 91 }, (_, row) => row));
    bytes = await pytorchFile(network.variables(), torchvisionConvention(network, layoutOf(name)).nameOf);
    publish(pretrainedModels[name].weights, bytes);
    pretrainedModels[name].config = { epsilon: 0 };
  });

  test("load by name, with COCO's classes in their slots, and a checkpoint keeps their options", async () => {
    const onDownload = vi.fn();
    const detector = await loadDetector(name, { onDownload });
    expect(onDownload).toHaveBeenLastCalledWith(expect.objectContaining({ received: bytes.length }));
    expect([0, 10, 11, 17, 89].map((id) => detector.classes[id]).join()).toBe(
      'person,fire hydrant,unused 12,dog,toothbrush',
    );
    expect(await valuesOf(detector, 'backbone.stem.weight')).toEqual(
      await valuesOf(original, 'backbone.stem.weight'),
    );
    const file = scratch('saved.safetensors');
    await detector.save(file);
    const { network } = await loadDetector(file);
    expect(network).toMatchObject({ nms: 0.55, config: { reducedTail: true, epsilon: 0 } });
  });

  test("a local copy gets the table's options, and a file that differs does not", async () => {
    const epsilonOf = async (contents: Uint8Array) =>
      (await loadDetector(name, { weights: scratch('local.pth', contents) })).description.config.epsilon;
    expect(await epsilonOf(bytes)).toBe(0);
    expect(await epsilonOf(bytes.with(-2, bytes.at(-2) ^ 1))).toBe(1e-3);
    expect(publisher.requests).toEqual([]);
  });

  test.each(['coco', 'a file'])('start a model for other classes, from %s', async (source) => {
    const weights = source === 'coco' ? source : scratch('local.pth', bytes);
    const model = await createDetector(name, {
      classes: ['emu', 'dog'],
      weights,
      config: { frozenStages: 0 },
    });
    // The background's row, a new one, and that of label 18.
    expect([...(await valuesOf(model, bias)).slice(0, 6)]).toEqual([0, 0, 18, 91, 0, 109]);
    expect(model.network.variables().get('backbone.stem.weight').trainable).toBe(true);
  });

  test('are not a checkpoint, nor another architecture', async () => {
    const file = scratch('local.pth', bytes);
    await expect(loadDetector(file)).rejects.toThrow('loadDetector(NAME, { weights })');
    await expect(loadDetector('fcos-resnet50-fpn', { weights: file })).rejects.toThrow(
      "is not torchvision's fcos",
    );
    await expect(createDetector('centernet-resnet18', { classes: ['a'], weights: 'coco' })).rejects.toThrow(
      'no COCO weights',
    );
  });
});

test("a Darknet model downloads its cfg too, and training starts from COCO's weights", async () => {
  const name = 'yolo-fastest-1.1';
  const cfg =
    '[net]\nwidth=32\nheight=32\n[convolutional]\nfilters=85\nsize=1\nactivation=linear\n[yolo]\nclasses=80\nnum=1\nanchors=8,8\n';
  const values = Float32Array.from({ length: 4 * 85 }, (_, index) => index);
  publish(pretrainedModels[name].description, Buffer.from(cfg));
  publish(pretrainedModels[name].weights, readFileSync(weightsFile('net.weights', values)));
  expect((await loadDetector(name)).classes).toEqual(cocoClasses);
  const model = await createDetector(name, { classes: ['motorcycle'] });
  expect([...(await valuesOf(model, 'neck.layers.0.bias'))]).toEqual([0, 1, 2, 3, 4, 8]);
  expect(publisher.requests).toHaveLength(2);
  // A copy of the published file is known by its checksum, and has its threshold and its classes.
  const [ownCfg, weights] = [scratch('own.cfg', cfg), weightsFile('copy.weights', values)];
  for (const detector of [await loadDetector(name), await loadDetector(ownCfg, { weights })])
    expect(detector.threshold).toBe(0.24);
  const other = weightsFile('other.weights', values.with(100, 0));
  expect((await loadDetector(ownCfg, { weights: other })).threshold).toBe(0.5);
  const reversed = await createDetector(ownCfg, { classes: cocoClasses.toReversed(), weights });
  expect([...(await valuesOf(reversed, 'neck.layers.0.bias')).slice(4, 7)]).toEqual([4, 84, 83]);
  await expect(createDetector(name, { classes: ['a'], weights: 'none' })).rejects.toThrow(
    'only from its COCO weights',
  );
});

test("a PyTorch file can hold a backbone's weights", async () => {
  const options = { classes: ['a'], config: { stemChannels: 4, channels: 8 } };
  const original = await createDetector('centernet-resnet18', { ...options, weights: 'none', seed: 1 });
  const { backbone } = original.network;
  const bytes = await pytorchFile(backbone.variables(), (name) => `module.${backbone.publishedName(name)}`);
  const model = await createDetector('centernet-resnet18', {
    ...options,
    weights: scratch('resnet.pth', bytes),
  });
  const last = 'backbone.stages.3.1.layers.1.weight';
  expect(await valuesOf(model, last)).toEqual(await valuesOf(original, last));
});

test("a model's own checkpoint as its weights gives all of them, and another's only the backbone", async () => {
  const options = { classes: ['a'], config: { stemChannels: 4, channels: 8, depth: 1, groups: 2 } };
  const [name, weights] = ['fcos-resnet18-fpn', scratch('own.safetensors')];
  const original = await createDetector(name, { ...options, weights: 'none', seed: 1 });
  await original.save(weights);
  const [stem, head] = ['backbone.stem.weight', 'boxSubnet.hidden.0.weight'];
  for (const model of [
    await createDetector(name, { classes: ['b'], weights }),
    await loadDetector(name, { weights }),
  ])
    expect(await valuesOf(model, head)).toEqual(await valuesOf(original, head));
  const other = await createDetector('centernet-resnet18', {
    classes: ['a'],
    weights,
    config: { stemChannels: 4 },
  });
  expect(await valuesOf(other, stem)).toEqual(await valuesOf(original, stem));
  await expect(loadDetector('centernet-resnet18', { weights })).rejects.toThrow(
    'is not a checkpoint of centernet',
  );
});

test.each([
  ['yolov3-tiny', () => 'yolov3-tiny'],
  ['yolov3-tiny', () => 'yolov3-darknet-tiny-tiny'],
  ['yolov3', () => scratch('yolov3.cfg', fixtureText('two-scales.cfg'))],
])('%s takes its own checkpoint as weights, however that was made, case %#', async (name, source) => {
  const [options, weights] = [{ classes: ['a'], size: 64 }, scratch('yolo.safetensors')];
  const original = await createDetector(source(), { ...options, weights: 'none', seed: 1 });
  await original.save(weights);
  const last = [...original.network.variables().keys()].findLast((key) => key.endsWith('weight'));
  const model = await createDetector(name, { ...options, weights });
  expect(await valuesOf(model, last)).toEqual(await valuesOf(original, last));
});

test("a checkpoint's options can change, but not its layers", async () => {
  const config = { stemChannels: 4, channels: 8, depth: 1 };
  const file = scratch('small.safetensors');
  await (await createDetector('retinanet-resnet18-fpn', { classes: ['a'], weights: 'none', config })).save(
    file,
  );
  const { network } = await loadDetector(file, { config: { frozenStages: 1 } });
  expect(network.variables().get('backbone.stem.weight').trainable).toBe(false);
  await expect(loadDetector(file, { config: { depth: 0 } })).rejects.toThrow(
    'no place for classSubnet.hidden.0',
  );
  await expect(loadDetector(file, { config: { channels: 4 } })).rejects.toThrow('does not fit');
});

test.each([
  ['mask-rcnn', 'backbone.fpn.inner_blocks.3.bias', 'backbone.fpn.inner_blocks.3.0.bias'],
  ['mask-rcnn', 'rpn.head.conv.weight', 'rpn.head.conv.0.0.weight'],
  ['mask-rcnn', 'roi_heads.mask_head.mask_fcn4.weight', 'roi_heads.mask_head.3.0.weight'],
  ['retinanet', 'head.regression_head.conv.6.bias', 'head.regression_head.conv.3.0.bias'],
  ['retinanet', 'head.regression_head.conv.2.0.bias', 'head.regression_head.conv.2.0.bias'],
  ['fcos', 'head.regression_head.conv.6.bias', 'head.regression_head.conv.6.bias'],
])("in %s, torchvision's %s is now %s", (family, former, present) => {
  const layout = layoutOf(`${family}-resnet50-fpn`);
  expect([...withPresentNames(new Map([[former, undefined]]), layout).keys()]).toEqual([present]);
});

test('names for a torchvision file may list the background, or leave it out', async () => {
  expect(await torchvisionClasses(['a', 'b'], 2, false)).toEqual(['a', 'b']);
  expect(await torchvisionClasses(['__background__', 'a', 'b'], 2, false)).toEqual(['a', 'b']);
  expect(await torchvisionClasses(['a', 'b'], 3, true)).toEqual(['unused 0', 'a', 'b']);
  expect(await torchvisionClasses(['a', 'b', 'c'], 3, true)).toEqual(['a', 'b', 'c']);
  expect(await torchvisionClasses(['N/A', 'a', 'N/A'], 3, true)).toEqual(['unused 0', 'a', 'unused 2']);
  const shouted = cocoClasses.map((name) => name.toUpperCase());
  expect((await torchvisionClasses(shouted, 91, true)).slice(11, 14)).toEqual([
    'FIRE HYDRANT',
    'unused 12',
    'STOP SIGN',
  ]);
  await expect(torchvisionClasses(['a', 'b', 'c'], 2, false)).rejects.toThrow(
    'lists 3 classes, but the model has 2',
  );
});
