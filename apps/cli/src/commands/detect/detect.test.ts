import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { probeImage } from '@det/core';
import { type Detector, drawDetections, loadDetector } from '@det/models';
import { generateScenes, loadDataset } from '@det/train';
import { beforeAll, expect, test } from 'vitest';
import { expectFailure, jsonLines, smallModel, workspace } from '../../fixtures/det.ts';

const { det, path, start } = workspace();
const detect = 'detect --model m.safetensors --threshold 0 --max-detections 3';
const scene = (index) => `scenes/images/train/scene-0000${index}.png`;
let model: Detector;

beforeAll(async () => {
  await generateScenes(path('scenes'), { size: 64, train: 8, val: 0, test: 0 });
  model = await smallModel(['\u001b[2Jcat', '\u009b2Jdog']);
  await model.save(path('m.safetensors'));
});

test("--json gives the API's results in input order, and bad inputs spare the others", async () => {
  writeFileSync(path('empty.png'), '');
  mkdirSync(path('nothing'));
  const { code, stdout, stderr } = await det(
    `${detect} --json ${scene(5)} empty.png nothing scenes gone.jpg`,
  );
  const sources = [5, 0, 1, 2, 3, 4, 5, 6, 7].map(scene);
  const results = await model.detect(
    sources.map((source) => path(source)),
    { threshold: 0, maxDetections: 3 },
  );
  expect(results[0].detections).toHaveLength(3);
  expect(jsonLines(stdout)).toEqual(sources.map((source, index) => ({ source, ...results[index] })));
  expect(stderr).toMatch(/^Device: .*\nerror: .*nothing.*\nerror: .*empty\.png.*\nerror: .*gone\.jpg.*\n$/);
  expect(code).toBe(1);
});

test("an Ultralytics file detects with --config's head, and a published one's file name is put right", async () => {
  const file = new URL(
    '../../../../../packages/models/src/import/ultralytics/fixtures/yolo26n-seg.pt',
    import.meta.url,
  );
  cpSync(file, path('best.pt'));
  const scoresWith = async (flags) => {
    const { stdout } = await det(
      `detect --model best.pt --threshold 0 --max-detections 3 --json ${flags}${scene(0)}`,
    );
    return jsonLines(stdout)[0].detections.map(({ score }) => score);
  };
  const oneToOne = await loadDetector(path('best.pt'), { config: { nmsFree: true } });
  const { detections } = await oneToOne.detect(path(scene(0)), { threshold: 0, maxDetections: 3 });
  const expected = detections.map(({ score }) => score);
  expect(await scoresWith('--config {"nmsFree":true} ')).toEqual(expected);
  expect(await scoresWith('')).not.toEqual(expected);
  expectFailure(await det(`detect --model yolo26n.pt ${scene(0)}`), /The model's name is yolo26n\./);
});

test('--out draws every image, spares the inputs, and shows names as text', async () => {
  const inputs = ['a/x.png', 'b/x.png', 'out/x.png', 'b/upload', 'b/\u001b[31m.png'];
  for (const [index, input] of inputs.entries()) cpSync(path(scene(index)), path(input));
  const { code, stdout, stderr } = await det(`${detect} --out out ${inputs.join(' ')}`);
  expect(code).toBe(0);
  const drawings = ['\u001b[31m.png', 'upload.png', 'x-2.png', 'x-3.png', 'x-4.png'];
  expect(readdirSync(path('out')).sort()).toEqual([...drawings, 'x.png']);
  for (const name of drawings)
    expect(await probeImage(path('out', name))).toMatchObject({ width: 64, height: 64 });
  expect(readFileSync(path('out/x.png'))).toEqual(readFileSync(path(scene(2))));
  expect(stdout).toMatch(/^b\/\\u001b\[31m\.png: 3 objects\n {2}0\.\d\d {2}\\u00/m);
  expect(stdout + stderr).not.toMatch(/(?!\n)\p{Cc}/u);
});

test("the last run's drawings in a subfolder are not inputs", async () => {
  cpSync(path(scene(0)), path('album/trip/x.png'));
  await drawDetections(path(scene(1)), [], path('album/drawn/trip/x.png'));
  const before = readFileSync(path('album/drawn/trip/x.png'));
  const { stdout } = await det(`${detect} --json --out album/drawn album`);
  expect(JSON.parse(stdout).source).toBe('album/trip/x.png');
  expect(readFileSync(path('album/drawn/trip/x.png'))).not.toEqual(before);
});

test('a closed pipe ends it quietly', async () => {
  const { child, ended } = start(`${detect} --json scenes scenes`);
  child.stdout.destroy();
  expect(await ended).toMatchObject({ code: 0, stderr: expect.stringMatching(/^Device: .*\n$/) });
});

test('with closed pipes, it still finishes its files', async () => {
  const { child, ended } = start(`${detect} scenes --out piped --labels piped-labels --label-format yolo`);
  child.stdout.destroy();
  child.stderr.destroy();
  expect((await ended).code).toBe(0);
  for (const folder of ['piped/images/train', 'piped-labels/labels'])
    expect(readdirSync(path(folder))).toHaveLength(8);
});

test.each([
  ['detect scenes --model retina', /retina is neither a file nor a model's name/],
  ['detect scenes --model m.safetensors --max-detections 9999999', /maxDetections/],
])('%s fails once', async (args, cause) => {
  expectFailure(await det(args), cause);
});

test('with no model it asks for the default, unless the flags are meant for another', async () => {
  const offline = { DET_OFFLINE: '1', DET_CACHE: path('cache') };
  expectFailure(await det(`detect ${scene(0)}`, offline), /Cannot download .*facebook\/detr-resnet-50/);
  expectFailure(
    await det(`detect ${scene(0)} --weights m.safetensors`, offline),
    /Name a detector with --model/,
  );
});

test('labels leave out the outputs that stand for no class', async () => {
  await (await smallModel(['unused 0', 'cat'])).save(path('slots.safetensors'));
  await det(`detect --model slots.safetensors --threshold 0 --labels labelled ${scene(0)}`);
  const { classes, splits } = await loadDataset(path('labelled'));
  expect(classes).toEqual(['cat']);
  expect(Object.values(splits).flat()[0].objects.length).toBeGreaterThan(0);
});
