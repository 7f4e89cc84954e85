// tools/fixtures/ultralytics_files.py wrote the seeded files, and what Ultralytics' package computes from them.
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { compile, DetError, full, maskArea, readSafetensors, tensor } from '@det/core';
import { type ModuleRecord, readSavedModule, type SavedModule } from '@det/core/internal';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { packMasks } from '../../parts/masks/targets.ts';
import { createDetector } from '../create.ts';
import { listModels } from '../importers.ts';
import { loadDetector } from '../load.ts';
import { resolveSource } from '../source.ts';
import { withClasses } from '../transfer.ts';
import { readNetwork } from './network.ts';
import { Translator } from './translator.ts';

const fixture = (name: string): string => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));
const [plain, masked] = [fixture('yolov8n.pt'), fixture('yolo26n-seg.pt')];
const expectedOf = async (path: string, key: string): Promise<number[]> => [
  ...((await readSafetensors(path.replace(/pt$/, 'safetensors'))).tensors.get(key)?.data ?? []),
];
const engine = { precision: 'f32', threads: 1 } as const;

function pattern(height: number, width: number) {
  const shade = (at: number) =>
    at * 7 + Math.floor(at / 1000) * 61 + Math.floor((Math.floor(at / 3) % width) ** 2 / 9);
  return { width, height, data: Uint8Array.from({ length: height * width * 3 }, (_, at) => shade(at)) };
}

let folder: string;
beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), 'det-ultralytics-'));
});
afterAll(() => rm(folder, { recursive: true }));

test.each([
  ['yolov8n', plain, false],
  ['yolo26n-seg', masked, false],
  ['yolo26n-seg', masked, true],
  ['yolo11n-pose', fixture('yolo11n-pose.pt'), false],
  ['yolo26n-pose', fixture('yolo26n-pose.pt'), false],
  ['yolo26n-pose', fixture('yolo26n-pose.pt'), true],
])(
  "%s has its file's classes, size and letterbox, and detects as in Ultralytics",
  async (name, path, nmsFree) => {
    const detector = await loadDetector(path, { ...engine, config: { nmsFree } });
    expect(detector).toMatchObject({
      name,
      classes: ['cat', 'dog', 'bird'],
      threshold: 0.25,
      licence: 'AGPL-3.0',
      preprocessing: { size: 96 },
    });
    for (const [shape, image] of Object.entries({
      wide: pattern(43, 96),
      tall: pattern(96, 50),
      square: pattern(96, 96),
    })) {
      const key = shape + (nmsFree ? '.nmsFree' : '');
      const [rows, areas] = [await expectedOf(path, key), await expectedOf(path, `${key}.areas`)];
      const { detections } = await detector.detect(image, { threshold: 0.01, nms: 1, maxDetections: 10 });
      expect(rows.length).toBeGreaterThanOrEqual(18);
      // Ultralytics leaves out a detection whose mask is empty.
      const found = detections.filter(({ mask }) => !mask || maskArea(mask) > 0);
      expect(
        found.flatMap(({ box, score, classId }) => [box.x1, box.y1, box.x2, box.y2, score, classId]),
      ).toEqual(rows.map((value) => expect.closeTo(value, 2)));
      // The first file's points have no scores.
      const points = found.flatMap(({ keypoints = [] }) => keypoints);
      expect(points.flatMap(({ x, y, score }) => (name === 'yolo11n-pose' ? [x, y] : [x, y, score]))).toEqual(
        (await expectedOf(path, `${key}.keypoints`)).map((value) => expect.closeTo(value, 2)),
      );
      // The two cut a mask at its box differently, by about half a pixel along each edge.
      for (const [at, area] of areas.entries()) {
        const { mask, box } = found[at];
        expect(Math.abs((mask ? maskArea(mask) : 0) - area)).toBeLessThan(
          box.x2 - box.x1 + (box.y2 - box.y1),
        );
      }
    }
  },
);

