import { once } from 'node:events';
import { createReadStream, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { expect, onTestFinished, test, vi } from 'vitest';
import { collect, pattern, studio } from './fixtures/clips.ts';
import { readVideo } from './read.ts';

const { alive, clip, path } = studio();

/** A server on loopback. `host` is its address and port. */
async function serve(respond) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request);
    respond(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { requests, host: `127.0.0.1:${server.address().port}` };
}

test('a stream is live: a slow consumer gets the newest frame, with its own number and time', async () => {
  const file = clip('long.mkv', pattern(50));
  const all = await collect(readVideo(createReadStream(file), { live: false }));
  expect(all).toHaveLength(50);
  const seen = [];
  for await (const frame of readVideo(createReadStream(file))) {
    seen.push(frame);
    await vi.waitUntil(() => alive().length === 0, 10_000);
  }
  expect(seen.length).toBeLessThan(10);
  expect(seen).toEqual(seen.map(({ index }) => all[index]));
  expect(seen.at(-1)).toMatchObject({ index: 49, time: 49 / 25 });
});

test("a URL's credentials reach the server, and no message", async () => {
  const bytes = readFileSync(clip('served.mkv', pattern(5)));
  const { host } = await serve((request, response) => {
    if (request.headers.authorization === `Basic ${btoa('admin:hunter2')}`) response.end(bytes);
    else response.writeHead(401, { 'WWW-Authenticate': 'Basic realm="camera"' }).end();
  });
  expect((await collect(readVideo(`http://admin:hunter2@${host}/camera`))).at(-1).index).toBe(4);
  for (const url of [
    `http://admin:secret@${host}/secret/live.flv?key=secret`,
    `http://admin:sec/ret@${host}/live.flv`,
  ]) {
    const error = await collect(readVideo(url)).catch((error) => error);
    expect(error.message).toMatch(
      /^Cannot read video http:\/\/127.0.0.1:\d+\/(…\/)?live.flv: .*(401|Percent-encode)/,
    );
    expect(error.stack).not.toMatch(/admin|secret|sec\//);
  }
});

test("a URL is not on ffmpeg's command line, and its password may come from the environment", async () => {
  const bytes = readFileSync(clip('served.mkv', pattern(5)));
  const commandLines = [];
  const { host, requests } = await serve((request, response) => {
    commandLines.push(...alive().map(({ spawnargs }) => spawnargs.join(' ')));
    if (request.headers.authorization === `Basic ${btoa("admin:it's/secret")}`) response.end(bytes);
    else response.writeHead(401, { 'WWW-Authenticate': 'Basic realm="camera"' }).end();
  });
  vi.stubEnv('DET_VIDEO_PASSWORD', "it's/secret");
  onTestFinished(() => vi.unstubAllEnvs());
  expect(await collect(readVideo(`http://admin@${host}/camera?key='secret'`, { live: false }))).toHaveLength(
    5,
  );
  expect(requests.at(-1).url).toBe("/camera?key='secret'");
  expect(commandLines[0]).toMatch(/^ffmpeg (?!.*(admin|secret))/);
  await expect(collect(readVideo(`http://${host}/a\nb`))).rejects.toThrow('line break');
});

test('a source that stalls or breaks off is an error', async () => {
  const bytes = readFileSync(clip('camera.mkv', `${pattern(50)} -c:v mjpeg`));
  const { host } = await serve(({ url }, response) => {
    if (url === '/stall') return;
    response.writeHead(200, { 'Content-Length': bytes.length });
    response.write(bytes.subarray(0, bytes.length >> 1), () => response.socket.end());
  });
  await expect(collect(readVideo(`http://${host}/stall`, { timeout: 0.2 }))).rejects.toThrow(
    'no frame came for 0.2 s',
  );
  await expect(collect(readVideo(`http://${host}/break`))).rejects.toThrow('frames were read');
});

test('a playlist under the name of a video opens nothing', async () => {
  const { host, requests } = await serve((_, response) => response.end());
  clip('other.ts', pattern(5));
  const playlist = (entry) => `#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n${entry}\n#EXT-X-ENDLIST\n`;
  const files = {
    'remote.m3u8': playlist(`http://${host}/a.ts`),
    'remote.mp4': playlist(`http://${host}/a.ts`),
    'joined.mp4': 'ffconcat version 1.0\nfile other.ts\n',
  };
  for (const [name, text] of Object.entries(files)) {
    writeFileSync(path(name), text);
    await expect(collect(readVideo(path(name)))).rejects.toThrow(/playlist|not a video/);
  }
  expect(requests).toEqual([]);
});
