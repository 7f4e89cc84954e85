import { createReadStream } from 'node:fs';
import { beforeAll, expect, test, vi } from 'vitest';
import { createDetector } from '../../import/create.ts';
import { Predictor } from '../../inference/predictor.ts';
import { Tracker } from '../tracking/tracker.ts';
import { detectVideo } from './detect.ts';
import { collect, pattern, studio } from './fixtures/clips.ts';
import { readVideo } from './read.ts';

const { alive, clip } = studio();
let detector;
let file;
const video = () => (file ??= clip('clip.mkv', pattern(30, '320x240')));

beforeAll(async () => {
  const config = { stemChannels: 8, channels: 16, depth: 1 };
  detector = await createDetector('retinanet-resnet18-fpn', {
    classes: ['cat'],
    size: 64,
    weights: 'none',
    config,
  });
});

test("whatever detect finds at the detector's own threshold has an id, in each of two streams at once", async () => {
  const frames = await collect(readVideo(video()));
  detector.threshold = (await detector.detect(frames[0], { threshold: 0 })).detections[5].score;
  const [one, other] = await Promise.all([0, 1].map(() => collect(detectVideo(detector, video()))));
  expect(one.map(({ detections }) => detections)).toEqual(other.map(({ detections }) => detections));
  expect(one[0].detections.map(({ trackId }) => trackId)).toEqual([1, 2, 3, 4, 5]);
  expect(one.map(({ index, time }) => [index, time])).toEqual(frames.map(({ index, time }) => [index, time]));
  for (const [at, { detections }] of (await detector.detect(frames)).entries()) {
    expect(one[at].detections.filter(({ score }) => score > detector.threshold)).toEqual(
      detections.map((found) => ({ ...found, trackId: expect.any(Number) })),
    );
  }
});

test('live, it detects only in the frames that it yields, and tells the tracker their times', async () => {
  const [detect, update] = [vi.spyOn(detector, 'detect'), vi.spyOn(Tracker.prototype, 'update')];
  const times = [];
  for await (const { time } of detectVideo(detector, createReadStream(clip('small.mkv', pattern(30))))) {
    times.push(time);
    await vi.waitUntil(() => alive().length === 0, 10_000);
  }
  expect(times.length).toBeLessThan(10);
  expect(times.at(-1)).toBe(29 / 25);
  expect(detect.mock.calls.slice(1).map(([{ time }]) => time)).toEqual(times);
  expect(update.mock.calls.map(([, { time }]) => time)).toEqual(times);
  vi.restoreAllMocks();
});

test("the engine reads a frame's own bytes, but a copy when the caller passes the frame to detect", async () => {
  const predict = vi.spyOn(Predictor.prototype, 'predict');
  const frames = await collect(detectVideo(detector, clip('three.mkv', pattern(3))));
  await detector.detect(frames[0]);
  const owners = predict.mock.calls.map(([{ placed }]) =>
    frames.findIndex(({ data }) => data.buffer === placed.pixels.data.buffer),
  );
  expect(owners).toEqual([0, 1, 2, -1]);
  vi.restoreAllMocks();
});

test('a break, an abort and a failing detector each end ffmpeg', async () => {
  for await (const _ of detectVideo(detector, video())) break;
  expect(alive()).toEqual([]);

  const controller = new AbortController();
  const frames = detectVideo(detector, video(), { signal: controller.signal });
  await frames.next();
  controller.abort('enough');
  await expect(frames.next()).rejects.toBe('enough');
  expect(alive()).toEqual([]);

  vi.spyOn(detector, 'detect').mockResolvedValueOnce([]).mockRejectedValue(new Error('out of memory'));
  await expect(collect(detectVideo(detector, video()))).rejects.toThrow('out of memory');
  vi.restoreAllMocks();
});

test.each([
  [{ treshold: 1 }, 'unknown option treshold'],
  [{ live: 'yes' }, 'true or false for live'],
  [{ threshold: 0.2, lowThreshold: 0.3 }, 'must not be above'],
])('refuses %j', async (options, message) => {
  await expect(collect(detectVideo(detector, 'unopened.mp4', options))).rejects.toThrow(message);
});