test.each([
  [plain, ['box', 'class', 'distance']],
  [masked, ['boxOneToOne', 'classOneToOne', 'distanceOneToOne']],
])("the losses are Ultralytics'", async (path, terms) => {
  // Ultralytics normalises by the batch.
  const { network } = await loadDetector(path, { ...engine, config: { start: 'new-classes' } });
  const boxes = [
    [5, 10, 60, 70],
    [30, 20, 90, 88],
    [70, 5, 76, 11],
  ];
  const masks = packMasks([[]], 3);
  const pixels = tensor(
    Float32Array.from(pattern(96, 96).data, (shade) => (shade - 114) / 255),
    [1, 96, 96, 3],
  );
  const targets = {
    boxes: tensor(boxes.flat(), [1, 3, 4]),
    labels: tensor(Int32Array.of(0, 1, 2), [1, 3]),
    masks: tensor(masks.data as Float32Array, masks.shape),
    seeds: full([1], 0, 'i32'),
    imageLabels: full([1], -1, 'i32'),
    seen: full([], 0),
  };
  const lossOf = () => network.loss({ pixels, sizes: full([1, 2], 96) }, targets);
  const [losses, expected] = [
    await compile(lossOf, { ...engine, training: true })({}),
    await expectedOf(path, 'losses'),
  ];
  for (const [at, term] of terms.entries()) {
    expect(losses[term].data[0] / expected[at], term).toBeCloseTo(1, 3);
  }
});

test("a pose file's points have its names, or else numbers", async () => {
  const layoutOf = async (name: string) => (await loadDetector(fixture(name), engine)).keypoints;
  expect(await layoutOf('yolo11n-pose.pt')).toEqual({ names: ['0', '1', '2', '3'], skeleton: [] });
  expect(await layoutOf('yolo26n-pose.pt')).toEqual({
    names: ['nose', 'left_ear', 'right_ear'],
    skeleton: [],
    mirror: [0, 2, 1],
  });
});

test('fine-tuning keeps the rows of the classes that stay, in both heads, and the checkpoint loads', async () => {
  const trained = await loadDetector(masked, engine);
  const path = join(folder, 'checkpoint.pt');
  await (await withClasses(trained, ['fish', 'bird'])).save(path);
  const model = await loadDetector(path, engine);
  for (const name of ['head.0.classes.output.weight', 'oneToOneHead.2.classes.output.weight']) {
    const [before, after] = await Promise.all(
      [trained, model].map(({ network }) => network.variables().get(name)?.data()),
    );
    expect(model.network.variables().get(name)?.rateShare).toBe(25);
    const width = Number(after?.length) / 2;
    expect(after?.slice(width)).toEqual(before?.slice(2 * width));
    expect(after?.slice(0, width)).not.toEqual(before?.slice(0, width));
  }
});

test('a file of any name starts `createDetector`, and is only nudged if it knows the classes', async () => {
  const path = join(folder, 'best.pth');
  await writeFile(path, await readFile(plain));
  const recipeFor = async (classes) => {
    const { network } = await createDetector(path, { ...engine, classes });
    const variables = network.variables();
    const normsLearn = [...variables].some(([name, { trainable }]) => name.includes('.norm.') && trainable);
    return [network.rateShare, variables.get('head.0.classes.output.weight').rateShare, normsLearn];
  };
  expect(await recipeFor(['dog', 'cat'])).toEqual([0.25, 1, false]);
  expect(await recipeFor(['dog', 'fish'])).toEqual([1, 25, true]);
});

test('published files go by name and start training, and a file is no `weights`', async () => {
  expect(listModels().find(({ name }) => name === 'yolo26n')?.weights?.licence).toBe('AGPL-3.0');
  expect(await resolveSource('yolo11s', undefined, 'train')).toMatchObject({ kind: 'published' });
  await expect(loadDetector('yolov8n', { weights: plain })).rejects.toThrow('Pass it as the model');
  await expect(createDetector('yolov8x', { classes: ['a'], weights: plain })).rejects.toThrow('as the model');
  await expect(loadDetector(plain, { config: { nmsFree: true } })).rejects.toThrow('one-to-one');
});

const open = async (path: string) => (await readSavedModule(path, ['model'])) as SavedModule;
const everyModule = (module: ModuleRecord): ModuleRecord[] => [
  module,
  ...[...module.children.values()].flatMap(everyModule),
];
const setAttribute = (key: string, value: unknown) => (module: ModuleRecord) =>
  (module.attributes as Map<unknown, unknown>).set(key, value);
