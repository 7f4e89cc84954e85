import { ImageError } from '@det/core';
import { expect, test, vi } from 'vitest';
import { expectRefusal, noise, start } from './fixtures/serving.ts';

const result = { width: 1, height: 1, detections: [] };
const photo = await noise().png().toBuffer();

/** A detector whose every detection does what `work` does. */
function detectorOf(work) {
  const detect = (image, { signal }) =>
    Array.isArray(image)
      ? []
      : new Promise((resolve, reject) => {
          work(image).then(resolve, reject);
          signal?.addEventListener('abort', () => reject(signal.reason));
        });
  return { detect, threshold: 0.5 };
}

test('/health fails while the detector is stuck, also once the clients have left, and then recovers', async () => {
  let finish;
  const finished = new Promise((resolve) => (finish = () => resolve(result)));
  const work = vi.fn(() => finished);
  const { get, open, untilQueued } = await start(detectorOf(work), { stallSeconds: 0.05 });
  const status = async () => (await get('/health')).status;
  expect(await status()).toBe(200);
  const { sending } = open();
  sending.end(photo);
  await expect.poll(status, { timeout: 30_000 }).toBe(503);
  sending.destroy();
  await untilQueued(0);
  expectRefusal(await get('/health'), 503, 'unavailable', /No image has been finished for 0.05 s/);
  finish();
  await expect.poll(status, { timeout: 30_000 }).toBe(200);
  expect(work).toHaveBeenCalledTimes(2);
});

test('/health fails while every image fails, but not for a bad upload or a single failure', async () => {
  const work = vi.fn(async () => result);
  const { get, post } = await start(detectorOf(work), { onError() {} });
  const status = async () => (await get('/health')).status;
  for (const failure of [new ImageError('bad', 'unreadable'), new Error('once')]) {
    work.mockRejectedValueOnce(failure);
    await post(photo);
    expect(await status()).toBe(200);
  }
  work.mockRejectedValue(new Error('the device is lost'));
  await post(photo);
  await expect.poll(status, { timeout: 30_000 }).toBe(503);
  work.mockResolvedValue(result);
  await expect.poll(status, { timeout: 30_000 }).toBe(200);
});
