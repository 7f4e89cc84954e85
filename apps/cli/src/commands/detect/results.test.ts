import { execFileSync, spawnSync } from 'node:child_process';
import { appendFileSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { createDetector, detectVideo, drawDetections, toCsv } from '@det/models';
import { expect, test } from 'vitest';
import { expectFailure, jsonLines, workspace } from '../../fixtures/det.ts';
import { countingOf } from './counting.ts';
import { styleOf } from './style.ts';

const { det, path } = workspace();
const detect = 'detect --model m.safetensors --threshold 0 --max-detections 3';
const model = await createDetector('retinanet-resnet18-fpn', {
  classes: ['../x', '=1+1', '<script>'],
  size: 64,
  weights: 'none',
  config: { stemChannels: 4, channels: 8, depth: 1 },
});
await model.save(path('m.safetensors'));
const filesIn = (folder) =>
  readdirSync(path(folder), { recursive: true }).filter((name) => /jpg$/.test(name));

test("a filter, crops, a table and blurring give the API's results, and replace only det's own files", async () => {
  mkdirSync(path('photos'));
  const data = Uint8Array.from({ length: 64 * 64 * 3 }, (_, at) => at * at);
  const sources = ['photos/a.jpg', 'photos/a.png'];
  for (const source of sources) await drawDetections({ data, width: 64, height: 64 }, [], path(source));
  const filter = '--class ../x --class =1+1 --class-threshold =1+1=1 --agnostic-nms';
  const command = `${detect} photos ${filter} --crops photos/crops --csv found.csv --out blurred --blur`;
  const options = { threshold: 0, maxDetections: 3, classes: ['../x'], agnosticNms: true };
  const results = await model.detect(
    sources.map((source) => path(source)),
    options,
  );
  const table = toCsv(results.map((result, at) => ({ source: sources[at], ...result })));
  for (let run = 0; run < 2; run++) {
    expect((await det(command)).code).toBe(0);
    expect(readFileSync(path('found.csv'), 'utf8')).toBe(table);
    expect(filesIn('photos/crops').sort()).toEqual(
      ['a-2', 'a'].flatMap((name) => [1, 2, 3].map((number) => `%2E.%2Fx/${name}_${number}.jpg`)),
    );
  }
  const blurred = await drawDetections(path(sources[1]), results[1].detections, {
    blur: true,
    file: path('b.png'),
  });
  expect(readFileSync(path('blurred/a.png'))).toEqual(blurred);

  // A run that reads nothing leaves the table as it is.
  expectFailure(await det(`${detect} gone.jpg --csv found.csv`), /gone.jpg/);
  appendFileSync(path('found.csv'), 'a note');
  expectFailure(await det(command), /found.csv already exists.*--force/);
  expect(readFileSync(path('found.csv'), 'utf8')).toBe(`${table}a note`);
});

test("a video has the API's events and counts, a row for each detection and a crop for each track", async ({
  skip,
}) => {
  skip(Boolean(spawnSync('ffmpeg', ['-version']).error), 'ffmpeg is not on the PATH');
  execFileSync('ffmpeg', [
    '-v',
    'error',
    '-f',
    'lavfi',
    '-i',
    'testsrc2=s=96x64:r=25:d=0.2',
    path('clip.mp4'),
  ]);
  const flags = { line: ['0,30,96,30'], zone: ['=a=-9,-9,200,-9,-9,200'] };
  const frames = [];
  const options = { threshold: 0, maxDetections: 3, ...countingOf(flags) };
  for await (const frame of detectVideo(model, path('clip.mp4'), options))
    frames.push({ source: 'clip.mp4', ...frame });
  const { stdout } = await det(
    `${detect} clip.mp4 --line ${flags.line} --zone ${flags.zone} --json --csv clip.csv --crops tracks`,
  );
  expect(frames[1].events[0]).toMatchObject({ name: '=a', direction: 'in' });
  expect(jsonLines(stdout)).toMatchObject(
    frames.map(({ events, counts }) => ({ events, counts: counts.map(({ points, ...count }) => count) })),
  );
  expect(readFileSync(path('clip.csv'), 'utf8')).toBe(toCsv(frames));
  const ids = new Set(frames.flatMap(({ detections }) => detections.map(({ trackId }) => trackId)));
  expect(filesIn('tracks')).toHaveLength(ids.size);
});

test('bad counting and drawing flags are refused with their remedy', () => {
  for (const line of ['0,0,9', '0,0,9,9,5,5', 'door', 'a=0,,9,9'])
    expect(() => countingOf({ line: [line] })).toThrow('expected two points in pixels');
  expect(() => countingOf({ zone: ['0,0,9,9'] })).toThrow('three or more points');
  expect(() => countingOf({ margin: 0 })).toThrow('need a --line or a --zone');
  expect(() => styleOf({ blur: true })).toThrow('need --out');
  expect(() => styleOf({ out: 'o', hide: ['scores,labels'] })).toThrow("not 'labels'");
});

test("a model's keypoints are in the JSON, in the table and, with their skeleton, in the drawing", async () => {
  const keypoints = { names: ['head', 'tail'], skeleton: [[0, 1]] };
  const options = { classes: ['a'], keypoints, size: 64, weights: 'none', config: { stemChannels: 4 } };
  const pose = await createDetector('yolo11-resnet18-pose', options);
  for (const { pose: branch } of pose.network.head)
    await branch.output.bias.set(Float32Array.of(-1, 0, 3, 1, 1, 3));
  await pose.save(path('pose.safetensors'));
  await drawDetections({ data: new Uint8Array(64 * 64 * 3), width: 64, height: 64 }, [], path('dark.png'));
  const { detections } = await pose.detect(path('dark.png'), { threshold: 0, maxDetections: 3 });
  const command = 'detect dark.png --model pose.safetensors --csv points.csv --max-detections 3 --threshold';

  const [result] = jsonLines((await det(`${command} 0 --json --out posed`)).stdout);
  expect(result.detections).toEqual(detections);
  const table = toCsv([{ source: 'dark.png', detections }]);
  expect(readFileSync(path('points.csv'), 'utf8')).toBe(table);
  const drawn = (style) => drawDetections(path('dark.png'), detections, { ...style, file: path('own.png') });
  expect(readFileSync(path('posed/dark.png'))).toEqual(await drawn({ skeleton: keypoints.skeleton }));
  expect(readFileSync(path('posed/dark.png'))).not.toEqual(await drawn({}));
  // The columns do not depend on what the first image holds.
  await det(`${command} 1`);
  expect(readFileSync(path('points.csv'), 'utf8')).toBe(`${table.split('\n')[0]}\n`);
});