const setType = (type: string) => (module: ModuleRecord) => Object.assign(module, { type });

test.each([
  ["the task 'obb'", '', setType('ultralytics.nn.tasks.OBBModel')],
  [
    'the layer ultralytics.nn.modules.block.A2C2f at model.6',
    'model.6',
    setType('ultralytics.nn.modules.block.A2C2f'),
  ],
  ['the layer __main__.C2f at model.2', 'model.2', setType('__main__.C2f')],
  ['ReLU at model.0.act', 'model.0.act', setType('torch.nn.modules.activation.ReLU')],
  ['a Conv2d whose dilation is not 1 at model.1.conv', 'model.1.conv', setAttribute('dilation', [2, 2])],
  ['a Concat whose f is not -1,6 at model.11', 'model.11', setAttribute('f', [-1, 5])],
  ['fuse()', 'model.0', (module: ModuleRecord) => (module.children as Map<string, unknown>).delete('bn')],
])('what det lacks is named: %s', async (message, path, change) => {
  const { root, tensors } = await open(plain);
  change(everyModule(root).find((module) => module.path === path) as ModuleRecord);
  expect(() => readNetwork(new Translator('best.pt', tensors), root)).toThrow(message);
});

/** The file, in which the pickle is not compressed, without the checksum that would stop a damaged one early. */
async function uncheckedBytes(): Promise<{ bytes: Buffer; start: number; length: number }> {
  const bytes = await readFile(plain);
  const entry = bytes.lastIndexOf('data.pkl');
  const header = bytes.lastIndexOf('PK\x01\x02', entry);
  bytes.writeUInt32LE(0, header + 16);
  return {
    bytes,
    start: bytes.indexOf('data.pkl') + 'data.pkl'.length,
    length: bytes.readUInt32LE(header + 24),
  };
}

test('a pickle with random damage loads, or gives a short error that names the file', async () => {
  const [{ bytes, start, length }, path] = [await uncheckedBytes(), join(folder, 'damaged.pt')];
  const outcomes = new Set<string>();
  const damage = fc.array(fc.tuple(fc.noBias(fc.nat(length - 1)), fc.nat(255)), {
    minLength: 1,
    maxLength: 2,
  });
  const property = fc.asyncProperty(damage, async (changes) => {
    const damaged = Buffer.from(bytes);
    for (const [at, value] of changes) damaged[start + at] = value;
    await writeFile(path, damaged);
    const error = await loadDetector(path, engine).then(
      () => undefined,
      (cause) => cause,
    );
    outcomes.add(error?.code ?? 'loaded');
    if (!error) return;
    expect(error).toBeInstanceOf(DetError);
    expect(error.cause).not.toBeInstanceOf(TypeError);
    expect(error.cause).not.toBeInstanceOf(RangeError);
    expect(error.message).toContain(path);
    expect(error.message.length).toBeLessThan(700);
  });
  await fc.assert(property, { seed: 26, numRuns: 60 });
  expect([...outcomes]).toEqual(expect.arrayContaining(['bad-file', 'loaded']));
});

test('a module that holds itself is refused, and a call of `os.system` is only a record', async () => {
  const [{ bytes, start }, path] = [await uncheckedBytes(), join(folder, 'hostile.pt')];
  const [text, marker] = [
    (value: string) => `U${String.fromCharCode(value.length)}${value}`,
    join(folder, 'ran'),
  ];
  const pickles = {
    'nest too deeply': `}${text('model')}cm\nM\n)\x81q\x00}${text('_modules')}}${text('self')}h\x00ssbs.`,
    'names the Python object os.system': `}${text('model')}cos\nsystem\n${text(`touch ${marker}`)}\x85Rs.`,
  };
  for (const [message, pickle] of Object.entries(pickles)) {
    bytes.write(pickle, start, 'latin1');
    await writeFile(path, bytes);
    await expect(loadDetector(path)).rejects.toThrow(message);
  }
  await expect(readFile(marker)).rejects.toThrow('ENOENT');
});
