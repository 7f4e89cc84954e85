import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { fetchWeights } from './download.ts';
import { type Answer, listen, usePublisher } from './fixtures/publisher.ts';

vi.mock('node:timers/promises', async (original) => ({ ...(await original()), setTimeout: vi.fn() }));
const waits = () => vi.mocked(sleep).mock.calls.map(([milliseconds]) => milliseconds);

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
  vi.mocked(sleep).mockClear();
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
      await new Promise((resolve) => setTimeout(resolve, 160));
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
  ['nothing arrived for 1 s', () => {}],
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

const expectBody = async (path: Promise<string>) =>
  expect(body.equals(await readFile(await path))).toBe(true);

describe('a refusal', () => {
  const refuseFirst = (status: number, headers = {}) => {
    publisher.answer = (response) =>
      publisher.requests.length === 1 ? response.writeHead(status, headers).end() : response.end(body);
  };

  test.each([408, 429, 500, 503])('with HTTP %i is retried', async (status) => {
    refuseFirst(status);
    await expectBody(fetchWeights(source));
    expect(waits()).toEqual([500]);
  });

  test.each([
    ['in seconds', () => '7', 7000, 7000],
    ['as a date', () => new Date(Date.now() + 60_000).toUTCString(), 50_000, 60_000],
    ['that has passed', () => new Date(0).toUTCString(), 0, 0],
    ['that means nothing', () => 'soon', 500, 500],
  ])('waits for a Retry-After %s', async (_, value, least, most) => {
    refuseFirst(429, { 'retry-after': value() });
    await expectBody(fetchWeights(source));
    expect(waits()).toEqual([expect.toSatisfy((wait) => least <= wait && wait <= most)]);
  });

  test.each([
    [503, {}, 'HTTP 503', [500, 1000, 2000, 4000]],
    [429, { 'retry-after': '3600' }, 'a wait of 3600 s', []],
    [404, {}, 'HTTP 404', []],
  ])('that lasts ends the download: %i %o', async (status, headers, message, expected) => {
    publisher.answer = (response) => response.writeHead(status, headers).end();
    await expect(fetchWeights(source)).rejects.toThrow(message);
    expect(waits()).toEqual(expected);
  });
});

describe('a broken transfer', () => {
  const step = 25_000;

  test('resumes where it stopped, as often as it gains', async () => {
    const starts: number[] = [];
    publisher.answer = (response) => {
      const start = Number(/\d+/.exec(response.req.headers.range ?? '0')[0]);
      starts.push(start);
      if (start === body.length) return response.writeHead(416).end();
      response.writeHead(206, { 'content-range': `bytes ${start}-${body.length - 1}/${body.length}` });
      // A reader loses what it has not taken by the time that the connection breaks.
      onProgress.mockImplementation(({ received }) => received === start + step && response.destroy());
      return response.write(body.subarray(start, start + step));
    };
    const onProgress = vi.fn();
    await expectBody(fetchWeights(source, { onProgress }));
    expect(starts).toEqual(Array.from({ length: 9 }, (_, attempt) => attempt * step));
  });

  test('that stalls goes on, also from a server that ignores Range', async () => {
    publisher.answer = (response) =>
      response.req.headers.range ? response.end(body) : response.write(body.subarray(0, 77_777));
    await expectBody(fetchWeights(source));
    expect(publisher.requests).toHaveLength(2);
  });
});

describe('HF_TOKEN', () => {
  let sent: (string | undefined)[];
  const recording =
    (answer: Answer): Answer =>
    (response, path) => {
      sent.push(response.req.headers.authorization);
      return answer(response, path);
    };
  beforeEach(() => {
    sent = [];
    vi.stubEnv('HF_TOKEN', 'made-up\n');
    publisher.answer = recording((response) => response.end(body));
  });

  test('goes to the hub, and to no other publisher', async () => {
    await fetchWeights(source);
    await fetchWeights(published);
    expect(sent).toEqual(['Bearer made-up', undefined]);
  });

  test('does not follow a redirect to another server', async () => {
    const { answer } = publisher;
    const storage = createServer((_, response) => answer(response, ''));
    onTestFinished(() => void storage.close());
    const location = await listen(storage);
    publisher.answer = recording((response) => response.writeHead(302, { location }).end());
    await expectBody(fetchWeights(source));
    expect(sent).toEqual(['Bearer made-up', undefined]);
  });

  test('is left out once the hub refuses it', async () => {
    publisher.answer = recording((response) =>
      sent.at(-1) ? response.writeHead(401).end() : response.end(body),
    );
    await expectBody(fetchWeights(source));
    expect(sent).toEqual(['Bearer made-up', undefined]);
  });

  test('is left out if no header can hold it', async () => {
    vi.stubEnv('HF_TOKEN', 'two\nlines');
    await fetchWeights(source);
    expect(sent).toEqual([undefined]);
  });
});

test('tries each address of a file, names all that failed, and caches it in one place', async () => {
  const moved = { ...published, otherUrls: ['https://new.invalid/net.pth'] };
  publisher.answer = (response) => response.writeHead(404).end();
  await expect(fetchWeights(moved)).rejects.toThrow(/publisher\.invalid.*404.*new\.invalid.*404/);
  publisher.answer = (response, path) =>
    response.end(path.startsWith('/new') ? body : Buffer.alloc(body.length));
  await expectBody(fetchWeights(moved));
  expect(await fetchWeights(moved)).toBe(join(publisher.cache, 'publisher.invalid/models/net.pth'));
});
