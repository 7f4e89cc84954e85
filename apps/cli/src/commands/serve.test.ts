import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { drawDetections } from '@det/models';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { expectFailure, smallModel, workspace } from '../fixtures/det.ts';

const { path, start, det } = workspace();
const model = '--model model.safetensors --threshold 0 --max-detections 7';

beforeAll(async () => {
  await (await smallModel(['cat', 'dog'])).save(path('model.safetensors'));
  const data = new Uint8Array(60 * 40 * 3).map((_, at) => at ** 2 % 251);
  await drawDetections({ width: 60, height: 40, data }, [], path('photo.png'));
});

async function startServer(flags) {
  const { child, ended } = start(`serve ${model} --port 0 ${flags}`);
  onTestFinished(() => void child.kill('SIGKILL'));
  const [line] = await once(child.stdout, 'data');
  return {
    child,
    ended,
    url: /^Serving faster-rcnn-resnet18-fpn at (http:\/\/127\.0\.0\.1:\d+)\n$/.exec(line)[1],
  };
}

test.each(['SIGINT', 'SIGTERM'])(
  'an upload under way at %s gets the answer of det detect',
  async (signal) => {
    const { child, ended, url } = await startServer('--queue 1');
    const upload = request(`${url}/detect`, { method: 'POST', headers: { expect: '100-continue' } });
    await once(upload, 'continue');
    // An upload that stalls gives up its place. What follows a PNG's end is ignored.
    upload.write(await readFile(path('photo.png')));
    const trickle = setInterval(() => upload.write(Buffer.alloc(30_000)), 100);
    onTestFinished(() => clearInterval(trickle));
    expect((await fetch(`${url}/detect`, { method: 'POST', body: 'second' })).status).toBe(503);
    const stopping = new Promise((resolve) =>
      child.stderr.on('data', (text) => /Stopping/.test(text) && resolve(0)),
    );
    child.kill(signal);
    await stopping;
    clearInterval(trickle);
    const [response] = await once(upload.end(), 'response');
    const answer = await json(response);
    expect((await ended).code).toBe(0);
    const { source, ...expected } = JSON.parse((await det(`detect photo.png ${model} --json`)).stdout);
    expect(expected.detections).toHaveLength(7);
    expect(answer).toEqual(expected);
  },
);

test('the flags reach the server, and a port in use is named', async () => {
  const page = 'http://localhost:5173';
  const { url } = await startServer(
    `--max-megabytes 1.1 --max-megapixels 2 --allow-host a.test --allow-host b.test --allow-origin ${page}`,
  );
  const [response] = await once(
    request(`${url}/model`, { headers: { host: 'a.test', origin: page } }).end(),
    'response',
  );
  expect(await json(response)).toMatchObject({
    file: 'model.safetensors',
    threshold: 0,
    maxBytes: 1_100_000,
    maxPixels: 2_000_000,
  });
  expect(response.headers['access-control-allow-origin']).toBe(page);
  expectFailure(await det(`serve ${model} --port ${new URL(url).port}`), /port \d+: the port is in use/);
});
