import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { createServer, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { fetchWeights } from './download.ts';

const body = Buffer.alloc(200_000, 'weights');
const sha256 = createHash('sha256').update(body).digest('hex');
const source = {
  repository: 'owner/model',
  revision: 'abc',
  file: 'model.safetensors',
  sha256,
  bytes: body.length,
};

type Answer = (response: ServerResponse) => unknown;
let answer: Answer;
let requests: (string | undefined)[];
let server: Server;
let cache: string;

beforeEach(async () => {
  answer = (response) => response.end(body);
  requests = [];
  server = createServer((request, response) => {
    requests.push(request.url);
    answer(response);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  cache = await mkdtemp(join(tmpdir(), 'det-cache-'));
  vi.stubEnv('DET_CACHE', cache);
  vi.stubEnv('HF_ENDPOINT', `http://127.0.0.1:${(server.address() as AddressInfo).port}/`);
  vi.stubEnv('HF_HUB_DOWNLOAD_TIMEOUT', '1');
});

afterEach(async () => {
  vi.unstubAllEnvs();
  server.close().closeAllConnections();
  await rm(cache, { recursive: true });
});

test('downloads once for concurrent and later callers, with progress', async () => {
  const onProgress = vi.fn();
  const [path, same] = await Promise.all([fetchWeights(source, { onProgress }), fetchWeights(source)]);
  expect([same, await fetchWeights(source)]).toEqual([path, path]);
  expect(path.startsWith(cache) && body.equals(await readFile(path))).toBe(true);
  expect(requests).toEqual(['/owner/model/resolve/abc/model.safetensors']);
  expect(onProgress).toHaveBeenLastCalledWith({
    name: 'owner/model',
    received: body.length,
    total: body.length,
  });
});

test('follows a redirect, and waits for a slow download that keeps moving', async () => {
  answer = async (response) => {
    if (requests.length === 1) return response.writeHead(302, { location: '/blob' }).end();
    for (let at = 0; at < body.length; at += 25_000) {
      response.write(body.subarray(at, at + 25_000));
      await setTimeout(160);
    }
    return response.end();
  };
  expect(body.equals(await readFile(await fetchWeights(source)))).toBe(true);
});

test('replaces a damaged cached file', async () => {
  const path = await fetchWeights(source);
  await writeFile(path, Buffer.alloc(body.length));
  expect(body.equals(await readFile(await fetchWeights(source)))).toBe(true);
});

test.each<[string, Answer]>([
  ['cut short at 10 of 200000 bytes', (response) => response.end(body.subarray(0, 10))],
  ['other side closed', (response) => response.write('start', () => response.destroy())],
  ['HTML page', (response) => response.setHeader('content-type', 'text/html').end('<html>')],
  ['checksum', (response) => response.end(Buffer.alloc(body.length))],
  ['larger than', (response) => response.write(Buffer.alloc(body.length + 1))],
  ['HTTP 404', (response) => response.writeHead(404).end()],
  ['nothing arrived for 1 s', (response) => response.write('start')],
])('fails with "%s", caches nothing and can be retried', async (message, failure) => {
  const working = answer;
  answer = failure;
  await expect(fetchWeights(source)).rejects.toThrow(message);
  const entries = await readdir(cache, { recursive: true, withFileTypes: true });
  expect(entries.filter((entry) => entry.isFile())).toEqual([]);
  answer = working;
  await fetchWeights(source);
});

test('with no server, says how to go on without one', async () => {
  await once(server.close(), 'close');
  await expect(fetchWeights(source)).rejects.toThrow(/ECONNREFUSED.*--weights FILE.*--weights none/);
});
