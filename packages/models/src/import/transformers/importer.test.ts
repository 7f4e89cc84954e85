import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { full, tensor, writeSafetensors } from '@det/core';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { readCase } from '../../detectors/fixtures/parity-case.ts';
import { seededWeight } from '../../detectors/fixtures/seeded.ts';
import type { Detector } from '../../inference/detector.ts';
import { backboneNames } from '../../parts/backbones/backbones.ts';
import { readWeights } from '../../weights/assign.ts';
import { usePublisher } from '../../weights/fixtures/publisher.ts';
import { createDetector } from '../create.ts';
import { loadDetector } from '../load.ts';
import { withClasses } from '../transfer.ts';
import { transformersModels } from './published.ts';

const [detr, rtDetr] = await Promise.all(
  ['detr', 'rt-detr'].map((name) =>
    readCase(
      fileURLToPath(new URL(`../../detectors/fixtures/${name}-resnet18.safetensors`, import.meta.url)),
    ),
  ),
);

let root: string;
beforeAll(async () => {
  root = await mkdtemp(join(tmpdir(), 'det-transformers-'));
});
afterAll(() => rm(root, { recursive: true }));

interface Changes {
  config?: object | string | null;
  processor?: object;
  rename?(name: string): string;
}

/** Saves a fixture's model as the library does, with some changes, and gives the path of its weights. */
async function save(
  { seed, weights, configJson }: typeof detr,
  { config, processor, rename = String }: Changes = {},
) {
  const folder = await mkdtemp(join(root, 'model-'));
  const file = join(folder, 'model.safetensors');
  await writeSafetensors(
    file,
    new Map(weights.map((weight) => [rename(weight[0]), seededWeight(seed, ...weight)])),
  );
  const text = typeof config === 'string' ? config : JSON.stringify({ ...configJson, ...config });
  if (config !== null) await writeFile(join(folder, 'config.json'), text);
  if (processor) await writeFile(join(folder, 'preprocessor_config.json'), JSON.stringify(processor));
  return file;
}

const load = async (fixture: typeof detr, changes?: Changes, options?: object) =>
  loadDetector(fixture.model, { weights: await save(fixture, changes), ...options });
const weightsOf = ({ network }: Detector) => readWeights(network.variables());
const id2label = { 0: 'N/A', 1: 'cat', 2: 'dog', 3: 'N/A', 4: 'fox' };

describe('the files beside the weights', () => {
  test('name the classes, unless `names` does', async () => {
    expect((await load(detr, { config: { id2label } })).classes).toEqual([
      'N/A 0',
      'cat',
      'dog',
      'N/A 3',
      'fox',
    ]);
    const names = [...'abcde'];
    expect((await load(detr, { config: { id2label } }, { names })).classes).toEqual(names);
  });

  test.each([null, { model_type: 'bert', id2label }])(
    'may be missing or another model’s: %o',
    async (config) => {
      const { classes, preprocessing } = await load(detr, { config }, { config: { heads: 4 } });
      expect(classes).toEqual([...'01234']);
      expect(preprocessing).toMatchObject({ size: 1333, shorterSide: 800, fit: 'inside' });
    },
  );

  test('give the attention heads, which are otherwise read from the shapes or asked for', async () => {
    await expect(load(detr, { config: null })).rejects.toThrow('does not tell its number of attention heads');
    const { description } = await load(rtDetr, { config: null });
    expect(description.config).toMatchObject({ heads: 4, points: 4 });
  });

  test("are read for RT-DETR's first version too", async () => {
    expect((await load(rtDetr, { config: { model_type: 'rt_detr', id2label } })).classes).toContain('fox');
  });

  test.each([
    [detr, { size: { shortest_edge: 300, longest_edge: 500 } }, { size: 500, shorterSide: 300 }],
    [detr, { size: 300, max_size: 500 }, { size: 500, shorterSide: 300 }],
    [
      detr,
      { size: { max_height: 480, max_width: 480 } },
      { size: 480, shorterSide: undefined, fit: 'inside' },
    ],
    [rtDetr, {}, { size: 640, fit: 'stretch', mean: [0, 0, 0], deviation: [255, 255, 255] }],
    [rtDetr, { size: { height: 320, width: 640 } }, { size: 640, fit: 'stretch', aspect: 2 }],
    [
      rtDetr,
      { do_normalize: true, image_mean: [0, 1, 0], image_std: [1, 1, 2] },
      { deviation: [255, 255, 510] },
    ],
  ])('set the preprocessing, case %#', async (fixture, processor, expected) => {
    expect((await load(fixture, { processor })).preprocessing).toMatchObject(expected);
  });

  test.each([
    [detr, { dilation: true }, /sets dilation to true, and det runs this model only with false/],
    [detr, { encoder_attention_heads: 2 }, /sets encoder_attention_heads to 2/],
    [rtDetr, { decoder_method: 'discrete' }, /sets decoder_method to "discrete"/],
    [
      detr,
      { backbone_config: { downsample_in_bottleneck: true } },
      /backbone_config, sets downsample_in_bottleneck/,
    ],
    [rtDetr, '{', /config.json is not JSON/],
  ])('are refused where det would compute something else, case %#', async (fixture, config, message) => {
    await expect(load(fixture, { config })).rejects.toThrow(message);
  });
});

test.each([
  [detr, { shortest_edge: 480 }],
  [rtDetr, { max_height: 480, max_width: 480 }],
])('a way of resizing that det lacks is refused, case %#', async (fixture, size) => {
  await expect(load(fixture, { processor: { size } })).rejects.toThrow(
    /resizes to .*cannot do for this model/,
  );
});

