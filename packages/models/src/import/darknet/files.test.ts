import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { createDetector } from '../create.ts';
import { loadDetector } from '../load.ts';
import { fixture, fixtureText, scratch } from './fixtures/scratch.ts';
import { readTree } from './tree-file.ts';

const [cfg, weights] = [fixtureText('two-scales.cfg'), fixture('two-scales.weights')];
const load = (text: string, options = {}) =>
  loadDetector(scratch('edited.cfg', text), { weights, ...options });
const asWindowsSaves = (text: string) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;

describe('a cfg', () => {
  test.each([
    ['[upsample]', '[sam]', 'is not a section'],
    ['scale_x_y=1.2', 'new_coords=1', 'only with new_coords=0'],
    ['scale_x_y=1.2', 'nms_kind=diounms', 'one of default, greedynms'],
    ['batch=64', 'letter_box=1', 'only with letter_box=0'],
    ['channels=3', 'channels=1', 'only with channels=3'],
    ['groups=8', 'share_index=2', 'the option share_index'],
    ['groups=8', 'groups=3', 'cannot divide 8 filters'],
    ['activation=mish', 'activation=elu', "for activation, but has 'elu'"],
    ['filters=16', 'filters=255', 'needs 16 for its 3 classes'],
    ['filters=8', 'filters=eight', 'needs numbers for filters'],
    ['from=-3', 'from=-30', 'not an earlier layer'],
    ['mask=2,3', 'mask=3,4', 'from 0 to 3'],
    ['stride=2', 'stride 2', 'expected a [section]'],
    ['[route]\nlayers=-1, 6', '[route]\nlayers=-1, 0', 'maps of different sizes'],
  ])('with %j changed to %j is refused at that line', async (old, changed, message) => {
    const line = cfg.slice(0, cfg.indexOf(old)).split('\n').length;
    const loading = load(cfg.replace(old, changed));
    await expect(loading).rejects.toThrow(`edited.cfg:${line}: `);
    await expect(loading).rejects.toThrow(message);
  });

  test('may have a byte-order mark, CRLF, spaces, comments and options for training', async () => {
    const edited = cfg
      .replaceAll('=', ' = ')
      .replaceAll('pad = 1', 'pad = 1 # same size\n; note\nstopbackward=1');
    const [plain, other] = [await load(cfg), await load(asWindowsSaves(edited))];
    const image = { width: 8, height: 8, data: new Uint8Array(192).map((_, at) => at * 37) };
    expect(await other.detect(image, { threshold: 0 })).toEqual(await plain.detect(image, { threshold: 0 }));
  });

  test('without any one of its lines loads, or gets an error that names a file', async () => {
    const lines = cfg.split('\n');
    const property = fc.asyncProperty(fc.nat(lines.length - 1), async (line) => {
      const outcome = await load(lines.toSpliced(line, 1).join('\n')).then(({ name }) => name, String);
      expect(outcome).toMatch(/^darknet$|^Error: \S*(edited\.cfg|two-scales\.weights)/);
    });
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });

  test('trains at changing sizes if its last head says so', async () => {
    const scaleOf = async (text: string) => (await load(text)).network.augmentation?.scale;
    expect(await scaleOf(cfg)).toEqual([1, 1]);
    expect(await scaleOf(`${cfg}\nrandom=1`)).toEqual([320 / 416, 608 / 416]);
  });

  test('needs weights, and weights need it', async () => {
    const path = fixture('two-scales.cfg');
    await expect(loadDetector(path)).rejects.toThrow('with `weights`.');
    await expect(createDetector(path, { classes: ['a'] })).rejects.toThrow("`weights: 'none'`");
    await expect(loadDetector(weights)).rejects.toThrow('loadDetector(CFG');
  });
});

test.each([
  [
    'too short',
    readFileSync(weights).subarray(0, -4),
    'holds 1,567 values, but the network of the cfg has 1,568',
  ],
  ['too long', Buffer.concat([readFileSync(weights), Buffer.alloc(4)]), 'holds 1,569 values'],
  ['cut inside a value', readFileSync(weights).subarray(0, -1), 'in the middle of a value'],
  ['a web page', '<!DOCTYPE html><title>Not found</title>', 'is not a Darknet weights file'],
  ['empty', '', 'is not a Darknet weights file'],
])('a weights file that is %s is refused', async (_, bytes, message) => {
  await expect(load(cfg, { weights: scratch('bad.weights', bytes) })).rejects.toThrow(message);
});

describe('a names file', () => {
  const withNames = (text: string) => load(cfg, { names: scratch('my.names', text) });

  test('is read as users save it', async () => {
    expect((await withNames(asWindowsSaves('traffic light \n007\ncafé\n\n'))).classes).toEqual([
      'traffic light',
      '007',
      'café',
    ]);
  });

  test('must name each class once', async () => {
    await expect(withNames('a\nb')).rejects.toThrow('lists 2 classes, but the model has 3');
    await expect(withNames('a\nb\na')).rejects.toThrow("lists 'a' twice");
  });
});

describe('a tree file', () => {
  const pets = asWindowsSaves('animal -1\nguinea pig\t0\ncat 0\n');

  test("gives a model its classes, which must include the data's", async () => {
    const options = { tree: scratch('pets.tree', pets), weights: 'none' };
    const { classes, network } = await createDetector('yolo9000-resnet18', { ...options, classes: ['cat'] });
    expect(classes).toEqual(['animal', 'guinea pig', 'cat']);
    expect(network.pathOf?.(2)).toEqual([0, 2]);
    await expect(createDetector('yolo9000', { ...options, classes: ['dog'] })).rejects.toThrow(
      'no node for dog',
    );
  });

  test.each(['a -1\nb 1', 'a -1\nb', 'a -1\na 0'])('%j is refused at its line', async (text) => {
    await expect(readTree(scratch('bad.tree', text))).rejects.toThrow('bad.tree:2: ');
  });
});
