import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { fetchWeights } from './download.ts';
import { type Answer, listen, usePublisher } from './fixtures/publisher.ts';

const body = Buffer.alloc(200_000, 'weights');
const sha256 = createHash('sha256').update(body).digest('hex');
const source = {
  repository: 'owner/model',
  revision: 'abc',
  file: 'model.safetensors',
  sha256,
  bytes: body.length,
};

const published = {
  url: 'https://publisher.invalid/models/net.pth',
  sha256: sha256.slice(0, 8),
  bytes: 200_500,
  isRounded: true,
};

const publisher = usePublisher((response) => response.end(body));
beforeEach(() => {
  vi.stubEnv('HF_HUB_DOWNLOAD_TIMEOUT', '1');
});

test('downloads once for concurrent and later callers, with progress', async () => {
  const onProgress = vi.fn();
  const [path, same] = await Promise.all([fetchWeights(source, { onProgress }), fetchWeights(source)]);
  expect([same, await fetchWeights(source)]).toEqual([path, path]);
  expect(path.startsWith(publisher.cache) && body.equals(await readFile(path))).toBe(true);
  expect(publisher.requests).toEqual(['/owner/model/resolve/abc/model.safetensors']);
  expect(onProgress).toHaveBeenLastCalledWith({
    name: 'owner/model',
    received: body.length,
    total: body.length,
  });
});

test('follows a redirect, and waits for a slow download that keeps moving', async () => {
  publisher.answer = async (response) => {
    if (publisher.requests.length === 1) return response.writeHead(302, { location: '/blob' }).end();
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
  const working = publisher.answer;
  publisher.answer = failure;
  await expect(fetchWeights(source)).rejects.toThrow(message);
  const entries = await readdir(publisher.cache, { recursive: true, withFileTypes: true });
  expect(entries.filter((entry) => entry.isFile())).toEqual([]);
  publisher.answer = working;
  await fetchWeights(source);
});

test('with no server, says how to go on without one', async () => {
  await once(publisher.server.close(), 'close');
  await expect(fetchWeights(source, { otherwise: 'Or else.' })).rejects.toThrow(
    /ECONNREFUSED.*save it as .*model.safetensors. Or else/,
  );
});

test("checks a publisher's file by the start of its checksum, and its progress ends whole", async () => {
  await expect(fetchWeights({ ...published, sha256: '00000000' })).rejects.toThrow('checksum');
  const onProgress = vi.fn();
  const path = await fetchWeights(published, { onProgress });
  expect(path).toBe(join(publisher.cache, 'publisher.invalid/models/net.pth'));
  expect(publisher.requests.at(-1)).toBe('/publisher.invalid/models/net.pth');
  expect(onProgress).toHaveBeenLastCalledWith({ name: 'net.pth', received: body.length, total: body.length });
});

test('checks a file without a checksum by its exact length', async () => {
  await expect(fetchWeights({ url: published.url, bytes: body.length + 1 })).rejects.toThrow('cut short');
  expect(body.equals(await readFile(await fetchWeights({ url: published.url, bytes: body.length })))).toBe(
    true,
  );
});

test.each(['DET_OFFLINE', 'HF_HUB_OFFLINE'])('with %s it uses the cache alone', async (variable) => {
  const path = await fetchWeights(source);
  vi.stubEnv(variable, '1');
  expect(await fetchWeights(source)).toBe(path);
  const place = join(publisher.cache, 'publisher.invalid/models/net.pth');
  await expect(fetchWeights(published)).rejects.toThrow(
    new RegExp(`${variable} is set.*save it as ${place}`),
  );
  expect(publisher.requests).toHaveLength(1);
});

test("goes through the environment's proxy, except to the hosts of NO_PROXY", async () => {
  const { port } = publisher.server.address() as AddressInfo;
  const tunnels: (string | undefined)[] = [];
  const proxy = createServer().on('connect', (request, client) => {
    tunnels.push(request.url);
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    const onward = connect(port, '127.0.0.1').on('error', () => client.destroy());
    client
      .on('error', () => onward.destroy())
      .pipe(onward)
      .pipe(client);
  });
  onTestFinished(() => void proxy.close());
  vi.stubEnv('HTTP_PROXY', await listen(proxy));
  await fetchWeights(source);
  vi.stubEnv('NO_PROXY', '127.0.0.1');
  await fetchWeights(published);
  expect(tunnels).toEqual([`127.0.0.1:${port}`]);
  expect(publisher.requests).toHaveLength(2);
});