test("a running model's names load too", async () => {
  const rename = (name: string) =>
    name
      .replace('out_proj', 'o_proj')
      .replace(/\.fc(\d)/, '.mlp.fc$1')
      .replace('encoder.encoder.0', 'encoder.aifi.0')
      .replace('conv_encoder.', '')
      .replace(/^model\.decoder\.(class|bbox)_embed/, '$1_embed');
  for (const fixture of [detr, rtDetr])
    expect(await weightsOf(await load(fixture, { rename }))).toEqual(await weightsOf(await load(fixture)));
});

test("another model's file is refused", async () => {
  const weights = await save(detr);
  await expect(loadDetector(rtDetr.model, { weights })).rejects.toThrow(
    /is not the transformers library's rt-detr/,
  );
  await expect(loadDetector('detr-resnet34', { weights })).rejects.toThrow(
    /does not fit this model.*is missing/,
  );
});

test.each([
  [detr, ['classifier.weight', 'classifier.bias']],
  [
    rtDetr,
    [
      ...['selection.head', 'decoder.heads.0', 'decoder.heads.1'].flatMap((head) => [
        `${head}.classifier.weight`,
        `${head}.classifier.bias`,
      ]),
      'denoising.embedding',
    ],
  ],
])('new classes keep the rows of the old ones and all else, case %#', async (fixture, ofClasses) => {
  const trained = await load(fixture, { config: { id2label } });
  const [before, after] = [
    await weightsOf(trained),
    await weightsOf(await withClasses(trained, ['fox', 'owl', 'cat'])),
  ];
  const rowOf = ({ data, shape }, row: number) =>
    data.slice(...[row, row + 1].map((at) => (at * data.length) / shape[0]));
  for (const [name, old] of before) {
    const moved = after.get(name);
    if (!ofClasses.includes(name)) {
      expect(moved, name).toEqual(old);
      continue;
    }
    // The last row, where there is one beyond the classes', means no object.
    const pairs = [[0, 4], [2, 1], ...(old.shape[0] > 5 ? [[3, 5]] : [])];
    for (const [to, from] of pairs) expect(rowOf(moved, to), name).toEqual(rowOf(old, from));
  }
});

test('an imported model detects the same after saving and loading', async () => {
  const image = { width: 40, height: 30, data: Uint8Array.from({ length: 3600 }, (_, at) => at * at) };
  for (const fixture of [detr, rtDetr]) {
    const [imported, file] = [await load(fixture, {}, { size: 64 }), join(root, 'checkpoint.safetensors')];
    await imported.save(file);
    const found = await imported.detect(image, { threshold: 0 });
    expect(found.detections.length).toBeGreaterThan(20);
    expect(await (await loadDetector(file)).detect(image, { threshold: 0 })).toEqual(found);
  }
});

test.each(backboneNames)('both families take %s', async (backbone) => {
  for (const [family, queries] of [
    ['detr', 100],
    ['rt-detr-v2', 300],
  ] as const) {
    const config = { decoderLayers: 1 };
    const { network } = await createDetector(`${family}-${backbone}`, {
      classes: ['a'],
      weights: 'none',
      config,
    });
    const images = { pixels: full([1, 160, 224, 3], 0), sizes: tensor([224, 160], [1, 2]) };
    const { boxes } = network.predict(images, { threshold: full([], 0), nms: 1, maxDetections: 300 });
    expect(boxes.shape).toEqual([1, queries, 4]);
  }
});

test('heads that do not divide the channels are refused', async () => {
  const options = { classes: ['a'], weights: 'none', config: { heads: 3 } };
  await expect(createDetector('detr-resnet18', options)).rejects.toThrow(
    /`channels` must be a multiple of 4 and of `heads`/,
  );
});

describe('the published weights', () => {
  const publisher = usePublisher(() => {});

  test.each([
    [detr, 'detr-resnet50', 91, 18],
    [rtDetr, 'rt-detr-v2-resnet18', 80, 16],
  ])("have COCO's classes, and start training, case %#", async (fixture, published, count, dog) => {
    const isOfClasses = /class_labels_classifier|class_embed|score_head/;
    const weights = fixture.weights.map(([name, [rows, ...rest], ...spread]) => [
      name,
      [isOfClasses.test(name) ? rows - 5 + count : rows, ...rest],
      ...spread,
    ]);
    const bytes = await readFile(await save({ ...fixture, weights }));
    const entry = transformersModels[published];
    // The fixtures' backbone is a ResNet-18.
    transformersModels[fixture.model] = {
      ...entry,
      weights: { ...entry.weights, sha256: undefined, bytes: bytes.length },
    };
    publisher.answer = (response) => response.end(bytes);
    const config = { heads: 4 };
    const trained = await loadDetector(fixture.model, { config });
    expect([trained.classes.length, trained.classes[dog]]).toEqual([count, 'dog']);
    expect(trained.threshold).toBe(fixture === detr ? 0.9 : 0.6);
    const model = await createDetector(fixture.model, { classes: ['dog'], config });
    const stem = [...trained.network.variables().keys()][0];
    expect((await weightsOf(model)).get(stem)).toEqual((await weightsOf(trained)).get(stem));
    expect(publisher.requests).toEqual([expect.stringContaining(`/resolve/${entry.weights.revision}/`)]);
  });
});
